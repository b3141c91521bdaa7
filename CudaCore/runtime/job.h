// A request for one image that has been checked and posed, and where its outcome goes.
#pragma once

#include "backends/backend.h"
#include "runtime/cache.h"
#include "runtime/problem.h"

// Fractions of a call, which may hold many jobs.
typedef struct cd_progress {
  double start, share; // of the job under way
  double told;         // which never falls, though a job may start again
} cd_progress;

typedef struct cd_job {
  const cdiff_settings* settings;
  const cd_node* node;
  const cd_problem* problem;
  cd_progress* progress;
  cdiff_report* report;
  cd_message* message;
  cd_cache* cache;
} cd_job;

// Tells the caller which fraction of the job is done, and fails if it cancels.
static inline cdiff_status cd_report_progress(const cd_job* job, double fraction) {
  const cdiff_settings* settings = job->settings;
  cd_progress* progress = job->progress;
  progress->told =
      fmax(progress->told, fmin(1, progress->start + progress->share * fmin(1, fraction)));
  if (settings->progress && settings->progress(settings->progress_user, progress->told))
    return cd_fail(job->message, CDIFF_CANCELLED, "The run was cancelled.");
  return CDIFF_OK;
}

// Makes a stretch of the job count as all of it, until cd_widen_progress is given the result.
static inline cd_progress cd_narrow_progress(const cd_job* job, double from, double to) {
  const cd_progress wide = *job->progress;
  job->progress->start += from * wide.share;
  job->progress->share *= to - from;
  return wide;
}

static inline void cd_widen_progress(const cd_job* job, cd_progress wide) {
  wide.told = job->progress->told;
  *job->progress = wide;
}

static inline cdiff_status cd_agree_on(const cd_job* job, cdiff_status status) {
  return cd_agree(&job->problem->comm, status, job->message);
}
