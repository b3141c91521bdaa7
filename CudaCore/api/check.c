#include "api/check.h"

#include "filters/filter.h"

#include <math.h>

cdiff_status cd_check_whole(const char* name, double value, double least, double greatest,
                            cd_message* message) {
  if (value >= least && value <= greatest && value == rint(value))
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID, "%s is %.19g; it must be %sfrom %.0f to %.0f.", name,
                 value, value == rint(value) ? "" : "a whole number ", least, greatest);
}

cdiff_status cd_check_struct(const char* name, size_t size, const void* given,
                             cd_message* message) {
  if (!given)
    return cd_fail(message, CDIFF_INVALID, "A pointer to a %s is NULL.", name);
  if (*(const size_t*)given == size)
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID,
                 "%s.struct_size is %zu, and must be %zu. Set it to sizeof(%s), and compile the "
                 "program against this library's header.",
                 name, *(const size_t*)given, size, name);
}

// Takes the value as an int, so that a negative one is told as it was given.
static cdiff_status check_choice(const char* name, int value, int last, cd_message* message) {
  return cd_check_whole(name, value, 0, last, message);
}

// ---- Arrays -------------------------------------------------------------------------------------

// The addresses that an array spans, as doubles, which hold those of any machine.
typedef struct span {
  double low, high;
} span;

static int64_t length_along(const cdiff_image* image, cd_array_id id, int axis) {
  return axis < CD_COMPONENT_AXIS ? image->size[axis] : cd_components_of(id, image);
}

static span span_of(const cdiff_image* image, cd_array_id id) {
  const cd_array array = cd_array_of(image, id);
  const double start = (double)(uintptr_t)array.data, bytes = (double)cd_type_bytes(array.type);
  span all = {start, start + (array.data ? bytes : 0)};
  for (int axis = 0; axis <= CD_COMPONENT_AXIS; axis++) {
    const double reach =
        (double)array.stride[axis] * (double)(length_along(image, id, axis) - 1) * bytes;
    *(reach < 0 ? &all.low : &all.high) += reach;
  }
  return all;
}

// Whether each stride steps over all that the shorter ones reach.
static bool has_distinct_samples(const cdiff_image* image, cd_array_id id) {
  const cd_array output = cd_array_of(image, id);
  for (int axis = 0; axis <= CD_COMPONENT_AXIS; axis++) {
    const double stride = fabs((double)output.stride[axis]);
    double reached = 0;
    for (int other = 0; other <= CD_COMPONENT_AXIS; other++)
      if (other != axis && fabs((double)output.stride[other]) <= stride)
        reached +=
            fabs((double)output.stride[other]) * (double)(length_along(image, id, other) - 1);
    if (length_along(image, id, axis) > 1 && stride <= reached)
      return false;
  }
  return true;
}

static cdiff_status check_result(const cdiff_image* image, cd_array_id result,
                                 cd_message* message) {
  const span written = span_of(image, result);
  for (cd_array_id id = 0; id < CD_ARRAY_COUNT; id++) {
    const span other = span_of(image, id);
    if (id != result && other.low < written.high && written.low < other.high)
      return cd_fail(message, CDIFF_INVALID, "The output overlaps %s; give it its own memory.",
                     cd_is_written(id) ? "another" : "an input");
  }
  if (!has_distinct_samples(image, result))
    return cd_fail(message, CDIFF_INVALID, "The output's strides make it overlap itself.");
  return CDIFF_OK;
}

static cdiff_status check_arrays(const cdiff_image* image, cd_message* message) {
  if (!image->input.data || !image->output)
    return cd_fail(message, CDIFF_INVALID, "The image's input or output is NULL.");
  CD_TRY(check_choice("The image's memory", image->memory, CDIFF_DEVICE_MEMORY, message));

  for (int id = 0; id < CD_ARRAY_COUNT; id++) {
    static const char* const names[] = {"The input's type", "The output's type"};
    const cd_array array = cd_array_of(image, id);
    CD_TRY(check_choice(id <= CD_OUTPUT ? names[id] : "An optional array's type", array.type,
                        CDIFF_FLOAT64, message));
    const span all = span_of(image, id);
    if (all.high - all.low > 8.0 * CDIFF_MAX_VALUES)
      return cd_fail(message, CDIFF_INVALID, "An array's strides reach past any memory.");
    // A misaligned read would end the caller's CUDA context.
    if (image->memory == CDIFF_DEVICE_MEMORY && (uintptr_t)array.data % cd_type_bytes(array.type))
      return cd_fail(message, CDIFF_INVALID,
                     "An array's address is not a multiple of its type's size.");
  }
  for (int id = 0; id < CD_ARRAY_COUNT; id++)
    if (cd_is_written(id) && cd_array_of(image, id).data)
      CD_TRY(check_result(image, id, message));
  return CDIFF_OK;
}

