// A thread's patch in the marching kernel: where it lies, and how it moves between global memory,
// shared memory and registers. march.cuh has the sketch, and march.cu the shapes.
#pragma once

#include "backends/cuda/indexing.cuh"
#include "kernels/faces.h"

#include <cuda_pipeline_primitives.h>

namespace {

template <class Shape> struct Row { cd_sample at[Shape::CELLS]; };

template <class Shape> struct Patch { Row<Shape> rows[Shape::ROWS]; };

template <class Shape> struct MarchArguments {
  cd_slab slab;
  cd_launch_config launch;
  cd_real_coefficients coefficients;
  real weight[Shape::STEPS][3]; // 0 in the steps beyond the stage's, which then change nothing
  Planes planes;
};

template <cd_medium MEDIUM> constexpr int FIELDS = MEDIUM == CD_VARYING ? 2 : 1;

// A thread's runs in shared memory: the planes on their way in, [plane][row][field], then the rows
// that it shows its neighbours, [even or odd plane][step][first or last row][field].
template <class Shape, cd_medium MEDIUM>
constexpr int ARRIVING_RUNS = (Shape::AHEAD * Shape::ROWS * FIELDS<MEDIUM>);
template <class Shape, cd_medium MEDIUM>
constexpr int SHARED_RUNS = ARRIVING_RUNS<Shape, MEDIUM> +
                            (Shape::PLANAR ? 0 : 2 * Shape::STEPS * 2 * FIELDS<MEDIUM>);

// A thread's runs lie a warp apart, so that a warp reads and writes consecutive banks.
template <class Shape, cd_medium MEDIUM> __device__ Run<Shape>* shared_runs(unsigned thread) {
  extern __shared__ __align__(16) char shared[];
  return (Run<Shape>*)shared +
         (thread / CD_WARP * SHARED_RUNS<Shape, MEDIUM> * CD_WARP + thread % CD_WARP);
}

// ---- Where a thread works -----------------------------------------------------------------------

template <class Shape> struct Place {
  unsigned rows[Shape::ROWS];          // offsets in a plane, folded into the image
  int x;                               // of the first sample, which may lie outside the image
  int folded[Shape::CELLS];            // x of each sample, within the image
  bool inside;                         // the thread's runs lie in the image as they are
  unsigned written_rows, held_samples; // one bit each
};

template <class Shape>
__device__ Place<Shape> place_of(const MarchArguments<Shape>& arguments, int tile) {
  const cd_grid& grid = arguments.slab.grid;
  const cd_axis_tiles* tiles = arguments.launch.tiles;
  const cd_span x = cd_span_of(&tiles[0], grid.size[0], tile % tiles[0].count,
                               threadIdx.x % Shape::LANES * Shape::CELLS);
  const cd_span y = cd_span_of(&tiles[1], grid.size[1], tile / tiles[0].count,
                               Shape::PLANAR ? 0 : threadIdx.x / Shape::LANES * Shape::ROWS);
  Place<Shape> place = {};
  place.x = x.start;
  place.inside = x.start >= 0 && x.start + Shape::CELLS <= grid.size[0];
  CD_UNROLL
  for (int cell = 0; cell < Shape::CELLS; cell++)
    place.folded[cell] = cd_fold(&grid, 0, x.start + cell);
  CD_UNROLL
  for (int row = 0; row < Shape::ROWS; row++) {
    const int at_y = y.start + row;
    place.rows[row] = Shape::PLANAR ? 0 : cd_fold(&grid, 1, at_y) * grid.pitch;
    if (x.start >= x.first && x.start < x.last && at_y >= y.first && at_y < y.last)
      place.written_rows |= 1u << row;
    CD_UNROLL
    for (int cell = 0; cell < Shape::CELLS; cell++)
      if (cd_is_held(&grid, 0, x.start + cell) || cd_is_held(&grid, 1, at_y))
        place.held_samples |= 1u << (row * Shape::CELLS + cell);
  }
  return place;
}

// ---- Moving samples -----------------------------------------------------------------------------

// Starts copying the thread's patch of plane z into shared memory, which takes no registers.
template <class Shape, cd_medium MEDIUM>
__device__ void request_patch(const MarchArguments<Shape>& arguments, const Place<Shape>& place,
                              int z, Run<Shape>* runs) {
  const int64_t start = start_of(arguments.planes, cd_fold(&arguments.slab.grid, 2, z));
  CD_UNROLL
  for (int field = 0; field < FIELDS<MEDIUM>; field++) {
    const real* plane =
        (const real*)(field ? arguments.slab.resistance : arguments.slab.from) + start;
    Run<Shape>* to = runs + field * CD_WARP;
    constexpr int ROW = FIELDS<MEDIUM> * CD_WARP, ACCESS = alignof(Run<Shape>);
    if (place.inside) {
      plane += place.x;
      CD_UNROLL
      for (int row = 0; row < Shape::ROWS; row++) {
        CD_UNROLL
        for (int cell = 0; cell < Shape::CELLS; cell += ACCESS / sizeof(real))
          __pipeline_memcpy_async(to[row * ROW].at + cell, plane + place.rows[row] + cell, ACCESS);
      }
    } else {
      // A row of a 2D image has many tiles, so there this is rare, and worth no registers.
#pragma unroll Shape::PLANAR ? 1 : Shape::CELLS
      for (int cell = 0; cell < Shape::CELLS; cell++) {
        const real* column =
            plane +
            (Shape::PLANAR ? cd_fold(&arguments.slab.grid, 0, place.x + cell) : place.folded[cell]);
        CD_UNROLL
        for (int row = 0; row < Shape::ROWS; row++)
          __pipeline_memcpy_async(to[row * ROW].at + cell, column + place.rows[row], sizeof(real));
      }
    }
  }
}

template <class Shape>
__device__ Run<Shape> run_of(const Row<Shape>& samples, real cd_sample::*member) {
  Run<Shape> run;
  CD_UNROLL
  for (int cell = 0; cell < Shape::CELLS; cell++)
    run.at[cell] = samples.at[cell].*member;
  return run;
}

// A run that crosses the end of a row spills into the row's padding.
template <class Shape>
__device__ void store_patch(const MarchArguments<Shape>& arguments, const Place<Shape>& place,
                            int z, const Patch<Shape>& patch) {
  real* plane = (real*)arguments.slab.to + start_of(arguments.planes, z) + place.x;
  CD_UNROLL
  for (int row = 0; row < Shape::ROWS; row++)
    if (place.written_rows >> row & 1)
      *(Run<Shape>*)(plane + place.rows[row]) = run_of(patch.rows[row], &cd_sample::u);
}

template <class Shape, cd_medium MEDIUM>
__device__ void share_row(Run<Shape>* runs, const Row<Shape>& samples) {
  runs[0] = run_of(samples, &cd_sample::u);
  if (MEDIUM == CD_VARYING)
    runs[CD_WARP] = run_of(samples, &cd_sample::resistance);
}

template <class Shape, cd_medium MEDIUM> __device__ Row<Shape> shared_row(const Run<Shape>* runs) {
  const Run<Shape> u = runs[0], resistance = runs[(FIELDS<MEDIUM> - 1) * CD_WARP];
  Row<Shape> samples;
  CD_UNROLL
  for (int cell = 0; cell < Shape::CELLS; cell++)
    samples.at[cell] = {u.at[cell], resistance.at[cell]};
  return samples;
}

} // namespace
