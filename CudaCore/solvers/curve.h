// A factor that changes with time: points joined by lines, and level past the ends. A repeated time
// is a jump. With no points it is 1.
#pragma once

#include "platform/status.h"

#include <stdbool.h>

typedef struct cd_curve {
  const double* points; // each is a time and a factor
  int count;            // of values
} cd_curve;

cdiff_status cd_check_curve(cd_curve self, const char* name, cd_message* message);

// At a jump, this is the factor before it or after it.
double cd_curve_at(cd_curve self, double time, bool after);

// The time of the first point after a time, or infinity.
double cd_next_point(cd_curve self, double time);

// Each jump and each kink after time 0 and up to `now` starts a transient, of a size relative to
// the factor's range. Returns the sum of those sizes over their squared ages at the time `end`.
double cd_curve_roughness(cd_curve self, double now, double end);
