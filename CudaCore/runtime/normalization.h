// The offset and the scale with which a census has values lie in working memory.
#pragma once

#include "runtime/input_stats.h"

// Fails if the values are too large for the arithmetic.
cdiff_status cd_check_magnitudes(const cd_census* census, const cd_job* job, cdiff_type real_type);

// With no frame, and no walls.
cd_reading cd_plain_reading(const cd_census* census, const cd_job* job, int component);

// Takes the values of the faces that are held into a range.
void cd_widen_by_faces(const cd_problem* problem, double* least, double* greatest);

// `bounded` keeps a result within the input's range, for a method that may overshoot by its error.
cd_reading cd_choose_reading(const cd_census* census, const cd_job* job, int component,
                             cdiff_type real_type, bool bounded);

// For a result that may leave the input's range after all.
static inline void cd_drop_bounds(cd_reading* reading) {
  reading->bounds[0] = -INFINITY;
  reading->bounds[1] = INFINITY;
}

// As working memory holds it.
static inline double cd_in_frame(const cd_reading* reading, double value) {
  return (value - reading->offset) * reading->scale;
}

// How a field is read from the caller's arrays, or written to them.
typedef struct cd_feed {
  cd_content content;
  cd_reading reading;
} cd_feed;

// For `count` components, or their roots, that are computed together. They are bounded, and have
// one scale, a power of two that brings the widest range near 1, so that squares neither overflow
// nor vanish.
void cd_choose_feeds(const cd_census* census, const cd_job* job, cd_content content, int first,
                     int count, cd_feed* feeds);

// The range of a bounded feed in working memory.
static inline double cd_range_of_feed(const cd_feed* feed) {
  const cd_reading* reading = &feed->reading;
  return (reading->bounds[1] - reading->bounds[0]) * reading->scale;
}
