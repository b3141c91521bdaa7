#include "runtime/job.h"

#include "runtime/budget.h"

// Two fields, a third for resistances, and the arrays themselves.
static int64_t least_resident_bytes(const cd_problem* problem, bool with_arrays) {
  double bytes = 0;
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cd_piece* piece = cd_own_piece(problem, i);
    double of_sample =
        (2 + problem->has[CD_DIFFUSIVITY]) * (double)cd_type_bytes(problem->real_type);
    for (int id = CD_INPUT; with_arrays && id <= CD_OUTPUT; id++)
      of_sample += problem->components * (double)cd_type_bytes(piece->arrays[id].type);
    bytes += of_sample * cd_box_volume(&piece->box);
  }
  return cd_cap_size(bytes);
}

cdiff_status cd_reduce_over_image(cd_job* job, double* values, size_t count,
                                  cdiff_reduction reduction) {
  const cdiff_chunk* chunk = job->problem->chunk;
  cd_allreduce(&job->problem->comm, values, count, reduction);
  if (chunk && chunk->measure(chunk->user, job->measurements++, values, count, reduction))
    return cd_fail(job->message, CDIFF_CANCELLED, "The other chunks must be measured first.");
  return CDIFF_OK;
}

void cd_ask_for_overlap(const cd_job* job, int axis, double samples) {
  const cd_problem* problem = job->problem;
  if (problem->chunk && problem->metric.weight[axis] > 0)
    problem->chunk->overlap[problem->order[axis]] = (int64_t)fmin(ceil(samples), CDIFF_MAX_AXIS);
}

cdiff_status cd_start_job(cd_job* job, cd_backend* backend) {
  const cd_problem* problem = job->problem;
  const cd_setup setup = {.settings = job->execution,
                          .node = job->node,
                          .on_device = problem->on_device ? problem->pieces : NULL,
                          .wanted_bytes = least_resident_bytes(problem, true),
                          .message = job->message};
  cd_kept_state* kept = &job->cache->state;
  if (kept->data && kept->backend != backend)
    kept->backend->operations->release(kept->backend);
  job->backend = backend;
  return cd_agree_on(job, backend->operations->begin(backend, &setup, &job->traits, job->report));
}

void cd_stop_job(cd_job* job, bool succeeded) {
  const bool keeps = succeeded && job->keeps_state;
  if (!keeps)
    cd_drop_state(&job->cache->state);
  job->backend->operations->end(job->backend, succeeded, keeps);
}

void* cd_take_kept_state(cd_job* job, uint64_t key) {
  cd_kept_state* kept = &job->cache->state;
  const bool fits =
      kept->key == key && kept->backend == job->backend && job->traits.has_kept_memory;
  void* const data = fits ? kept->data : NULL;
  kept->data = fits ? NULL : kept->data;
  cd_drop_state(kept);
  return data;
}

void cd_keep_state(cd_job* job, uint64_t key, void* data, void (*release)(void* data)) {
  job->cache->state = (cd_kept_state){key, data, release, job->backend};
  job->keeps_state = true;
}

static cdiff_status copy_to_device(cd_job* job, cd_upload upload) {
  const int64_t batch_bytes = 1024 * CD_MIB; // between two chances to cancel
  const cd_problem* problem = job->problem;
  cd_backend* backend = job->backend;
  const cd_device_copy_operations* copy = backend->operations->device_copy;
  if (!copy || problem->on_device)
    return CDIFF_OK;
  const bool is_whole = problem->count == 1 && problem->comm.ranks == 1;
  const int64_t bytes =
      is_whole && upload != CD_UPLOAD_AS_NEEDED ? copy->measure(backend, problem->pieces) : 0;
  if (bytes == 0 || bytes + least_resident_bytes(problem, false) > cd_budget(job)) {
    copy->close(backend);
    return CDIFF_OK;
  }
  bool filled = false;
  CD_TRY(copy->open(backend, problem->pieces, &filled));
  job->device_copy_bytes = bytes;
  job->report->input_reused = filled;
  if (upload == CD_UPLOAD_OVERLAPPED && !filled && !problem->has[CD_DIFFUSIVITY] &&
      bytes > job->traits.slab_bytes / 2)
    cd_guess_stats(job);
  const int64_t planes = problem->size[2];
  const int64_t batch = cd_divide_up(planes, cd_divide_up(bytes, batch_bytes));
  for (int64_t first = 0; !filled && !job->stats.is_guess && first < planes; first += batch) {
    CD_TRY(copy->fill(backend, cd_min(first + batch, planes)));
    CD_TRY(cd_report_progress(job));
  }
  return CDIFF_OK;
}

cdiff_status cd_open_input(cd_job* job, cd_upload upload) {
  CD_TRY(cd_agree_on(job, copy_to_device(job, upload)));
  return job->stats.extrema ? CDIFF_OK : cd_gather_stats(job);
}

cdiff_status cd_load_kernels(cd_job* job, const cd_kernel_set* kernels) {
  cd_backend* backend = job->backend;
  job->progress.work = (cd_work){0};
  return cd_agree_on(job, backend->operations->load(backend, kernels, &job->traits, job->report));
}
