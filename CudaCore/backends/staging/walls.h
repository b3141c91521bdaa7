// Which of the caller's samples are walls, and what its coefficients are in the others.
#pragma once

#include "backends/staging/lines.h"

// Reads a line, with NaN for each magnitude so large that it means no data.
CD_LINE_FORMULA void cd_read_finite(const cd_array* array, int component, const cd_line* line,
                                    double* to) {
  cd_read_line(array, component, line, to);
  const double size = cd_no_data_size(array->type);
  if (array->type >= CDIFF_FLOAT32) {
    CD_ALONG(i, line) to[i] = fabs(to[i]) < size ? to[i] : NAN;
  }
}

// Reads a line, with NaN for the listed no-data values too.
CD_LINE_FORMULA void cd_read_data(const cd_array* array, int component, const cd_no_data* no_data,
                                  bool zero_marks, const cd_line* line, double* to) {
  cd_read_finite(array, component, line, to);
  for (int m = 0; m < no_data->count; m++) {
    if (!zero_marks && no_data->values[m] == 0)
      continue;
    const double marker = cd_as_stored(array->type, no_data->values[m]);
    // An array of doubles may once have been one of floats.
    const double widened =
        array->type == CDIFF_FLOAT64 && (float)marker != 0 ? (float)marker : marker;
    CD_ALONG(i, line) to[i] = to[i] == marker || to[i] == widened ? NAN : to[i];
  }
}

// Whether a mask or its like is set.
CD_FORMULA bool cd_is_set(double x) {
  return fabs(x) > 0;
}

// Puts a value in place of those where an optional array is set, or is not.
CD_LINE_FORMULA void cd_replace_where(const cd_array* array, bool is_set, double with,
                                      const cd_line* line, double* values) {
  double marks[CD_LINE];
  if (!array->data)
    return;
  cd_read_line(array, 0, line, marks);
  CD_ALONG(i, line)
  values[i] = cd_is_set(marks[i]) ? (is_set ? with : values[i]) : is_set ? values[i] : with;
}

// Makes NaN of the values that a mask, a hole or a flag closes.
CD_LINE_FORMULA void cd_apply_masks(const cd_piece* piece, const cd_line* line, double* values) {
  cd_replace_where(&piece->arrays[CD_MASK], false, NAN, line, values);
  cd_replace_where(&piece->arrays[CD_VALID], false, NAN, line, values);
  cd_replace_where(&piece->arrays[CD_HOLES], true, NAN, line, values);
  const cd_array* flags = &piece->arrays[CD_FLAGS];
  if (flags->data) {
    const uint8_t* const start = (const uint8_t*)cd_start_of(flags, line, 0);
    CD_ALONG(i, line)
    values[i] = start[i * flags->stride[line->axis]] & piece->hidden_flags ? NAN : values[i];
  }
}

// The greatest magnitude among a tensor's components, or NaN if one is no data. A no-data value of
// 0 is passed over, since most tensors hold some zeros.
CD_LINE_FORMULA void cd_read_tensor_sizes(const cd_piece* piece, const cd_no_data* no_data,
                                          const cd_line* line, double* sizes) {
  const cd_array* array = &piece->arrays[CD_DIFFUSIVITY];
  CD_ALONG(i, line) sizes[i] = 0;
  for (int component = 0; component < piece->diffusivity_components; component++) {
    double entries[CD_LINE];
    cd_read_data(array, component, no_data, false, line, entries);
    CD_ALONG(i, line)
    sizes[i] = fabs(entries[i]) <= sizes[i] || isnan(sizes[i]) ? sizes[i] : fabs(entries[i]);
  }
}

// Turns the input of tortuosity into diffusivities.
CD_LINE_FORMULA void cd_look_up_phases(const cd_conversion* conversion, cdiff_type type,
                                       const cd_line* line, const double* labels,
                                       double* diffusivities) {
  if (conversion->has_range) {
    const double low = cd_as_stored(type, conversion->range[0]);
    const double high = cd_as_stored(type, conversion->range[1]);
    CD_ALONG(i, line)
    diffusivities[i] = isnan(labels[i]) ? NAN : labels[i] >= low && labels[i] <= high ? 1 : 0;
    return;
  }
  // With no phases, a real conducts with its value and an integer with 1; with phases, a label that
  // is not listed is solid. These are factors of 0 and 1, so that the loop vectorises.
  const double of_others = conversion->phase_count == 0;
  const double as_given = cd_holds_diffusivities(conversion, type);
  CD_ALONG(i, line)
  diffusivities[i] = isnan(labels[i]) || labels[i] == 0
                         ? labels[i]
                         : as_given * labels[i] + (of_others - as_given);
  for (int n = 0; n < conversion->phase_count; n += 2) {
    const double label = cd_as_stored(type, conversion->phases[n]);
    const double diffusivity = conversion->phases[n + 1];
    CD_ALONG(i, line) diffusivities[i] = labels[i] == label ? diffusivity : diffusivities[i];
  }
}

