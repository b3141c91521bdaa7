// One image: the choice of a back end, and the fall back to the CPU.
#include "api/call.h"
#include "api/check.h"
#include "filters/combination.h"
#include "platform/memory.h"
#include "runtime/ghosts.h"
#include "solvers/choice.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

// The seconds that a GPU saves, whose speed is given as cd_gpu_speed does. The rates are those of
// an H100 and its host. They ignore the half second in which CUDA starts, since an image is seldom
// diffused only once.
static double time_saved(const cd_job* job, cd_estimate estimate, double gpu_speed) {
  const double cpu_steps = 1.5e9;                          // a second and a thread
  const double gpu_steps = 8e11, bus_bytes = 15e9;         // a second
  const double gpu_latency = 1.5e-4, worth_a_start = 5e-4; // seconds
  const double cpu_moves = 8, samples_a_thread = 65536;
  const cd_problem* problem = job->problem;
  double samples = 0;
  for (int i = 0; i < problem->own_pieces.count; i++)
    samples += cd_box_volume(&cd_own_piece(problem, i)->box);
  const double values = samples * problem->components;
  const double bytes = values * (double)cd_type_bytes(estimate.real_type);
  const double threads = fmax(1, fmin(job->node->threads, samples / samples_a_thread));
  const double on_cpu = bytes / sizeof(float) * (estimate.cost + cpu_moves) / (cpu_steps * threads);
  const double on_gpu =
      gpu_latency + bytes / bus_bytes + values * estimate.cost / (gpu_steps * gpu_speed);
  return on_cpu - on_gpu - (cd_is_gpu_started() ? 0 : worth_a_start);
}

// Collective. Asking a GPU starts the driver, so a job that the fastest would not serve asks none.
static bool is_worth_a_gpu(const cd_job* job, cd_estimate estimate) {
  const bool is_worth =
      time_saved(job, estimate, INFINITY) > 0 &&
      time_saved(job, estimate, cd_gpu_speed(job->settings, job->node->rank, estimate.real_type)) >
          0;
  return cd_allreduce_max(&job->problem->comm, is_worth) != 0;
}

// A short run of steps is worth a guess: it hides behind its upload, and costs little if it has to
// run twice.
static cd_admission choose_admission(const cd_task* task) {
  const double greatest_cost = 400; // in linear steps
  const cd_model* model = &task->schedule.model;
  const bool is_short = !cd_may_skip_steps(task) && model->statistic == CD_NO_STATISTIC &&
                        task->schedule.steps * model->cost <= greatest_cost;
  return model->discretization != CD_STENCIL ? CD_NOT_COPIED : is_short ? CD_GUESSED : CD_COPIED;
}

static cdiff_status run_until_right(cd_engine* engine) {
  for (bool held = false; !held;) {
    const cd_task task = cd_make_task(engine->job, &engine->stats);
    CD_TRY(cd_run_task(&task, engine));
    CD_TRY(cd_check_guess(engine, &held));
  }
  return cd_agree_on(engine->job, cd_report_progress(engine->job, 1));
}

static cdiff_status run_engine(cd_engine* engine) {
  const cd_job* job = engine->job;
  cd_task task = cd_make_task(job, &engine->stats);
  if (cd_changes_anything(&task.schedule)) {
    CD_TRY(cd_admit_input(engine, choose_admission(&task)));
    task = cd_make_task(job, &engine->stats);
  }
  cd_report_schedule(&task.schedule, job);
  if (cd_changes_anything(&task.schedule)) {
    CD_TRY(run_until_right(engine));
    return engine->stats.walls || cd_solves(job->settings->filter) ? cd_update_ghosts(job)
                                                                   : CDIFF_OK;
  }
  if (!job->problem->on_device)
    snprintf(job->report->device, sizeof job->report->device, "CPU (nothing to diffuse)");
  CD_TRY(cd_copy_unchanged(engine));
  return cd_update_ghosts(job);
}

// A failure leaves the report as it was.
static cdiff_status run_on(cd_backend* backend, const cd_job* job, const cd_input_stats* stats) {
  const cdiff_report before = *job->report;
  cd_engine engine;
  cdiff_status status = cd_start_engine(&engine, job, backend);
  engine.stats = *stats;
  if (status == CDIFF_OK)
    status = run_engine(&engine);
  cd_stop_engine(&engine, status == CDIFF_OK);
  if (!stats->extrema)
    cd_release_stats(&engine.stats);
  if (status != CDIFF_OK)
    *job->report = before;
  return status;
}

static cdiff_status run_on_a_backend(cd_call* call, const cd_job* job,
                                     const cd_input_stats* stats) {
  const cdiff_context* context = call->context;
  const cdiff_backend choice = job->settings->backend;
  if (job->problem->on_device)
    return choice == CDIFF_BACKEND_CPU
               ? cd_fail(job->message, CDIFF_INVALID,
                         "The CPU cannot read an image in device memory. Set Backend to Automatic.")
               : run_on(context->cuda, job, stats);
  cd_task forecast = cd_make_task(job, stats);
  if (!cd_changes_anything(&forecast.schedule))
    return run_on(context->cpu, job, stats);
  cd_estimate estimate;
  CD_TRY(cd_estimate_task(&forecast, &estimate));
  if (choice == CDIFF_BACKEND_CUDA ||
      (choice == CDIFF_BACKEND_AUTOMATIC && is_worth_a_gpu(job, estimate))) {
    const cdiff_status status = run_on(context->cuda, job, stats);
    call->used_gpu |= status == CDIFF_OK;
    const bool cpu_may_do = status == CDIFF_NO_DEVICE || status == CDIFF_DEVICE_FAILED;
    if (choice == CDIFF_BACKEND_CUDA || !cpu_may_do)
      return status;
    if (status == CDIFF_DEVICE_FAILED)
      cd_warn(job->report, "The CPU ran this job. %s", job->message->text);
  }
  return run_on(context->cpu, job, stats);
}

