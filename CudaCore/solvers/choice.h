// Chooses a method for a task, and runs it.
#pragma once

#include "solvers/method.h"

// With a census that was not taken, a guess that errs on the cheap side.
cd_task cd_make_task(const cd_job* job, const cd_input_stats* stats);

typedef struct cd_estimate {
  cdiff_type real_type;
  double cost; // of a sample, in linear steps of that type
} cd_estimate;

// Of the cheapest method. Fails if none can do the task.
cdiff_status cd_estimate_task(const cd_task* task, cd_estimate* estimate);

// Collective. If the cheapest does not fit the memory, the next that is smaller runs.
cdiff_status cd_run_task(const cd_task* task, cd_engine* engine);
