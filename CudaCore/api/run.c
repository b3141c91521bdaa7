// One image: its problem, the choice of a back end, and the fall back to the CPU.
#include "api/call.h"
#include "api/check.h"
#include "api/settings.h"
#include "operators/boundary.h"
#include "platform/memory.h"
#include "runtime/ghosts.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

// ---- The back end -------------------------------------------------------------------------------

// The seconds that a GPU saves, whose speed is given as cd_gpu_speed does. The rates are those of
// an H100 and its host. They ignore the half second in which CUDA starts, since an image is seldom
// diffused only once.
static double time_saved(const cd_job* job, cd_estimate estimate, double gpu_speed) {
  const double cpu_steps = 1.5e9;                          // a second and a thread
  const double gpu_steps = 8e11, bus_bytes = 15e9;         // a second
  const double gpu_latency = 1.5e-4, worth_a_start = 5e-4; // seconds
  const double cpu_copies = 8, samples_a_thread = 65536;
  const cd_problem* problem = job->problem;
  double samples = 0;
  for (int i = 0; i < problem->own_pieces.count; i++)
    samples += cd_box_volume(&cd_own_piece(problem, i)->box);
  const double values = samples * problem->components;
  const double bytes = values * (double)cd_type_bytes(estimate.real_type);
  const double threads = fmax(1, fmin(job->node->threads, samples / samples_a_thread));
  const double on_cpu =
      bytes / sizeof(float) * (estimate.cost + cpu_copies) / (cpu_steps * threads);
  const double on_gpu =
      gpu_latency + bytes / bus_bytes + values * estimate.cost / (gpu_steps * gpu_speed);
  return on_cpu - on_gpu - (cd_is_gpu_started() ? 0 : worth_a_start);
}

// Collective. Asking a GPU starts the driver, so a job that the fastest would not serve asks none.
static bool is_worth_a_gpu(const cd_job* job, cd_estimate estimate) {
  const bool is_worth =
      time_saved(job, estimate, INFINITY) > 0 &&
      time_saved(job, estimate, cd_gpu_speed(job->execution, job->node->rank, estimate.real_type)) >
          0;
  return cd_allreduce_max(&job->problem->comm, is_worth) != 0;
}

static cdiff_status run_filter(const cdiff_settings* settings, cd_job* job, cd_backend* backend) {
  CD_TRY(cd_start_job(job, backend));
  CD_TRY(cd_filter_of(settings)->run(settings, job));
  if (job->stats.walls || job->copies_input)
    CD_TRY(cd_update_ghosts(job));
  cd_start_phase(job, 1, 1);
  return cd_agree_on(job, cd_report_progress(job));
}

// It works on a copy of the job, and a failure leaves the report as it was, so that another back
// end can start again.
static cdiff_status run_on(cd_backend* backend, const cdiff_settings* settings,
                           const cd_job* given) {
  const cdiff_report before = *given->report;
  cd_job job = *given;
  const cdiff_status status = run_filter(settings, &job, backend);
  cd_stop_job(&job, status == CDIFF_OK);
  if (!given->stats.extrema)
    cd_reset_stats(&job);
  if (status != CDIFF_OK)
    *job.report = before;
  return status;
}

static cdiff_status run_on_host_arrays(cd_call* call, cd_job* job) {
  const cdiff_settings* settings = &call->settings;
  const cd_filter* filter = cd_filter_of(settings);
  const cdiff_context* context = call->context;
  // The cost depends on the peak of a diffusivity array, and a chunk may be here only to be
  // scanned.
  if ((job->problem->has[CD_DIFFUSIVITY] || job->problem->has[CD_CAPACITY] ||
       job->problem->chunk) &&
      !filter->keeps_state)
    CD_TRY(cd_gather_stats(job));
  cd_estimate estimate = {job->problem->real_type, filter->cost};
  if (filter->estimate)
    CD_TRY(filter->estimate(settings, job, &estimate));
  if (estimate.cost == 0 || job->problem->count == 0) {
    CD_TRY(run_on(context->cpu, settings, job));
    snprintf(job->report->device, sizeof job->report->device, "CPU (nothing to diffuse)");
    return CDIFF_OK;
  }
  const cdiff_backend choice = settings->backend;
  if (choice == CDIFF_BACKEND_CUDA ||
      (choice == CDIFF_BACKEND_AUTOMATIC && is_worth_a_gpu(job, estimate))) {
    const cdiff_status status = run_on(context->cuda, settings, job);
    call->used_gpu |= status == CDIFF_OK;
    const bool cpu_may_do = status == CDIFF_NO_DEVICE || status == CDIFF_DEVICE_FAILED;
    if (choice == CDIFF_BACKEND_CUDA || !cpu_may_do)
      return status;
    if (status == CDIFF_DEVICE_FAILED)
      cd_warn(job->report, "The CPU ran this job. %s", job->message->text);
  }
  return run_on(context->cpu, settings, job);
}

