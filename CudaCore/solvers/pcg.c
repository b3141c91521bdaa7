// Solves A u = b, with the residual r, its correction z from a cycle, and the direction p.
//
// A small residual can hide a large error. The cycle's correction is the error itself, but for its
// slowest modes, which it shrinks by the least eigenvalue of cycle times operator. The iteration's
// own coefficients tell that eigenvalue, as in Lanczos's method.
#include "solvers/pcg.h"

#include <float.h>
#include <stdlib.h>

enum {
  MOST_ITERATIONS = 5000,
  PATIENCE = 200, // iterations in which r . z reaches no new low
  MOST_STARTS = 12
};

// A row of Lanczos's tridiagonal matrix.
typedef struct row {
  double diagonal, square_before;
} row;

typedef struct solver {
  const cd_multigrid* multigrid;
  const cd_pcg_goal* goal;
  cd_pcg_result outcome;
  double least_eigenvalue; // a bound that only falls
  double magnitude;        // of the solution, or its range if that is greater
  double first_energy;     // of the guess
  double greatest_flow;    // at the last start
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

static double rounding_of(const solver* self) {
  return 32 *
         (self->multigrid->levels->layout.real_type == CDIFF_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
}

// In a good conductor, a small error in the solution is a large one in the flux.
static bool is_flux_accurate(const solver* self, double residual) {
  return !self->goal->has_flux || residual <= fmax(self->goal->tolerance * self->greatest_flow / 2,
                                                   rounding_of(self) * self->magnitude);
}

static bool is_energy_accurate(const solver* self, double error) {
  const cd_pcg_goal* goal = self->goal;
  return goal->energy_tolerance == 0 || self->outcome.energy < goal->least_energy ||
         error <= goal->energy_tolerance * self->outcome.energy;
}

// By Cauchy and Schwarz, a total flow is off by at most the root of the error's energy times that
// of a linear guess.
static bool are_flows_accurate(const solver* self, double error) {
  const cd_pcg_goal* goal = self->goal;
  return goal->flow_tolerance == 0 || self->outcome.energy < goal->least_energy ||
         sqrt(error * self->first_energy) <= goal->flow_tolerance * self->outcome.energy;
}

// Updates the estimate of the error, and tests it against the goal.
static bool is_accurate(solver* self, cd_correction z) {
  const double caution = 2, finer = 0.9;
  while (self->least_eigenvalue > DBL_EPSILON && has_eigenvalue_below(self, self->least_eigenvalue))
    self->least_eigenvalue *= finer;
  const double factor = caution / self->least_eigenvalue;
  self->outcome.error = z.size > 0 ? factor * z.size / self->outcome.range : 0;
  return self->outcome.error <= self->goal->tolerance && is_flux_accurate(self, z.residual) &&
         is_energy_accurate(self, factor * z.product) &&
         are_flows_accurate(self, factor * fmax(z.product, 0));
}

// The error's logarithm falls about evenly.
static double share_done(const solver* self) {
  const double first_error = 100, share_of_solving = 0.9; // roughly
  return log(first_error / self->outcome.error) / log(first_error / self->goal->tolerance) *
         share_of_solving;
}

// ---- The iteration ------------------------------------------------------------------------------

static cd_reduction run(const solver* self, cd_level_kernel kernel, double factor) {
  cd_level_launch launch = cd_on_finest(self->multigrid, kernel);
  launch.numbers.factor = factor;
  return cd_reduce_on_samples(self->multigrid->levels, launch);
}

// A solution that is all but constant has no range that the arithmetic could resolve.
static void find_range(solver* self, double greatest, double minus_least) {
  const double least_share = self->goal->counts_from_zero ? 1 : 1e-6;
  const double size = fmax(greatest, minus_least);
  self->outcome.range =
      fmax(fmax(self->goal->held_range, greatest + minus_least), least_share * size);
  self->magnitude = fmax(self->outcome.range, size);
}

// Iterates until the residual that the recurrence keeps is small enough, or is so far below its
// first size that rounding may have taken over. False if it stalls.
static bool iterate(solver* self, cd_correction z) {
  cd_levels* levels = self->multigrid->levels;
  const double rounding_of_energy = rounding_of(self) * self->outcome.energy;
  const double least_product = DBL_EPSILON * z.product;
  double beta = 0, last_alpha = 1, lowest = z.product;
  for (int idle = 0; idle < PATIENCE && self->outcome.iterations < MOST_ITERATIONS; idle++) {
    // alpha = r . z / p . A p
    cd_exchange(levels, CD_DIRECTION);
    const double product = z.product, alpha = product / run(self, CD_FIND_CURVATURE, 0).sums[0];
    if (!(alpha > 0 && isfinite(alpha)))
      return self->count > 0;
    // u += alpha p, and r -= alpha A p
    const cd_reduction ends = run(self, CD_UPDATE_SOLUTION, alpha);
    find_range(self, ends.most[0], ends.most[1]);
    self->outcome.energy = fmax(self->outcome.energy - alpha * product, rounding_of_energy);
    self->rows[self->count++] =
        (row){1 / alpha + beta / last_alpha, beta / last_alpha / last_alpha};
    self->outcome.iterations++;

    z = cd_cycle_into_direction(self->multigrid, product);
    if (is_accurate(self, z) || z.product < least_product)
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
static bool converge(solver* self, const cd_level_launch* find_residual) {
  cd_levels* levels = self->multigrid->levels;
  for (int starts = 0; starts < MOST_STARTS; starts++) {
    cd_exchange(levels, CD_SOLUTION);
    const cd_reduction flows = cd_reduce_on_samples(levels, *find_residual);
    self->outcome.energy = flows.sums[0];
    self->outcome.imbalance = flows.sums[1];
    self->greatest_flow = starts > 0 ? flows.most[0] : INFINITY; // a guess says little of it
    self->first_energy = fmax(self->first_energy, self->outcome.energy);
    const cd_correction z = cd_cycle_into_direction(self->multigrid, INFINITY);
    const double error_of_recurrence = self->outcome.error;
    self->count = 0;
    const bool is_exact = z.size <= 0 && z.product == 0;
    if (is_exact || (starts > 0 && is_accurate(self, z)))
      return true;
    // The error that remains after two starts may be only the rounding of the solution.
    if (starts > 1 && z.size <= rounding_of(self) * self->magnitude &&
        is_energy_accurate(self, z.product)) {
      self->outcome.error = error_of_recurrence;
      return true;
    }
    if (!iterate(self, z))
      return false;
  }
  return false;
}

cd_pcg_result cd_pcg(const cd_multigrid* multigrid, const cd_level_launch* find_residual,
                     const cd_pcg_goal* goal) {
  // The first iterations may not show the slowest mode. Aggregates bound how slow it can be.
  const double usual_eigenvalue = 0.1;
  cd_levels* levels = multigrid->levels;
  solver self = {multigrid, goal, .least_eigenvalue = usual_eigenvalue,
                 .rows = malloc(MOST_ITERATIONS * sizeof *self.rows)};
  cd_require_memory(levels, self.rows);
  if (cd_agree_on_levels(levels) && self.rows) {
    cd_expect_work(levels->job, 1);
    self.outcome.converged = converge(&self, find_residual);
  }
  free(self.rows);
  return self.outcome;
}
