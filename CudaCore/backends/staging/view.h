// The caller's arrays as the back ends see them. On its way to and from working memory, a sample is
// converted and normalized, components are separated, and walls become NaN.
#pragma once

#include "grid/piece.h"

#include <math.h>

// The settings' no-data values.
typedef struct cd_no_data {
  int count;
  double values[CDIFF_MAX_NO_DATA];
} cd_no_data;

// The magnitude from which a value of a type marks missing data.
static inline CD_HOST_DEVICE double cd_no_data_size(cdiff_type type) {
  return type == CDIFF_FLOAT32 ? 1e36 : 1e300;
}

// Rounds a number from the settings as an array of this type would store it.
static inline CD_HOST_DEVICE double cd_as_stored(cdiff_type type, double x) {
  return type == CDIFF_FLOAT32 ? (float)x : x;
}

// What the input's values stand for.
typedef enum cd_input_role {
  CD_FIELD,            // the values to diffuse, of which those with no data are walls
  CD_FIELD_WITH_HOLES, // those with no data are unknown, and the others are held
  CD_LABELS            // materials, which the phases give their diffusivities
} cd_input_role;

// How one component is read and written. Working memory holds (value - offset) * scale.
typedef struct cd_conversion {
  int component;
  cd_array_id array; // for CD_INPUT_ARRAY
  cd_no_data no_data;
  bool walls; // if not, no sample is tested for one
  double offset, scale;
  double peak;      // of the diffusivities
  double bounds[2]; // of a result
  cd_input_role role;
  int phase_count; // of the values in `phases`
  double phases[2 * CDIFF_MAX_PHASES];
  bool has_range; // in place of phases: the values in this range conduct with 1
  double range[2];
} cd_conversion;

// Whether an input of labels is read as diffusivities instead.
static inline CD_HOST_DEVICE bool cd_holds_diffusivities(const cd_conversion* input,
                                                         cdiff_type type) {
  return input->phase_count == 0 && !input->has_range && type >= CDIFF_FLOAT32;
}

// Each entry is a maximum, so that scans merge alike among threads, pieces and ranks. It is minus
// infinity if no sample counted.
enum {
  CD_MINUS_LEAST,
  CD_GREATEST, // of the values, walls aside
  CD_RANGE_ENTRIES,
  CD_ANY_WALL = CD_RANGE_ENTRIES,
  CD_MINUS_LEAST_DIFFUSIVITY, // of those that are data and not masked
  CD_GREATEST_DIFFUSIVITY,
  CD_MINUS_LEAST_OPEN_DIFFUSIVITY, // and not 0
  CD_MINUS_LEAST_SOURCE,           // of those that are data and not masked
  CD_GREATEST_SOURCE,
  CD_MINUS_LEAST_CAPACITY,
  CD_GREATEST_CAPACITY, // this and the rest, of the samples that conduct
  CD_MINUS_LEAST_OPEN_CAPACITY,
  CD_GREATEST_RATE,         // diffusivity / capacity
  CD_GREATEST_HEATING_RATE, // |source| / capacity
  CD_EXTREMA_ENTRIES
};

typedef struct cd_extrema {
  double most[CD_EXTREMA_ENTRIES];
} cd_extrema;

static inline CD_HOST_DEVICE cd_extrema cd_empty_extrema(void) {
  cd_extrema extrema;
  for (int i = 0; i < CD_EXTREMA_ENTRIES; i++)
    extrema.most[i] = -HUGE_VAL;
  return extrema;
}

static inline void cd_merge_extrema(cd_extrema* into, const cd_extrema* from) {
  for (int i = 0; i < CD_EXTREMA_ENTRIES; i++)
    into->most[i] = fmax(into->most[i], from->most[i]);
}

typedef enum cd_content {
  CD_INPUT_VALUES,             // read only
  CD_INPUT_ARRAY,              // read only: the conversion's array as it is, in walls too
  CD_INPUT_RESISTANCES,        // read only: peak / (2 * diffusivity)
  CD_INPUT_INVERSE_CAPACITIES, // read only: 1 / capacity, or 0 where a sample is held
  CD_INPUT_HEATING_RATES,      // read only: that times the source, which is anything in a wall
  CD_INPUT_CONDUCTIVITIES,     // read only: 0 in a wall, and negative where a sample is held
  CD_INPUT_MATERIALS,          // read only: their labels, and NaN in a wall
  CD_FLUX_RESULT,              // written only, to the flux
  CD_FILLED_RESULT,            // written only, to that array
  CD_RESULT,                   // written only; a wall gets the input's value
  CD_UNCHANGED,                // written only: the input's values, whatever the field holds
  CD_PLAIN                     // an array of the field's own type
} cd_content;

// How a field is read from the caller's arrays, or written to them.
typedef struct cd_field_source {
  cd_content content;
  cd_conversion conversion;
} cd_field_source;

typedef struct cd_view {
  cd_content content;
  cd_box box;
  const cd_piece* piece;
  const cd_conversion* conversion;
  cd_extrema* range; // of a result, which merges its own into this
  cd_array plain;    // starts at the box's corner
} cd_view;

static inline cd_view cd_plain_view(cd_box box, cd_array array) {
  cd_view view = {CD_PLAIN, box, NULL, NULL, NULL, array};
  return view;
}
