// A thread's patch in the marching kernel: where it lies, and how it moves between global memory,
// shared memory and registers. march.cuh has the sketch, and march.cu the shapes.
#pragma once

#include "backends/cuda/indexing.cuh"
#include "kernels/faces.h"

#include <cuda_pipeline_primitives.h>

namespace {

struct Sample : cd_sample {
  real inverse_capacity, heating; // only in a shape that is HEATED
};

template <class Shape> struct Row { Sample at[Shape::CELLS]; };

template <class Shape> struct Patch { Row<Shape> rows[Shape::ROWS]; };

template <class Shape> struct MarchArguments {
  cd_slab slab;
  cd_launch_config launch;
  cd_real_coefficients coefficients;
  real weight[Shape::STEPS][3]; // 0 in the steps beyond the stage's, which then change nothing
  Planes planes;
  real face_values[6]; // NaN where a face has none
  int steps;
};

template <cd_medium MEDIUM> constexpr int FIELDS = MEDIUM == CD_VARYING ? 2 : 1;
template <class Shape, cd_medium MEDIUM>
constexpr int ARRIVING_FIELDS = FIELDS<MEDIUM> + (Shape::HEATED ? 2 : 0);

// A thread's runs in shared memory: the planes on their way in, [plane][row][field], then the rows
// that it shows its neighbours, [even or odd plane][step][first or last row][field].
template <class Shape, cd_medium MEDIUM>
constexpr int ARRIVING_RUNS = (Shape::AHEAD * Shape::ROWS * ARRIVING_FIELDS<Shape, MEDIUM>);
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
  int x, y;                            // of the first sample, which may lie outside the image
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
  place.x = x.start, place.y = y.start;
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
  const cd_slab& slab = arguments.slab;
  const void* const fields[] = {slab.from, slab.resistance, slab.sides[0], slab.sides[1]};
  CD_UNROLL
  for (int field = 0; field < ARRIVING_FIELDS<Shape, MEDIUM>; field++) {
    const real* plane = (const real*)fields[field] + start;
    Run<Shape>* to = runs + field * CD_WARP;
    constexpr int ROW = ARRIVING_FIELDS<Shape, MEDIUM> * CD_WARP, ACCESS = alignof(Run<Shape>);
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

template <class Shape, int COUNT> __device__ Row<Shape> shared_row(const Run<Shape>* runs) {
  Run<Shape> fields[4] = {};
  CD_UNROLL
  for (int field = 0; field < COUNT; field++)
    fields[field] = runs[field * CD_WARP];
  Row<Shape> samples;
  CD_UNROLL
  for (int cell = 0; cell < Shape::CELLS; cell++)
    samples.at[cell] = {
        {fields[0].at[cell], fields[1].at[cell]}, fields[2].at[cell], fields[3].at[cell]};
  return samples;
}

// The sample beyond a Dirichlet face has the face's value for good, and no resistance to speak of.
template <class Shape>
__device__ void put_face_values(const MarchArguments<Shape>& arguments, const Place<Shape>& place,
                                int z, Patch<Shape>& patch) {
  const int* const size = arguments.slab.grid.size;
  const auto value_at = [&](int axis, int at) {
    return at == -1           ? arguments.face_values[2 * axis]
           : at == size[axis] ? arguments.face_values[2 * axis + 1]
                              : NAN;
  };
  const bool has_rows_inside = Shape::PLANAR || (place.y >= 0 && place.y + Shape::ROWS <= size[1]);
  if (place.inside && has_rows_inside && z >= 0 && z < size[2])
    return;
  CD_UNROLL
  for (int row = 0; row < Shape::ROWS; row++) {
    const real of_row =
        real_max(value_at(1, place.y + row), value_at(2, z)); // whichever is a number
    CD_UNROLL
    for (int cell = 0; cell < Shape::CELLS; cell++) {
      const real value = real_max(value_at(0, place.x + cell), of_row);
      if (!isnan(value))
        patch.rows[row].at[cell] = {{value, (real)0x1p-60}, 0, 0};
    }
  }
}

} // namespace
