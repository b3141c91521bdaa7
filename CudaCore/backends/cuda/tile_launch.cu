// The kernels that work strip by strip. A warp takes a stretch of a row, a block the rows beside
// it, and each thread goes on through a few layers, so that it seldom publishes its maxima.
//
//   across ^  warp 7  [ 32 ][ 32 ][ 32 ][ 32 ]      one sample of each for a thread
//          |  ...
//          |  warp 0  [ 32 ][ 32 ][ 32 ][ 32 ]
//          +---> x
#include "backends/cuda/reduce.cuh"
#include "kernels/tile_kernels.h"

namespace {

constexpr int LAYERS = 4;

template <cd_strip_kind KIND> constexpr int LENGTH = KIND == CD_LIGHT ? CD_STRIP : 1;

struct Blocks {
  unsigned along_x, across;
  bool across_z;
};

template <void FORMULA(const cd_strip*), cd_strip_kind KIND, int MAXIMA>
__global__ void __launch_bounds__(CD_BLOCK_THREADS)
    launch_on_tile(const __grid_constant__ cd_tile_params params, const Blocks blocks,
                   unsigned long long* found) {
  const cd_box& box = params.on.box;
  const int across = blocks.across_z ? 2 : 1, through = 3 - across;
  const unsigned row_of_blocks = blockIdx.x / blocks.along_x;
  const int x = box.low[0] + blockIdx.x % blocks.along_x * (CD_WARP * LENGTH<KIND>)+threadIdx.x;
  const int row = box.low[across] + row_of_blocks % blocks.across * WARPS + threadIdx.y;
  const int first = box.low[through] + row_of_blocks / blocks.across * LAYERS;
  const int last = min(first + LAYERS, (int)box.high[through]);
  const int count = min(LENGTH<KIND>, ((int)box.high[0] - x + CD_WARP - 1) / CD_WARP);
  double own[CD_MAXIMA] = {};
  if (count > 0 && row < box.high[across]) {
#pragma unroll 1
    for (int layer = first; layer < last; layer++) {
      const int y = blocks.across_z ? layer : row, z = blocks.across_z ? row : layer;
      const cd_strip strip = cd_make_strip(&params, x, y, z, LENGTH<KIND> == 1 ? 1 : count, own);
      FORMULA(&strip);
    }
  }
  if constexpr (MAXIMA > 0)
    reduce_in_block<0, MAXIMA>(own, [=](int i, double most) {
      if (most > 0) // positive doubles sort as their bits do
        atomicMax(&found[i], __double_as_longlong(most));
    });
}

template <void FORMULA(const cd_strip*), cd_strip_kind KIND, int MAXIMA>
void launch(const cd_tile_launch* params, unsigned long long* found, cudaStream_t stream) {
  // A block's rows are neighbours along the axis of a blur, which then finds them in the L1 cache.
  const cd_tile_args& on = params->on;
  const bool across_z = on.grid.planar || (on.kernel == CD_BLUR && on.axis == 2);
  const Blocks blocks = {(unsigned)cd_divide_up(cd_box_size(&on.box, 0), CD_WARP * LENGTH<KIND>),
                         (unsigned)cd_divide_up(cd_box_size(&on.box, across_z ? 2 : 1), WARPS),
                         across_z};
  const unsigned through = cd_divide_up(cd_box_size(&on.box, across_z ? 1 : 2), LAYERS);
  launch_on_tile<FORMULA, KIND, MAXIMA>
      <<<blocks.along_x * blocks.across * through, dim3(CD_WARP, WARPS), 0, stream>>>(
          cd_make_tile_params(params), blocks, found);
}

} // namespace

extern "C" void CD_REAL_NAME(cd_launch_tile)(const cd_tile_launch* params,
                                             unsigned long long* found, cudaStream_t stream) {
#define LAUNCH(kernel, formula, cost, kind, maxima)                                                \
  case kernel: return launch<formula, kind, maxima>(params, found, stream);
  switch (params->on.kernel) {
    CD_STRIP_KERNELS(LAUNCH)
  case CD_FILTER_GROUPS: return CD_REAL_NAME(cd_launch_groups)(params, stream);
  case CD_FIND_RIVALS: return CD_REAL_NAME(cd_launch_rivals)(params, stream);
  default: return CD_REAL_NAME(cd_launch_scatter)(params, stream);
  }
}
