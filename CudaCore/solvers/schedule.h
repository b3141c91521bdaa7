// The steps in time that a result stands for: how many, how long, and the weights that they give
// the update.
#pragma once

#include "runtime/job.h"

typedef struct cd_schedule {
  cd_model model;
  double peak;      // of the diffusivity array
  double time_step; // of an iteration
  double span;      // that times the peak and D, in the units of the metric
  double substeps;  // whole numbers, which a wide blur takes past any integer type
  double steps;
  double weight[3]; // of one step; all 0 if nothing diffuses
  bool is_driven;   // by a source or to a steady state, and so changes even then
} cd_schedule;

cd_schedule cd_make_schedule(const cd_job* job, double peak);

bool cd_changes_anything(const cd_schedule* schedule);

// Of the linear model: one step multiplies a wave by 1 - s, with s from 0 to this, which is at
// most 2.
static inline double cd_greatest_decay(const cd_schedule* schedule) {
  return 4 * (schedule->weight[0] + schedule->weight[1] + schedule->weight[2]);
}

// Fills in the report's times, and warns of an automatic step that is of no use.
void cd_report_schedule(const cd_schedule* schedule, const cd_job* job);

// Explains that there are too many steps, with `limit` as the first sentence's end.
cdiff_status cd_refuse_schedule(const cd_schedule* schedule, const cd_job* job, const char* limit,
                                const char* remedy);
