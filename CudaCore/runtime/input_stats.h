// What the values of an image are like, on all ranks: their range, their walls and their medium.
#pragma once

#include "runtime/job.h"

// Zero is a census that was not taken.
typedef struct cd_input_stats {
  cd_extrema* extrema;          // by component
  cd_no_data no_data;           // the settings' no-data values, or else the fill values found
  bool walls;                   // in any component
  double greatest_diffusivity;  // or 1
  double peak;                  // that over the capacity, as far as it bounds a step
  double ratio;                 // of the peak to the least that conducts
  double greatest_heating_rate; // |source| / capacity
  bool is_guess;                // from a few samples
} cd_input_stats;

// Collective. With no back end it reads the host's arrays. Release the census whether or not this
// succeeds.
cdiff_status cd_gather_stats(cd_input_stats* stats, const cd_job* job, cd_backend* backend);

// Collective: one tally of all parts, as a reading sees them.
cdiff_status cd_scan_image(const cd_job* job, cd_backend* backend, const cd_conversion* conversion,
                           cd_extrema* extrema);

// For an image in one piece on the host, with no diffusivity array. It leaves the census untaken if
// the samples call for a frame, which would depend on all the others.
void cd_guess_stats(cd_input_stats* stats, const cd_job* job);

// Whether a program that is not bounded runs alike on both.
bool cd_stats_agree(const cd_input_stats* a, const cd_input_stats* b, const cd_job* job);

void cd_release_stats(cd_input_stats* stats);
