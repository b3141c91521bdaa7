// The steps in time: how many, how long, and the weights that they give the update.
#pragma once

#include "engine/problem.h"

typedef struct cd_schedule {
  cd_model model;
  double time_step; // of an iteration
  int64_t substeps;
  int64_t steps;
  double weight[3]; // of one step; all 0 if nothing diffuses
} cd_schedule;

cdiff_status cd_make_schedule(cd_schedule* schedule, const cd_problem* problem,
                              const cdiff_settings* settings, cd_message* message);

bool cd_changes_anything(const cd_schedule* schedule);

// Fills in the report's times, and warns of an automatic step that is of no use.
void cd_report_schedule(const cd_schedule* schedule, const cd_problem* problem,
                        const cdiff_settings* settings, cdiff_report* report);
