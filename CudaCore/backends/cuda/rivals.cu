// The rivals of labels. A block is one warp, and takes one square; kernels/rivals.h has the sketch.
#include "backends/cuda/indexing.cuh"
#include "kernels/rivals.h"

namespace {

static_assert(int(CD_LANES) == CD_WARP);

__global__ void __launch_bounds__(CD_LANES)
    find_rivals(const __grid_constant__ cd_tile_params params) {
  extern __shared__ __align__(16) char shared[];
  const cd_square square = cd_square_of(&params, blockIdx.x, (cd_square_memory*)shared);
  const int reach = params.on.reach[square.through];
  cd_find_planes(&square);
  cd_find_rivals(&square, cd_scan_planes(&square, -reach, reach, square.memory->next));
}

} // namespace

extern "C" void CD_REAL_NAME(cd_launch_rivals)(const cd_tile_launch* launch, cudaStream_t stream) {
  const cd_tile_args& on = launch->on;
  const int unused_rows = CD_MARGINS - 2 * on.reach[cd_axis_across(&on.grid, 0)];
  const size_t bytes = sizeof(cd_square_memory) - unused_rows * sizeof(float[CD_LANES]);
  find_rivals<<<cd_count_all_squares(&on), CD_LANES, bytes, stream>>>(cd_make_tile_params(launch));
}
