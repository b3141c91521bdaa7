// cd_staging, compiled for each real type and instruction set.
#include "backends/staging/convert.h"
#include "backends/staging/view.h"
#include "models/real.h"
#include "platform/variants.h"

// Samples copied at a time: the later passes over them then run from the first-level cache.
enum { RUN = 2048 };

// Magnitudes from here on mark missing data. The first is the least float that is not below 1e36.
static const float float_no_data = 1.00000004e36F;
static const double double_no_data = 1e300;

// Calls the loop with a stride that the compiler knows, where it is 1.
#define WITH_STRIDE(loop, stride, ...)                                                             \
  ((stride) == 1 ? loop(1, __VA_ARGS__) : loop(stride, __VA_ARGS__))

// ---- To working memory --------------------------------------------------------------------------

// Returns whether any value is not a number below the float marker; such runs get a second look.
CD_FORMULA bool read_values(int64_t stride, cdiff_array array, int64_t first, int count, real* to) {
  int unusual = 0;
#define READ(NAME, T, ...)                                                                         \
  case NAME:                                                                                       \
    CD_PRAGMA(omp simd reduction(| : unusual))                                                     \
    for (int i = 0; i < count; i++) {                                                              \
      to[i] = (real)((const T*)array.data)[first + i * stride];                                    \
      unusual |= !(real_abs(to[i]) < float_no_data);                                               \
    }                                                                                              \
    break;
  switch (array.type) { CD_TYPES(READ) }
  return unusual;
}

static void mark_no_data(cdiff_array array, int64_t first, int64_t stride, int count, real* to,
                         cd_findings* findings) {
  if (array.type == CDIFF_FLOAT32) {
    for (int i = 0; i < count; i++)
      to[i] = real_abs(to[i]) < float_no_data ? to[i] : NAN;
    return;
  }
  for (int i = 0; i < count; i++) {
    const double size = fabs(((const double*)array.data)[first + i * stride]);
    if (!(size < double_no_data))
      to[i] = NAN;
    else if (sizeof(real) == sizeof(float) && size >= float_no_data && !isnan(to[i]))
      findings->too_large = true;
  }
}

// 0 and NaN close a sample, and in a float array so does a magnitude of `closing_size`.
static void mark_zeros(cdiff_array array, double closing_size, int64_t first, int count, real* to) {
  if (!array.data)
    return;
#define MARK(NAME, T, ...)                                                                         \
  case NAME:                                                                                       \
    for (int i = 0; i < count; i++) {                                                              \
      const T value = ((const T*)array.data)[first + i];                                           \
      const bool is_float = (NAME) >= CDIFF_FLOAT32;                                               \
      const bool closes =                                                                          \
          is_float && (isnan((double)value) || fabs((double)value) == closing_size);               \
      to[i] = value == 0 || closes ? NAN : to[i];                                                  \
    }                                                                                              \
    break;
  switch (array.type) { CD_TYPES(MARK) }
}

static bool has_nan(const real* values, int count) {
  int found = 0;
#pragma omp simd reduction(| : found)
  for (int i = 0; i < count; i++)
    found |= isnan(values[i]);
  return found;
}

static void read_input(const cd_view* view, int64_t index, int count, real* to,
                       cd_findings* findings) {
  const cdiff_image* image = view->image;
  const int64_t first = index * image->components + view->component;
  const bool unusual = WITH_STRIDE(read_values, image->components, image->input, first, count, to);
  mark_zeros(image->mask, 0, index, count, to);
  mark_zeros(image->valid, 0, index, count, to);
  mark_zeros(image->diffusivity, INFINITY, index, count, to);
  if (image->flags)
    for (int i = 0; i < count; i++)
      to[i] = image->flags[index + i] & image->hidden_flags ? NAN : to[i];
  if (unusual)
    mark_no_data(image->input, first, image->components, count, to, findings);
  if (unusual || image->mask.data || image->valid.data || image->diffusivity.data || image->flags)
    findings->walls = findings->walls || has_nan(to, count);
}

// A wall's resistance is never used, but must be a number.
static void read_resistance(const cd_view* view, int64_t index, int count, real* to) {
  const double greatest = REAL_LIMIT(MAX) / 4, half_peak = view->peak / 2;
  double diffusivity[RUN];
  cd_read_doubles(view->image->diffusivity, index, count, diffusivity);
  for (int i = 0; i < count; i++) {
    const double resistance = half_peak / diffusivity[i];
    to[i] = (real)(resistance > 0 && resistance < greatest ? resistance : greatest);
  }
}

