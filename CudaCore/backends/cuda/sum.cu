// Sums over a box. The box is cut into ribbons, a warp wide and RIBBON_DEPTH deep, which are
// dealt to a fixed number of warps. No atomics, so the order of the sums depends on the box alone.
//
//   y ^  warp 7  [CELLS][CELLS] ... [CELLS]   a column for each thread, which it walks along z
//     |  ...
//     |  warp 0  [CELLS][CELLS] ... [CELLS]
//     +---> x
#include "backends/cuda/column.cuh"
#include "backends/cuda/reduce.cuh"
#include "kernels/statistics.h"

namespace {

constexpr int RIBBON_DEPTH = 32;
constexpr int BLOCKS = 3; // on a multiprocessor, which limits registers

struct Shape {
  static constexpr int CELLS = WIDEST_RUN, ROWS = 1, AHEAD = 2;
};

template <cd_statistic STATISTIC, cd_medium MEDIUM>
__global__ void __launch_bounds__(CD_BLOCK_THREADS, BLOCKS)
    sum_ribbons(const __grid_constant__ cd_sum_launch args, const Planes planes, double* sums) {
  const cd_box& box = args.box;
  const int lane = threadIdx.x % CD_WARP, warp = threadIdx.x / CD_WARP;
  const int64_t rows = box.high[1] - box.low[1];
  const int64_t left = box.low[0] - box.low[0] % Shape::CELLS;
  const int64_t across = cd_divide_up(box.high[0] - left, CD_WARP * Shape::CELLS);
  const int64_t layers = (box.high[2] - box.low[2] + RIBBON_DEPTH - 1) / RIBBON_DEPTH;
  cd_terms sum = {0, 0};
  // A block's warps take neighbouring rows, and so share them in the L1 cache.
  for (int64_t ribbon = blockIdx.x * WARPS + warp; ribbon < rows * across * layers;
       ribbon += CD_SUM_BLOCKS * WARPS) {
    const int x = left + (ribbon / rows % across * CD_WARP + lane) * Shape::CELLS;
    const int first = box.low[2] + ribbon / rows / across * RIBBON_DEPTH;
    const int last = min(first + RIBBON_DEPTH, (int)box.high[2]);
    if (x >= box.high[0])
      continue;
    Column<Shape, MEDIUM> column(args.from, nullptr, args.grid, planes, x,
                                 box.low[1] + ribbon % rows, first);
    const int first_cell = (int)box.low[0] - x, last_cell = (int)box.high[0] - x;
#pragma unroll 3
    for (int z = first; z < last; z++) {
      column.advance_to(args.grid, planes, z);
      CD_UNROLL
      for (int cell = 0; cell < Shape::CELLS; cell++) {
        cd_sample window[CD_WINDOW];
        column.get_window(0, cell, window);
        const cd_terms terms = cd_statistic_terms(STATISTIC, MEDIUM, args.closeness, window);
        if (cell >= first_cell && cell < last_cell)
          sum = {sum.first + terms.first, sum.second + terms.second};
      }
    }
  }

  const double own[] = {sum.first, sum.second};
  reduce_in_block<2, 0>(own, [=](int i, double all) { sums[2 * blockIdx.x + i] = all; });
}

} // namespace

extern "C" void CD_REAL_NAME(cd_launch_sum)(const cd_sum_launch* args, double* sums,
                                            cudaStream_t stream) {
  // Only the energy is summed at every step, and so is worth a kernel without walls.
  const auto kernel = args->statistic == CD_SLOPE_SIZES  ? sum_ribbons<CD_SLOPE_SIZES, CD_WALLED>
                      : args->statistic == CD_ROOT_SIZES ? sum_ribbons<CD_ROOT_SIZES, CD_OPEN>
                      : args->walls ? sum_ribbons<CD_GRADIENT_ENERGY, CD_WALLED>
                                    : sum_ribbons<CD_GRADIENT_ENERGY, CD_OPEN>;
  kernel<<<CD_SUM_BLOCKS, CD_BLOCK_THREADS, 0, stream>>>(
      *args, planes_from(&args->grid, (int)args->box.low[2] - 1), sums);
}
