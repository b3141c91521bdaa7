// The public functions, and the choice of a back end.
#include "api/check.h"
#include "backends/staging/convert.h"
#include "engine/run.h"
#include "engine/team.h"
#include "platform/host.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cdiff_context {
  cd_backend* cpu;
  cd_backend* cuda;
  cd_kept_input kept; // by the CUDA back end
  cd_message message;
};

void cdiff_default_settings(cdiff_settings* settings, size_t struct_size) {
  const cdiff_settings defaults = {.struct_size = struct_size,
                                   .iterations = 10,
                                   .diffusivity = 1,
                                   .conductance = 1,
                                   .axis_weights = {1, 1, 1},
                                   .device = -1};
  memcpy(settings, &defaults, struct_size < sizeof defaults ? struct_size : sizeof defaults);
}

cdiff_type cdiff_working_type(cdiff_type input, cdiff_precision precision) {
  const bool float_will_do = input == CDIFF_FLOAT32 || cd_type_bytes(input) <= 2;
  const bool is_float =
      precision == CDIFF_PRECISION_AUTOMATIC ? float_will_do : precision == CDIFF_PRECISION_FLOAT;
  return is_float ? CDIFF_FLOAT32 : CDIFF_FLOAT64;
}

cdiff_context* cdiff_create(void) {
  cdiff_context* context = calloc(1, sizeof *context);
  if (!context)
    return NULL;
  context->cpu = cd_create_cpu_backend();
  context->cuda = cd_create_cuda_backend();
  if (context->cpu && context->cuda)
    return context;
  cdiff_destroy(context);
  return NULL;
}

void cdiff_release_memory(cdiff_context* context) {
  if (context && context->cuda && context->cuda->operations->release)
    context->cuda->operations->release(context->cuda);
}

void cdiff_destroy(cdiff_context* context) {
  if (!context)
    return;
  cdiff_release_memory(context);
  free(context->cpu);
  free(context->cuda);
  free(context);
}

const char* cdiff_message(const cdiff_context* context) {
  return context ? context->message.text : "The context is NULL.";
}

// Collective. A small job is done on the CPU before CUDA would have started.
static bool is_worth_a_gpu(const cd_job* job) {
  const cd_problem* problem = job->problem;
  const double steps_a_second = 3e9, copies_cost = 8; // of one core, in linear float steps
  const double least_seconds = 0.05, samples_a_thread = 65536;
  double samples = 0;
  for (int i = 0; i < problem->local_count; i++)
    samples += (double)cd_box_samples(&problem->local[i].box);
  const double steps = (double)job->schedule->steps * job->schedule->model.cost + copies_cost;
  const double floats = problem->components * (double)cd_type_bytes(problem->real_type) / 4;
  const double threads = fmax(1, fmin(problem->threads, samples / samples_a_thread));
  return cd_team_max(&problem->team, samples * floats * steps / steps_a_second / threads) >=
         least_seconds;
}

static cdiff_status run_on_a_backend(cdiff_context* context, const cd_job* job) {
  const cdiff_backend choice = job->settings->backend;
  if (choice == CDIFF_BACKEND_CUDA || (choice == CDIFF_BACKEND_AUTOMATIC && is_worth_a_gpu(job))) {
    const cdiff_status status = cd_run_job(job, context->cuda, &context->kept);
    const bool cpu_may_do = status == CDIFF_NO_DEVICE || status == CDIFF_DEVICE_FAILED;
    if (choice == CDIFF_BACKEND_CUDA || !cpu_may_do)
      return status;
    if (status == CDIFF_DEVICE_FAILED) {
      char* warning = job->report->warning;
      const size_t used = strlen(warning);
      snprintf(warning + used, sizeof job->report->warning - used, "%sThe CPU ran this job. %s",
               used > 0 ? " " : "", job->message->text);
    }
  }
  cd_kept_input nothing = {0};
  return cd_run_job(job, context->cpu, &nothing);
}

