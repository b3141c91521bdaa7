// The offset and the scale with which a census has values lie in working memory.
#pragma once

#include "runtime/input_stats.h"

// Fails if the values are too large for the arithmetic.
cdiff_status cd_check_magnitudes(const cd_input_stats* stats, const cd_job* job,
                                 cdiff_type real_type);

// With no frame, and no walls.
cd_conversion cd_plain_conversion(const cd_input_stats* stats, const cd_job* job, int component);

// Takes the values of the faces that are held into a range.
void cd_widen_by_faces(const cd_problem* problem, double* least, double* greatest);

// `bounded` keeps a result within the input's range, for a method that may overshoot by its error.
cd_conversion cd_choose_conversion(const cd_input_stats* stats, const cd_job* job, int component,
                                   cdiff_type real_type, bool bounded);

// For a result that may leave the input's range after all.
static inline void cd_drop_bounds(cd_conversion* conversion) {
  conversion->bounds[0] = -INFINITY;
  conversion->bounds[1] = INFINITY;
}

// As working memory holds it.
static inline double cd_normalized(const cd_conversion* conversion, double value) {
  return (value - conversion->offset) * conversion->scale;
}

// How a field is read from the caller's arrays, or written to them.
typedef struct cd_field_source {
  cd_content content;
  cd_conversion conversion;
} cd_field_source;

// For `count` components, or their roots, that are computed together. They are bounded, and have
// one scale, a power of two that brings the widest range near 1, so that squares neither overflow
// nor vanish.
void cd_choose_sources(const cd_input_stats* stats, const cd_job* job, cd_content content,
                       int first, int count, cd_field_source* sources);

// The range of a bounded source in working memory.
static inline double cd_range_of_source(const cd_field_source* source) {
  const cd_conversion* conversion = &source->conversion;
  return (conversion->bounds[1] - conversion->bounds[0]) * conversion->scale;
}
