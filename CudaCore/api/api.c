// The public functions.
#include "api/call.h"
#include "api/check.h"
#include "api/settings.h"
#include "platform/process.h"
#include "platform/quota.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// ---- Settings -----------------------------------------------------------------------------------

static cdiff_status read_settings(const cdiff_settings* given, cdiff_settings* settings,
                                  cd_message* message) {
  *settings = cd_default_settings();
  CD_TRY(CD_CHECK_STRUCT(cdiff_settings, given, message));
  *settings = *given;
  return CDIFF_OK;
}

cdiff_type cdiff_working_type(cdiff_type input, cdiff_precision precision) {
  return cd_working_type(input, precision);
}

cdiff_type cdiff_result_type(const cdiff_settings* settings, cdiff_type input, int components) {
  cd_message unread;
  cdiff_settings current;
  read_settings(settings, &current, &unread);
  const bool is_colour = input == CDIFF_UINT8 && (components == 3 || components == 4);
  if (current.filter == CDIFF_FILTER_TORTUOSITY && current.result != CDIFF_RESULT_FLOAT)
    return current.result == CDIFF_RESULT_DOUBLE || input == CDIFF_FLOAT64 ? CDIFF_FLOAT64
                                                                           : CDIFF_FLOAT32;
  if (current.filter == CDIFF_FILTER_SMOOTH_LABELS)
    return input;
  switch (current.result) {
  case CDIFF_RESULT_FLOAT: return CDIFF_FLOAT32;
  case CDIFF_RESULT_DOUBLE: return CDIFF_FLOAT64;
  case CDIFF_RESULT_SAME_AS_INPUT: return input;
  default: return is_colour ? input : cdiff_working_type(input, current.precision);
  }
}

double cdiff_time_step(const cdiff_settings* settings, const int64_t size[3],
                       const double spacing[3]) {
  cd_message unread;
  cdiff_settings current;
  if (read_settings(settings, &current, &unread) != CDIFF_OK)
    return 0;
  current.frames[0] = 0;
  current.frames[1] = -1;
  if (cd_admit_settings(&current, &unread) != CDIFF_OK)
    return 0;
  cdiff_image image = {.components = 1};
  memcpy(image.size, size, sizeof image.size);
  memcpy(image.spacing, spacing, sizeof image.spacing);
  const cdiff_team alone = cd_comm_self();
  const cd_problem_spec spec = cd_describe_problem(&current, 0);
  cd_problem problem;
  const bool is_posed = cd_pose_problem(&problem, &spec, &image, 1, &alone, &unread) == CDIFF_OK;
  const double time_step =
      is_posed && current.filter == CDIFF_FILTER_DIFFUSION
          ? cd_diffusion_time_step(&current, &(cd_job){&problem, .stats.peak = 1})
          : 0;
  cd_release_problem(&problem);
  return time_step;
}

// ---- Contexts -----------------------------------------------------------------------------------

const char* cdiff_version(void) {
  return CD_VERSION;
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
  if (!context || !context->cpu || !context->cuda)
    return;
  cd_clear_cache(&context->cache);
  cd_release_results(&context->results, context->cuda);
  context->cpu->operations->release(context->cpu);
  context->cuda->operations->release(context->cuda);
}

