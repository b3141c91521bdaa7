// The engine's dealings with a back end outside a program.
#include "runtime/engine.h"

#include "runtime/wavefront_pass.h"

// Two fields, a third for resistances, and the arrays themselves.
static int64_t least_resident_bytes(const cd_job* job, bool with_arrays) {
  const cd_problem* problem = job->problem;
  double bytes = 0;
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cd_piece* piece = cd_own_piece(problem, i);
    double of_sample = (2 + problem->varying) * (double)cd_type_bytes(problem->real_type);
    for (int use = CD_INPUT; with_arrays && use <= CD_OUTPUT; use++)
      of_sample += problem->components * (double)cd_type_bytes(piece->arrays[use].type);
    bytes += of_sample * cd_box_volume(&piece->box);
  }
  return cd_cap_size(bytes);
}

cdiff_status cd_start_engine(cd_engine* engine, const cd_job* job, cd_backend* backend) {
  const cd_problem* problem = job->problem;
  *engine = (cd_engine){.job = job, .backend = backend};
  const cd_setup setup = {.settings = job->settings,
                          .node = job->node,
                          .on_device = problem->on_device ? problem->pieces : NULL,
                          .wanted_bytes = least_resident_bytes(job, true),
                          .message = job->message};
  return cd_agree_on(job,
                     backend->operations->begin(backend, &setup, &engine->traits, job->report));
}

void cd_stop_engine(cd_engine* engine, bool succeeded) {
  engine->backend->operations->end(engine->backend, succeeded);
}

static cdiff_status device_copy_input(cd_engine* engine, cd_admission admission) {
  const int64_t batch_bytes = 1024 * CD_MIB; // between two chances to cancel
  const cd_job* job = engine->job;
  const cd_problem* problem = job->problem;
  cd_backend* backend = engine->backend;
  const cd_device_copy_operations* device_copy = backend->operations->device_copy;
  if (!device_copy || problem->on_device)
    return CDIFF_OK;
  const bool is_whole = problem->count == 1 && problem->comm.ranks == 1;
  const int64_t bytes =
      is_whole && admission != CD_NOT_COPIED ? device_copy->measure(backend, problem->pieces) : 0;
  if (bytes == 0 ||
      bytes + least_resident_bytes(job, false) > cd_budget(job->settings, &engine->traits)) {
    device_copy->close(backend);
    return CDIFF_OK;
  }
  bool filled = false;
  CD_TRY(device_copy->open(backend, problem->pieces, &filled));
  engine->device_copy_bytes = bytes;
  job->report->input_reused = filled;
  if (admission == CD_GUESSED && !filled && !problem->varying &&
      bytes > engine->traits.slab_bytes / 2)
    cd_guess_stats(&engine->stats, job);
  const int64_t planes = problem->size[2];
  const int64_t batch = cd_divide_up(planes, cd_divide_up(bytes, batch_bytes));
  for (int64_t first = 0; !filled && !engine->stats.is_guess && first < planes; first += batch) {
    CD_TRY(device_copy->fill(backend, cd_min(first + batch, planes)));
    CD_TRY(cd_report_progress(job, 0));
  }
  return CDIFF_OK;
}

cdiff_status cd_admit_input(cd_engine* engine, cd_admission admission) {
  CD_TRY(cd_agree_on(engine->job, device_copy_input(engine, admission)));
  return engine->stats.extrema ? CDIFF_OK
                               : cd_gather_stats(&engine->stats, engine->job, engine->backend);
}

cdiff_status cd_check_guess(cd_engine* engine, bool* held) {
  *held = true;
  if (!engine->stats.is_guess)
    return CDIFF_OK;
  cd_input_stats guess = engine->stats;
  const cdiff_status status = cd_gather_stats(&engine->stats, engine->job, engine->backend);
  *held = status == CDIFF_OK && cd_stats_agree(&guess, &engine->stats, engine->job);
  cd_release_stats(&guess);
  return status;
}

