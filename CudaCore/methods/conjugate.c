// A small residual can hide a large error. The cycle's correction is the error itself, but for its
// slowest modes, which it shrinks by the least eigenvalue of cycle times operator. The iteration's
// own coefficients tell that eigenvalue, as in Lanczos's method.
#include "methods/conjugate.h"

#include <float.h>
#include <stdlib.h>

enum { MOST_ITERATIONS = 20000, PATIENCE = 1000, MOST_PASSES = 6 };

// ---- The cycle ----------------------------------------------------------------------------------

// Two steps of Jacobi's method with these weights damp the upper part of the spectrum about evenly.
static const double dampings[2] = {0.56, 1.7};

// Samples that are twice as large conduct half as well as the sum of their faces.
static const double softening = 0.5;

static void exchange_equations(cd_levels* levels, int level) {
  for (cd_level_field field = CD_FACES; field <= CD_GROUND; field++)
    cd_exchange(levels, level, field);
}

static void coarsen(cd_levels* levels) {
  exchange_equations(levels, 0);
  for (int level = 1; level < levels->hierarchy.count; level++) {
    const cd_level* own = &levels->hierarchy.levels[level];
    cd_chore chore = {.on.verb = CD_COARSEN, .numbers.factor = softening};
    for (int axis = 0; axis < 3; axis++) {
      const bool is_long =
          own->problem.size[axis] > 1; // or else a periodic face joins a sample to itself
      chore.numbers.weight[axis] = !is_long ? 0 : own->from_finer[axis] ? softening : 1;
      if (is_long && !own->from_finer[axis] && own->problem.metric.weight[axis] > 0)
        chore.numbers.factor = 1;
    }
    cd_work(levels, level, chore);
    exchange_equations(levels, level);
  }
}

static cd_chore relaxation(cd_chore_verb verb, cd_level_field to, int step) {
  return (cd_chore){.on = {verb, .from = to == CD_SPARE ? CD_CORRECTION : CD_SPARE, .to = to},
                    .numbers.factor = dampings[step]};
}

static void work_and_share(cd_levels* levels, int level, cd_chore chore) {
  cd_work(levels, level, chore);
  cd_exchange(levels, level, chore.on.to);
}

// From the residual to the correction. Yields their product, and the greatest size of the latter.
static cd_yield cycle(cd_levels* levels) {
  const int coarsest = levels->hierarchy.count - 1;
  for (int level = 0; level <= coarsest; level++) {
    if (level > 0)
      cd_work(levels, level, (cd_chore){.on.verb = CD_RESTRICT});
    work_and_share(levels, level, relaxation(CD_START, CD_SPARE, 0));
    work_and_share(levels, level, relaxation(CD_RELAX, CD_CORRECTION, 1));
    if (level < coarsest)
      work_and_share(
          levels, level,
          (cd_chore){.on = {CD_FIND_RESIDUAL, CD_CORRECTION, CD_RESIDUAL, .to = CD_SPARE}});
  }
  for (int level = coarsest;; level--) {
    if (level < coarsest)
      work_and_share(levels, level, (cd_chore){.on = {CD_PROLONG, .to = CD_CORRECTION}});
    work_and_share(levels, level, relaxation(CD_RELAX, CD_SPARE, 1));
    if (level == 0)
      return cd_reap(levels, relaxation(CD_RELAX_LAST, CD_CORRECTION, 0));
    work_and_share(levels, level, relaxation(CD_RELAX, CD_CORRECTION, 0));
  }
}

// ---- The error ----------------------------------------------------------------------------------

// Of Lanczos's tridiagonal matrix.
typedef struct row {
  double diagonal, square_before;
} row;

typedef struct solver {
  cd_levels* levels;
  const cd_goal* goal;
  cd_outcome outcome;
  double least_eigenvalue, range;
  row* rows; // of the pass under way
  int count;
} solver;

// Sturm's test: a pivot is negative for each eigenvalue below the bound.
static bool has_eigenvalue_below(const solver* self, double bound) {
  double pivot = 1;
  for (int i = 0; i < self->count && pivot > 0; i++)
    pivot = self->rows[i].diagonal - bound - self->rows[i].square_before / pivot;
  return !(pivot > 0);
}

