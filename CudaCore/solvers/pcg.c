// Solves A u = b, with the residual r, its correction z from a cycle, and the direction p.
//
// A small residual can hide a large error. The cycle's correction is the error itself, but for its
// slowest modes, which it shrinks by the least eigenvalue of cycle times operator. The iteration's
// own coefficients tell that eigenvalue, as in Lanczos's method.
#include "solvers/pcg.h"

#include "solvers/vcycle.h"

#include <float.h>
#include <stdlib.h>

enum {
  MOST_ITERATIONS = 20000,
  PATIENCE = 1000, // iterations in which r . z reaches no new low
  MOST_STARTS = 6
};

// A row of Lanczos's tridiagonal matrix.
typedef struct row {
  double diagonal, square_before;
} row;

typedef struct solver {
  cd_levels* levels;
  const cd_pcg_goal* goal;
  cd_pcg_result outcome;
  double least_eigenvalue; // a bound that only falls
  double range;            // of the solution
  row* rows;               // since the last start
  int count;
} solver;

// ---- The error ----------------------------------------------------------------------------------

// Sturm's test: a pivot is negative for each eigenvalue below the bound.
static bool has_eigenvalue_below(const solver* self, double bound) {
  double pivot = 1;
  for (int i = 0; i < self->count && pivot > 0; i++)
    pivot = self->rows[i].diagonal - bound - self->rows[i].square_before / pivot;
  return !(pivot > 0);
}

static bool is_energy_accurate(const solver* self, double error) {
  return self->outcome.energy == 0 || error <= self->goal->energy_tolerance * self->outcome.energy;
}

// Updates the estimate of the error, and tests it against the goal.
static bool is_accurate(solver* self, cd_correction z) {
  const double caution = 2, finer = 0.9;
  while (self->least_eigenvalue > DBL_EPSILON && has_eigenvalue_below(self, self->least_eigenvalue))
    self->least_eigenvalue *= finer;
  const double factor = caution / self->least_eigenvalue;
  self->outcome.error = z.size > 0 ? factor * z.size / self->range : 0;
  return self->outcome.error <= self->goal->tolerance &&
         is_energy_accurate(self, factor * z.product);
}

// The error's logarithm falls about evenly.
static double share_done(const solver* self) {
  const double first_error = 100, share_of_solving = 0.9; // roughly
  return log(first_error / self->outcome.error) / log(first_error / self->goal->tolerance) *
         share_of_solving;
}

// ---- The iteration ------------------------------------------------------------------------------

// Iterates until the residual that the recurrence keeps is small enough. False if it stalls.
static bool iterate(solver* self, cd_correction z) {
  cd_levels* levels = self->levels;
  double beta = 0, last_alpha = 1, lowest = z.product;
  for (int idle = 0; idle < PATIENCE && self->outcome.iterations < MOST_ITERATIONS; idle++) {
    // p = z + beta p
    cd_launch_and_exchange(
        levels, 0,
        (cd_level_launch){.on = {CD_UPDATE_DIRECTION, .to = CD_DIRECTION}, .numbers.factor = beta});
    // alpha = r . z / p . A p
    const double product = z.product;
    const double alpha =
        product /
        cd_reduce_on_finest(levels, (cd_level_launch){.on.kernel = CD_APPLY_TO_DIRECTION}).sums[0];
    if (!(alpha > 0 && isfinite(alpha)))
      return false;
    // u += alpha p, and r -= alpha A p
    const cd_reduction ends = cd_reduce_on_finest(
        levels, (cd_level_launch){.on.kernel = CD_UPDATE_SOLUTION, .numbers.factor = alpha});
    self->range = fmax(self->goal->held_range, ends.most[0] + ends.most[1]);
    self->rows[self->count++] =
        (row){1 / alpha + beta / last_alpha, beta / last_alpha / last_alpha};
    self->outcome.iterations++;

    z = cd_vcycle(levels);
    if (is_accurate(self, z))
      return true;
    levels->job->progress.work.done = share_done(self);
    beta = z.product / product;
    last_alpha = alpha;
    idle = z.product < lowest ? 0 : idle;
    lowest = fmin(lowest, z.product);
  }
  return false;
}

// The recurrence drifts from the true residual, so it starts again from that until the two agree.
static bool converge(solver* self) {
  cd_levels* levels = self->levels;
  const double rounding = 32 * (levels->real_type == CDIFF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
  for (int starts = 0; starts < MOST_STARTS; starts++) {
    cd_exchange(levels, 0, CD_SOLUTION);
    if (self->goal->energy_tolerance > 0)
      self->outcome.energy =
          cd_reduce_on_finest(levels, (cd_level_launch){.on.kernel = CD_FIND_ENERGY}).sums[0];
    // r = b - A u
    cd_launch_on_level(
        levels, 0,
        (cd_level_launch){.on = {CD_FIND_RESIDUAL, CD_SOLUTION, CD_RHS, .to = CD_RESIDUAL}});
    const cd_correction z = cd_vcycle(levels);
    const double error_of_recurrence = self->outcome.error;
    self->count = 0;
    const bool is_exact = z.size <= 0 && z.product == 0;
    if (is_exact || (starts > 0 && is_accurate(self, z)))
      return true;
    // The error that remains after two starts may be only the rounding of the solution.
    if (starts > 1 && z.size <= rounding * self->range && is_energy_accurate(self, z.product)) {
      self->outcome.error = error_of_recurrence;
      return true;
    }
    if (!iterate(self, z))
      return false;
  }
  return false;
}

cd_pcg_result cd_pcg(cd_levels* levels, const cd_pcg_goal* goal) {
  const double least_slowness = 4, greatest_slowness = 1e7;
  const double slowness = fmin(fmax(goal->slowness, least_slowness), greatest_slowness);
  solver self = {levels, goal, .least_eigenvalue = 1 / slowness, .range = goal->held_range,
                 .rows = malloc(MOST_ITERATIONS * sizeof *self.rows)};
  if (!self.rows && levels->status == CDIFF_OK)
    levels->status = cd_fail_host_memory(levels->job->message, "the solver");
  if (cd_agree_on_levels(levels) && self.rows) {
    cd_expect_work(levels->job, 1);
    cd_set_up_vcycle(levels);
    self.outcome.converged = converge(&self);
  }
  free(self.rows);
  return self.outcome;
}
