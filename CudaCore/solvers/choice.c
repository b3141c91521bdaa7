#include "solvers/choice.h"

#include "solvers/chebyshev.h"

#include <stdio.h>

// Those of a scheme go from the one that needs the most memory to the one that needs the least.
static const cd_method* const methods[] = {
    &cd_convolution_method, &cd_series_method,     &cd_steps_method,     &cd_sharing_method,
    &cd_threshold_method,   &cd_tensor_method,     &cd_enhancing_method, &cd_denoising_method,
    &cd_heat_series_method, &cd_heat_steps_method, &cd_steady_method};
enum { METHODS = sizeof methods / sizeof(const cd_method*) };

cd_task cd_make_task(const cd_job* job, const cd_input_stats* stats) {
  const bool known = stats->extrema != NULL;
  return (cd_task){.job = job,
                   .schedule = cd_make_schedule(job, known ? stats->peak : 1),
                   .walls = known ? stats->walls : job->problem->decomposition.has_gaps,
                   .ratio = known ? stats->ratio : 1};
}

static cdiff_status refuse(const cd_task* task) {
  char limit[128];
  if (cd_may_skip_steps(task)) {
    snprintf(limit, sizeof limit, "more than a series of %d terms can stand for", CD_MOST_TERMS);
    return cd_refuse_schedule(&task->schedule, task->job, limit, "shorten the time");
  }
  snprintf(limit, sizeof limit, "and at most %d are allowed", CDIFF_MAX_SUBSTEPS);
  return cd_refuse_schedule(&task->schedule, task->job, limit,
                            task->job->settings->model == CDIFF_LINEAR &&
                                    task->schedule.model.discretization != CD_GIVEN_TENSORS
                                ? "set Method to Automatic"
                                : "use more Iterations of a shorter Time Step");
}

static cdiff_status find_cheapest(const cd_task* task, double costs[METHODS], int* cheapest) {
  *cheapest = 0;
  for (int i = 0; i < METHODS; i++) {
    costs[i] = methods[i]->discretization == task->schedule.model.discretization
                   ? methods[i]->estimate(task)
                   : INFINITY;
    *cheapest = costs[i] <= costs[*cheapest] ? i : *cheapest;
  }
  return isinf(costs[*cheapest]) ? refuse(task) : CDIFF_OK;
}

cdiff_status cd_estimate_task(const cd_task* task, cd_estimate* estimate) {
  double costs[METHODS];
  int cheapest;
  CD_TRY(find_cheapest(task, costs, &cheapest));
  const cdiff_type asked = task->job->problem->real_type;
  const cdiff_type type = methods[cheapest]->real_type ? methods[cheapest]->real_type(task) : asked;
  *estimate = (cd_estimate){type, costs[cheapest] * (double)cd_type_bytes(asked) /
                                      (double)cd_type_bytes(type)};
  return CDIFF_OK;
}

cdiff_status cd_run_task(const cd_task* task, cd_engine* engine) {
  double costs[METHODS];
  int cheapest;
  cdiff_status status = find_cheapest(task, costs, &cheapest);
  for (int i = cheapest; i < METHODS && (i == cheapest || engine->did_not_fit); i++)
    if (isfinite(costs[i])) {
      snprintf(task->job->report->method, sizeof task->job->report->method, "%s", methods[i]->name);
      engine->did_not_fit = false;
      status = methods[i]->run(task, engine);
    }
  return status;
}