static void pass_through(const cd_job* job) {
  const cd_problem* problem = job->problem;
  for (int i = 0; i < problem->local_count; i++) {
    const cd_piece* piece = &problem->local[i];
    const int64_t values = cd_box_samples(&piece->box) * problem->components;
#pragma omp parallel for num_threads(problem->threads) if (values > CD_MIB)
    for (int64_t first = 0; first < values; first += CD_MIB)
      cd_pass_through(piece->image, first, 1, cd_min(CD_MIB, values - first));
    for (int64_t end = 0; piece->image->range && end < 2 * (int64_t)problem->components; end++)
      piece->image->range[end] = NAN;
  }
  job->report->backend = CDIFF_BACKEND_CPU;
  snprintf(job->report->device, sizeof job->report->device, "CPU (nothing to diffuse)");
}

static cdiff_status solve(cdiff_context* context, const cdiff_settings* settings,
                          const cd_problem* problem, cdiff_report* report) {
  cd_schedule schedule;
  CD_TRY(cd_make_schedule(&schedule, problem, settings, &context->message));
  cd_report_schedule(&schedule, problem, settings, report);
  for (int i = 0; i < problem->local_count; i++) {
    const cd_piece* piece = &problem->local[i];
    cd_advise_huge_pages(piece->image->output, cd_box_samples(&piece->box) * problem->components *
                                                   cd_type_bytes(piece->image->output_type));
  }
  const cd_job job = {settings, problem, &schedule, report, &context->message};
  if (cd_changes_anything(&schedule))
    return run_on_a_backend(context, &job);
  pass_through(&job);
  return CDIFF_OK;
}

static cdiff_status check_team(const cdiff_team* team, cd_message* message) {
  CD_TRY(cd_check_struct_size("cdiff_team", team->struct_size, sizeof *team, message));
  if (team->rank < 0 || team->rank >= team->ranks ||
      (team->ranks > 1 && !(team->reduce && team->swap)))
    return cd_fail(message, CDIFF_INVALID,
                   "A team needs a rank below its size, and both callbacks.");
  return CDIFF_OK;
}

static cdiff_status check_request(const cdiff_settings* settings, const cdiff_image* pieces,
                                  int count, const cdiff_report* report, cd_message* message) {
  CD_TRY(cd_check_settings(settings, message));
  if (report)
    CD_TRY(cd_check_struct_size("cdiff_report", report->struct_size, sizeof *report, message));
  if (count < 0 || (count > 0 && !pieces))
    return cd_fail(message, CDIFF_INVALID, "The image is NULL, or the count of pieces negative.");
  for (int i = 0; i < count; i++)
    CD_TRY(cd_check_image(&pieces[i], message));
  return CDIFF_OK;
}

cdiff_status cdiff_run_pieces(cdiff_context* context, const cdiff_settings* settings,
                              const cdiff_image* pieces, int count, const cdiff_team* team,
                              cdiff_report* report) {
  if (!context)
    return CDIFF_INVALID;
  const double start = omp_get_wtime();
  cd_message* message = &context->message;
  const cdiff_team alone = cd_lone_team();
  team = team ? team : &alone;
  CD_TRY(check_team(team, message));
  CD_TRY(cd_agree(team, check_request(settings, pieces, count, report, message), message));

  cdiff_report filled = {.struct_size = sizeof filled};
  cd_problem problem;
  cdiff_status status = cd_pose_problem(&problem, settings, pieces, count, team, message);
  if (status == CDIFF_OK)
    status = solve(context, settings, &problem, &filled);
  cd_release_problem(&problem);
  CD_TRY(status);

  message->text[0] = '\0';
  filled.milliseconds = 1e3 * (omp_get_wtime() - start);
  if (report)
    *report = filled;
  return CDIFF_OK;
}

cdiff_status cdiff_run(cdiff_context* context, const cdiff_settings* settings,
                       const cdiff_image* image, cdiff_report* report) {
  return cdiff_run_pieces(context, settings, image, 1, NULL, report);
}
