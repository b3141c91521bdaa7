// Where a block lies in the world, and which of its samples are ghosts.
#pragma once

#include "grid/box.h"

// One of the caller's blocks that has something to diffuse.
typedef struct cd_block {
  const cdiff_block* given;
  bool on_cells;
  const uint8_t *point_ghosts, *cell_ghosts; // optional: bit 0 is set for a ghost
  // For Fill Holes: the output's copies of VTK's arrays, with the ghosts of points and of cells.
  uint8_t *new_valid, *new_ghosts[2];
} cd_block;

// What the ranks tell each other of a block. It travels as doubles.
typedef struct cd_block_geometry {
  double rank, role, place, partition, on_cells;
  double origin[3], spacing[3], direction[9];
  double low[3], high[3];    // the first and the last point, without ghost cells
  double ghost_points[3][2]; // layers of ghost points inside those two
} cd_block_geometry;

// Finds a block's geometry, and sets the image's layers of ghosts.
cd_block_geometry cd_find_block_geometry(const cd_block* block, cdiff_image* image, int rank);

// Whether two blocks lie on one grid, and if so by how many samples the first's origin is ahead.
bool cd_offset_on_grid(const cd_block_geometry* block, const cd_block_geometry* grid,
                       int64_t offset[3]);

// Files keep a spacing to about 7 digits.
bool cd_is_same_spacing(double a, double b);
