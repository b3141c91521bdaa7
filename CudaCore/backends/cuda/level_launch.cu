// The level kernels. A thread takes a short column along z, whose neighbours it then finds in the
// L1 cache. Kernels that reduce deal their tiles to a fixed number of blocks, so the order of the
// sums depends on the box alone.
//
//   y ^  +--------------+
//     |  | a thread for |   A tile is 32 x 8, 64 x 4 or 256 x 1 samples, as suits the box's shape,
//     |  | each sample  |   and LAYERS deep.
//     |  +--------------+
//     +---> x
#include "backends/cuda/reduce.cuh"
#include "kernels/aggregation.h"
#include "kernels/conduction.h"
#include "kernels/multigrid.h"

namespace {

enum Kind { MAPS, LOOPS, SUMS_ROWS, REDUCES, SUMS_FLOWS, ITERATES, RESTRICTS };

// A formula that loops is long enough by itself.
template <Kind KIND> constexpr int LAYERS = KIND == LOOPS ? 1 : 8;

// The blocks on a multiprocessor, which limit the registers. Turing's holds only 1024 threads.
#if __CUDA_ARCH__ == 750
constexpr int BLOCKS = CD_REAL_BITS == 32 ? 4 : 3;
#else
constexpr int BLOCKS = CD_REAL_BITS == 32 ? 5 : 4;
#endif

struct Totals {
  double sums[2] = {0, 0};
  real most[2] = {-INFINITY, -INFINITY};

