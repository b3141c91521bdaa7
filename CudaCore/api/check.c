#include "api/check.h"

#include "models/model.h"
#include "platform/numbers.h"

#include <inttypes.h>
#include <math.h>

cdiff_status cd_check_struct_size(const char* name, size_t given, size_t known,
                                  cd_message* message) {
  if (given == known)
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID, "%s.struct_size is %zu; set it to sizeof(%s), %zu.", name,
                 given, name, known);
}

static cdiff_status check_whole(const char* name, int64_t value, int64_t least, int64_t greatest,
                                cd_message* message) {
  if (value >= least && value <= greatest)
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID,
                 "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64 ".", name, value,
                 least, greatest);
}

// Takes the value as an int, so that a negative one is told as it was given.
static cdiff_status check_choice(const char* name, int value, int last, cd_message* message) {
  return check_whole(name, value, 0, last, message);
}

static cdiff_status check_not_negative(const char* name, double value, cd_message* message) {
  if (value >= 0 && isfinite(value))
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID, "%s is %g; it must be finite and at least 0.", name,
                 value);
}

static cdiff_status check_positive(const char* name, double value, cd_message* message) {
  if (value > 0 && isfinite(value))
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID, "%s is %g; it must be finite and above 0.", name, value);
}

// A setting that the model ignores is hidden from the user, and so cannot be at fault.
static cdiff_status check_model(const cdiff_settings* settings, cd_message* message) {
  CD_TRY(check_choice("Model", settings->model, cd_model_count() - 1, message));
  switch (settings->model) {
  case CDIFF_LINEAR: return check_not_negative("Gaussian Width", settings->gaussian_width, message);
  case CDIFF_PERONA_MALIK:
    CD_TRY(check_choice("Edge Function", settings->edge_function, CDIFF_HUBER, message));
    return check_not_negative("Contrast", settings->contrast, message);
  case CDIFF_ITK_GRADIENT:
  case CDIFF_ITK_CURVATURE: return check_positive("Conductance", settings->conductance, message);
  default: return CDIFF_OK;
  }
}

cdiff_status cd_check_settings(const cdiff_settings* settings, cd_message* message) {
  if (!settings)
    return cd_fail(message, CDIFF_INVALID, "The settings are NULL.");
  CD_TRY(cd_check_struct_size("cdiff_settings", settings->struct_size, sizeof *settings, message));
  CD_TRY(check_whole("Iterations", settings->iterations, 0, CDIFF_MAX_ITERATIONS, message));
  CD_TRY(check_not_negative("Diffusivity", settings->diffusivity, message));
  CD_TRY(check_not_negative("Time Step", settings->time_step, message));
  CD_TRY(check_model(settings, message));
  static const char* const boundaries[] = {"Boundary X", "Boundary Y", "Boundary Z"};
  for (int axis = 0; axis < 3; axis++) {
    CD_TRY(check_choice(boundaries[axis], settings->boundary[axis], CDIFF_PERIODIC, message));
    CD_TRY(check_not_negative("One of the Axis Weights", settings->axis_weights[axis], message));
  }
  CD_TRY(check_choice("The precision", settings->precision, CDIFF_PRECISION_DOUBLE, message));
  CD_TRY(check_choice("Backend", settings->backend, CDIFF_BACKEND_CPU, message));
  CD_TRY(check_whole("Device", settings->device, -1, INT32_MAX, message));
  CD_TRY(check_choice("Transfer", settings->transfer, CDIFF_PAGEABLE, message));
  CD_TRY(check_whole("Block Size", settings->block_size, 0, CDIFF_MAX_BLOCK_SIZE, message));
  CD_TRY(check_whole("Streams", settings->streams, 0, INT32_MAX, message));
  return check_whole("The thread count", settings->threads, 0, CDIFF_MAX_THREADS, message);
}

static cdiff_status check_type(const char* name, cdiff_type type, cd_message* message) {
  return check_choice(name, type, CDIFF_FLOAT64, message);
}

static bool overlaps_output(const cdiff_image* image, const void* data, int64_t bytes_a_sample) {
  const int64_t samples = image->size[0] * image->size[1] * image->size[2];
  const uintptr_t from = (uintptr_t)data, to = (uintptr_t)image->output;
  return data && from < to + samples * image->components * cd_type_bytes(image->output_type) &&
         to < from + samples * bytes_a_sample;
}

static cdiff_status check_arrays(const cdiff_image* image, cd_message* message) {
  if (!image->input.data || !image->output)
    return cd_fail(message, CDIFF_INVALID, "The image's input or output is NULL.");
  CD_TRY(check_type("The input's type", image->input.type, message));
  CD_TRY(check_type("The output's type", image->output_type, message));
  bool overlaps = overlaps_output(image, image->flags, 1) ||
                  overlaps_output(image, image->input.data,
                                  image->components * cd_type_bytes(image->input.type));
  const cdiff_array optional[] = {image->mask, image->valid, image->diffusivity};
  for (int i = 0; i < 3; i++) {
    if (optional[i].data)
      CD_TRY(check_type("An optional array's type", optional[i].type, message));
    overlaps |= overlaps_output(image, optional[i].data, cd_type_bytes(optional[i].type));
  }
  if (overlaps)
    return cd_fail(message, CDIFF_INVALID, "The output overlaps an input; give it its own memory.");
  return CDIFF_OK;
}

cdiff_status cd_check_image(const cdiff_image* image, cd_message* message) {
  CD_TRY(cd_check_struct_size("cdiff_image", image->struct_size, sizeof *image, message));
  const int64_t farthest = (int64_t)1 << 40;
  double samples = 1;
  for (int axis = 0; axis < 3; axis++) {
    CD_TRY(check_whole("The image's size along an axis", image->size[axis], 0, CDIFF_MAX_AXIS,
                       message));
    CD_TRY(check_whole("A piece's start", image->start[axis], -farthest, farthest, message));
    samples *= (double)image->size[axis];
  }
  if (cd_is_empty(image))
    return CDIFF_OK;
  CD_TRY(check_whole("The number of components", image->components, 1, INT32_MAX, message));
  if (samples * image->components > (double)CDIFF_MAX_VALUES)
    return cd_fail(message, CDIFF_INVALID, "The image has %g values; the limit is %g.",
                   samples * image->components, (double)CDIFF_MAX_VALUES);
  return check_arrays(image, message);
}
