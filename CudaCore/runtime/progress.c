#include "runtime/job.h"

enum { MARK = CD_MAX_STREAMS }; // the marks below it belong to the wavefront's slabs

void cd_start_phase(cd_job* job, double start, double end) {
  job->progress = (cd_progress){job->progress.observer, start, .end = end};
}

void cd_expect_work(cd_job* job, double work) {
  job->progress.work.total = job->progress.work.done + work;
}

cdiff_status cd_report_progress(const cd_job* job) {
  const cd_progress* self = &job->progress;
  cd_observer* observer = self->observer;
  const double of_phase = self->work.total > 0 ? fmin(1, self->work.done / self->work.total) : 0;
  const double of_job = self->start + (self->end - self->start) * of_phase;
  observer->told = fmax(observer->told, fmin(1, observer->start + observer->share * of_job));
  if (observer->callback && observer->callback(observer->user, observer->told))
    return cd_fail(job->message, CDIFF_CANCELLED, "The run was cancelled.");
  return CDIFF_OK;
}

cdiff_status cd_throttle(cd_job* job, double work) {
  const double launches_a_batch = 512; // at most, however small they are
  double* const unreported = &job->progress.work.unreported;
  *unreported += work + job->traits.batch_work / launches_a_batch;
  if (*unreported < job->traits.batch_work)
    return CDIFF_OK;
  *unreported = 0;
  CD_TRY(job->backend->operations->wait(job->backend, MARK));
  CD_TRY(job->backend->operations->mark(job->backend, MARK));
  return cd_report_progress(job);
}

cdiff_status cd_count_work(cd_job* job, double work) {
  job->progress.work.done += work;
  return cd_throttle(job, work);
}

cdiff_status cd_synchronize(const cd_job* job) {
  CD_TRY(job->backend->operations->mark(job->backend, MARK));
  return job->backend->operations->wait(job->backend, MARK);
}
