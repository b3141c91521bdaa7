// N linear steps as a Chebyshev series, whose degree grows with the root of N. It takes walls,
// diffusivities and held samples. kernels/chebyshev.h has the recurrence.
//
// With ρ the greatest decay and x = cos θ, the steps are (1 - ρ sin²(θ / 2))^N. Its coefficients
// are the chances of a random walk of variance N ρ / 2, so a few deviations hold all that counts.
#include "solvers/cosine.h"
#include "solvers/time.h"

#include <stdlib.h>

typedef struct series {
  cd_step step;
  double steps;  // that it stands for
  double degree; // odd, so that the last term adds
} series;

// Steps after which all but mazes have come to rest: the blur is then 16 times as wide as the
// image, along the slowest axis and at the least diffusivity.
static double steps_to_rest(const cd_job* job, const cd_step* step) {
  const double widths = 16;
  double length = 0, least_weight = INFINITY;
  for (int axis = 0; axis < 3; axis++)
    if (step->weight[axis] > 0) {
      length += (double)job->problem->size[axis];
      least_weight = fmin(least_weight, step->weight[axis]);
    }
  return 2 * ceil(pow(widths * length, 2) * job->stats.ratio / (4 * least_weight));
}

// Chooses the degree and the real type. The shares come later.
static series design(const cd_job* job, const cd_schedule* schedule) {
  const double most_steps_in_float = 1e5;               // before rounding outgrows the accuracy
  const double always_exact = 1e6;                      // steps
  const bool has_source = job->problem->has[CD_SOURCE]; // which may never come to rest
  series self = {
      schedule->step,
      .steps =
          fmin(schedule->steps,
               has_source ? INFINITY : fmax(always_exact, steps_to_rest(job, &schedule->step)))};
  self.step.decay = cd_greatest_decay(schedule);
  // The walk passes these with chances of 1e-6 and 1e-11. Bernstein's bound adds the second term.
  // What a source adds grows with the square of the degree, and so needs more of the tail.
  const double deviations =
      (self.step.real_type == CDIFF_FLOAT32 ? 4.9 : 6.8) + (has_source ? 0.9 : 0);
  const double degree = fmin(self.steps, deviations * sqrt(self.steps * self.step.decay / 2) +
                                             deviations * deviations / 3);
  self.degree = 2 * ceil((degree - 1) / 2) + 1;
  if (self.steps > most_steps_in_float)
    self.step.real_type = CDIFF_FLOAT64;
  return self;
}

cdiff_type cd_real_type_of_chebyshev(const cd_job* job, const cd_schedule* schedule) {
  return design(job, schedule).step.real_type;
}

double cd_cost_of_chebyshev(const cd_job* job, const cd_schedule* schedule, double term_cost) {
  if (cd_greatest_decay(schedule) == 0)
    return INFINITY;
  const series self = design(job, schedule);
  const int widening = self.step.real_type == schedule->step.real_type ? 1 : 2;
  return self.degree <= CD_MOST_TERMS ? self.degree * term_cost * widening : INFINITY;
}

static double respond(const void* parameters, double sine_squared) {
  const series* self = parameters;
  return cd_power_of_steps(self->step.decay * sine_squared, self->steps);
}

// The share of each change in the sum, from 0 to the degree. A change counts in its own term and in
// all later ones. NULL if memory is short.
static double* find_shares(const series* self) {
  const int64_t degree = (int64_t)self->degree;
  double* const shares = malloc((degree + 1) * sizeof *shares);
  if (!shares)
    return NULL;
  cd_expand_in_cosines(respond, self, 2 * degree, degree + 1, shares);
  for (int64_t k = degree - 1; k > 0; k--)
    shares[k] = shares[k + 1] + 2 * shares[k];
  shares[0] = 0;
  return shares;
}

static cdiff_status list_terms(void* solver, const cd_round* round) {
  const series* self = solver;
  cd_stage stage = {.operation = CD_TERM, .reach = 1, .cost = CD_TERM_COST};
  for (int axis = 0; axis < 3; axis++)
    stage.coefficients.weight[axis] = 4 * self->step.weight[axis] / self->step.decay;
  for (int64_t k = round->first + 1; k <= round->first + round->steps; k++) {
    stage.term = (cd_term){.first = k == 1,
                           .adds = k % 2 == 1,
                           .last = k == (int64_t)self->degree,
                           .shares = {self->step.shares[k - 1], self->step.shares[k]}};
    cd_add_stage(round, stage);
  }
  return CDIFF_OK;
}

static cdiff_status sum_on_wavefront(cd_job* job, series* self) {
  cd_kernel_set kernels = cd_kernels_of(job, &self->step);
  kernels.operations[CD_TERM] = true;
  CD_TRY(cd_load_kernels(job, &kernels));
  const cd_wavefront_spec spec = {.real_type = kernels.real_type,
                                  .steps = (int64_t)self->degree,
                                  .group = 1,
                                  .reach = {1, 1, 1},
                                  .sides = 2,
                                  .cost = CD_TERM_COST,
                                  .bounded = true};
  return cd_run_wavefront(job, &spec, list_terms, self);
}

cdiff_status cd_sum_chebyshev(cd_job* job, const cd_schedule* schedule,
                              cd_define_operator* define) {
  series self = design(job, schedule);
  double* const shares = find_shares(&self);
  self.step.shares = shares;
  cdiff_status status = cd_agree_on_allocation(job, shares, "the series");
  if (status == CDIFF_OK)
    status = define ? cd_step_on_tiles(job, &self.step, (int64_t)self.degree, define)
                    : sum_on_wavefront(job, &self);
  free(shares);
  if (status == CDIFF_OK && self.steps < schedule->steps)
    cd_warn(
        job->report,
        "The blur is far wider than the image, so the run stopped after the time of %.3g steps. "
        "Only a maze of walls would still be changing then.",
        self.steps);
  return status;
}
