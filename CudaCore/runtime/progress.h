// Counts the work that a back end is given, for progress and cancelling.
#pragma once

#include "runtime/job.h"

enum { CD_PACER_MARK = CD_MAX_STREAMS }; // the marks below it belong to slabs

// Work is in linear sample-steps.
typedef struct cd_pacer {
  const cd_job* job;
  cd_backend* backend;
  double batch_work;
  double done, in_all;
  double unwatched; // since the last call for progress
} cd_pacer;

static inline cdiff_status cd_tell_progress(const cd_pacer* self) {
  return cd_report_progress(self->job, self->done / self->in_all);
}

// Keeps the back end at most two batches ahead, so that progress is true and a cancel is prompt.
static inline cdiff_status cd_pace(cd_pacer* self, double work) {
  const double launches_a_batch = 512; // at most, however small they are
  self->unwatched += work + self->batch_work / launches_a_batch;
  if (self->unwatched < self->batch_work)
    return CDIFF_OK;
  self->unwatched = 0;
  CD_TRY(self->backend->operations->wait(self->backend, CD_PACER_MARK));
  CD_TRY(self->backend->operations->mark(self->backend, CD_PACER_MARK));
  return cd_tell_progress(self);
}

// Returns when the back end has done all that it was given.
static inline cdiff_status cd_catch_up(cd_backend* backend) {
  CD_TRY(backend->operations->mark(backend, CD_PACER_MARK));
  return backend->operations->wait(backend, CD_PACER_MARK);
}