static void prepare_host_outputs(const cd_problem* problem) {
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cd_piece* piece = cd_own_piece(problem, i);
    const cd_array* output = &piece->arrays[CD_OUTPUT];
    for (int id = 0; id < CD_ARRAY_COUNT; id++)
      if (cd_is_written(id) && piece->arrays[id].data)
        cd_wait_for_copies_of(piece->arrays[id].data);
    if (cd_is_dense(output, &piece->box, problem->components))
      cd_advise_huge_pages(output->data, cd_box_samples(&piece->box) * problem->components *
                                             cd_type_bytes(output->type));
  }
}

// Only tensors allow for a shear between the axes that diffuse.
static cdiff_status check_right_angles(const cd_job* job) {
  const double rounding = 5e-3; // of a cosine, in files' headers
  const cd_problem* problem = job->problem;
  for (int first = 0; problem->diffusivity_components <= 1 && first < 3; first++) {
    const int second = (first + 1) % 3;
    double product = 0, squares[2] = {0, 0};
    for (int world = 0; world < 3; world++) {
      const double a = problem->direction[world][problem->order[first]];
      const double b = problem->direction[world][problem->order[second]];
      product += a * b, squares[0] += a * a, squares[1] += b * b;
    }
    const double cosine = fabs(product) / sqrt(squares[0] * squares[1]);
    if (cosine > rounding && problem->metric.weight[first] * problem->metric.weight[second] > 0)
      return cd_fail(job->message, CDIFF_INVALID,
                     "The grid is sheared by %.3g degrees. Apply Resample To Image first, or turn "
                     "Use Image Spacing off to take its samples as cubes.",
                     asin(fmin(cosine, 1)) * 180 / M_PI);
  }
  return CDIFF_OK;
}

// Collective: 0 unless all pieces have versions, which vouch for their arrays.
static uint64_t key_of(const cdiff_settings* settings, const cd_problem* problem) {
  uint64_t key = cd_key_of_settings(settings);
  bool has_versions = true;
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cd_piece* piece = cd_own_piece(problem, i);
    has_versions &= piece->image->version != 0;
    key = cd_hash(key, &piece->image->version, sizeof piece->image->version);
    key = cd_hash(key, &piece->box, sizeof piece->box);
  }
  key = cd_hash(key, problem->has, sizeof problem->has);
  key = cd_hash(key, problem->order, sizeof problem->order);
  key = cd_hash(key, problem->thickness, sizeof problem->thickness);
  for (int axis = 0; axis < 3; axis++)
    if (problem->half_widths[axis])
      key =
          cd_hash(key, problem->half_widths[axis], 2 * (problem->size[axis] + 2) * sizeof(double));
  return cd_allreduce_max(&problem->comm, !has_versions) == 0 ? key | 1 : 0;
}