double cdiff_available_memory(void) {
  cd_quota quotas[CD_QUOTAS];
  cd_read_quotas("", quotas);
  return fmin(quotas[CD_MACHINE_BYTES].amount, quotas[CD_GROUP_BYTES].amount);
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

void* cdiff_take_result(cdiff_context* context, size_t bytes) {
  return context ? cd_take_result(&context->results, context->cuda, bytes) : NULL;
}

void cdiff_give_back(void* result) {
  cd_give_back(result);
}

// ---- Running ------------------------------------------------------------------------------------

// The caller's arguments: pieces, or else a collection.
typedef struct request {
  const cdiff_settings* settings;
  const cdiff_image* pieces;
  int count;
  const cdiff_collection* collection;
  bool has_blocks;
  const cdiff_team* comm;
  cdiff_report* report;
} request;

static cdiff_status read_pieces(const request* given, cd_local_images* local, cd_message* message) {
  if (given->count < 0 || (given->count > 0 && !given->pieces))
    return cd_fail(message, CDIFF_INVALID, "The image is NULL, or the count of pieces negative.");
  local->images = calloc(given->count + (size_t)1, sizeof *local->images);
  if (!local->images)
    return cd_fail_host_memory(message, "the list of pieces");
  for (; local->count < given->count; local->count++) {
    CD_TRY(CD_CHECK_STRUCT(cdiff_image, &given->pieces[local->count], message));
    local->images[local->count] = given->pieces[local->count];
  }
  return CDIFF_OK;
}

static cdiff_status read_request(const request* given, cd_call* call, cd_local_images* local) {
  cd_message* message = &call->context->message;
  CD_TRY(read_settings(given->settings, &call->settings, message));
  CD_TRY(cd_admit_settings(&call->settings, message));
  call->execution = cd_get_execution_settings(&call->settings);
  call->observer = (cd_observer){call->settings.progress, call->settings.progress_user, .share = 1};
  if (given->report)
    CD_TRY(CD_CHECK_STRUCT(cdiff_report, given->report, message));
  CD_TRY(given->has_blocks ? cd_open_blocks(given->collection, &call->settings, local, message)
                           : read_pieces(given, local, message));
  for (int i = 0; i < local->count; i++)
    CD_TRY(cd_admit_image(&local->images[i], &call->settings, message));
  return CDIFF_OK;
}

static cdiff_status run_images(const request* given, cd_call* call, const cd_local_images* local) {
  cdiff_context* context = call->context;
  const cdiff_image* const images = local->images;
  double output_bytes = 0;
  for (const cdiff_image* image = images; image < images + local->count; image++)
    output_bytes += (double)(image->size[0] * image->size[1]) * (double)image->size[2] *
                    image->components * (double)cd_type_bytes(image->output_type);
  CD_TRY(cd_find_node(&call->node, &context->machine, &call->execution, &call->comm, output_bytes,
                      &context->message));
  cdiff_report report = {0};
  CD_TRY(given->has_blocks ? cd_run_blocks(call, given->collection, local, &report)
                           : cd_run_image(call, images, local->count, &call->comm, &report));
  if (call->used_gpu && call->settings.transfer == CDIFF_PINNED)
    cd_pin_results(&context->results, context->cuda, call->node.free_bytes);
  context->message.text[0] = '\0';
  if (given->report)
    cd_copy_report(&report, given->report);
  return CDIFF_OK;
}

static cdiff_status run(cdiff_context* context, const request* given) {
  if (!context)
    return CDIFF_INVALID;
  cd_message* message = &context->message;
  cd_call call = {.context = context, .comm = cd_comm_self()};
  if (given->comm) {
    CD_TRY(cd_check_comm(given->comm, message));
    call.comm = *given->comm;
  }
  cd_prepare_for_forks();
  // Neither the caller's rounding nor its traps reach the run, and no flag that it raises is left.
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  cd_local_images local = {0};
  cdiff_status status = cd_agree(&call.comm, read_request(given, &call, &local), message);
  if (status == CDIFF_OK && local.images)
    status = run_images(given, &call, &local);
  cd_release_local_images(&local);
  fesetenv(&callers);
  return status;
}

cdiff_status cdiff_run_pieces(cdiff_context* context, const cdiff_settings* settings,
                              const cdiff_image* pieces, int count, const cdiff_team* comm,
                              cdiff_report* report) {
  return run(context, &(request){settings, pieces, count, .comm = comm, .report = report});
}

cdiff_status cdiff_run(cdiff_context* context, const cdiff_settings* settings,
                       const cdiff_image* image, cdiff_report* report) {
  return cdiff_run_pieces(context, settings, image, 1, NULL, report);
}

cdiff_status cdiff_denoise(cdiff_context* context, const cdiff_settings* settings,
                           const cdiff_image* image, cdiff_report* report) {
  cdiff_settings denoising = cd_default_settings();
  if (context && settings)
    CD_TRY(read_settings(settings, &denoising, &context->message));
  denoising.filter = CDIFF_FILTER_DENOISE;
  return cdiff_run(context, &denoising, image, report);
}

cdiff_status cdiff_run_blocks(cdiff_context* context, const cdiff_settings* settings,
                              const cdiff_collection* collection, const cdiff_team* comm,
                              cdiff_report* report) {
  return run(context, &(request){settings, .collection = collection, .has_blocks = true,
                                 .comm = comm, .report = report});
}
