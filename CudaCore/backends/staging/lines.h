// The rules for the caller's samples, written once for the host and the GPU. They work on a line of
// samples at a time and in double, so that one choice of type serves a loop, which the host
// vectorises and a GPU thread unrolls.
#pragma once

#include "backends/staging/view.h"
#include "models/real.h"

#ifdef __CUDACC__
enum { CD_LINE = 8 };
#define CD_ALONG(i, line)                                                                          \
  CD_UNROLL                                                                                        \
  for (int i = 0; i < CD_LINE; i++)                                                                \
    if (i < (line)->count)
#define CD_ALONG_REDUCING(clauses, i, line) CD_ALONG(i, line)
#define CD_WITH_STEP(step, loop) loop(step)
#define CD_RULE CD_FORMULA
#else
// So that a few lines fit the first-level cache.
enum { CD_LINE = 512 };
#define CD_ALONG_REDUCING(clauses, i, line)                                                        \
  CD_PRAGMA(omp simd clauses)                                                                      \
  for (int i = 0; i < (line)->count; i++)
#define CD_ALONG(i, line) CD_ALONG_REDUCING(, i, line)
// Gives the compiler a loop with a step that it knows, where that is 1.
#define CD_WITH_STEP(step, loop)                                                                   \
  if ((step) == 1) {                                                                               \
    loop(INT64_C(1))                                                                               \
  } else {                                                                                         \
    loop(step)                                                                                     \
  }
#define CD_RULE static inline
#endif

// At most CD_LINE samples along an axis, counted from an array's first sample.
typedef struct cd_line {
  int64_t at[3];
  int axis, count;
} cd_line;

CD_RULE char* cd_start_of(const cd_array* array, const cd_line* line, int component) {
  const int64_t corner[3] = {0, 0, 0};
  return array->data +
         cd_offset_in(array, corner, line->at, component) * cd_type_bytes(array->type);
}

// ---- Types --------------------------------------------------------------------------------------

// cd_to_int8_t and so on: round to nearest and clamp. NaN gives 0.
#define CD_TO_INTEGER(NAME, T, LEAST, GREATEST)                                                    \
  CD_FORMULA T cd_to_##T(double x) {                                                               \
    if (sizeof(T) == sizeof x && x >= (double)(GREATEST)) /* which is rounded up */                \
      return GREATEST;                                                                             \
    const double above = x > (double)(LEAST) ? x : isnan(x) ? 0 : (double)(LEAST);                 \
    return (T)rint(above < (double)(GREATEST) ? above : (double)(GREATEST));                       \
  }
#define CD_TO_FLOAT(NAME, T, ...)                                                                  \
  CD_FORMULA T cd_to_##T(double x) {                                                               \
    return (T)x;                                                                                   \
  }
CD_INTEGER_TYPES(CD_TO_INTEGER)
CD_FLOAT_TYPES(CD_TO_FLOAT)

CD_RULE void cd_read_line(const cd_array* array, int component, const cd_line* line,
                          double* __restrict to) {
  const char* const start = cd_start_of(array, line, component);
  const int64_t step = array->stride[line->axis];
#define CD_READ_LOOP(STEP) CD_ALONG(i, line) to[i] = (double)from[i * (STEP)];
#define CD_READ(NAME, T, ...)                                                                      \
  case NAME: {                                                                                     \
    const T* const from = (const T*)start;                                                         \
    CD_WITH_STEP(step, CD_READ_LOOP)                                                               \
  } break;
  switch (array->type) { CD_TYPES(CD_READ) }
}

CD_RULE void cd_write_line(const cd_array* array, int component, const cd_line* line,
                           const double* __restrict from) {
  char* const start = cd_start_of(array, line, component);
  const int64_t step = array->stride[line->axis];
#define CD_WRITE(NAME, T, ...)                                                                     \
  case NAME:                                                                                       \
    if (step == 1) {                                                                               \
      CD_ALONG(i, line)((T*)start)[i] = cd_to_##T(from[i]);                                        \
    } else {                                                                                       \
      CD_ALONG(i, line)((T*)start)[i * step] = cd_to_##T(from[i]);                                 \
    }                                                                                              \
    break;
  switch (array->type) { CD_TYPES(CD_WRITE) } // NOLINT(bugprone-branch-clone): the types differ
}

