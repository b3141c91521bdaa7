// The steps in time that a result stands for: how many, and how long.
#pragma once

#include "operators/model.h"

typedef struct cd_schedule {
  cd_time_settings settings;
  cd_step step;
  double time_step; // of an iteration
  double span;      // that times D and the peak diffusivity, in the units of the metric
  double substeps;  // whole numbers, which a wide blur takes past any integer type
  double steps;
  bool changes_anything;
} cd_schedule;

// The schedule for the statistics that the job has now.
cd_schedule cd_make_schedule(const cd_job* job, const cd_model* model, cd_time_settings settings);

// A linear step multiplies each wave by 1 - s. This is the greatest s, which is at most 2.
static inline double cd_greatest_decay(const cd_schedule* schedule) {
  const double* weight = schedule->step.weight;
  return 4 * (weight[0] + weight[1] + weight[2]);
}

// Fills in the report's times, and warns of an automatic step that is of no use.
void cd_report_schedule(const cd_schedule* schedule, const cd_job* job);

// Explains that there are too many steps, with `limit` as the first sentence's end.
cdiff_status cd_refuse_schedule(const cd_schedule* schedule, const cd_job* job, const char* limit,
                                const char* remedy);
