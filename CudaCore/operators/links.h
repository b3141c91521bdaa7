// The operator of a field of tensors, as links between samples, wherever the tensors come from.
//
// A tile's fields are the values, then the links, then one for sums. The maker of the links may use
// all but the values, and more after them.
#pragma once

#include "runtime/tiles.h"

// How far a tile is prepared. The maker's own marks lie between these.
enum { CD_UNPREPARED, CD_LINKED = 100 };

// Zero holds nothing.
typedef struct cd_links {
  cd_tiles tiles;
  // Makes the links that start in a box of the tile.
  cdiff_status (*make)(struct cd_links* self, cd_box box);
  const char* remedy; // for a user whose links reach too far
  int fixed_values;   // the first ones, which do not flow

  // These describe the links that were last measured.
  double found[CD_MAXIMA];
  double longest_step; // that keeps a margin from the one that would make a new extreme
} cd_links;

// The count of fields that the links and their sums take.
static inline int cd_linked_fields(bool planar) {
  return cd_link_count(planar) + cd_dimensions(planar) + 1;
}

// In linear steps.
enum { CD_LINKED_STEP_COST = 28, CD_LINKING_COST = 110 };

// Collective: makes the links, and finds their reach and their longest step. It fails if they reach
// too far.
cdiff_status cd_measure_links(cd_links* self);

// The fewest equal steps for a time. Rounding does not add one.
double cd_count_linked_steps(const cd_links* self, double time);

// Collective.
cdiff_status cd_step_along_links(cd_links* self, double dt, int64_t steps);

// The indices of the sample whose place is among the maxima, as "(i, j, k)".
typedef struct cd_position {
  char text[80];
} cd_position;
cd_position cd_position_of(const cd_problem* problem, double place);
