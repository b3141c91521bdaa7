#include "methods/choice.h"

#include "methods/series.h"

#include <stdio.h>

// Those of a scheme go from the one that needs the most memory to the one that needs the least.
static const cd_method* const methods[] = {
    &cd_convolution_method, &cd_series_method,     &cd_steps_method,     &cd_sharing_method,
    &cd_threshold_method,   &cd_tensor_method,     &cd_enhancing_method, &cd_denoising_method,
    &cd_heat_series_method, &cd_heat_steps_method, &cd_steady_method};
enum { METHODS = sizeof methods / sizeof(const cd_method*) };

cd_task cd_make_task(const cd_job* job, const cd_census* census) {
  const bool known = census->tallies != NULL;
  return (cd_task){.job = job,
                   .schedule = cd_make_schedule(job, known ? census->peak : 1),
                   .walls = known ? census->walls : job->problem->layout.has_gaps,
                   .ratio = known ? census->ratio : 1};
}

static cdiff_status check_heat(const cd_job* job, cd_scheme scheme) {
  const cdiff_boundary* boundary = job->settings->boundary;
  const cd_problem* problem = job->problem;
  const bool has_value =
      boundary[0] == CDIFF_VALUE || boundary[1] == CDIFF_VALUE || boundary[2] == CDIFF_VALUE;
  const char* const given = problem->has_source     ? "A Source Array"
                            : problem->has_capacity ? "A Capacity Array"
                            : has_value             ? "A Value boundary"
                                                    : NULL;
  if (given && (job->settings->model != CDIFF_LINEAR || scheme == CD_GIVEN_TENSORS))
    return cd_fail(job->message, CDIFF_INVALID,
                   "%s needs the Linear model, with no tensors. Choose that, or do without.",
                   given);
  if (problem->has_held && scheme != CD_HEAT && scheme != CD_SHARED_STENCIL)
    return cd_fail(job->message, CDIFF_INVALID,
                   "A Held Array needs the Linear model with no tensors, Perona-Malik or an ITK "
                   "model. A Mask Array also keeps values.");
  return CDIFF_OK;
}

static cdiff_status check_steady(const cd_job* job) {
  if (job->problem->varying && job->settings->filter != CDIFF_FILTER_STEADY_STATE)
    return cd_fail(job->message, CDIFF_INVALID, "This filter takes no Diffusivity Array.");
  if (job->problem->diffusivity_components > 1)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Diffusivity Array holds tensors, and Cuda Steady State takes one "
                   "component. Axis Weights give each axis its own diffusivity.");
  if (job->settings->diffusivity == 0)
    return cd_fail(
        job->message, CDIFF_INVALID,
        "The Diffusivity is 0, so nothing conducts and there is no steady state. Raise it.");
  return CDIFF_OK;
}

cdiff_status cd_check_combination(const cd_job* job) {
  const cdiff_settings* settings = job->settings;
  const cd_scheme scheme = cd_make_schedule(job, 1).model.scheme;
  if (scheme == CD_STEADY)
    return check_steady(job);
  CD_TRY(check_heat(job, scheme));
  const char* const name = scheme == CD_DENOISING                    ? "Cuda Denoise"
                           : scheme == CD_BELOW_THRESHOLD            ? "VTK Threshold"
                           : scheme == CD_GIVEN_TENSORS              ? "Diffusion along tensors"
                           : settings->model == CDIFF_EDGE_ENHANCING ? "Edge Enhancing"
                                                                     : "Coherence Enhancing";
  const bool is_stencil = scheme == CD_STENCIL || scheme == CD_SHARED_STENCIL || scheme == CD_HEAT;
  if (is_stencil && job->problem->diffusivity_components > 1)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Diffusivity Array holds tensors, which only the Linear model takes. Choose "
                   "that, or an array of one component.");
  if (!is_stencil && scheme != CD_GIVEN_TENSORS && job->problem->varying)
    return cd_fail(
        job->message, CDIFF_INVALID,
        "%s takes no Diffusivity Array. Set that to None; a Mask Array still makes walls.", name);
  for (int axis = 0; !is_stencil && axis < 3; axis++) {
    if (settings->axis_weights[axis] != 1)
      return cd_fail(job->message, CDIFF_INVALID,
                     "%s needs Axis Weights of 1, and that of %c is %g.", name, "xyz"[axis],
                     settings -> axis_weights[axis]);
    if (scheme != CD_BELOW_THRESHOLD && settings->boundary[axis] != CDIFF_INSULATED)
      return cd_fail(job->message, CDIFF_INVALID,
                     "%s needs Insulated boundaries. Set Boundary %c to that.", name, "XYZ"[axis]);
  }
  return CDIFF_OK;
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
                                    task->schedule.model.scheme != CD_GIVEN_TENSORS
                                ? "set Method to Automatic"
                                : "use more Iterations of a shorter Time Step");
}

static cdiff_status find_cheapest(const cd_task* task, double costs[METHODS], int* cheapest) {
  *cheapest = 0;
  for (int i = 0; i < METHODS; i++) {
    costs[i] =
        methods[i]->scheme == task->schedule.model.scheme ? methods[i]->estimate(task) : INFINITY;
    *cheapest = costs[i] <= costs[*cheapest] ? i : *cheapest;
  }
  return isinf(costs[*cheapest]) ? refuse(task) : CDIFF_OK;
}

cdiff_status cd_estimate_task(const cd_task* task, double* cost) {
  double costs[METHODS];
  int cheapest;
  const cdiff_status status = find_cheapest(task, costs, &cheapest);
  *cost = costs[cheapest];
  return status;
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
