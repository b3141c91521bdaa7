// Working memory holds (value - offset) * scale, so that the arithmetic keeps its digits at any
// magnitude. Both follow from the input's statistics.
#pragma once

#include "runtime/job.h"

// Fails if the values are too large for the arithmetic.
cdiff_status cd_check_magnitudes(const cd_job* job, cdiff_type real_type);

// A source with no offset and a scale of 1.
cd_field_source cd_plain_source(const cd_job* job, cd_content content, int component);

// Widens a range to include the values of the boundary conditions.
void cd_widen_by_boundaries(const cd_problem* problem, double* least, double* greatest);

// `bounded` keeps a result within the input's range, for a solver that may overshoot by its error.
cd_conversion cd_choose_conversion(const cd_job* job, int component, cdiff_type real_type,
                                   bool bounded);

// Stops clamping, for a result that may rightly leave the input's range.
static inline void cd_drop_bounds(cd_conversion* conversion) {
  conversion->bounds[0] = -INFINITY;
  conversion->bounds[1] = INFINITY;
}

static inline double cd_normalized(const cd_conversion* conversion, double value) {
  return (value - conversion->offset) * conversion->scale;
}

// For `count` components that are computed together. They are bounded, and have one scale, a power
// of two that brings the widest range near 1, so that squares neither overflow nor vanish.
void cd_choose_sources(const cd_job* job, int first, int count, cd_field_source* sources);
