// A thread that walks a column of CELLS by ROWS samples along z, with three planes of it and its
// neighbours in registers. Each step along z loads only the plane ahead; the threads beside it load
// the same rows, so the L1 cache serves most of that.
//
// A formula sees one sample's window at a time. In a thick column the windows overlap, and the
// compiler finds each face that they share only once.
#pragma once

#include "backends/cuda/indexing.cuh"
#include "kernels/faces.h"

namespace {

// A column of one sample, which takes few enough registers for any block size.
struct ThinColumn {
  // The first four are as in cd_shape.
  static constexpr int LANES = CD_WARP, CELLS = 1, ROWS = 1, THREADS = CDIFF_MAX_BLOCK_SIZE;
  static constexpr int BLOCKS = 1; // on a multiprocessor, which sets the limit on registers
  static constexpr int AHEAD = 0;  // planes asked of the L2 cache, where few warps hide latency
};

// cd_fold without its branches, for an index at most one past an end. Any other gives a sample too.
__device__ int fold_near(const cd_grid& grid, int axis, int index) {
  const int last = grid.size[axis] - 1;
  const int before = grid.wraps[axis] ? last : 0, after = last - before;
  return index < 0 ? before : index > last ? after : index;
}

template <class Shape, cd_medium MEDIUM> class Column {
public:
  // Starts just before the sample at (x, y, z), so that advance_to(z) comes next. x is a multiple
  // of CELLS.
  __device__ Column(const void* values, const void* resistances, const cd_grid& grid,
                    const Planes& planes, int x, int y, int z)
      : u((const real*)values), resistance((const real*)resistances), within(grid.size[0] - x) {
    CD_UNROLL
    for (int row = 0; row < Shape::ROWS + 2; row++) {
      const unsigned start = fold_near(grid, 1, y + row - 1) * grid.pitch;
      offset[row][0] = start + fold_near(grid, 0, x - 1);
      offset[row][1] = start + x;
      offset[row][2] = start + fold_near(grid, 0, x + Shape::CELLS);
    }
    advance_to(grid, planes, z - 2);
    advance_to(grid, planes, z - 1);
  }

  // Centres the windows on plane z, which must be the next.
  __device__ void advance_to(const cd_grid& grid, const Planes& planes, int z) {
    const uint64_t start = start_of(planes, fold_near(grid, 2, z + 1));
    const real* plane = u + start;
    asm("" : "+l"(plane)); // or the compiler adds `start` into each address again
    CD_UNROLL
    for (int i = 0; i < 2 * (Shape::ROWS + 2); i++) {
      CD_UNROLL
      for (int cell = 0; cell < Shape::CELLS + 2; cell++)
        at[i % 2][i / 2][cell] = at[i % 2 + 1][i / 2][cell];
    }
    load(plane, &cd_sample::u);
    if (MEDIUM == CD_VARYING)
      load(resistance + start, &cd_sample::resistance);
    if (Shape::AHEAD > 0) {
      const real* later = u + start_of(planes, fold_near(grid, 2, z + 1 + Shape::AHEAD));
      CD_UNROLL
      for (int row = 0; row < Shape::ROWS; row++)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(later + start_of_row(row)));
    }
  }

  __device__ void get_window(int row, int cell, cd_sample (&window)[CD_WINDOW]) const {
    CD_UNROLL
    for (int i = 0; i < CD_WINDOW; i++)
      window[i] = at[i / 9][row + i / 3 % 3][cell + i % 3];
  }

  // The offset of a row's first sample in a plane.
  __device__ unsigned start_of_row(int row) const { return offset[row + 1][1]; }

private:
  __device__ void load(const real* plane, real cd_sample::*member) {
    CD_UNROLL
    for (int row = 0; row < Shape::ROWS + 2; row++) {
      at[2][row][0].*member = __ldg(plane + offset[row][0]);
      at[2][row][Shape::CELLS + 1].*member = __ldg(plane + offset[row][2]);
    }
    if (Shape::CELLS == 1 || within >= Shape::CELLS) {
      CD_UNROLL
      for (int row = 0; row < Shape::ROWS + 2; row++) {
        const Run<Shape> run = load_run<Shape>(plane + offset[row][1]);
        CD_UNROLL
        for (int cell = 0; cell < Shape::CELLS; cell++)
          at[2][row][cell + 1].*member = run.at[cell];
      }
    } else { // the row ends within the column
      CD_UNROLL
      for (int i = 0; i < (Shape::ROWS + 2) * Shape::CELLS; i++) {
        const int row = i / Shape::CELLS, cell = i % Shape::CELLS;
        at[2][row][cell + 1].*member =
            __ldg(plane + (cell < within ? offset[row][1] + cell : offset[row][2]));
      }
    }
  }