// ---- Walls --------------------------------------------------------------------------------------

// With NaN for a magnitude that is no data.
CD_RULE void cd_read_finite(const cd_array* array, int component, const cd_line* line, double* to) {
  cd_read_line(array, component, line, to);
  const double size = cd_no_data_size(array->type);
  if (array->type >= CDIFF_FLOAT32) {
    CD_ALONG(i, line) to[i] = fabs(to[i]) < size ? to[i] : NAN;
  }
}

// And for a marker.
CD_RULE void cd_read_data(const cd_array* array, int component, const cd_markers* markers,
                          bool zero_marks, const cd_line* line, double* to) {
  cd_read_finite(array, component, line, to);
  for (int m = 0; m < markers->count; m++) {
    if (!zero_marks && markers->values[m] == 0)
      continue;
    const double marker =
        array->type == CDIFF_FLOAT32 ? (float)markers->values[m] : markers->values[m];
    CD_ALONG(i, line) to[i] = to[i] == marker ? NAN : to[i];
  }
}

// Whether a mask or its like is set.
CD_FORMULA bool cd_is_set(double x) {
  return fabs(x) > 0;
}

// Puts a value in place of those where an optional array is set, or is not.
CD_RULE void cd_replace_where(const cd_array* array, bool is_set, double with, const cd_line* line,
                              double* values) {
  double marks[CD_LINE];
  if (!array->data)
    return;
  cd_read_line(array, 0, line, marks);
  CD_ALONG(i, line)
  values[i] = cd_is_set(marks[i]) ? (is_set ? with : values[i]) : is_set ? values[i] : with;
}

// Makes NaN of the values that a mask, a hole or a flag closes.
CD_RULE void cd_apply_masks(const cd_piece* piece, const cd_line* line, double* values) {
  for (int use = CD_MASK; use <= CD_VALID; use++)
    cd_replace_where(&piece->arrays[use], false, NAN, line, values);
  cd_replace_where(&piece->arrays[CD_HOLES], true, NAN, line, values);
  const cd_array* flags = &piece->arrays[CD_FLAGS];
  if (flags->data) {
    const uint8_t* const start = (const uint8_t*)cd_start_of(flags, line, 0);
    CD_ALONG(i, line)
    values[i] = start[i * flags->stride[line->axis]] & piece->hidden_flags ? NAN : values[i];
  }
}

// The greatest magnitude among a tensor's components, or NaN if one is no data. A marker of 0 is
// passed over, since most tensors hold some zeros.
CD_RULE void cd_read_tensor_sizes(const cd_piece* piece, const cd_markers* markers,
                                  const cd_line* line, double* sizes) {
  const cd_array* array = &piece->arrays[CD_DIFFUSIVITY];
  CD_ALONG(i, line) sizes[i] = 0;
  for (int component = 0; component < piece->diffusivity_components; component++) {
    double entries[CD_LINE];
    cd_read_data(array, component, markers, false, line, entries);
    CD_ALONG(i, line)
    sizes[i] = fabs(entries[i]) <= sizes[i] || isnan(sizes[i]) ? sizes[i] : fabs(entries[i]);
  }
}

// Turns the input of tortuosity into diffusivities.
CD_RULE void cd_look_up_phases(const cd_reading* reading, cdiff_type type, const cd_line* line,
                               const double* labels, double* diffusivities) {
  const double of_others = reading->phase_count == 0,
               as_given = of_others * (type >= CDIFF_FLOAT32);
  CD_ALONG(i, line)
  diffusivities[i] = isnan(labels[i]) || labels[i] == 0
                         ? labels[i]
                         : as_given * labels[i] + (of_others - as_given);
  for (int n = 0; n < reading->phase_count; n += 2) {
    const double label = type == CDIFF_FLOAT32 ? (float)reading->phases[n] : reading->phases[n];
    const double diffusivity = reading->phases[n + 1];
    CD_ALONG(i, line) diffusivities[i] = labels[i] == label ? diffusivity : diffusivities[i];
  }
}

