// What the values of an image are like, on all ranks: their range, their walls and their medium.
#pragma once

#include "runtime/problem.h"

typedef struct cd_job cd_job;

typedef struct cd_input_stats {
  cd_extrema* extrema;          // by component; NULL until they are gathered
  cd_no_data no_data;           // the settings' values, or else the fill values that were found
  bool walls;                   // in any component
  double greatest_diffusivity;  // 1 if there is no such array
  double peak;                  // a bound on diffusivity / capacity, which limits the step
  double ratio;                 // of the peak to the least that conducts
  double greatest_heating_rate; // |source| / capacity
  bool is_guess;                // these were estimated from a few samples
} cd_input_stats;

// Frees the job's statistics, and leaves those of a uniform medium.
void cd_reset_stats(cd_job* job);

// Collective: scans the image. With no back end it reads the host's arrays.
cdiff_status cd_gather_stats(cd_job* job);

// Collective: the extrema of what all ranks have of a box, for components from the source's on.
cdiff_status cd_scan_box(cd_job* job, cd_field_source source, int components, cd_box box,
                         cd_extrema* extrema);

// Estimates the statistics from a few samples, for an image in one piece on the host with no
// diffusivity array. It makes no guess if they call for a normalization, which would depend on all
// the others.
void cd_guess_stats(cd_job* job);

// Collective: adds those usual fill values, such as -9999, that lie far from their array's others.
cdiff_status cd_find_fill_values(cd_job* job, cd_no_data* found);
void cd_report_fill_values(const cd_no_data* found, cdiff_report* report);

// Replaces a guess with the true statistics. Unless it was right, the solver must run again.
cdiff_status cd_check_guess(cd_job* job, bool* was_right);
