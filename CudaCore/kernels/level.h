// How the steady solver's formulas reach their data, and the matrix's row at one sample.
#pragma once

#include "kernels/faces.h"
#include "kernels/level_launch.h"

typedef struct cd_level_params {
  cd_level_args on;
  CD_LEVEL_NUMBERS(real) numbers;
} cd_level_params;

static inline cd_level_params cd_make_level_params(const cd_level_launch* wide) {
  cd_level_params narrow;
  narrow.on = wide->on;
  enum { COUNT = sizeof wide->numbers / sizeof(double) };
  double given[COUNT];
  real rounded[COUNT];
  memcpy(given, &wide->numbers, sizeof given);
  for (int i = 0; i < COUNT; i++)
    rounded[i] = (real)given[i];
  memcpy(&narrow.numbers, rounded, sizeof rounded);
  return narrow;
}

// One place's share of a cd_reduction.
typedef struct cd_contribution {
  real sum, second_sum, most, second_most;
} cd_contribution;

CD_FORMULA cd_contribution cd_contribute(real sum, real second_sum, real most, real second_most) {
  const cd_contribution share = {sum, second_sum, most, second_most};
  return share;
}

// ---- Places -------------------------------------------------------------------------------------

typedef struct cd_index {
  int64_t x, y, z;
} cd_index;

CD_FORMULA int64_t cd_along(cd_index at, int axis) {
  return axis == 0 ? at.x : axis == 1 ? at.y : at.z;
}

CD_FORMULA int64_t cd_place(const cd_level_params* params, cd_index at) {
  const cd_level_data* own = &params->on.own;
  return own->origin + at.y * own->stride[1] + at.z * own->stride[2] + at.x;
}

// The distance to the neighbour across a face: x low, x high, y low and so on.
CD_FORMULA int64_t cd_step_across(const cd_level_params* params, int face) {
  return face % 2 ? params->on.own.step[face / 2] : -params->on.own.step[face / 2];
}

CD_FORMULA bool cd_is_at_face(const cd_level_params* params, cd_index at, int face) {
  const cd_box* domain = &params->on.domain;
  return cd_along(at, face / 2) == (face % 2 ? domain->high[face / 2] - 1 : domain->low[face / 2]);
}

#define CD_FOR_FACES(face)                                                                         \
  CD_UNROLL                                                                                        \
  for (int face = 0; face < 6; face++)

CD_FORMULA real* cd_own(const cd_level_params* params, int field, cd_index at) {
  return (real*)params->on.own.fields[field] + cd_place(params, at);
}

CD_FORMULA cd_node_id* cd_parent(const cd_level_params* params, cd_index at) {
  return params->on.own.parents + cd_place(params, at);
}

// A place in the launch's further array.
CD_FORMULA int64_t cd_place_in_array(const cd_level_params* params, cd_index at, int component) {
  const int64_t place[3] = {at.x, at.y, at.z};
  return cd_offset_in(&params->on.array, params->on.box.low, place, component);
}

CD_FORMULA real* cd_in_array(const cd_level_params* params, cd_index at, int component) {
  return (real*)params->on.array.data + cd_place_in_array(params, at, component);
}

CD_FORMULA void cd_zero(const cd_level_params* params, cd_index at) {
  *cd_own(params, params->on.to, at) = 0;
}

CD_FORMULA void cd_copy(const cd_level_params* params, cd_index at) {
  *cd_own(params, params->on.to, at) = *cd_in_array(params, at, 0);
}

// ---- The matrix ---------------------------------------------------------------------------------

// A neighbour that is not an unknown counts as 0.
typedef struct cd_row {
  real faces[6], diagonal;
} cd_row;

CD_FORMULA cd_row cd_row_at(const cd_level_params* params, cd_index at) {
  const cd_level_args* on = &params->on;
  cd_row row;
  if (on->label_count == CD_PORE_LABELS) {
    const uint8_t* const label = on->own.labels + cd_place(params, at);
    const real is_pore = *label == 1 ? 1 : 0;
    CD_FOR_FACES(face)
    row.faces[face] =
        is_pore * params->numbers.weight[face / 2] * label[cd_step_across(params, face)];
    row.diagonal = 0;
  } else if (on->label_count != 0) {
    const uint8_t* const label = on->own.labels + cd_place(params, at);
    const int first = *label * on->label_count;
    CD_FOR_FACES(face)
    row.faces[face] = params->numbers.weight[face / 2] *
                      ((const real*)on->pairs)[first + label[cd_step_across(params, face)]];
    row.diagonal = 0;
  } else {
    CD_FOR_FACES(face)
    row.faces[face] =
        cd_own(params, CD_FACES + face / 2, at)[face % 2 ? 0 : cd_step_across(params, face)];
    row.diagonal = *cd_own(params, CD_DIAGONAL, at);
  }
  return row;
}

CD_FORMULA real cd_matrix_diagonal(const cd_row* row) {
  real sum = row->diagonal;
  CD_FOR_FACES(face) sum += row->faces[face];
  return sum;
}

// The row times a vector. It works on differences, so that a strong face between nearly equal
// values does not drown a weak one.
CD_FORMULA real cd_apply_row(const cd_row* row, real own, const real neighbours[6]) {
  real sum = row->diagonal * own;
  CD_FOR_FACES(face) sum = real_fma(row->faces[face], own - neighbours[face], sum);
  return sum;
}

CD_FORMULA real cd_apply_to_field(const cd_level_params* params, const cd_row* row, int field,
                                  cd_index at) {
  const real* const values = cd_own(params, field, at);
  real neighbours[6];
  CD_FOR_FACES(face) neighbours[face] = values[cd_step_across(params, face)];
  return cd_apply_row(row, *values, neighbours);
}

// A damped Jacobi step, which is 0 where the matrix has no row.
CD_FORMULA real cd_jacobi_step(const cd_level_params* params, real matrix_diagonal, real residual) {
  const real least = 1024 * REAL_LIMIT(MIN); // so that no damping makes the step infinite
  const real damping = matrix_diagonal > 0 ? params->numbers.damping : 0;
  return damping * real_reciprocal(real_max(matrix_diagonal, least)) * residual;
}