static inline CD_HOST_DEVICE bool cd_has_coefficients(const cd_piece* piece,
                                                      const cd_reading* reading) {
  return piece->arrays[CD_DIFFUSIVITY].data || piece->arrays[CD_SOURCE].data ||
         piece->arrays[CD_CAPACITY].data || reading->filter == CDIFF_FILTER_TORTUOSITY;
}

// With a value that stands in if the array is absent.
CD_RULE void cd_read_coefficient(const cd_array* array, double usual, const cd_markers* markers,
                                 const cd_line* line, double* to) {
  if (array->data) {
    cd_read_data(array, 0, markers, true, line, to);
  } else {
    CD_ALONG(i, line) to[i] = usual;
  }
}

// A component with NaN in its walls. If there are coefficients, also the diffusivities: NaN where
// any coefficient is masked or no data, and 0 where there is no capacity.
CD_RULE void cd_read_samples(const cd_piece* piece, const cd_reading* reading, const cd_line* line,
                             double* values, double* diffusivities) {
  const cd_markers* markers = &reading->markers;
  cd_read_data(&piece->arrays[CD_INPUT], reading->component, markers, true, line, values);
  if (!cd_has_coefficients(piece, reading)) {
    cd_apply_masks(piece, line, values);
    return;
  }
  if (reading->filter == CDIFF_FILTER_TORTUOSITY)
    cd_look_up_phases(reading, piece->arrays[CD_INPUT].type, line, values, diffusivities);
  else if (piece->diffusivity_components > 1)
    cd_read_tensor_sizes(piece, markers, line, diffusivities);
  else
    cd_read_coefficient(&piece->arrays[CD_DIFFUSIVITY], 1, markers, line, diffusivities);
  for (int use = CD_SOURCE; use <= CD_CAPACITY; use++)
    if (piece->arrays[use].data) {
      const double wall = use == CD_CAPACITY ? 0 : NAN;
      double other[CD_LINE];
      cd_read_data(&piece->arrays[use], 0, markers, true, line, other);
      CD_ALONG(i, line)
      diffusivities[i] = isnan(other[i])                            ? NAN
                         : other[i] <= wall && diffusivities[i] > 0 ? 0
                                                                    : diffusivities[i];
    }
  cd_apply_masks(piece, line, diffusivities);
  CD_ALONG(i, line) values[i] = diffusivities[i] > 0 ? values[i] : NAN;
}

// For filling, a sample with data is held, and only the mask makes a wall.
CD_RULE void cd_read_conductivities(const cd_piece* piece, const cd_reading* reading,
                                    const cd_line* line, double* to) {
  double values[CD_LINE];
  CD_ALONG(i, line) to[i] = 1;
  cd_read_samples(piece, reading, line, values, to);
  if (reading->filter == CDIFF_FILTER_FILL_HOLES) {
    CD_ALONG(i, line) to[i] = isnan(values[i]) ? 1 : -1;
    cd_replace_where(&piece->arrays[CD_MASK], false, 0, line, to);
    return;
  }
  CD_ALONG(i, line) {
    to[i] = isnan(values[i]) ? 0 : to[i];
    values[i] = 1;
  }
  cd_replace_where(&piece->arrays[CD_HELD], true, -1, line, values);
  CD_ALONG(i, line) to[i] *= values[i];
}

// 1 / capacity, times the source if it is asked for, and 0 where a sample is held.
CD_RULE void cd_read_paces(const cd_piece* piece, bool with_source, const cd_line* line,
                           double* to) {
  const cd_markers none = {0, {0}};
  double capacities[CD_LINE];
  CD_ALONG(i, line) to[i] = 1;
  if (with_source)
    cd_read_coefficient(&piece->arrays[CD_SOURCE], 0, &none, line, to);
  cd_read_coefficient(&piece->arrays[CD_CAPACITY], 1, &none, line, capacities);
  CD_ALONG(i, line) to[i] /= capacities[i];
  cd_replace_where(&piece->arrays[CD_HELD], true, 0, line, to);
}

// ---- Tallies ------------------------------------------------------------------------------------

// Ignores a NaN in x.
CD_FORMULA double cd_greater(double most, double x) {
  return x > most ? x : most;
}

