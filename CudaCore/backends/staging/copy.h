// Single-threaded work on a box within a view of host arrays. Each array of a field's type starts
// at the box's corner.
#pragma once

#include "backends/staging/view.h"

typedef struct cd_copier {
  void (*gather)(const cd_view* from, const cd_box* box, const cd_array* to);
  void (*scatter)(const cd_view* to, const cd_box* box, const cd_array* from);
  void (*scan)(const cd_view* input, const cd_box* box, cd_extrema* into);
  double (*stored)(cdiff_type type, double x); // the value that a type stores for x
} cd_copier;

// Any type will do for plain views, tallies and stored values.
const cd_copier* cd_copier_for(cdiff_type field_type);
