// What a sample is made of, and how large it is.
#pragma once

#include "kernels/level.h"

// ---- Labels that stand for the matrix -----------------------------------------------------------

// In a form that has the same bits from either side.
CD_FORMULA real cd_series_conductance(real a, real b) {
  const real lesser = real_min(a, b), greater = real_max(a, b);
  return lesser > 0 ? lesser * (greater / (lesser + greater)) : 0;
}

CD_FORMULA real cd_conductivity_of_label(const cd_level_params* params, int label) {
  return ((const real*)params->on.pairs)[(ptrdiff_t)label * (params->on.label_count + 1)];
}

// Fills the table of pairs from the array, which has each label's conductivity in double. A face is
// half as far away as a neighbour.
CD_FORMULA void cd_tabulate(const cd_level_params* params, cd_index at) {
  const double* const of_labels = (const double*)params->on.array.data;
  const real own = (real)of_labels[at.y];
  ((real*)params->on.pairs)[at.y * params->on.label_count + at.x] =
      2 * (at.x == params->on.label_count - 1 ? own
                                              : cd_series_conductance(own, (real)of_labels[at.x]));
}

// Finds the label of the conductivity in `from`.
CD_FORMULA void cd_encode(const cd_level_params* params, cd_index at) {
  const real conductivity = *cd_own(params, params->on.from, at);
  int label = 0;
  for (int other = 1; other < params->on.label_count - 1; other++)
    label = cd_conductivity_of_label(params, other) == conductivity ? other : label;
  params->on.own.labels[cd_place(params, at)] = (uint8_t)label;
}

CD_FORMULA void cd_label_face(const cd_level_params* params, cd_index at) {
  params->on.own.labels[cd_place(params, at)] = (uint8_t)(params->on.label_count - 1);
}

// ---- Coefficients, at a distance from the sample ------------------------------------------------

CD_FORMULA real cd_conductivity(const cd_level_params* params, cd_index at, int64_t step) {
  if (params->on.label_count == 0)
    return cd_own(params, CD_CONDUCTIVITY, at)[step];
  const int label = params->on.own.labels[cd_place(params, at) + step];
  return params->on.label_count == CD_PORE_LABELS ? (real)(label & 1)
                                                  : cd_conductivity_of_label(params, label);
}

CD_FORMULA int cd_material_at(const cd_level_params* params, cd_index at, int64_t step) {
  return params->on.own.labels ? params->on.own.labels[cd_place(params, at) + step] : 0;
}

// One of the optional fields, or 0.
CD_FORMULA real cd_optional(const cd_level_params* params, int field, cd_index at) {
  return params->on.own.fields[field] ? *cd_own(params, field, at) : 0;
}

// ---- Sizes, in spacings -------------------------------------------------------------------------

// From the centre of the sample at an index to its low or its high face.
CD_FORMULA real cd_half_width(const cd_level_params* params, int axis, int64_t index, int side) {
  const double* const halves = params->on.medium.half_widths[axis];
  return params->on.medium.is_plain || !halves ? (real)0.5 : (real)halves[2 * (index + 1) + side];
}

CD_FORMULA real cd_width(const cd_level_params* params, cd_index at, int axis) {
  return cd_half_width(params, axis, cd_along(at, axis), 0) +
         cd_half_width(params, axis, cd_along(at, axis), 1);
}

CD_FORMULA real cd_face_area(const cd_level_params* params, cd_index at, int axis) {
  return cd_width(params, at, (axis + 1) % 3) * cd_width(params, at, (axis + 2) % 3);
}

CD_FORMULA real cd_volume(const cd_level_params* params, cd_index at) {
  return cd_face_area(params, at, 0) * cd_width(params, at, 0);
}

// ---- Loading ------------------------------------------------------------------------------------

CD_FORMULA void cd_hold(const cd_level_params* params, cd_index at) {
  real* const conductivity = cd_own(params, CD_CONDUCTIVITY, at);
  *conductivity = -real_abs(*conductivity);
}

// Finds the material of the label in `from`. A sample with none is a wall.
CD_FORMULA void cd_find_material(const cd_level_params* params, cd_index at) {
  const cd_medium_data* medium = &params->on.medium;
  const real label = *cd_own(params, params->on.from, at);
  int found = 0;
  for (int material = 1; material < medium->material_count; material++)
    found = (real)medium->materials[material].label == label ? material : found;
  params->on.own.labels[cd_place(params, at)] = (uint8_t)found;
  if (found == 0)
    *cd_own(params, CD_CONDUCTIVITY, at) = 0;
}

// Turns the source, the rate of reaction and the capacity of a unit of volume into those of the
// sample, with its material's. It finds minus the least rate of reaction in the array.
CD_FORMULA cd_contribution cd_apply_material(const cd_level_params* params, cd_index at) {
  const cd_material* material = &params->on.medium.materials[cd_material_at(params, at, 0)];
  const bool is_free = *cd_own(params, CD_CONDUCTIVITY, at) > 0;
  const real minus_reaction = is_free ? -cd_optional(params, CD_REACTIONS, at) : 0;
  CD_UNROLL
  for (int term = 0; term < CD_VOLUME_TERMS; term++)
    if (params->on.own.fields[CD_SOURCES + term]) {
      real* const value = cd_own(params, CD_SOURCES + term, at);
      const real of_unit =
          real_fma(*value, (real)material->factors[term], (real)material->addends[term]);
      *value = is_free ? of_unit * cd_volume(params, at) : 0;
    }
  return cd_contribute(0, 0, minus_reaction, 0);
}

// Sums the conductivities and the volume of the open samples. Its maxima are the greatest held
// value and minus the least.
CD_FORMULA cd_contribution cd_survey(const cd_level_params* params, cd_index at) {
  const real k = cd_conductivity(params, at, 0), u = *cd_own(params, CD_SOLUTION, at);
  const real volume = cd_volume(params, at);
  return cd_contribute(real_abs(k) * volume, k != 0 ? volume : 0, k < 0 ? u : -INFINITY,
                       k < 0 ? -u : -INFINITY);
}