static cdiff_status run_job(cd_call* call, cd_job* job) {
  const cd_filter* filter = cd_filter_of(&call->settings);
  if (cd_is_stretched(job->problem) && !filter->takes_uneven_grids)
    return cd_refuse_uneven_grid(job);
  if (job->problem->chunk && (!filter->takes_chunks || cd_is_stretched(job->problem)))
    return cd_refuse_chunks(job, filter->takes_chunks ? "An uneven grid" : "This filter");
  if (filter->keeps_state)
    job->key = key_of(&call->settings, job->problem);
  if (call->needs_right_angles)
    CD_TRY(check_right_angles(job));
  CD_TRY(filter->check(&call->settings, job));
  if (!job->problem->on_device) {
    prepare_host_outputs(job->problem);
    return run_on_host_arrays(call, job);
  }
  if (call->settings.backend == CDIFF_BACKEND_CPU)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The CPU cannot read an image in device memory. Set Backend to Automatic.");
  return run_on(call->context->cuda, &call->settings, job);
}

// ---- The problem --------------------------------------------------------------------------------

cd_problem_spec cd_describe_problem(const cdiff_settings* settings, int solve) {
  const cd_filter* filter = cd_filter_of(settings);
  cd_problem_spec spec = {
      .diffusivity = settings->diffusivity,
      .precision = settings->precision,
      .input = {.no_data.count = settings->no_data_count, .role = filter->role}};
  if (spec.precision == CDIFF_PRECISION_AUTOMATIC)
    spec.precision = settings->result == CDIFF_RESULT_FLOAT    ? CDIFF_PRECISION_FLOAT
                     : settings->result == CDIFF_RESULT_DOUBLE ? CDIFF_PRECISION_DOUBLE
                                                               : CDIFF_PRECISION_AUTOMATIC;
  memcpy(spec.input.no_data.values, settings->no_data_values, sizeof settings->no_data_values);
  memcpy(spec.axis_weights, settings->axis_weights, sizeof spec.axis_weights);
  const cd_boundary_settings boundary = cd_get_boundary_settings(settings);
  cd_make_boundary(&boundary, spec.boundary);
  if (filter->describe)
    filter->describe(settings, solve, &spec);
  return spec;
}

static cdiff_status run_solve(cd_call* call, int solve, const cdiff_image* pieces, int count,
                              const cdiff_team* comm, cdiff_report* report) {
  cdiff_context* context = call->context;
  const cd_problem_spec spec = cd_describe_problem(&call->settings, solve);
  cd_problem problem;
  cd_job job = {&problem,
                &call->execution,
                &call->node,
                report,
                &context->message,
                &context->cache,
                .progress = {&call->observer, .end = 1}};
  cdiff_status status = cd_pose_problem(&problem, &spec, pieces, count, comm, job.message);
  cd_reset_stats(&job);
  if (status == CDIFF_OK)
    status = run_job(call, &job);
  cd_reset_stats(&job);
  cd_release_problem(&problem);
  return status;
}

cdiff_status cd_run_image(cd_call* call, const cdiff_image* pieces, int count,
                          const cdiff_team* comm, cdiff_report* report) {
  const double start = omp_get_wtime();
  *report = (cdiff_report){.struct_size = sizeof *report,
                           .images = 1,
                           .filter = call->settings.filter,
                           .porosity = NAN,
                           .least = NAN,
                           .greatest = NAN,
                           .effective_diffusivity = {NAN, NAN, NAN},
                           .tortuosity = {NAN, NAN, NAN},
                           .conducting_range = {NAN, NAN}};
  for (int i = 0; i < 9; i++)
    report->effective_tensor[i] = NAN;
  const int solves = cd_count_solves(&call->settings);
  const cd_observer whole = call->observer;
  cdiff_image* const of_solve = calloc(count + (size_t)1, sizeof *of_solve);
  cdiff_status status =
      cd_agree_on_memory(comm, of_solve, "the list of pieces", &call->context->message);
  for (int solve = 0; status == CDIFF_OK && of_solve && solve < solves; solve++) {
    for (int i = 0; i < count; i++)
      of_solve[i] = cd_image_of_solve(&pieces[i], solve);
    call->observer.share = whole.share / solves;
    call->observer.start = whole.start + solve * call->observer.share;
    status = run_solve(call, solve, of_solve, count, comm, report);
  }
  free(of_solve);
  call->observer.start = whole.start + whole.share;
  call->observer.share = whole.share;
  report->milliseconds = 1e3 * (omp_get_wtime() - start);
  return status;
}
