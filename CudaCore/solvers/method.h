// A method is a way to the result of a schedule's steps. It lists stages, or actions on tiles, and
// the engine runs them.
#pragma once

#include "runtime/engine.h"
#include "solvers/schedule.h"

typedef struct cd_task {
  const cd_job* job;
  cd_schedule schedule;
  bool walls;   // in any component
  double ratio; // of the greatest diffusivity to the least that conducts
} cd_task;

typedef struct cd_method {
  const char* name;
  cd_discretization discretization;
  // In linear steps a sample; infinite if it cannot do the task. It depends on the task alone, so
  // that every back end and every rank chooses alike.
  double (*estimate)(const cd_task* task);
  cdiff_status (*run)(const cd_task* task, cd_engine* engine);
  cdiff_type (*real_type)(const cd_task* task); // NULL if that is always the problem's
} cd_method;

extern const cd_method cd_convolution_method, cd_series_method, cd_steps_method, cd_sharing_method,
    cd_threshold_method, cd_tensor_method, cd_enhancing_method, cd_denoising_method,
    cd_heat_series_method, cd_heat_steps_method, cd_steady_method;

// Whether a method may leave steps out: of the linear model, and only where that could pay.
static inline bool cd_may_skip_steps(const cd_task* task) {
  const cdiff_settings* settings = task->job->settings;
  const double always_taken = 100;
  return settings->method == CDIFF_METHOD_AUTOMATIC && settings->model == CDIFF_LINEAR &&
         (task->schedule.model.discretization == CD_STENCIL ||
          task->schedule.model.discretization == CD_HEAT) &&
         task->schedule.steps > always_taken;
}

// The estimate of a method that takes every step, at this cost each.
static inline double cd_cost_of_steps(const cd_task* task, double cost) {
  return task->schedule.substeps > CDIFF_MAX_SUBSTEPS ? INFINITY : task->schedule.steps * cost;
}

static inline double cd_estimate_steps(const cd_task* task) {
  return cd_cost_of_steps(task, task->schedule.model.cost);
}

// Runs each component by itself, with its share of the progress.
static inline cdiff_status cd_run_components(const cd_task* task, cd_engine* engine,
                                             cdiff_status (*run)(const cd_task*, cd_engine*, int)) {
  const int count = task->job->problem->components;
  cdiff_status status = CDIFF_OK;
  for (int component = 0; status == CDIFF_OK && component < count; component++) {
    const cd_progress wide =
        cd_narrow_progress(task->job, component / (double)count, (component + 1.0) / count);
    status = run(task, engine, component);
    cd_widen_progress(task->job, wide);
  }
  return status;
}

static inline void cd_report_contrast(const cd_job* job, int component, double contrast) {
  double* range = job->report->contrast;
  range[0] = component == 0 ? contrast : fmin(range[0], contrast);
  range[1] = component == 0 ? contrast : fmax(range[1], contrast);
}

// The kernels of a task in a real type, with no operation yet.
static inline cd_kernel_set cd_needs_of(const cd_task* task, cdiff_type real_type) {
  return (cd_kernel_set){.real_type = real_type,
                         .stencil = task->schedule.model.stencil,
                         .varying = task->job->problem->varying,
                         .planar = cd_is_planar(task->job->problem)};
}

// Adds sweeps of at most `depth` steps. `paces` multiply the weights of each, or are NULL.
void cd_add_sweeps(const cd_round* round, const cd_coefficients* coefficients, int64_t steps,
                   const double* step_scales, int depth, double cost);