static inline CD_HOST_DEVICE bool cd_has_coefficients(const cd_piece* piece,
                                                      const cd_conversion* conversion) {
  return piece->arrays[CD_DIFFUSIVITY].data || piece->arrays[CD_SOURCE].data ||
         piece->arrays[CD_CAPACITY].data || piece->arrays[CD_REACTION].data ||
         piece->arrays[CD_MATERIAL].data || conversion->role == CD_LABELS;
}

// Reads a coefficient, or gives its usual value if the array is absent.
CD_LINE_FORMULA void cd_read_coefficient(const cd_array* array, double usual,
                                         const cd_no_data* no_data, const cd_line* line,
                                         double* to) {
  if (array->data) {
    cd_read_data(array, 0, no_data, true, line, to);
  } else {
    CD_ALONG(i, line) to[i] = usual;
  }
}

// Makes the diffusivities NaN where a coefficient has no data, and 0 where it is at most `closing`,
// which may be NaN.
CD_LINE_FORMULA void cd_close_by_coefficient(const cd_array* array, double closing,
                                             const cd_no_data* no_data, const cd_line* line,
                                             double* diffusivities) {
  double values[CD_LINE];
  if (!array->data)
    return;
  cd_read_data(array, 0, no_data, true, line, values);
  CD_ALONG(i, line)
  diffusivities[i] = isnan(values[i])                               ? NAN
                     : values[i] <= closing && diffusivities[i] > 0 ? 0
                                                                    : diffusivities[i];
}

// Reads a component, with NaN in its walls. If there are coefficients, it also reads the
// diffusivities: NaN where any coefficient is masked or no data, and 0 where there is no capacity.
CD_LINE_FORMULA void cd_read_samples(const cd_piece* piece, const cd_conversion* conversion,
                                     const cd_line* line, double* values, double* diffusivities) {
  const cd_no_data* no_data = &conversion->no_data;
  cd_read_data(&piece->arrays[CD_INPUT], conversion->component, no_data, true, line, values);
  if (!cd_has_coefficients(piece, conversion)) {
    cd_apply_masks(piece, line, values);
    return;
  }
  if (conversion->role == CD_LABELS)
    cd_look_up_phases(conversion, piece->arrays[CD_INPUT].type, line, values, diffusivities);
  else if (piece->diffusivity_components > 1)
    cd_read_tensor_sizes(piece, no_data, line, diffusivities);
  else
    cd_read_coefficient(&piece->arrays[CD_DIFFUSIVITY], 1, no_data, line, diffusivities);
  cd_close_by_coefficient(&piece->arrays[CD_SOURCE], NAN, no_data, line, diffusivities);
  cd_close_by_coefficient(&piece->arrays[CD_REACTION], NAN, no_data, line, diffusivities);
  cd_close_by_coefficient(&piece->arrays[CD_MATERIAL], NAN, no_data, line, diffusivities);
  cd_close_by_coefficient(&piece->arrays[CD_CAPACITY], 0, no_data, line, diffusivities);
  cd_apply_masks(piece, line, diffusivities);
  CD_ALONG(i, line) values[i] = diffusivities[i] > 0 ? values[i] : NAN;
}

// Reads conductivities: 0 in a wall, and negative where a sample is held. For filling, a sample
// with data is held, and only the mask makes a wall.
CD_LINE_FORMULA void cd_read_conductivities(const cd_piece* piece, const cd_conversion* conversion,
                                            const cd_line* line, double* to) {
  double values[CD_LINE];
  CD_ALONG(i, line) to[i] = 1;
  cd_read_samples(piece, conversion, line, values, to);
  if (conversion->role == CD_FIELD_WITH_HOLES) {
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
CD_LINE_FORMULA void cd_read_inverse_capacities(const cd_piece* piece, bool with_source,
                                                const cd_line* line, double* to) {
  const cd_no_data none = {0, {0}};
  double capacities[CD_LINE];
  CD_ALONG(i, line) to[i] = 1;
  if (with_source)
    cd_read_coefficient(&piece->arrays[CD_SOURCE], 0, &none, line, to);
  cd_read_coefficient(&piece->arrays[CD_CAPACITY], 1, &none, line, capacities);
  CD_ALONG(i, line) to[i] /= capacities[i];
  cd_replace_where(&piece->arrays[CD_HELD], true, 0, line, to);
}
