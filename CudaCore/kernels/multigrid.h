// The formulas of conjugate gradients and of the V-cycle, for one sample.
#pragma once

#include "kernels/faces.h"
#include "kernels/level_launch.h"

typedef struct cd_real_chore {
  cd_chore_operands on;
  CD_CHORE_NUMBERS(real) numbers;
} cd_real_chore;

static inline cd_real_chore cd_narrow_chore(const cd_chore* wide) {
  cd_real_chore narrow;
  narrow.on = wide->on;
  narrow.numbers.factor = (real)wide->numbers.factor;
  for (int axis = 0; axis < 3; axis++) {
    narrow.numbers.weight[axis] = (real)wide->numbers.weight[axis];
    for (int i = 0; i < 2; i++)
      narrow.numbers.ends[axis][i] = (real)wide->numbers.ends[axis][i];
    for (int i = 0; i < 3; i++)
      narrow.numbers.turn[axis][i] = (real)wide->numbers.turn[axis][i];
  }
  return narrow;
}

// One sample's share of a cd_yield.
typedef struct cd_share {
  real sum, second_sum, most, second_most;
} cd_share;

CD_FORMULA cd_share cd_share_of(real sum, real second_sum, real most, real second_most) {
  const cd_share share = {sum, second_sum, most, second_most};
  return share;
}

CD_FORMULA cd_share cd_no_share(void) {
  return cd_share_of(0, 0, 0, 0);
}

typedef struct cd_spot {
  int64_t x, y, z;
} cd_spot;

CD_FORMULA int64_t cd_along(cd_spot at, int axis) {
  return axis == 0 ? at.x : axis == 1 ? at.y : at.z;
}

CD_FORMULA real* cd_in(const cd_lattice* lattice, int field, cd_spot at) {
  return (real*)lattice->fields +
         (field * lattice->field_samples + lattice->origin + at.y * lattice->stride[1] +
          at.z * lattice->stride[2]) +
         at.x;
}

CD_FORMULA real* cd_own(const cd_real_chore* chore, int field, cd_spot at) {
  return cd_in(&chore->on.own, field, at);
}

// ---- The operator -------------------------------------------------------------------------------

// On differences, so that a strong face between nearly equal values does not drown a weak one.
CD_FORMULA real cd_outflow(const cd_real_chore* chore, int field, cd_spot at) {
  const real* const u = cd_own(chore, field, at);
  real sum = *cd_own(chore, CD_GROUND, at) * *u;
  CD_FOR_AXES(axis, false) {
    const int64_t step = chore->on.own.step[axis];
    const real* const face = cd_own(chore, CD_FACES + axis, at);
    sum += real_fma(face[0], *u - u[step], face[-step] * (*u - u[-step]));
  }
  return sum;
}

CD_FORMULA real cd_diagonal(const cd_real_chore* chore, cd_spot at) {
  real sum = *cd_own(chore, CD_GROUND, at);
  CD_FOR_AXES(axis, false) {
    const real* const face = cd_own(chore, CD_FACES + axis, at);
    sum += face[0] + face[-chore->on.own.step[axis]];
  }
  return sum;
}

// A value after a step of Jacobi's method, which the factor damps. 0 if the sample takes no part.
CD_FORMULA real cd_relaxed(const cd_real_chore* chore, cd_spot at, real value, real residual) {
  const real least = 1024 * REAL_LIMIT(MIN); // so that no factor makes the step infinite
  const real diagonal = cd_diagonal(chore, at);
  const real step = chore->numbers.factor * real_reciprocal(real_max(diagonal, least));
  return (diagonal > 0 ? 1 : (real)0) * real_fma(step, residual, value);
}

// ---- The cycle ----------------------------------------------------------------------------------

// A step from 0, into `to`.
CD_FORMULA cd_share cd_relax_first(const cd_real_chore* chore, cd_spot at) {
  *cd_own(chore, chore->on.to, at) = cd_relaxed(chore, at, 0, *cd_own(chore, CD_RESIDUAL, at));
  return cd_no_share();
}

