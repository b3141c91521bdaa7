// Carries a job out on one back end: component by component, and round by round.
#pragma once

#include "backend.h"
#include "schedule.h"

// The input that the back end's working memory holds from the last run.
typedef struct cd_kept_input {
  uint64_t version; // 0 if there is none
  int64_t size[3];
  int components;
  cdiff_type real_type;
  bool varying;
  bool walls;
} cd_kept_input;

typedef struct cd_job {
  const cdiff_settings* settings;
  const cd_problem* problem;
  const cd_schedule* schedule;
  cdiff_report* report;
  cd_message* message;
} cd_job;

// Collective.
cdiff_status cd_run_job(const cd_job* job, cd_backend* backend, cd_kept_input* kept);