// ---- The rest -----------------------------------------------------------------------------------

static cdiff_status check_image(const cdiff_image* image, cd_message* message) {
  const double farthest = 0x1p40;
  double samples = 1;
  for (int axis = 0; axis < 3; axis++) {
    const double size = (double)image->size[axis];
    CD_TRY(cd_check_whole("The image's size along an axis", size, 0, CDIFF_MAX_AXIS, message));
    CD_TRY(cd_check_whole("A piece's start", (double)image->start[axis], -farthest, farthest,
                          message));
    for (int end = 0; end < 2; end++)
      CD_TRY(cd_check_whole("A count of ghost layers", (double)image->ghosts[axis][end], 0, size,
                            message));
    samples *= size;
  }
  if (cd_is_empty(image))
    return CDIFF_OK;
  CD_TRY(cd_check_whole("The number of components", image->components, 1, INT32_MAX, message));
  const int tensor = image->diffusivity.data ? image->diffusivity_components : 0;
  if (tensor != 0 && tensor != 1 && !cd_is_tensor(tensor))
    return cd_fail(message, CDIFF_INVALID,
                   "The diffusivity has %d components. It must have one, or a tensor's 6 or 9.",
                   tensor);
  if (samples * image->components > (double)CDIFF_MAX_VALUES)
    return cd_fail(message, CDIFF_INVALID, "The image has %g values; the limit is %g.",
                   samples * image->components, (double)CDIFF_MAX_VALUES);
  return check_arrays(image, message);
}

cdiff_status cd_check_labels(int components, cd_message* message) {
  if (components == 1)
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID,
                 "The array has %d components, and that of a segmented sample must have one.",
                 components);
}

cdiff_image cd_image_of_solve(const cdiff_image* image, int solve) {
  cdiff_image of_solve = *image;
  if (solve > 0) {
    of_solve.output = image->further[solve - 1].output;
    of_solve.flux = image->further[solve - 1].flux;
  }
  return of_solve;
}

cdiff_status cd_admit_image(cdiff_image* image, const cdiff_settings* settings,
                            cd_message* message) {
  const cd_filter* filter = cd_filter_of(settings);
#define CD_ARRAY(NAME, field, label, filters)                                                      \
  if (!((filters) >> settings->filter & 1))                                                        \
    image->field = (cdiff_array){0};
#include "generated/arrays.def"
  if (!filter->has_flux)
    image->flux = NULL;
  if (filter->role != CD_FIELD_WITH_HOLES)
    image->filled = NULL;
  if (filter->role == CD_LABELS && !cd_is_empty(image))
    CD_TRY(cd_check_labels(image->components, message));
  for (int solve = 0; solve < cd_count_solves(settings); solve++) {
    const cdiff_image of_solve = cd_image_of_solve(image, solve);
    CD_TRY(check_image(&of_solve, message));
  }
  return CDIFF_OK;
}

static cdiff_status check_block(const cdiff_block* block, cd_message* message) {
  CD_TRY(CD_CHECK_STRUCT(cdiff_block, block, message));
  if (block->report)
    CD_TRY(CD_CHECK_STRUCT(cdiff_report, block->report, message));
  if (block->count > 0 && !block->entries)
    return cd_fail(message, CDIFF_INVALID, "A block's entries are NULL.");
  for (int i = 0; i < block->count; i++)
    CD_TRY(check_choice("An entry's type", block->entries[i].type, CDIFF_FLOAT64, message));
  return check_choice("A block's role", block->role, CDIFF_BLOCK, message);
}

cdiff_status cd_check_collection(const cdiff_collection* collection, cd_message* message) {
  CD_TRY(CD_CHECK_STRUCT(cdiff_collection, collection, message));
  if (collection->refusal)
    return cd_fail(message, CDIFF_INVALID, "%s", collection->refusal);
  if (collection->count < 0 ||
      (collection->count > 0 && !(collection->blocks && collection->read && collection->create)))
    return cd_fail(message, CDIFF_INVALID, "A collection needs its blocks, and both callbacks.");
  for (int i = 0; i < collection->count; i++)
    CD_TRY(check_block(&collection->blocks[i], message));
  return CDIFF_OK;
}

cdiff_status cd_check_comm(const cdiff_team* comm, cd_message* message) {
  CD_TRY(CD_CHECK_STRUCT(cdiff_team, comm, message));
  if (comm->rank < 0 || comm->rank >= comm->ranks ||
      (comm->ranks > 1 && !(comm->reduce && comm->swap)))
    return cd_fail(message, CDIFF_INVALID,
                   "A team needs a rank below its size, and both callbacks.");
  return CDIFF_OK;
}
