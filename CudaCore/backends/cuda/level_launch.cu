// The level kernels. A thread takes a short column along z, whose neighbours it then finds in the
// L1 cache. Kernels that reduce deal their tiles to a fixed number of blocks, with no atomics, so
// the order of the sums depends on the box alone.
//
//   y ^  +--------------+
//     |  | a thread for |   A tile is 32 x 8, 64 x 4 or 256 x 1 samples, as suits the box's shape,
//     |  | each sample  |   and LAYERS deep.
//     |  +--------------+
//     +---> x
#include "backends/cuda/reduce.cuh"
#include "kernels/conduction.h"

namespace {

constexpr int LAYERS = 8; // 2 and 4 were slower on an H100
constexpr bool REDUCES = true, NO_REDUCTION = false;

// The blocks on a multiprocessor, which limit the registers. Turing's holds only 1024 threads.
#if __CUDA_ARCH__ == 750
constexpr int BLOCKS = CD_REAL_BITS == 32 ? 4 : 3;
#else
constexpr int BLOCKS = CD_REAL_BITS == 32 ? 5 : 3;
#endif

template <auto FORMULA, bool HAS_REDUCTION>
__global__ void __launch_bounds__(CD_BLOCK_THREADS, BLOCKS)
    launch_on_level(const __grid_constant__ cd_level_params params, const uint3 tiles,
                    cd_reduction* reductions) {
  const cd_box& box = params.on.box;
  double sums[2] = {0, 0};
  real most[2] = {-INFINITY, -INFINITY};
  for (unsigned tile = blockIdx.x; tile < tiles.x * tiles.y * tiles.z; tile += gridDim.x) {
    const int x = box.low[0] + tile % tiles.x * blockDim.x + threadIdx.x;
    const int y = box.low[1] + tile / tiles.x % tiles.y * blockDim.y + threadIdx.y;
    const int first = box.low[2] + tile / tiles.x / tiles.y * LAYERS;
    const int last =
        x < box.high[0] && y < box.high[1] ? min(first + LAYERS, (int)box.high[2]) : first;
    real column[2] = {0, 0};
#pragma unroll 1
    for (int z = first; z < last; z++)
      if constexpr (HAS_REDUCTION) {
        const cd_contribution share = FORMULA(&params, {x, y, z});
        column[0] += share.sum;
        column[1] += share.second_sum;
        most[0] = real_max(most[0], share.most);
        most[1] = real_max(most[1], share.second_most);
      } else {
        FORMULA(&params, {x, y, z});
      }
    sums[0] += column[0];
    sums[1] += column[1];
  }
  const double own[] = {sums[0], sums[1], most[0], most[1]}; // as in cd_reduction
  if constexpr (HAS_REDUCTION)
    reduce_in_block<2, 2>(own,
                          [=](int i, double all) { ((double*)&reductions[blockIdx.x])[i] = all; });
}

template <auto FORMULA, bool HAS_REDUCTION>
int launch(const cd_level_launch* params, cd_reduction* reductions, cudaStream_t stream) {
  const cd_box& box = params->on.box;
  const unsigned rows = cd_box_size(&box, 1) == 1        ? 1
                        : cd_box_size(&box, 0) > CD_WARP ? WARPS / 2
                                                         : WARPS;
  const dim3 threads(CD_BLOCK_THREADS / rows, rows);
  const uint3 tiles = {(unsigned)cd_divide_up(cd_box_size(&box, 0), threads.x),
                       (unsigned)cd_divide_up(cd_box_size(&box, 1), rows),
                       (unsigned)cd_divide_up(cd_box_size(&box, 2), LAYERS)};
  const int blocks = (int)cd_min((int64_t)tiles.x * tiles.y * tiles.z,
                                 HAS_REDUCTION ? CD_REDUCTION_BLOCKS : INT32_MAX);
  launch_on_level<FORMULA, HAS_REDUCTION>
      <<<blocks, threads, 0, stream>>>(cd_make_level_params(params), tiles, reductions);
  return HAS_REDUCTION ? blocks : 0;
}

} // namespace

extern "C" int CD_REAL_NAME(cd_launch_level)(const cd_level_launch* params,
                                             cd_reduction* reductions, cudaStream_t stream) {
#define LAUNCH(kernel, formula, has_reduction)                                                     \
  case kernel: return launch<formula, has_reduction>(params, reductions, stream);
  switch (params->on.kernel) { CD_LEVEL_KERNELS(LAUNCH) }
  return 0;
}