// Updates the estimate for a cycle's yield.
static bool is_accurate(solver* self, const cd_yield* correction) {
  const double caution = 2, finer = 0.9;
  while (self->least_eigenvalue > DBL_EPSILON && has_eigenvalue_below(self, self->least_eigenvalue))
    self->least_eigenvalue *= finer;
  const double gain = caution / self->least_eigenvalue;
  self->outcome.error = correction->most[0] > 0 ? gain * correction->most[0] / self->range : 0;
  return self->outcome.error <= self->goal->tolerance &&
         (self->outcome.energy == 0 ||
          gain * correction->sums[0] <= self->goal->energy_tolerance * self->outcome.energy);
}

// ---- The iteration ------------------------------------------------------------------------------

// From a residual and its correction, until the residual that the recurrence keeps is small enough.
// Returns false if it stalls.
static bool iterate(solver* self, cd_yield correction) {
  cd_levels* levels = self->levels;
  double memory = 0, last_length = 1, best = correction.sums[0];
  for (int idle = 0; idle < PATIENCE && self->outcome.iterations < MOST_ITERATIONS; idle++) {
    work_and_share(levels, 0,
                   (cd_chore){.on = {CD_TURN, .to = CD_DIRECTION}, .numbers.factor = memory});
    const double product = correction.sums[0];
    const double length =
        product / cd_reap(levels, (cd_chore){.on.verb = CD_FIND_CURVATURE}).sums[0];
    if (!(length > 0 && isfinite(length)))
      return false;
    const cd_yield ends =
        cd_reap(levels, (cd_chore){.on.verb = CD_ADVANCE, .numbers.factor = length});
    self->range = fmax(self->goal->held_range, ends.most[0] + ends.most[1]);
    self->rows[self->count++] =
        (row){1 / length + memory / last_length, memory / last_length / last_length};
    self->outcome.iterations++;
    correction = cycle(levels);
    if (is_accurate(self, &correction))
      return true;
    const double start = 100; // about the first estimate
    levels->pacer.done =
        log(start / self->outcome.error) / log(start / self->goal->tolerance) * 0.9;
    memory = correction.sums[0] / product;
    last_length = length;
    idle = correction.sums[0] < best ? 0 : idle;
    best = fmin(best, correction.sums[0]);
  }
  return false;
}

// The recurrence drifts from the true residual, so each pass starts from that. After two passes,
// what is left of it may be the rounding of the solution, which is no slow mode.
static bool run_passes(solver* self) {
  cd_levels* levels = self->levels;
  const double rounding = 32 * (levels->real_type == CDIFF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
  for (int pass = 0; pass < MOST_PASSES; pass++) {
    cd_exchange(levels, 0, CD_SOLUTION);
    if (self->goal->energy_tolerance > 0)
      self->outcome.energy = cd_reap(levels, (cd_chore){.on.verb = CD_FIND_ENERGY}).sums[0];
    cd_work(levels, 0,
            (cd_chore){.on = {CD_FIND_RESIDUAL, CD_SOLUTION, CD_LOAD, .to = CD_RESIDUAL}});
    const cd_yield correction = cycle(levels);
    const double estimate = self->outcome.error;
    self->count = 0;
    if (correction.most[0] <= 0 && correction.sums[0] == 0)
      return true;
    if (pass > 0 && is_accurate(self, &correction))
      return true;
    if (pass > 1 && correction.most[0] <= rounding * self->range &&
        (self->outcome.energy == 0 ||
         correction.sums[0] <= self->goal->energy_tolerance * self->outcome.energy)) {
      self->outcome.error = estimate;
      return true;
    }
    if (!iterate(self, correction))
      return false;
  }
  return false;
}

cd_outcome cd_solve(cd_levels* levels, const cd_goal* goal) {
  const double least_eigenvalue = 1 / fmin(fmax(goal->slowness, 4), 1e7);
  solver self = {levels, goal, .least_eigenvalue = least_eigenvalue, .range = goal->held_range,
                 .rows = malloc(MOST_ITERATIONS * sizeof *self.rows)};
  if (!self.rows && levels->status == CDIFF_OK)
    levels->status = cd_fail_host_memory(levels->job->message, "the solver");
  if (cd_is_sound(levels) && self.rows) {
    coarsen(levels);
    self.outcome.is_reached = run_passes(&self);
  }
  free(self.rows);
  return self.outcome;
}
