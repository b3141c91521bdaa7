// Runs a stencil over few fields as a wavefront along z, so that transfers overlap the kernels and
// an image of any size streams through the memory at hand. All is collective.
#pragma once

#include "runtime/wavefront_plan.h"

// The steps between two exchanges of halos.
typedef struct cd_round {
  struct cd_wavefront* wavefront;
  int component;
  int64_t first, steps;
  double scale; // of the values in working memory
} cd_round;

// Calls cd_add_stage for the steps of a round, after any cd_sum.
typedef cdiff_status cd_list_stages(void* solver, const cd_round* round);

// Runs each component from the input to the output, with the kernels that are loaded.
cdiff_status cd_run_wavefront(cd_job* job, const cd_wavefront_spec* spec, cd_list_stages* list,
                              void* solver);

void cd_add_stage(const cd_round* round, cd_stage stage);

// Sums a statistic over the whole image, as it is before the round.
cdiff_status cd_sum(const cd_round* round, cd_statistic statistic, double sums[2]);