void cd_tell_ranges(const cd_problem* problem, const cd_conversion* conversion,
                    const cd_extrema* ranges) {
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cdiff_image* image = cd_own_piece(problem, i)->image;
    const double* most = ranges[i].most;
    const double ends[2] = {0 - most[CD_MINUS_LEAST], most[CD_GREATEST]};
    for (int end = 0; image->range && end < 2; end++)
      image->range[2 * (int64_t)conversion->component + end] =
          conversion->walls ? NAN
                            : cd_copier_for(CDIFF_FLOAT64)->stored(image->output_type, ends[end]);
  }
}

// A kernel converts each stretch, which then leaves as it is.
static cdiff_status fetch_from_device(const cd_engine* engine, const cd_view* from,
                                      const cd_view* to) {
  cd_backend* backend = engine->backend;
  void* memory = NULL;
  CD_TRY(backend->operations->reserve(backend, CD_MOVE_BYTES, 0, &memory));
  const cd_chunks cut = cd_cut_by_samples(to->box, cd_move_samples(false, to->plain.type));
  for (int64_t i = 0; i < cut.count; i++) {
    const cd_box chunk = cd_chunk_of(&cut, i);
    const cd_array there = cd_dense_array(memory, to->plain.type, &chunk, 1);
    CD_TRY(backend->operations->move(
        backend,
        &(cd_copy_batch){.uploads = &(cd_box_copy){from, chunk, there}, .upload_count = 1}));
    CD_TRY(cd_catch_up(backend));
    CD_TRY(backend->operations->move(
        backend,
        &(cd_copy_batch){.downloads = &(cd_box_copy){to, chunk, there}, .download_count = 1}));
  }
  return CDIFF_OK;
}

cdiff_status cd_fetch(const cd_engine* engine, const cd_view* from, const cd_view* to) {
  if (engine->job->problem->on_device)
    return fetch_from_device(engine, from, to);
  cd_copy_view(from, to, engine->job->node->threads);
  return CDIFF_OK;
}

static cdiff_status copy_component(const cd_engine* engine, const cd_piece* piece, int component) {
  const cd_job* job = engine->job;
  const cd_conversion conversion = {.component = component, .walls = true, .scale = 1};
  cd_extrema range = cd_empty_extrema();
  const cd_view view = {CD_UNCHANGED, piece->box, piece, &conversion, .range = &range};
  const cd_chunks cut =
      cd_cut_by_samples(piece->box, cd_move_samples(job->problem->on_device, CDIFF_FLOAT64));
  cd_box_copy moves[CD_MOST_MOVES];
  for (int64_t next = 0; next < cut.count;) {
    cd_copy_batch batch = {.downloads = moves};
    while (batch.download_count < cd_moves_at_once(job) && next < cut.count)
      moves[batch.download_count++] =
          (cd_box_copy){&view, cd_chunk_of(&cut, next++), {.type = CDIFF_FLOAT64}};
    if (job->problem->on_device)
      CD_TRY(engine->backend->operations->move(engine->backend, &batch));
    else
      cd_move_directly(&batch, job->node->threads);
  }
  cd_forget_range(piece->image, component);
  return engine->backend->operations->finish(engine->backend);
}

cdiff_status cd_copy_unchanged(const cd_engine* engine) {
  const cd_problem* problem = engine->job->problem;
  cdiff_status status = CDIFF_OK;
  for (int i = 0; i < problem->own_pieces.count; i++)
    for (int component = 0; status == CDIFF_OK && component < problem->components; component++)
      status = copy_component(engine, cd_own_piece(problem, i), component);
  return cd_agree_on(engine->job, status);
}

cdiff_status cd_load_kernels(cd_engine* engine, const cd_kernel_set* kernels) {
  cd_backend* backend = engine->backend;
  return cd_agree_on(engine->job, backend->operations->load(backend, kernels, &engine->traits,
                                                            engine->job->report));
}