CD_FORMULA void read_reals(int64_t stride, const real* from, int count, real* to) {
  for (int i = 0; i < count; i++)
    to[i] = from[i * stride];
}

static void read_run(const cd_view* view, int64_t index, int count, real* to,
                     cd_findings* findings) {
  if (view->content == CD_INPUT) {
    read_input(view, index, count, to, findings);
  } else if (view->content == CD_RESISTANCE) {
    read_resistance(view, index, count, to);
  } else {
    WITH_STRIDE(read_reals, view->stride, (const real*)view->reals + index * view->stride, count,
                to);
    findings->walls = findings->walls || has_nan(to, count);
  }
}

// ---- From working memory ------------------------------------------------------------------------

// Returns whether it met a wall. Adding 0 clears the sign of a zero, which depends on how steps
// were grouped.
CD_FORMULA bool write_values(int64_t stride, const cdiff_image* image, int64_t first, int count,
                             const real* from, cd_findings* findings) {
  real least = (real)findings->range[0], greatest = (real)findings->range[1];
  int walls = 0;
#define WRITE(NAME, T, ...)                                                                        \
  case NAME: {                                                                                     \
    T* const to = (T*)image->output + first;                                                       \
    CD_PRAGMA(omp simd reduction(min : least) reduction(max : greatest) reduction(| : walls))      \
    for (int i = 0; i < count; i++) {                                                              \
      const real value = from[i] + 0;                                                              \
      to[i * stride] = cd_to_##T(value);                                                           \
      least = real_min(value, least);                                                              \
      greatest = real_max(value, greatest);                                                        \
      walls |= isnan(value);                                                                       \
    }                                                                                              \
  } break;
  switch (image->output_type) { CD_TYPES(WRITE) }
  findings->range[0] = least;
  findings->range[1] = greatest;
  return walls;
}

static void write_output(const cd_view* view, int64_t index, int count, const real* from,
                         cd_findings* findings) {
  const int64_t stride = view->image->components, first = index * stride + view->component;
  if (!WITH_STRIDE(write_values, stride, view->image, first, count, from, findings))
    return;
  for (int i = 0; i < count; i++) {
    const int wall_start = i;
    while (i < count && isnan(from[i]))
      i++;
    if (i > wall_start)
      cd_pass_through(view->image, first + wall_start * stride, stride, i - wall_start);
  }
}

CD_FORMULA void write_reals(int64_t stride, real* to, int count, const real* from) {
  for (int i = 0; i < count; i++)
    to[i * stride] = from[i];
}

static void write_run(const cd_view* view, int64_t index, int count, real* from,
                      cd_findings* findings) {
  if (view->content == CD_OUTPUT)
    write_output(view, index, count, from, findings);
  else
    WITH_STRIDE(write_reals, view->stride, (real*)view->reals + index * view->stride, count, from);
}

// ---- Boxes --------------------------------------------------------------------------------------

typedef void copy_run(const cd_view* view, int64_t index, int count, real* reals,
                      cd_findings* findings);

static void copy_box(copy_run* copy, const cd_view* view, const cd_box* box, cd_rows rows,
                     cd_findings* findings) {
  int64_t length = cd_box_size(box, 0), height = cd_box_size(box, 1);
  if (length == rows.pitch && length == cd_box_size(&view->box, 0)) { // rows follow on both sides
    length *= height;
    height = 1;
  }
  for (int64_t z = 0; z < cd_box_size(box, 2); z++)
    for (int64_t y = 0; y < height; y++) {
      const int64_t index = cd_box_index(&view->box, box->low[0], box->low[1] + y, box->low[2] + z);
      real* const row = (real*)rows.data + z * rows.plane + y * rows.pitch;
      for (int64_t x = 0; x < length; x += RUN)
        copy(view, index + x, (int)cd_min(RUN, length - x), row + x, findings);
    }
}

static void gather(const cd_view* from, const cd_box* box, cd_rows to, cd_findings* findings) {
  copy_box(read_run, from, box, to, findings);
}

static void scatter(const cd_view* to, const cd_box* box, cd_rows from, cd_findings* findings) {
  copy_box(write_run, to, box, from, findings);
}

const cd_staging CD_VARIANT_NAME(cd_staging) = {gather, scatter};