// A step from `from` into `to`. Yields its product with the residual, and its greatest size.
CD_FORMULA cd_share cd_relax_last(const cd_real_chore* chore, cd_spot at) {
  const real residual = *cd_own(chore, CD_RESIDUAL, at);
  const real next = cd_relaxed(chore, at, *cd_own(chore, chore->on.from, at),
                               residual - cd_outflow(chore, chore->on.from, at));
  *cd_own(chore, chore->on.to, at) = next;
  return cd_share_of(next * residual, 0, real_abs(next), 0);
}

CD_FORMULA cd_share cd_relax(const cd_real_chore* chore, cd_spot at) {
  cd_relax_last(chore, at);
  return cd_no_share();
}

// What `from` leaves of the load in `with`, into `to`.
CD_FORMULA cd_share cd_find_residual(const cd_real_chore* chore, cd_spot at) {
  *cd_own(chore, chore->on.to, at) =
      *cd_own(chore, chore->on.with, at) - cd_outflow(chore, chore->on.from, at);
  return cd_no_share();
}

// The sum of a field over the finer samples that make up this one. Along `last_axis`, if that is
// one, only the last of them counts.
CD_FORMULA real cd_sum_finer(const cd_real_chore* chore, int field, cd_spot at, int last_axis) {
  const cd_chore_operands* on = &chore->on;
  const cd_spot first = {at.x << on->from_finer[0], at.y << on->from_finer[1],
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

// Parallel faces add up. The weights scale them, and the factor the ground.
CD_FORMULA cd_share cd_coarsen(const cd_real_chore* chore, cd_spot at) {
  CD_FOR_AXES(axis, false)
  *cd_own(chore, CD_FACES + axis, at) =
      chore->numbers.weight[axis] * cd_sum_finer(chore, CD_FACES + axis, at, axis);
  *cd_own(chore, CD_GROUND, at) = chore->numbers.factor * cd_sum_finer(chore, CD_GROUND, at, -1);
  return cd_no_share();
}

// The finer level has its residual in `from`.
CD_FORMULA cd_share cd_restrict(const cd_real_chore* chore, cd_spot at) {
  *cd_own(chore, CD_RESIDUAL, at) = cd_sum_finer(chore, chore->on.from, at, -1);
  return cd_no_share();
}

// Adds the coarser level's correction to `to`.
CD_FORMULA cd_share cd_prolong(const cd_real_chore* chore, cd_spot at) {
  const int* halves = chore->on.to_coarser;
  const cd_spot parent = {at.x >> halves[0], at.y >> halves[1], at.z >> halves[2]};
  *cd_own(chore, chore->on.to, at) += *cd_in(&chore->on.coarser, CD_CORRECTION, parent);
  return cd_no_share();
}

// ---- Conjugate gradients ------------------------------------------------------------------------

// The factor is what remains of the last direction.
CD_FORMULA cd_share cd_turn(const cd_real_chore* chore, cd_spot at) {
  real* const direction = cd_own(chore, CD_DIRECTION, at);
  *direction = real_fma(chore->numbers.factor, *direction, *cd_own(chore, CD_CORRECTION, at));
  return cd_no_share();
}

// Leaves the direction's outflow in the spare field, and yields their product.
CD_FORMULA cd_share cd_find_curvature(const cd_real_chore* chore, cd_spot at) {
  const real outflow = cd_outflow(chore, CD_DIRECTION, at);
  const real direction = *cd_own(chore, CD_DIRECTION, at);
  *cd_own(chore, CD_SPARE, at) = outflow;
  return cd_share_of(outflow * direction, 0, 0, 0);
}

// By the factor. Yields the solution's greatest value, and minus its least.
CD_FORMULA cd_share cd_advance(const cd_real_chore* chore, cd_spot at) {
  real* const solution = cd_own(chore, CD_SOLUTION, at);
  real* const residual = cd_own(chore, CD_RESIDUAL, at);
  const real next = real_fma(chore->numbers.factor, *cd_own(chore, CD_DIRECTION, at), *solution);
  *residual = real_fma(-chore->numbers.factor, *cd_own(chore, CD_SPARE, at), *residual);
  *solution = next;
  return cd_share_of(0, 0, next, -next);
}
