// A request that has been checked, posed and scheduled, and where its outcome goes.
#pragma once

#include "methods/schedule.h"

typedef struct cd_job {
  const cdiff_settings* settings;
  const cd_problem* problem;
  const cd_schedule* schedule;
  cdiff_report* report;
  cd_message* message;
} cd_job;
