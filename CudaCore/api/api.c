// The public functions.
#include "api/call.h"
#include "api/check.h"
#include "api/settings.h"
#include "api/structs.h"
#include "engine/node.h"
#include "engine/problem.h"
#include "platform/process.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

// ---- Settings -----------------------------------------------------------------------------------

void cdiff_default_settings(cdiff_settings* settings, size_t struct_size) {
  cdiff_settings defaults = cd_default_settings();
  defaults.struct_size = struct_size;
  memcpy(settings, &defaults, struct_size < sizeof defaults ? struct_size : sizeof defaults);
}

static cdiff_status read_settings(const cdiff_settings* given, cdiff_settings* settings,
                                  cd_message* message) {
  *settings = cd_default_settings();
  return cd_read_struct(CD_SETTINGS_STRUCT, given, settings, message);
}

cdiff_status cdiff_set(cdiff_context* context, cdiff_settings* settings, const char* name,
                       const double* values, int count) {
  cd_message unread;
  cd_message* message = context ? &context->message : &unread;
  cdiff_settings current;
  CD_TRY(read_settings(settings, &current, message));
  CD_TRY(cd_set_setting(&current, name, values, count, message));
  cd_write_struct(&current, settings);
  return CDIFF_OK;
}

int cdiff_get(const cdiff_settings* settings, const char* name, double* values) {
  cd_message unread;
  cdiff_settings current;
  return read_settings(settings, &current, &unread) == CDIFF_OK
             ? cd_get_setting(&current, name, values)
             : -1;
}

const char* cdiff_setting_name(int index) {
  return cd_setting_name(index);
}

cdiff_type cdiff_working_type(cdiff_type input, cdiff_precision precision) {
  return cd_working_type(input, precision, CDIFF_RESULT_AUTOMATIC);
}

cdiff_type cdiff_result_type(const cdiff_settings* settings, cdiff_type input, int components) {
  cd_message unread;
  cdiff_settings current;
  read_settings(settings, &current, &unread);
  const bool is_colour = input == CDIFF_UINT8 && (components == 3 || components == 4);
  switch (current.result) {
  case CDIFF_RESULT_FLOAT: return CDIFF_FLOAT32;
  case CDIFF_RESULT_DOUBLE: return CDIFF_FLOAT64;
  case CDIFF_RESULT_SAME_AS_INPUT: return input;
  default: return is_colour ? input : cdiff_working_type(input, current.precision);
  }
}

// ---- Contexts -----------------------------------------------------------------------------------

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
  cd_release_results(&context->results, context->cuda);
  context->cpu->operations->release(context->cpu);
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
  const cdiff_team* team;
  cdiff_report* report;
} request;

static cdiff_status check_collection(const cdiff_collection* collection, cd_message* message) {
  CD_TRY(cd_check_struct(CD_COLLECTION_STRUCT, collection, message));
  if (collection->refusal)
    return cd_fail(message, CDIFF_INVALID, "%s", collection->refusal);
  if (collection->count > 0 && !collection->blocks)
    return cd_fail(message, CDIFF_INVALID, "The collection's blocks are NULL.");
  for (int i = 0; i < collection->count; i++) {
    const cdiff_block* block = &collection->blocks[i];
    CD_TRY(cd_check_struct(CD_BLOCK_STRUCT, block, message));
    CD_TRY(cd_check_block(block, message));
    if (block->report)
      CD_TRY(cd_check_struct(CD_REPORT_STRUCT, block->report, message));
  }
  return CDIFF_OK;
}

// The pieces lie their own size apart, which may be that of an earlier release.
static const void* image_of(const request* given, int number) {
  if (given->has_blocks)
    return given->collection->blocks[number].image;
  return (const char*)given->pieces + number * given->pieces->struct_size;
}

// Makes a list of the images, in this release's form, which the caller frees.
static cdiff_status read_request(const request* given, cd_call* call, cdiff_image** images,
                                 int* count) {
  cd_message* message = &call->context->message;
  CD_TRY(read_settings(given->settings, &call->settings, message));
  CD_TRY(cd_check_settings(&call->settings, message));
  if (given->report)
    CD_TRY(cd_check_struct(CD_REPORT_STRUCT, given->report, message));
  if (given->has_blocks)
    CD_TRY(check_collection(given->collection, message));
  *count = given->has_blocks ? given->collection->count : given->count;
  if (*count < 0 || (*count > 0 && !given->has_blocks && !given->pieces))
    return cd_fail(message, CDIFF_INVALID, "The image is NULL, or the count of pieces negative.");
  *images = calloc(*count + (size_t)1, sizeof **images);
  if (!*images)
    return cd_fail_host_memory(message, "the list of pieces");
  for (int i = 0; i < *count; i++) {
    CD_TRY(cd_read_struct(CD_IMAGE_STRUCT, image_of(given, i), *images + i, message));
    CD_TRY(cd_check_image(*images + i, message));
  }
  return CDIFF_OK;
}

static cdiff_status run_images(const request* given, cd_call* call, cdiff_image* images,
                               int count) {
  cdiff_context* context = call->context;
  double output_bytes = 0;
  for (const cdiff_image* image = images; image < images + count; image++)
    output_bytes += (double)(image->size[0] * image->size[1]) * (double)image->size[2] *
                    image->components * (double)cd_type_bytes(image->output_type);
  CD_TRY(cd_find_node(&call->node, &call->settings, &call->team, output_bytes, &context->message));
  cdiff_report report = {0};
  CD_TRY(given->has_blocks ? cd_diffuse_blocks(call, given->collection, images, &report)
                           : cd_diffuse(call, images, count, &call->team, &report));
  if (call->used_gpu && call->settings.transfer == CDIFF_PINNED)
    cd_pin_results(&context->results, context->cuda, call->node.free_bytes);
  context->message.text[0] = '\0';
  if (given->report)
    cd_write_struct(&report, given->report);
  return CDIFF_OK;
}

static cdiff_status run(cdiff_context* context, const request* given) {
  if (!context)
    return CDIFF_INVALID;
  cd_message* message = &context->message;
  cd_call call = {.context = context, .team = cd_lone_team(), .progress.share = 1};
  if (given->team) {
    CD_TRY(cd_read_struct(CD_TEAM_STRUCT, given->team, &call.team, message));
    CD_TRY(cd_check_team(&call.team, message));
  }
  cd_prepare_for_forks();
  // Neither the caller's rounding nor its traps reach the run, and no flag that it raises is left.
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  cdiff_image* images = NULL;
  int count = 0;
  cdiff_status status = cd_agree(&call.team, read_request(given, &call, &images, &count), message);
  if (status == CDIFF_OK && images)
    status = run_images(given, &call, images, count);
  free(images);
  fesetenv(&callers);
  return status;
}

cdiff_status cdiff_run_pieces(cdiff_context* context, const cdiff_settings* settings,
                              const cdiff_image* pieces, int count, const cdiff_team* team,
                              cdiff_report* report) {
  return run(context, &(request){settings, pieces, count, .team = team, .report = report});
}

cdiff_status cdiff_run(cdiff_context* context, const cdiff_settings* settings,
                       const cdiff_image* image, cdiff_report* report) {
  return cdiff_run_pieces(context, settings, image, 1, NULL, report);
}

cdiff_status cdiff_run_blocks(cdiff_context* context, const cdiff_settings* settings,
                              const cdiff_collection* collection, const cdiff_team* team,
                              cdiff_report* report) {
  return run(context, &(request){settings, .collection = collection, .has_blocks = true,
                                 .team = team, .report = report});
}
