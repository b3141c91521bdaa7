// Chores. A thread takes a short column along z, whose neighbours it then finds in the L1 cache.
// Those with a yield deal their tiles to a fixed number of blocks, with no atomics, so the order of
// the sums depends on the box alone.
//
//   y ^  +--------------+
//     |  | a thread for |   A tile is 32 x 8, 64 x 4 or 256 x 1 samples, as suits the box's shape,
//     |  | each sample  |   and LAYERS deep.
//     |  +--------------+
//     +---> x
#include "backends/cuda/indexing.cuh"
#include "kernels/conduction.h"

namespace {

constexpr int WARPS = CD_ACTION_THREADS / CD_WARP, LAYERS = 8; // 2 and 4 were slower on an H100
constexpr bool YIELDS = true, SILENT = false;

// The blocks on a multiprocessor, which limit the registers. One of Turing holds 1024 threads.
#if __CUDA_ARCH__ == 750
constexpr int BLOCKS = CD_REAL_BITS == 32 ? 4 : 3;
#else
constexpr int BLOCKS = CD_REAL_BITS == 32 ? 5 : 3;
#endif

__device__ cd_yield merge_in_warp(cd_yield own) {
  for (int distance = CD_WARP / 2; distance > 0; distance /= 2) {
    cd_yield other;
    for (int i = 0; i < 2; i++) {
      other.sums[i] = __shfl_down_sync(~0u, own.sums[i], distance);
      other.most[i] = __shfl_down_sync(~0u, own.most[i], distance);
    }
    cd_merge_yield(&own, &other);
  }
  return own;
}

__device__ void publish(cd_yield own, cd_yield* yields) {
  __shared__ cd_yield of_warps[WARPS];
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  own = merge_in_warp(own);
  if (thread % CD_WARP == 0)
    of_warps[thread / CD_WARP] = own;
  __syncthreads();
  if (thread == 0) {
    for (int warp = 1; warp < WARPS; warp++)
      cd_merge_yield(&own, &of_warps[warp]);
    yields[blockIdx.x] = own;
  }
}

template <cd_share FORMULA(const cd_real_chore*, cd_spot), bool HAS_YIELD>
__global__ void __launch_bounds__(CD_ACTION_THREADS, BLOCKS)
    work(const __grid_constant__ cd_real_chore chore, const uint3 tiles, cd_yield* yields) {
  const cd_box& box = chore.on.box;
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
    for (int z = first; z < last; z++) {
      const cd_share share = FORMULA(&chore, {x, y, z});
      column[0] += share.sum;
      column[1] += share.second_sum;
      most[0] = real_max(most[0], share.most);
      most[1] = real_max(most[1], share.second_most);
    }
    sums[0] += column[0];
    sums[1] += column[1];
  }
  if constexpr (HAS_YIELD)
    publish({{sums[0], sums[1]}, {most[0], most[1]}}, yields);
}

template <cd_share FORMULA(const cd_real_chore*, cd_spot), bool HAS_YIELD>
int launch(const cd_chore* chore, cd_yield* yields, cudaStream_t stream) {
  const cd_box& box = chore->on.box;
  const unsigned rows = cd_box_size(&box, 1) == 1        ? 1
                        : cd_box_size(&box, 0) > CD_WARP ? WARPS / 2
                                                         : WARPS;
  const dim3 threads(CD_ACTION_THREADS / rows, rows);
  const uint3 tiles = {(unsigned)cd_divide_up(cd_box_size(&box, 0), threads.x),
                       (unsigned)cd_divide_up(cd_box_size(&box, 1), rows),
                       (unsigned)cd_divide_up(cd_box_size(&box, 2), LAYERS)};
  const int blocks =
      (int)cd_min((int64_t)tiles.x * tiles.y * tiles.z, HAS_YIELD ? CD_CHORE_BLOCKS : INT32_MAX);
  work<FORMULA, HAS_YIELD><<<blocks, threads, 0, stream>>>(cd_narrow_chore(chore), tiles, yields);
  return HAS_YIELD ? blocks : 0;
}

} // namespace

extern "C" int CD_REAL_NAME(cd_launch_chore)(const cd_chore* chore, cd_yield* yields,
                                             cudaStream_t stream) {
#define LAUNCH(verb, formula, has_yield)                                                           \
  case verb: return launch<formula, has_yield>(chore, yields, stream);
  switch (chore->on.verb) { CD_CHORES(LAUNCH) }
  return 0;
}
