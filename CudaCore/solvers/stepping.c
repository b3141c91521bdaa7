// Every step is taken, several to a sweep where the back end can.
#include "solvers/method.h"

#include <string.h>

typedef struct stepper {
  const cd_task* task;
  int depth;
  cd_coefficients coefficients;
} stepper;

void cd_add_sweeps(const cd_round* round, const cd_coefficients* coefficients, int64_t steps,
                   const double* step_scales, int depth, double cost) {
  for (int64_t first = 0; first < steps; first += depth) {
    cd_stage sweep = {.operation = CD_SWEEP,
                      .reach = depth,
                      .coefficients = *coefficients,
                      .steps = (int)cd_min(depth, steps - first)};
    sweep.cost = cost * sweep.steps;
    for (int step = 0; step < sweep.steps; step++)
      sweep.step_scales[step] = step_scales ? step_scales[first + step] : 1;
    cd_add_stage(round, sweep);
  }
}

// Sets the coefficients, from sums over the whole image if the model needs them.
static cdiff_status tune(stepper* self, const cd_round* round) {
  const cd_job* job = self->task->job;
  const cd_schedule* schedule = &self->task->schedule;
  double sums[2] = {0};
  if (schedule->model.statistic != CD_NO_STATISTIC)
    CD_TRY(cd_sum(round, schedule->model.statistic, sums));
  memcpy(self->coefficients.weight, schedule->weight, sizeof schedule->weight);
  if (schedule->model.tune)
    cd_report_contrast(job, round->component,
                       schedule->model.tune(job->settings, &job->problem->metric, round->scale,
                                            sums, &self->coefficients));
  return CDIFF_OK;
}

static cdiff_status list(void* method, const cd_round* round) {
  stepper* self = method;
  const cd_model* model = &self->task->schedule.model;
  if (round->first == 0 || model->every_step)
    CD_TRY(tune(self, round));
  cd_add_sweeps(round, &self->coefficients, round->units, NULL, self->depth, model->cost);
  return CDIFF_OK;
}

static cdiff_status run(const cd_task* task, cd_engine* engine) {
  const cd_model* model = &task->schedule.model;
  cd_kernel_set kernels = cd_needs_of(task, task->job->problem->real_type);
  kernels.operations[CD_SWEEP] = true;
  CD_TRY(cd_load_kernels(engine, &kernels));
  stepper self = {.task = task, .depth = engine->traits.depth};
  const cd_wavefront_spec spec = {.real_type = kernels.real_type,
                                  .units = (int64_t)task->schedule.steps,
                                  .most_per_round = model->every_step ? 1 : CD_MOST_UNITS,
                                  .group = self.depth,
                                  .reach = {1, 1, 1},
                                  .cost = model->cost,
                                  .sums = model->statistic != CD_NO_STATISTIC};
  return cd_run_wavefront(engine, &(cd_program){spec, list, &self});
}

const cd_method cd_steps_method = {"Steps", CD_STENCIL, cd_estimate_steps, .run = run};
