// N linear steps as a convolution along each axis, in a uniform medium with insulated or periodic
// ends.
//
// The steps multiply a wave by (1 - s)^N, where s sums the axes' decays. The discrete heat kernel,
// exp(-N s), is a product over the axes, and differs from that by 0.27 / N. Where that is too much,
// four steps come first, of h, h, a and -a times the schedule's length:
//
//   (1 - h s)² (1 - a² s²) exp(-(N - 2 h) s),   with h² + a² = N / 2,
//
// is right to the second order. The two of length h damp the fine waves that the others amplify.
#include "operators/boundary.h"
#include "solvers/cosine.h"
#include "solvers/time.h"

#include <stdlib.h>
#include <string.h>

enum { CORRECTIONS = 4 };

typedef struct convolution {
  const cd_job* job;
  const cd_schedule* schedule;
  int corrections; // steps: none, or all
  double step_scales[CORRECTIONS];
  double time;          // of the kernel, in steps
  double amplification; // of any wave by the corrections
  cd_convolution axes[3];
} convolution;

static bool is_float(const convolution* self) {
  return self->schedule->step.real_type == CDIFF_FLOAT32;
}

// ---- The design ---------------------------------------------------------------------------------

static double correct(const convolution* self, double decay) {
  double factor = 1;
  for (int i = 0; i < self->corrections; i++)
    factor *= 1 - self->step_scales[i] * decay;
  return factor;
}

// Compares the design with the exact steps, wave by wave. It also finds the amplification.
static bool is_accurate(convolution* self) {
  // The error allowed in any one wave. An image mixes waves, and at worst triples this.
  const double allowed = is_float(self) ? 1.1e-5 : 3e-10;
  const double steps = self->schedule->steps;
  const double greatest = cd_greatest_decay(self->schedule);
  const int points = 64;
  const double spent = 24; // N s from which only the finest ripple can be left
  double error = 0;
  self->amplification = 1;
  for (int i = 1; i <= points; i++) {
    const double decays[2] = {fmin(spent / steps, greatest) * i / points, greatest * i / points};
    for (int j = 0; j < 2; j++) {
      const double factor = correct(self, decays[j]);
      self->amplification = fmax(self->amplification, fabs(factor));
      error = fmax(
          error, fabs(factor * exp(-self->time * decays[j]) - cd_power_of_steps(decays[j], steps)));
    }
  }
  return error <= allowed;
}

static bool design(convolution* self, const cd_job* job, const cd_schedule* schedule) {
  const double steps = schedule->steps;
  *self = (convolution){job, schedule, .time = steps};
  if (is_accurate(self))
    return true;
  const double h = fmin(1 / cd_greatest_decay(schedule), sqrt(steps / 2));
  const double a = sqrt(fmax(steps / 2 - h * h, 0));
  *self = (convolution){job, schedule, CORRECTIONS, {h, h, a, -a}, .time = steps - 2 * h};
  return is_accurate(self);
}

static double variance_along(const convolution* self, int axis) {
  return 2 * self->time * self->schedule->step.weight[axis];
}

// The radius of so many standard deviations. No kernel needs more than half a period.
static int64_t radius_for(const convolution* self, int axis, double deviations) {
  const double radius = cd_heat_radius(variance_along(self, axis), deviations);
  const int64_t half_period = cd_period_along(self->job->problem, axis) / 2;
  return variance_along(self, axis) > 0 ? (int64_t)ceil(fmin(radius, (double)half_period)) : 0;
}

static double cost_of(int64_t radius) {
  const double trip = 4, tap = 0.05; // about the same on an H100 and on a core with AVX2
  return trip + tap * (double)(2 * radius + 1);
}

// ---- The taps -----------------------------------------------------------------------------------

static const double ample_deviations = 9; // past these, a tap is below 1e-18

static double respond(const void* variance, double sine_squared) {
  return exp(-2 * *(const double*)variance * sine_squared);
}

