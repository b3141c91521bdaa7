// Explicit steps along the links of tensors, wherever those come from.
//
// A tile's fields are the values, then the links, then one for sums. A method may use all but the
// values, and more after them, to make the links.
#pragma once

#include "runtime/tiles.h"

// How far a tile is prepared: a method's own marks lie between these.
enum { CD_UNPREPARED, CD_LINKED = 100 };

// Makes the links that start in a box of the tile.
typedef cdiff_status cd_make_links(void* method, cd_tiles* tiles, cd_box box);

typedef struct cd_linker {
  cd_tiles tiles;
  cd_make_links* make;
  void* method;

  // Of the links that were last measured.
  double found[CD_MAXIMA];
  double longest_step; // that keeps a margin from the one that would make a new extreme
} cd_linker;

// Of links and sums.
static inline int cd_linked_fields(bool planar) {
  return cd_link_count(planar) + cd_dimensions(planar) + 1;
}

// In linear steps.
enum { CD_LINKED_STEP_COST = 28, CD_LINKING_COST = 110 };

// All of these are collective.

// Makes the links, and finds their reach and their longest step. It fails if they reach too far.
cdiff_status cd_measure_links(cd_linker* self);

// The fewest equal steps for a time. Rounding does not add one.
double cd_count_linked_steps(const cd_linker* self, double time);

cdiff_status cd_step_along_links(cd_linker* self, double dt, int64_t steps);

// The indices of the sample that a finding names, as "(i, j, k)".
typedef struct cd_position {
  char text[80];
} cd_position;
cd_position cd_position_of(const cd_problem* problem, double place);