static cdiff_status run_job(cd_call* call, const cd_job* job) {
  const cd_problem* problem = job->problem;
  CD_TRY(cd_check_combination(job));
  for (int i = 0; !problem->on_device && i < problem->own_pieces.count; i++) {
    const cd_piece* piece = cd_own_piece(problem, i);
    const cd_array* output = &piece->arrays[CD_OUTPUT];
    for (int use = 0; use < CD_USES; use++)
      if (cd_is_written(use) && piece->arrays[use].data)
        cd_wait_for_copies_of(piece->arrays[use].data);
    if (cd_is_dense(output, &piece->box, problem->components))
      cd_advise_huge_pages(output->data, cd_box_samples(&piece->box) * problem->components *
                                             cd_type_bytes(output->type));
  }
  // The choice of a back end needs the cost, which depends on the peak of a diffusivity array.
  cd_input_stats stats = {0};
  cdiff_status status = CDIFF_OK;
  if ((problem->varying || problem->has_capacity) && !problem->on_device)
    status = cd_gather_stats(&stats, job, NULL);
  if (status == CDIFF_OK)
    status = run_on_a_backend(call, job, &stats);
  cd_release_stats(&stats);
  return status;
}

// The next frame follows from this one if no digit is lost on the way, and if the model remembers
// nothing of the input but one contrast.
static bool can_continue(const cd_job* job) {
  const cd_problem* problem = job->problem;
  const cd_discretization discretization = cd_make_schedule(job, 1).model.discretization;
  bool can = discretization == CD_STENCIL || discretization == CD_SHARED_STENCIL ||
             discretization == CD_HEAT || discretization == CD_BELOW_THRESHOLD;
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cd_array* arrays = cd_own_piece(problem, i)->arrays;
    can &= arrays[CD_OUTPUT].type == problem->real_type;
    for (int use = CD_MASK; use < CD_USES; use++)
      can &= arrays[use].data != arrays[CD_INPUT].data;
  }
  return can && job->report->contrast[0] == job->report->contrast[1];
}

static cdiff_status pose_and_run(cd_call* call, const cdiff_settings* settings,
                                 const cdiff_image* pieces, int count, const cdiff_team* comm,
                                 cdiff_report* report) {
  cd_problem problem;
  const cd_job job = {settings,
                      &call->node,
                      &problem,
                      &call->progress,
                      report,
                      &call->context->message,
                      &call->context->cache};
  cdiff_status status = cd_pose_problem(&problem, settings, pieces, count, comm, job.message);
  if (status == CDIFF_OK)
    status = run_job(call, &job);
  report->can_continue = status == CDIFF_OK && can_continue(&job);
  cd_release_problem(&problem);
  return status;
}

// Tortuosity is a steady state between two faces, for each axis that is asked for.
static cdiff_status run_along_axes(cd_call* call, const cdiff_image* pieces, int count,
                                   const cdiff_team* comm, cdiff_report* report) {
  const int solves = cd_count_solves(&call->settings);
  cdiff_image* const turned = calloc(count + (size_t)1, sizeof *turned);
  cdiff_status status =
      cd_agree_on_memory(comm, turned, "the list of pieces", &call->context->message);
  const cd_job whole = {.progress = &call->progress};
  for (int solve = 0; status == CDIFF_OK && turned && solve < solves; solve++) {
    cdiff_settings settings = call->settings;
    const size_t axis = solves > 1 ? solve : (int)settings.axis;
    settings.boundary[axis] = CDIFF_VALUE;
    settings.face_values[2 * axis] = 1;
    for (int i = 0; i < count; i++) {
      turned[i] = pieces[i];
      cd_turn_to_axis(&turned[i], solve);
    }
    const cd_progress wide =
        cd_narrow_progress(&whole, solve / (double)solves, (solve + 1.0) / solves);
    status = pose_and_run(call, &settings, turned, count, comm, report);
    cd_widen_progress(&whole, wide);
  }
  free(turned);
  return status;
}

cdiff_status cd_diffuse(cd_call* call, const cdiff_image* pieces, int count, const cdiff_team* comm,
                        cdiff_report* report) {
  const double start = omp_get_wtime();
  const cdiff_settings* settings = &call->settings;
  *report = (cdiff_report){.struct_size = sizeof *report,
                           .images = 1,
                           .filter = settings->filter,
                           .noise_type = settings->noise_type,
                           .porosity = NAN,
                           .effective_diffusivity = {NAN, NAN, NAN},
                           .tortuosity = {NAN, NAN, NAN}};
  const cdiff_status status = settings->filter == CDIFF_FILTER_TORTUOSITY
                                  ? run_along_axes(call, pieces, count, comm, report)
                                  : pose_and_run(call, settings, pieces, count, comm, report);
  report->milliseconds = 1e3 * (omp_get_wtime() - start);
  return status;
}