  __device__ void publish(cd_reduction* reductions) const {
    const double own[] = {sums[0], sums[1], most[0], most[1]}; // as in cd_reduction
    reduce_in_block<2, 2>(own,
                          [=](int i, double all) { ((double*)&reductions[blockIdx.x])[i] = all; });
  }
};

// ---- A column of the iterations -----------------------------------------------------------------
//
// Latency binds these kernels. So a thread passes over the walls of its column, and asks for the
// rest of it at once. On an H100 that took a quarter off; unrolling and more threads gained
// nothing.

__device__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Returns a bit for each layer that is not known to be a wall.
template <auto FORMULA>
__device__ unsigned prefetch_column(const cd_level_params& params, int x, int y, int first,
                                    int last) {
  const cd_level_data& own = params.on.own;
  unsigned open = ~0u;
  if (params.on.label_count > 0) {
    open = 0;
    CD_UNROLL
    for (int i = 0; i < LAYERS<ITERATES>; i++)
      if (first + i < last)
        open |= (own.labels[cd_place(&params, {x, y, first + i})] != 0) << i;
  }
  CD_UNROLL
  for (int i = 1; i < LAYERS<ITERATES>; i++)
    if (first + i < last && (open >> i & 1)) {
      const int64_t place = cd_place(&params, {x, y, first + i});
      prefetch((real*)own.fields[CD_DIRECTION] + place);
      if constexpr (FORMULA != cd_find_curvature)
        prefetch((real*)own.fields[CD_SCALED_RESIDUAL] + place);
      if constexpr (FORMULA == cd_update_solution)
        prefetch((real*)own.fields[CD_SOLUTION] + place);
      if constexpr (FORMULA == cd_update_direction)
        prefetch(own.parents + place);
    }
  return open;
}

// ---- Any formula --------------------------------------------------------------------------------

template <auto FORMULA, Kind KIND>
__global__ void __launch_bounds__(CD_BLOCK_THREADS, KIND == SUMS_FLOWS ? 3 : BLOCKS)
    launch_on_level(const __grid_constant__ cd_level_params params, const uint3 tiles,
                    cd_reduction* reductions) {
  const cd_box& box = params.on.box;
  Totals totals;
  for (unsigned tile = blockIdx.x; tile < tiles.x * tiles.y * tiles.z; tile += gridDim.x) {
    const int x = box.low[0] + tile % tiles.x * blockDim.x + threadIdx.x;
    const int y = box.low[1] + tile / tiles.x % tiles.y * blockDim.y + threadIdx.y;
    const int first = box.low[2] + tile / tiles.x / tiles.y * LAYERS<KIND>;
    const int last =
        x < box.high[0] && y < box.high[1] ? min(first + LAYERS<KIND>, (int)box.high[2]) : first;
    unsigned open = ~0u;
    if constexpr (KIND == ITERATES)
      open = prefetch_column<FORMULA>(params, x, y, first, last);
    real column[2] = {0, 0};
#pragma unroll 1
    for (int z = first; z < last; z++)
      if constexpr (KIND >= REDUCES) {
        if (KIND == ITERATES && !(open >> (z - first) & 1))
          continue;
        const cd_contribution share = FORMULA(&params, {x, y, z});
        column[0] += share.sum;
        column[1] += share.second_sum;
        totals.most[0] = real_max(totals.most[0], share.most);
        totals.most[1] = real_max(totals.most[1], share.second_most);
      } else {
        FORMULA(&params, {x, y, z});
      }
    totals.sums[0] += column[0];
    totals.sums[1] += column[1];
  }
  if constexpr (KIND >= REDUCES)
    totals.publish(reductions);
}

// ---- Restriction --------------------------------------------------------------------------------

constexpr int SIDE = CD_BLOCK_SIDE, LANES = CD_WARP / SIDE * SIDE;

// A warp takes a row of whole blocks of samples, and a lane one slice across it. The lanes of a
// block add to its nodes in turn, so the sums have the same bits in every run.
template <auto FORMULA>
__global__ void __launch_bounds__(CD_BLOCK_THREADS, BLOCKS)
    restrict_blocks(const __grid_constant__ cd_level_params params, const uint3 tiles,
                    cd_reduction* reductions) {
  const cd_box& box = params.on.box;
  real* const rhs = cd_vector(&params.on.coarser, CD_NODE_RHS);
  const unsigned lane = threadIdx.x % CD_WARP;
  Totals totals;
  for (unsigned tile = blockIdx.x * WARPS + threadIdx.x / CD_WARP;
       tile < tiles.x * tiles.y * tiles.z; tile += gridDim.x * WARPS) {
    const int x = box.low[0] + tile % tiles.x * LANES + lane;
    const int first_y = box.low[1] + tile / tiles.x % tiles.y * SIDE;
    const int first_z = box.low[2] + tile / tiles.x / tiles.y * SIDE;
    real shares[SIDE * SIDE], sum = 0;
    cd_node_id parents[SIDE * SIDE];
    CD_UNROLL
    for (int i = 0; i < SIDE * SIDE; i++) {
      const cd_index at = {x, first_y + i % SIDE, first_z + i / SIDE};
      shares[i] = 0, parents[i] = 0;
      if (lane < LANES && at.x < box.high[0] && at.y < box.high[1] && at.z < box.high[2]) {
        const cd_contribution share = FORMULA(&params, at);
        sum += share.sum;
        totals.most[0] = real_max(totals.most[0], share.most);
        shares[i] = share.second_sum, parents[i] = *cd_parent(&params, at);
      }
    }
    totals.sums[0] += sum;

    // A run of samples with one parent is added at once. Walls do not end it.
    CD_UNROLL
    for (int i = 1; i < SIDE * SIDE; i++)
      if (parents[i] == parents[i - 1] || parents[i] == 0) {
        shares[i] += shares[i - 1];
        parents[i] = parents[i - 1], parents[i - 1] = 0;
      }
    for (unsigned turn = 0; turn < SIDE; turn++) {
      CD_UNROLL
      for (int i = 0; i < SIDE * SIDE; i++)
        if (lane % SIDE == turn && parents[i])
          atomicAdd(&rhs[parents[i]], shares[i]); // only so as not to wait for the old value
      __syncwarp();
    }
  }
  totals.publish(reductions);
}

// ---- The rows of a coarse level -----------------------------------------------------------------

// A block's x counts the lanes of a node. Those past the end repeat the last, so warps stay whole.
template <auto FORMULA>
__global__ void __launch_bounds__(CD_BLOCK_THREADS)
    launch_on_rows(const __grid_constant__ cd_level_params params) {
  const cd_box& box = params.on.box;
  FORMULA(&params, {cd_min(box.low[0] + blockIdx.x * blockDim.y + threadIdx.y, box.high[0] - 1)});
}

// As many as keep the launch within about one wave of threads. A node has 8 children or so.
unsigned count_lanes(const cd_level_args& on) {
  const int64_t wave = 1 << 18;
  unsigned lanes = on.kernel == CD_RESTRICT_NODE ? 8 : 1;
  while (lanes < CD_WARP && 2 * lanes * cd_box_size(&on.box, 0) <= wave)
    lanes *= 2;
  return lanes;
}

// ---- Launching ----------------------------------------------------------------------------------

uint3 count_tiles(const cd_box& box, dim3 shape) {
  return {(unsigned)cd_divide_up(cd_box_size(&box, 0), shape.x),
          (unsigned)cd_divide_up(cd_box_size(&box, 1), shape.y),
          (unsigned)cd_divide_up(cd_box_size(&box, 2), shape.z)};
}

template <auto FORMULA, Kind KIND>
int launch(const cd_level_launch* given, cd_reduction* reductions, cudaStream_t stream) {
  const cd_level_params params = cd_make_level_params(given);
  const cd_box& box = params.on.box;
  if constexpr (KIND == RESTRICTS) {
    const uint3 tiles = count_tiles(box, dim3(LANES, SIDE, SIDE));
    const int blocks =
        (int)cd_min(cd_divide_up((int64_t)tiles.x * tiles.y * tiles.z, WARPS), CD_REDUCTION_BLOCKS);
    restrict_blocks<FORMULA><<<blocks, CD_BLOCK_THREADS, 0, stream>>>(params, tiles, reductions);
    return blocks;
  } else if constexpr (KIND == SUMS_ROWS) {
    const unsigned lanes = count_lanes(params.on), nodes = CD_BLOCK_THREADS / lanes;
    launch_on_rows<FORMULA>
        <<<cd_divide_up(cd_box_size(&box, 0), nodes), dim3(lanes, nodes), 0, stream>>>(params);
    return 0;
  } else {
    const unsigned rows = cd_box_size(&box, 1) == 1        ? 1
                          : cd_box_size(&box, 0) > CD_WARP ? WARPS / 2
                                                           : WARPS;
    const dim3 threads(CD_BLOCK_THREADS / rows, rows);
    const uint3 tiles = count_tiles(box, dim3(threads.x, rows, LAYERS<KIND>));
    const int blocks = (int)cd_min((int64_t)tiles.x * tiles.y * tiles.z,
                                   KIND >= REDUCES ? CD_REDUCTION_BLOCKS : INT32_MAX);
    launch_on_level<FORMULA, KIND><<<blocks, threads, 0, stream>>>(params, tiles, reductions);
    return KIND >= REDUCES ? blocks : 0;
  }
}

} // namespace

extern "C" int CD_REAL_NAME(cd_launch_level)(const cd_level_launch* params,
                                             cd_reduction* reductions, cudaStream_t stream) {
#define LAUNCH(kernel, formula, kind)                                                              \
  case kernel: return launch<formula, kind>(params, reductions, stream);
  switch (params->on.kernel) { CD_LEVEL_KERNELS(LAUNCH) }
  return 0;
}