// Returns whether it met a NaN.
CD_RULE bool cd_tally_range(const cd_line* line, const double* values, double most[2]) {
  double minus_least = most[0], greatest = most[1], wall = 0;
  CD_ALONG_REDUCING(reduction(max : minus_least, greatest, wall), i, line) {
    minus_least = cd_greater(minus_least, -values[i]);
    greatest = cd_greater(greatest, values[i]);
    wall = cd_greater(wall, isnan(values[i]) ? 1 : 0);
  }
  most[0] = minus_least;
  most[1] = greatest;
  return wall > 0;
}

CD_RULE void cd_tally_heat(const cd_piece* piece, const cd_reading* reading, const cd_line* line,
                           const double* diffusivities, double* most) {
  double capacities[CD_LINE], sources[CD_LINE];
  cd_read_coefficient(&piece->arrays[CD_CAPACITY], 1, &reading->markers, line, capacities);
  cd_read_coefficient(&piece->arrays[CD_SOURCE], 0, &reading->markers, line, sources);
  double minus_least = most[CD_MINUS_LEAST_CAPACITY],
         minus_open = most[CD_MINUS_LEAST_OPEN_CAPACITY];
  double greatest = most[CD_GREATEST_CAPACITY], rate = most[CD_GREATEST_RATE],
         gain = most[CD_GREATEST_GAIN];
  CD_ALONG_REDUCING(reduction(max : minus_least, minus_open, greatest, rate, gain), i, line) {
    const double open = diffusivities[i] > 0 ? capacities[i] : NAN;
    minus_least = cd_greater(minus_least, isnan(diffusivities[i]) ? NAN : -capacities[i]);
    minus_open = cd_greater(minus_open, -open);
    greatest = cd_greater(greatest, open);
    rate = cd_greater(rate, diffusivities[i] / open);
    gain = cd_greater(gain, fabs(sources[i]) / open);
  }
  most[CD_MINUS_LEAST_CAPACITY] = minus_least;
  most[CD_MINUS_LEAST_OPEN_CAPACITY] = minus_open;
  most[CD_GREATEST_CAPACITY] = greatest;
  most[CD_GREATEST_RATE] = rate;
  most[CD_GREATEST_GAIN] = gain;
}

// Without `masks`, the input alone can make a wall, and only by its magnitude.
CD_RULE void cd_tally_line(bool masks, const cd_piece* piece, const cd_reading* reading,
                           const cd_line* line, cd_tally* tally) {
  double values[CD_LINE], diffusivities[CD_LINE];
  if (masks)
    cd_read_samples(piece, reading, line, values, diffusivities);
  else
    cd_read_finite(&piece->arrays[CD_INPUT], reading->component, line, values);
  if (cd_tally_range(line, values, &tally->most[CD_MINUS_LEAST]))
    tally->most[CD_ANY_WALL] = 1;
  if (!masks || !cd_has_coefficients(piece, reading))
    return;
  if (piece->arrays[CD_SOURCE].data || piece->arrays[CD_CAPACITY].data)
    cd_tally_heat(piece, reading, line, diffusivities, tally->most);
  cd_tally_range(line, diffusivities, &tally->most[CD_MINUS_LEAST_DIFFUSIVITY]);
  double most = tally->most[CD_MINUS_LEAST_OPEN_DIFFUSIVITY];
  CD_ALONG_REDUCING(reduction(max : most), i, line)
  most = cd_greater(most, diffusivities[i] > 0 ? -diffusivities[i] : NAN);
  tally->most[CD_MINUS_LEAST_OPEN_DIFFUSIVITY] = most;
}

// ---- To and from working memory, whose samples lie a step apart ---------------------------------
//
// `walls` is the reading's, as a constant where a kernel is compiled without them.

