// The formulas of conjugate gradients and of the V-cycle, for one sample.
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

// One sample's share of a cd_reduction.
typedef struct cd_contribution {
  real sum, second_sum, most, second_most;
} cd_contribution;

CD_FORMULA cd_contribution cd_contribute(real sum, real second_sum, real most, real second_most) {
  const cd_contribution share = {sum, second_sum, most, second_most};
  return share;
}

typedef struct cd_index {
  int64_t x, y, z;
} cd_index;

CD_FORMULA int64_t cd_along(cd_index at, int axis) {
  return axis == 0 ? at.x : axis == 1 ? at.y : at.z;
}

CD_FORMULA real* cd_in(const cd_level_data* data, int field, cd_index at) {
  return (real*)data->fields +
         (field * data->field_samples + data->origin + at.y * data->stride[1] +
          at.z * data->stride[2]) +
         at.x;
}

CD_FORMULA real* cd_own(const cd_level_params* params, int field, cd_index at) {
  return cd_in(&params->on.own, field, at);
}

// ---- The operator -------------------------------------------------------------------------------

// A u at one sample. It works on differences, so that a strong face between nearly equal values
// does not drown a weak one.
CD_FORMULA real cd_apply_operator(const cd_level_params* params, int field, cd_index at) {
  const real* const u = cd_own(params, field, at);
  real sum = *cd_own(params, CD_DIAGONAL, at) * *u;
  CD_FOR_AXES(axis, false) {
    const int64_t step = params->on.own.step[axis];
    const real* const face = cd_own(params, CD_FACES + axis, at);
    sum += real_fma(face[0], *u - u[step], face[-step] * (*u - u[-step]));
  }
  return sum;
}

CD_FORMULA real cd_matrix_diagonal(const cd_level_params* params, cd_index at) {
  real sum = *cd_own(params, CD_DIAGONAL, at);
  CD_FOR_AXES(axis, false) {
    const real* const face = cd_own(params, CD_FACES + axis, at);
    sum += face[0] + face[-params->on.own.step[axis]];
  }
  return sum;
}

// One Jacobi step, damped by `factor`. It gives 0 for a sample that is not an unknown.
CD_FORMULA real cd_jacobi_step(const cd_level_params* params, cd_index at, real value,
                               real residual) {
  const real least = 1024 * REAL_LIMIT(MIN); // so that no factor makes the step infinite
  const real diagonal = cd_matrix_diagonal(params, at);
  const real step = params->numbers.factor * real_reciprocal(real_max(diagonal, least));
  return (diagonal > 0 ? 1 : (real)0) * real_fma(step, residual, value);
}

// ---- The cycle ----------------------------------------------------------------------------------

// A Jacobi step from a guess of 0, into `to`.
CD_FORMULA void cd_smooth_first(const cd_level_params* params, cd_index at) {
  *cd_own(params, params->on.to, at) =
      cd_jacobi_step(params, at, 0, *cd_own(params, CD_RESIDUAL, at));
}

// A Jacobi step from `from` into `to`. It sums result * residual, and finds the greatest |result|.
CD_FORMULA cd_contribution cd_smooth(const cd_level_params* params, cd_index at) {
  const real residual = *cd_own(params, CD_RESIDUAL, at);
  const real next = cd_jacobi_step(params, at, *cd_own(params, params->on.from, at),
                                   residual - cd_apply_operator(params, params->on.from, at));
  *cd_own(params, params->on.to, at) = next;
  return cd_contribute(next * residual, 0, real_abs(next), 0);
}

// to = with - A from.
CD_FORMULA void cd_find_residual(const cd_level_params* params, cd_index at) {
  *cd_own(params, params->on.to, at) =
      *cd_own(params, params->on.with, at) - cd_apply_operator(params, params->on.from, at);
}

// The sum of a field over the finer samples that make up this one. Along `last_axis`, if that is
// one, only the last of them counts.
CD_FORMULA real cd_sum_finer(const cd_level_params* params, int field, cd_index at, int last_axis) {
  const cd_level_args* on = &params->on;
  const cd_index first = {at.x << on->from_finer[0], at.y << on->from_finer[1],
                          at.z << on->from_finer[2]};
  const real* const values = cd_in(&on->finer, field, first);
  real counts[3][2];
  CD_FOR_AXES(axis, false) {
    const bool has_second = on->from_finer[axis] && cd_along(first, axis) + 1 < on->size[axis];
    counts[axis][0] = axis == last_axis && has_second ? 0 : 1;
    counts[axis][1] = has_second ? 1 : 0;
  }
  real sum = 0;
  CD_UNROLL
  for (int n = 0; n < 8; n++) {
    const int64_t offset = (n & 1) * on->finer.step[0] + (n >> 1 & 1) * on->finer.step[1] +
                           (n >> 2) * on->finer.step[2];
    sum =
        real_fma(counts[0][n & 1] * counts[1][n >> 1 & 1] * counts[2][n >> 2], values[offset], sum);
  }
  return sum;
}

// Makes a level's operator from the finer one's. Parallel faces add up and are scaled by `weight`;
// diagonal terms add up and are scaled by `factor`.
CD_FORMULA void cd_coarsen(const cd_level_params* params, cd_index at) {
  CD_FOR_AXES(axis, false)
  *cd_own(params, CD_FACES + axis, at) =
      params->numbers.weight[axis] * cd_sum_finer(params, CD_FACES + axis, at, axis);
  *cd_own(params, CD_DIAGONAL, at) =
      params->numbers.factor * cd_sum_finer(params, CD_DIAGONAL, at, -1);
}

// Sums the finer level's residual, which is in `from`, into this level's.
CD_FORMULA void cd_restrict(const cd_level_params* params, cd_index at) {
  *cd_own(params, CD_RESIDUAL, at) = cd_sum_finer(params, params->on.from, at, -1);
}

// Adds the coarser level's correction to `to`.
CD_FORMULA void cd_prolong(const cd_level_params* params, cd_index at) {
  const int* halves = params->on.to_coarser;
  const cd_index parent = {at.x >> halves[0], at.y >> halves[1], at.z >> halves[2]};
  *cd_own(params, params->on.to, at) += *cd_in(&params->on.coarser, CD_CORRECTION, parent);
}

// ---- Conjugate gradients ------------------------------------------------------------------------

// direction = correction + factor * direction.
CD_FORMULA void cd_update_direction(const cd_level_params* params, cd_index at) {
  real* const direction = cd_own(params, CD_DIRECTION, at);
  *direction = real_fma(params->numbers.factor, *direction, *cd_own(params, CD_CORRECTION, at));
}

// spare = A direction. It sums direction * spare.
CD_FORMULA cd_contribution cd_apply_to_direction(const cd_level_params* params, cd_index at) {
  const real outflow = cd_apply_operator(params, CD_DIRECTION, at);
  const real direction = *cd_own(params, CD_DIRECTION, at);
  *cd_own(params, CD_SPARE, at) = outflow;
  return cd_contribute(outflow * direction, 0, 0, 0);
}

// solution += factor * direction, and residual -= factor * spare. Its maxima are the solution's
// greatest value and minus its least.
CD_FORMULA cd_contribution cd_update_solution(const cd_level_params* params, cd_index at) {
  real* const solution = cd_own(params, CD_SOLUTION, at);
  real* const residual = cd_own(params, CD_RESIDUAL, at);
  const real next = real_fma(params->numbers.factor, *cd_own(params, CD_DIRECTION, at), *solution);
  *residual = real_fma(-params->numbers.factor, *cd_own(params, CD_SPARE, at), *residual);
  *solution = next;
  return cd_contribute(0, 0, next, -next);
}
