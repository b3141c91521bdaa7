// Blurs the indicators of labels, a small box at a time. Each label is blurred only where it is, so
// the cost follows how many lie near each other, and not how many there are.
#pragma once

#include "operators/gaussian.h"
#include "runtime/tiles.h"
#include "solvers/labels/table.h"

enum { CD_RIVALS = 2 };

// A sample that might take another label. Labels go by their indices.
typedef struct cd_candidate {
  unsigned place : 31;   // in its box, with x fastest
  unsigned is_owned : 1; // so this rank counts it
  int label, rivals[CD_RIVALS];
  float leads[CD_RIVALS]; // the logarithm of each rival's strength over its own label's
} cd_candidate;

typedef struct cd_box_of_candidates {
  cd_box box; // in the image
  cd_candidate* items;
  int count;
} cd_box_of_candidates;

typedef struct cd_label_blur {
  const cd_label_table* table;
  cd_taps taps[3];
  float least_ratio; // of a rival's strength to the own label's, for a candidate
  double* volumes;   // by label, of the samples that this rank owns
  CD_LIST(cd_box_of_candidates) boxes;
} cd_label_blur;

// A row of the values of the tile that is visited, which must be in the host's memory.
static inline char* cd_row_of_tile(const cd_tiles* tiles, int64_t y, int64_t z) {
  const cd_grid* grid = &tiles->tile.grid;
  return tiles->memory + (y * grid->pitch + z * grid->plane) * cd_type_bytes(tiles->spec.real_type);
}

static inline double cd_label_in_row(const cd_tiles* tiles, const char* row, int64_t x) {
  return tiles->spec.real_type == CDIFF_FLOAT32 ? ((const float*)row)[x] : ((const double*)row)[x];
}

// Adds the boxes and the volumes of a tile whose values are loaded.
cdiff_status cd_find_candidates(cd_label_blur* self, cd_tiles* tiles);

void cd_release_candidates(cd_label_blur* self);