CD_RULE void cd_import_line(cd_content content, bool walls, const cd_piece* piece,
                            const cd_reading* reading, const cd_line* line, real* __restrict to,
                            int64_t step) {
  double values[CD_LINE], diffusivities[CD_LINE];
  double offset = reading->offset, scale = reading->scale;
  if (content == CD_INPUT_RESISTANCES) { // a wall's is never used, but must be a number
    const double greatest = REAL_LIMIT(MAX) / 4, half_peak = reading->peak / 2;
    const cd_markers none = {0, {0}};
    cd_read_coefficient(&piece->arrays[CD_DIFFUSIVITY], 1, &none, line, diffusivities);
    CD_ALONG(i, line) {
      const double resistance = half_peak / diffusivities[i];
      values[i] = resistance >= 0.5 && resistance < greatest ? resistance : greatest;
    }
    offset = 0;
    scale = 1;
  } else if (content == CD_INPUT_TENSORS) {
    cd_read_line(&piece->arrays[CD_DIFFUSIVITY], reading->component, line, values);
  } else if (content == CD_INPUT_PACES || content == CD_INPUT_GAINS) {
    cd_read_paces(piece, content == CD_INPUT_GAINS, line, values);
  } else if (content == CD_INPUT_CONDUCTIVITIES) {
    cd_read_conductivities(piece, reading, line, values);
  } else if (walls) {
    cd_read_samples(piece, reading, line, values, diffusivities);
  } else {
    cd_read_line(&piece->arrays[CD_INPUT], reading->component, line, values);
  }
  if (content == CD_INPUT_ROOTS) {
    CD_ALONG(i, line) values[i] = sqrt(values[i] < 0 ? 0 : values[i]);
  }
#define CD_IMPORT_LOOP(STEP)                                                                       \
  CD_ALONG(i, line) to[i * (STEP)] = (real)((values[i] - offset) * scale);
  CD_WITH_STEP(step, CD_IMPORT_LOOP)
}

// Writes the values, and the input's in place of a NaN: bit for bit if the two types are the same.
CD_RULE void cd_write_around_walls(const cd_piece* piece, int component, const cd_line* line,
                                   double* values) {
  const cd_array *input = &piece->arrays[CD_INPUT], *output = &piece->arrays[CD_OUTPUT];
  if (input->type != output->type) {
    double given[CD_LINE];
    cd_read_line(input, component, line, given);
    CD_ALONG(i, line) values[i] = isnan(values[i]) ? given[i] : values[i];
  }
  cd_write_line(output, component, line, values);
  const char* const from = cd_start_of(input, line, component);
  char* const to = cd_start_of(output, line, component);
  const int64_t from_step = input->stride[line->axis], to_step = output->stride[line->axis];
#define CD_KEEP(NAME, T, ...)                                                                      \
  case NAME:                                                                                       \
    CD_ALONG(i, line)                                                                              \
    if (isnan(values[i]))                                                                          \
      ((T*)to)[i * to_step] = ((const T*)from)[i * from_step];                                     \
    break;
  if (input->type == output->type)
    switch (input->type) { CD_TYPES(CD_KEEP) } // NOLINT(bugprone-branch-clone): as above
}

// Adding 0 clears the sign of a zero, which depends on how steps were grouped.
CD_RULE void cd_export_line(cd_content content, bool walls, const cd_piece* piece,
                            const cd_reading* reading, const cd_line* line,
                            const real* __restrict from, int64_t step, cd_tally* range) {
  double values[CD_LINE];
  const double offset = reading->offset + 0, unscale = 1 / reading->scale;
  const double least = reading->bounds[0], greatest = reading->bounds[1];
#define CD_EXPORT_LOOP(STEP)                                                                       \
  CD_ALONG(i, line) {                                                                              \
    const double value = from[i * (STEP)] * unscale + offset;                                      \
    const double above = least > value ? least : value;                                            \
    values[i] = greatest < above ? greatest : above;                                               \
  }
  if (content != CD_UNCHANGED) {
    CD_WITH_STEP(step, CD_EXPORT_LOOP)
  } else {
    CD_ALONG(i, line) values[i] = NAN;
  }
  if (content == CD_FLUX_RESULT || content == CD_FILLED_RESULT) {
    const cd_array* array = &piece->arrays[content == CD_FLUX_RESULT ? CD_FLUX : CD_FILLED];
    if (array->data) // another piece may be the one that asks for it
      cd_write_line(array, reading->component, line, values);
    return;
  }
  if (cd_tally_range(line, values, range->most) && walls)
    cd_write_around_walls(piece, reading->component, line, values);
  else
    cd_write_line(&piece->arrays[CD_OUTPUT], reading->component, line, values);
}