  const real *u, *resistance;
  int within; // samples from the first to the end of its row
  // The offsets in a plane of each row's left neighbour, own samples and right
  // neighbour.
  unsigned offset[Shape::ROWS + 2][3];
  cd_sample at[3][Shape::ROWS + 2][Shape::CELLS + 2] = {};
};

// ---- Kernels of one column a thread -------------------------------------------------------------
//
//    LANES threads
//   +----+----+----+
//   |    |    |    |   Tiles do not overlap, because each thread loads its own neighbours.
//   +----+----+----+

struct ColumnArguments {
  cd_slab slab;
  cd_launch_config launch;
  cd_real_coefficients coefficients;
  Planes planes;
};

inline ColumnArguments column_arguments(const cd_coefficients& coefficients, const cd_slab* slab,
                                        const cd_launch_config* launch) {
  return {*slab, *launch, cd_narrow(&coefficients), planes_from(&slab->grid, slab->first - 1)};
}

template <class Shape> constexpr cd_shape column_shape(bool planar) {
  return {Shape::LANES, Shape::CELLS, planar ? 0 : Shape::ROWS, 1, 0, Shape::THREADS, 0};
}

// Writes next(window, place in a field, whether it is held) for each sample of the thread's column.
template <class Shape, cd_medium MEDIUM, bool PLANAR, int UNROLL, class Next>
__device__ void walk_column(const ColumnArguments& arguments, Next next) {
  const cd_grid& grid = arguments.slab.grid;
  const cd_axis_tiles* tiles = arguments.launch.tiles;
  const int tile = tile_of_thread(PLANAR);
  const cd_span x = cd_span_of(&tiles[0], grid.size[0], tile % tiles[0].count,
                               threadIdx.x % Shape::LANES * Shape::CELLS);
  const cd_span y = cd_span_of(&tiles[1], grid.size[1], tile / tiles[0].count,
                               PLANAR ? 0 : threadIdx.x / Shape::LANES * Shape::ROWS);
  if ((PLANAR && tile >= tiles[0].count) || x.start < x.first || x.start >= x.last ||
      y.start + Shape::ROWS <= y.first || y.start >= y.last)
    return;
  const int first = arguments.slab.first + blockIdx.y * arguments.launch.depth;
  const int last = min(first + arguments.launch.depth, arguments.slab.last);

  Column<Shape, MEDIUM> column(arguments.slab.from, arguments.slab.resistance, grid,
                               arguments.planes, x.start, y.start, first);
#pragma unroll UNROLL
  for (int z = first; z < last; z++) {
    column.advance_to(grid, arguments.planes, z);
    CD_UNROLL
    for (int row = 0; row < Shape::ROWS; row++) {
      const uint64_t start = start_of(arguments.planes, z) + column.start_of_row(row);
      Run<Shape> run;
      CD_UNROLL
      for (int cell = 0; cell < Shape::CELLS; cell++) {
        cd_sample window[CD_WINDOW];
        column.get_window(row, cell, window);
        const bool held =
            cd_is_held(&grid, 0, x.start + cell) || cd_is_held(&grid, 1, y.start + row);
        run.at[cell] =
            next(window, start + cell, MEDIUM != CD_OPEN && (held || cd_is_held(&grid, 2, z)));
      }
      // A run that crosses the end of a row spills into the row's padding.
      if (Shape::ROWS == 1 || (y.start + row >= y.first && y.start + row < y.last))
        *(Run<Shape>*)((real*)arguments.slab.to + start) = run;
    }
  }
}

} // namespace