// Writes padded taps that sum to 1 into zeros, and returns their radius. `half` is scratch memory.
static int make_taps(const convolution* self, int axis, double* half, double* padded) {
  const double variance = variance_along(self, axis);
  int64_t radius = radius_for(self, axis, ample_deviations);
  const int64_t period = cd_min(cd_period_along(self->job->problem, axis), 2 * radius + 1);
  cd_expand_in_cosines(respond, &variance, period, radius + 1, half);
  if (2 * radius == period) // the two ends are one sample
    half[radius] /= 2;

  // A cut leaves an edge, through which the amplified fine waves would pass.
  const double allowed = is_float(self) ? 1e-6 : 3e-11;
  const double greatest_edge = 3 * allowed / self->amplification;
  double lost = 0;
  for (; radius > 0 && lost + 2 * half[radius] <= allowed && half[radius] <= greatest_edge;
       radius--)
    lost += 2 * half[radius];
  for (int64_t j = -radius; j <= radius; j++)
    padded[CD_TAP_PADDING + radius + j] = half[j < 0 ? -j : j] / (1 - lost);
  return (int)radius;
}

static int64_t padded_size(int64_t radius) {
  return 2 * (radius + CD_TAP_PADDING) + 1;
}

// Returns NULL if memory is short.
static double* make_table(convolution* self, int64_t* size) {
  int64_t room = 0;
  for (int axis = 0; axis < 3; axis++)
    room += padded_size(radius_for(self, axis, ample_deviations));
  double* const table = calloc(room + room / 2, sizeof *table);
  *size = 0;
  for (int axis = 0; table && axis < 3; axis++)
    if (variance_along(self, axis) > 0) {
      const int radius = make_taps(self, axis, table + room, table + *size);
      self->axes[axis] = (cd_convolution){axis, radius, *size + CD_TAP_PADDING};
      *size += padded_size(radius);
    }
  return table;
}

// ---- The solver ---------------------------------------------------------------------------------

static bool is_convolved(const convolution* self, int axis) {
  return variance_along(self, axis) > 0;
}

static cdiff_status list_stages(void* solver, const cd_round* round) {
  const convolution* self = solver;
  cd_coefficients coefficients = {0};
  memcpy(coefficients.weight, self->schedule->step.weight, sizeof coefficients.weight);
  cd_add_sweeps(round, &coefficients, self->corrections, self->step_scales, self->job->traits.depth,
                1);
  for (int axis = 0; axis < 3; axis++)
    if (is_convolved(self, axis))
      cd_add_stage(round, (cd_stage){.operation = CD_CONVOLUTION,
                                     .reach = axis == 2 ? self->axes[axis].radius : 0,
                                     .cost = cost_of(self->axes[axis].radius),
                                     .convolution = self->axes[axis]});
  return CDIFF_OK;
}

double cd_cost_of_convolution(const cd_job* job, const cd_schedule* schedule) {
  const cd_problem* problem = job->problem;
  bool is_uniform = !job->stats.walls && !problem->has[CD_DIFFUSIVITY];
  for (int axis = 0; axis < 3; axis++)
    is_uniform &= cd_period_along(problem, axis) > 0;
  convolution self;
  if (!is_uniform || !design(&self, job, schedule))
    return INFINITY;
  const double usual_deviations = is_float(&self) ? 5 : 7, full_panel = 16; // lines
  double cost = self.corrections;
  for (int axis = 0; axis < 3; axis++) {
    const int across = cd_axis_across(&(cd_grid){.planar = cd_is_planar(problem)}, axis);
    if (is_convolved(&self, axis))
      cost += cost_of(radius_for(&self, axis, usual_deviations)) *
              fmax(1, full_panel / (double)problem->size[across]);
  }
  return cost;
}

cdiff_status cd_convolve(cd_job* job, const cd_schedule* schedule) {
  convolution self;
  design(&self, job, schedule);
  cd_kernel_set kernels = cd_kernels_of(job, &schedule->step);
  kernels.operations[CD_SWEEP] = self.corrections > 0;
  kernels.operations[CD_CONVOLUTION] = true;
  CD_TRY(cd_load_kernels(job, &kernels));
  cd_wavefront_spec spec = {.real_type = kernels.real_type,
                            .steps = 1,
                            .group = 1,
                            .slack = self.corrections > 0 ? 2 * job->traits.depth : 0,
                            .cost = self.corrections,
                            .bounded = true};
  double* const table = make_table(&self, &spec.table_size);
  spec.table = table;
  for (int axis = 0; axis < 3; axis++) {
    spec.reach[axis] = self.corrections + self.axes[axis].radius;
    spec.cost += is_convolved(&self, axis) ? cost_of(self.axes[axis].radius) : 0;
  }
  cdiff_status status = cd_agree_on_allocation(job, table, "the kernel");
  if (status == CDIFF_OK)
    status = cd_run_wavefront(job, &spec, list_stages, &self);
  free(table);
  return status;
}
