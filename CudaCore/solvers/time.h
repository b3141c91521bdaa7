// The solvers that take an image through a schedule in time. All runs are collective.
#pragma once

#include "operators/enhancing.h"
#include "operators/tile_operator.h"
#include "runtime/wavefront.h"
#include "solvers/schedule.h"

// ---- Every step ---------------------------------------------------------------------------------

// Steps the model's stencil, several steps to a sweep where the back end can.
cdiff_status cd_step_stencil(cd_job* job, const cd_schedule* schedule);

cdiff_status cd_step_on_tiles(cd_job* job, const cd_step* step, int64_t steps,
                              cd_define_operator* define);

// Only the links tell how long these steps may be, so they keep to the schedule's time alone.
cdiff_status cd_step_along_tensors(cd_job* job, const cd_schedule* schedule);
cdiff_status cd_enhance(cd_enhancer* enhancer, double time); // which leaves the values in its tiles

// ---- Shortcuts for the linear model -------------------------------------------------------------
//
// A cost is in linear steps a sample, and is infinite if the shortcut does not apply. It depends on
// the problem alone, so that every back end and every rank chooses alike.

double cd_cost_of_convolution(const cd_job* job, const cd_schedule* schedule);
cdiff_status cd_convolve(cd_job* job, const cd_schedule* schedule);

enum { CD_MOST_TERMS = 1 << 22, CD_TERM_COST = 5 }; // a term moves five values, and a sweep two

// The cost of a Chebyshev series whose terms each cost `term_cost`. A long series needs double.
double cd_cost_of_chebyshev(const cd_job* job, const cd_schedule* schedule, double term_cost);
cdiff_type cd_real_type_of_chebyshev(const cd_job* job, const cd_schedule* schedule);

// Sums the series of a tile operator, or of the linear stencil if `define` is NULL.
cdiff_status cd_sum_chebyshev(cd_job* job, const cd_schedule* schedule, cd_define_operator* define);

// ---- What they share ----------------------------------------------------------------------------

// (1 - decay)^steps, which is what the linear model does to a wave.
static inline double cd_power_of_steps(double decay, double steps) {
  return decay < 1 ? exp(steps * log1p(-decay)) : pow(fmax(1 - decay, -1), steps);
}

// The samples past which the discrete heat kernel is as small as a Gaussian past so many
// deviations.
static inline double cd_heat_radius(double variance, double deviations) {
  return deviations * sqrt(variance) + deviations * deviations / 3;
}

// The kernels of a step, with no operation yet.
static inline cd_kernel_set cd_kernels_of(const cd_job* job, const cd_step* step) {
  return (cd_kernel_set){step->real_type, step->model.stencil, job->problem->has[CD_DIFFUSIVITY],
                         .planar = cd_is_planar(job->problem)};
}

// Adds sweeps of at most `depth` steps. `scales` multiply the weights of each step, or are NULL.
void cd_add_sweeps(const cd_round* round, const cd_coefficients* coefficients, int64_t steps,
                   const double* scales, int depth, double cost);
