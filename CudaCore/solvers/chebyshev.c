// N linear steps as a Chebyshev series, whose degree grows with the root of N. It takes walls,
// diffusivities and held samples. kernels/chebyshev.h has the recurrence.
//
// With ρ the greatest decay and x = cos θ, the steps are (1 - ρ sin²(θ / 2))^N. Its coefficients
// are the chances of a random walk of variance N ρ / 2, so a few deviations hold all that counts.
#include "solvers/chebyshev.h"

#include "solvers/cosine.h"

#include <stdlib.h>

static const double term_cost = 5; // it moves five values, where a sweep of steps moves two

// Steps after which all but mazes have come to rest: the blur is then 16 times as wide as the
// image, along the slowest axis and at the least diffusivity.
static double steps_to_rest(const cd_task* task) {
  const double widths = 16;
  double length = 0, least_weight = INFINITY;
  for (int axis = 0; axis < 3; axis++)
    if (task->schedule.weight[axis] > 0) {
      length += (double)task->job->problem->size[axis];
      least_weight = fmin(least_weight, task->schedule.weight[axis]);
    }
  return 2 * ceil(pow(widths * length, 2) * task->ratio / (4 * least_weight));
}

cd_series cd_design_series(const cd_task* task) {
  const double most_steps_in_float = 1e5;                 // before rounding outgrows the accuracy
  const double always_exact = 1e6;                        // steps
  const bool has_source = task->job->problem->has_source; // which may never come to rest
  cd_series self = {.steps = fmin(task->schedule.steps,
                                  has_source ? INFINITY : fmax(always_exact, steps_to_rest(task))),
                    .decay = cd_greatest_decay(&task->schedule)};
  const cdiff_type asked = task->job->problem->real_type;
  self.real_type = self.steps > most_steps_in_float ? CDIFF_FLOAT64 : asked;
  // The walk passes these with chances of 1e-6 and 1e-11. Bernstein's bound adds the second term.
  // What a source adds grows with the square of the degree, and so needs more of the tail.
  const double deviations = (asked == CDIFF_FLOAT32 ? 4.9 : 6.8) + (has_source ? 0.9 : 0);
  const double degree = fmin(self.steps, deviations * sqrt(self.steps * self.decay / 2) +
                                             deviations * deviations / 3);
  self.degree = 2 * ceil((degree - 1) / 2) + 1;
  for (int axis = 0; axis < 3; axis++)
    self.coefficients.weight[axis] = 4 * task->schedule.weight[axis] / self.decay;
  return self;
}

cdiff_type cd_real_type_of_series(const cd_task* task) {
  return cd_design_series(task).real_type;
}

double cd_power_of_steps(double decay, double steps) {
  return decay < 1 ? exp(steps * log1p(-decay)) : pow(fmax(1 - decay, -1), steps);
}

static double respond(const void* parameters, double sine_squared) {
  const cd_series* self = parameters;
  return cd_power_of_steps(self->decay * sine_squared, self->steps);
}

// A change counts in its own term and in all later ones.
cdiff_status cd_find_shares(cd_series* self, const cd_job* job) {
  const int64_t degree = (int64_t)self->degree;
  self->shares = malloc((degree + 1) * sizeof *self->shares);
  const cdiff_status status =
      cd_agree_on_memory(&job->problem->comm, self->shares, "the series", job->message);
  if (status != CDIFF_OK || !self->shares)
    return status;
  cd_expand_in_cosines(respond, self, 2 * degree, degree + 1, self->shares);
  for (int64_t k = degree - 1; k > 0; k--)
    self->shares[k] = self->shares[k + 1] + 2 * self->shares[k];
  self->shares[0] = 0;
  return CDIFF_OK;
}

double cd_cost_of_series(const cd_task* task, double cost) {
  if (!cd_may_skip_steps(task) || cd_greatest_decay(&task->schedule) == 0)
    return INFINITY;
  const cd_series self = cd_design_series(task);
  const int widening = self.real_type == task->job->problem->real_type ? 1 : 2;
  return self.degree <= CD_MOST_TERMS ? self.degree * cost * widening : INFINITY;
}

void cd_warn_of_rest(const cd_series* self, const cd_task* task) {
  if (self->steps < task->schedule.steps)
    cd_warn(
        task->job->report,
        "The blur is far wider than the image, so the run stopped after the time of %.3g steps. "
        "Only a maze of walls would still be changing then.",
        self->steps);
}

static cdiff_status list(void* method, const cd_round* round) {
  const cd_series* self = method;
  for (int64_t k = round->first + 1; k <= round->first + round->units; k++) {
    const cd_term term = {.first = k == 1,
                          .adds = k % 2 == 1,
                          .last = k == (int64_t)self->degree,
                          .shares = {self->shares[k - 1], self->shares[k]}};
    cd_add_stage(round, (cd_stage){.operation = CD_TERM,
                                   .reach = 1,
                                   .cost = term_cost,
                                   .coefficients = self->coefficients,
                                   .term = term});
  }
  return CDIFF_OK;
}

static double estimate(const cd_task* task) {
  return cd_cost_of_series(task, term_cost);
}

static cdiff_status run(const cd_task* task, cd_engine* engine) {
  const cd_job* job = task->job;
  cd_series self = cd_design_series(task);
  cd_kernel_set kernels = cd_needs_of(task, self.real_type);
  kernels.operations[CD_TERM] = true;
  CD_TRY(cd_load_kernels(engine, &kernels));
  const cd_wavefront_spec spec = {.real_type = self.real_type,
                                  .units = (int64_t)self.degree,
                                  .most_per_round = CD_MOST_UNITS,
                                  .group = 1,
                                  .reach = {1, 1, 1},
                                  .sides = 2,
                                  .cost = term_cost,
                                  .bounded = true};
  cdiff_status status = cd_find_shares(&self, job);
  if (status == CDIFF_OK)
    status = cd_run_wavefront(engine, &(cd_program){spec, list, &self});
  free(self.shares);
  if (status == CDIFF_OK)
    cd_warn_of_rest(&self, task);
  return status;
}

const cd_method cd_series_method = {"Series", CD_STENCIL, estimate, run, cd_real_type_of_series};
