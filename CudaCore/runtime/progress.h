// Progress and cancelling, from the work that a back end is given.
#pragma once

#include "backends/backend.h"

typedef struct cd_job cd_job;

// The caller's callback, for a call that may hold many jobs.
typedef struct cd_observer {
  cdiff_progress callback;
  void* user;
  double start, share; // the fractions of the call that the current job covers
  double told;         // the last fraction reported; it never falls, even if a job restarts
} cd_observer;

// Work is counted in linear steps of one sample.
typedef struct cd_work {
  double done, total; // the total is 0 while it is not known
  double unreported;  // since the last call of the observer
} cd_work;

typedef struct cd_progress {
  cd_observer* observer;
  double start, end; // of the phase under way, as fractions of the job
  cd_work work;      // of that phase
} cd_progress;

// Starts a phase, such as one component, that takes the job from one fraction to another.
void cd_start_phase(cd_job* job, double start, double end);

// Sets the work that remains in the phase.
void cd_expect_work(cd_job* job, double work);

// Calls the observer, and fails if that cancels. Like all below, it is not collective.
cdiff_status cd_report_progress(const cd_job* job);

// After each launch: keeps the back end at most two batches ahead, so that progress is true and a
// cancel is prompt.
cdiff_status cd_throttle(cd_job* job, double work);

// cd_throttle, for work that also counts towards what cd_expect_work announced.
cdiff_status cd_count_work(cd_job* job, double work);

// Returns when the back end has done all that it was given.
cdiff_status cd_synchronize(const cd_job* job);
