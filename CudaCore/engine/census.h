// What the values of an image are like, on all ranks: their range, their walls, and the frame in
// which they are best computed.
#pragma once

#include "engine/job.h"

// Zero is a census that was not taken.
typedef struct cd_census {
  cd_tally* tallies;           // by component
  bool walls;                  // in any component
  double greatest_diffusivity; // or 1
  double peak;                 // that over the capacity, as far as it bounds a step
  double ratio;                // of the peak to the least that conducts
  double greatest_gain;        // |source| / capacity
  bool is_guess;               // from a few samples
} cd_census;

// Collective. With no back end it reads the host's arrays. It warns of a value that looks like a
// marker of missing data. Release the census whether or not this succeeds.
cdiff_status cd_take_census(cd_census* census, const cd_job* job, cd_backend* backend);

// For an image in one piece on the host, with no diffusivity array. It leaves the census untaken if
// the samples call for a frame, which would depend on all the others.
void cd_guess_census(cd_census* census, const cd_job* job);

// Whether a program that is not bounded runs alike on both.
bool cd_censuses_agree(const cd_census* a, const cd_census* b, const cd_job* job);

void cd_release_census(cd_census* census);

// Fails if the values are too large for the arithmetic.
cdiff_status cd_check_magnitudes(const cd_census* census, const cd_job* job, cdiff_type real_type);

// With no frame, and no walls.
cd_reading cd_plain_reading(const cdiff_settings* settings, int component);

// Takes the values of the faces that are held into a range.
void cd_widen_by_faces(const cd_problem* problem, double* least, double* greatest);

// `bounded` keeps a result within the input's range, for a method that may overshoot by its error.
cd_reading cd_choose_reading(const cd_census* census, const cd_job* job, int component,
                             cdiff_type real_type, bool bounded);

// A field that is read from the caller's arrays.
typedef struct cd_source {
  cd_content content;
  cd_reading reading;
} cd_source;

// For `count` components, or their roots, that are computed together. They are bounded, and have
// one scale, a power of two that brings the widest range near 1, so that squares neither overflow
// nor vanish.
void cd_choose_sources(const cd_census* census, const cd_job* job, cd_content content, int first,
                       int count, cd_source* sources);

// The range of a bounded source in working memory.
static inline double cd_span_of(const cd_source* source) {
  const cd_reading* reading = &source->reading;
  return (reading->bounds[1] - reading->bounds[0]) * reading->scale;
}
