// A thread that walks one column of samples along z, with the window around its sample in
// registers. Each move loads only the plane ahead; the threads beside it load the same rows, so the
// L1 cache serves most of that.
#pragma once

#include "backends/cuda/tiles.cuh"
#include "models/faces.h"

namespace {

struct Column {
  const real* u;
  const real* resistance;
  unsigned offset[9]; // in a plane, folded into the image
  cd_sample window[CD_WINDOW];
};

// cd_fold without its branches, for an index at most one past an end.
__device__ int fold_near(const cd_grid& grid, int axis, int index) {
  const int last = grid.size[axis] - 1;
  const int before = grid.wraps[axis] ? last : 0, after = last - before;
  return index < 0 ? before : index > last ? after : index;
}

// Moves the window's centre to plane z - 1.
template <cd_medium MEDIUM>
__device__ void load_ahead(Column& column, const cd_grid& grid, const Planes& planes, int z) {
  const uint64_t start = start_of(planes, fold_near(grid, 2, z));
  const real* u = column.u + start;
  const real* resistance = column.resistance + start;
  asm("" : "+l"(u)); // or the compiler adds `start` into each of the nine addresses again
  CD_UNROLL
  for (int i = 0; i < 9; i++) {
    column.window[i] = column.window[i + 9];
    column.window[i + 9] = column.window[i + 18];
    column.window[i + 18] = {__ldg(u + column.offset[i]),
                             MEDIUM == CD_VARYING ? __ldg(resistance + column.offset[i]) : 0};
  }
}

// One load short of a centre at (x, y, z).
template <cd_medium MEDIUM>
__device__ Column start_column(const void* u, const void* resistance, const cd_grid& grid,
                               const Planes& planes, int x, int y, int z) {
  Column column = {(const real*)u, (const real*)resistance};
  CD_UNROLL
  for (int i = 0; i < 9; i++)
    column.offset[i] =
        fold_near(grid, 1, y + i / 3 - 1) * grid.pitch + fold_near(grid, 0, x + i % 3 - 1);
  load_ahead<MEDIUM>(column, grid, planes, z - 1);
  load_ahead<MEDIUM>(column, grid, planes, z);
  return column;
}

} // namespace
