// Converts a line of samples to or from working memory, where they lie `step` apart.
//
// `walls` is the conversion's flag, passed apart so that a kernel can make it a constant.
#pragma once

#include "backends/staging/extrema.h"

CD_LINE_FORMULA void cd_import_line(cd_content content, bool walls, const cd_piece* piece,
                                    const cd_conversion* conversion, const cd_line* line,
                                    real* __restrict to, int64_t step) {
  double values[CD_LINE], diffusivities[CD_LINE];
  double offset = conversion->offset, scale = conversion->scale;
  if (content == CD_INPUT_RESISTANCES) { // a wall's is never used, but must be a number
    const double greatest = REAL_LIMIT(MAX) / 4, half_peak = conversion->peak / 2;
    const cd_no_data none = {0, {0}};
    cd_read_coefficient(&piece->arrays[CD_DIFFUSIVITY], 1, &none, line, diffusivities);
    CD_ALONG(i, line) {
      const double resistance = half_peak / diffusivities[i];
      values[i] = resistance >= 0.5 && resistance < greatest ? resistance : greatest;
    }
    offset = 0;
    scale = 1;
  } else if (content == CD_INPUT_ARRAY) {
    cd_read_line(&piece->arrays[conversion->array], conversion->component, line, values);
  } else if (content == CD_INPUT_INVERSE_CAPACITIES || content == CD_INPUT_HEATING_RATES) {
    cd_read_inverse_capacities(piece, content == CD_INPUT_HEATING_RATES, line, values);
  } else if (content == CD_INPUT_CONDUCTIVITIES) {
    cd_read_conductivities(piece, conversion, line, values);
  } else if (content == CD_INPUT_MATERIALS) {
    cd_read_conductivities(piece, conversion, line, diffusivities);
    cd_read_line(&piece->arrays[CD_MATERIAL], 0, line, values);
    CD_ALONG(i, line) values[i] = diffusivities[i] != 0 ? values[i] : NAN;
  } else if (walls) {
    cd_read_samples(piece, conversion, line, values, diffusivities);
  } else {
    cd_read_line(&piece->arrays[CD_INPUT], conversion->component, line, values);
  }
#define CD_IMPORT_LOOP(STEP)                                                                       \
  CD_ALONG(i, line) to[i * (STEP)] = (real)((values[i] - offset) * scale);
  CD_WITH_STEP(step, CD_IMPORT_LOOP)
}

// Writes the values, and the input's in place of a NaN: bit for bit if the two types are the same.
CD_LINE_FORMULA void cd_write_around_walls(const cd_piece* piece, int component,
                                           const cd_line* line, double* values) {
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
CD_LINE_FORMULA void cd_export_line(cd_content content, bool walls, const cd_piece* piece,
                                    const cd_conversion* conversion, const cd_line* line,
                                    const real* __restrict from, int64_t step, cd_extrema* range) {
  double values[CD_LINE];
  const double offset = conversion->offset + 0, unscale = 1 / conversion->scale;
  const double least = conversion->bounds[0], greatest = conversion->bounds[1];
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
      cd_write_line(array, conversion->component, line, values);
    return;
  }
  if (cd_scan_range(line, values, range->most) && walls)
    cd_write_around_walls(piece, conversion->component, line, values);
  else
    cd_write_line(&piece->arrays[CD_OUTPUT], conversion->component, line, values);
}
