#include "filters/combination.h"

#include "solvers/schedule.h"

static cdiff_status check_heat(const cd_job* job, cd_discretization discretization) {
  const cdiff_boundary* boundary = job->settings->boundary;
  const cd_problem* problem = job->problem;
  const bool has_value =
      boundary[0] == CDIFF_VALUE || boundary[1] == CDIFF_VALUE || boundary[2] == CDIFF_VALUE;
  const char* const given = problem->has_source     ? "A Source Array"
                            : problem->has_capacity ? "A Capacity Array"
                            : has_value             ? "A Value boundary"
                                                    : NULL;
  if (given && (job->settings->model != CDIFF_LINEAR || discretization == CD_GIVEN_TENSORS))
    return cd_fail(job->message, CDIFF_INVALID,
                   "%s needs the Linear model, with no tensors. Choose that, or do without.",
                   given);
  if (problem->has_source && job->settings->iterations > 0 &&
      cd_make_schedule(job, 1).time_step == 0)
    return cd_fail(job->message, CDIFF_INVALID,
                   "Nothing diffuses, so there is no automatic time for the Source Array to act "
                   "over. Set Time Step, and no Gaussian Width.");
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
  const cd_discretization discretization = cd_make_schedule(job, 1).model.discretization;
  if (discretization == CD_STEADY)
    return check_steady(job);
  CD_TRY(check_heat(job, discretization));
  const char* const name = discretization == CD_DENOISING            ? "Cuda Denoise"
                           : discretization == CD_BELOW_THRESHOLD    ? "VTK Threshold"
                           : discretization == CD_GIVEN_TENSORS      ? "Diffusion along tensors"
                           : settings->model == CDIFF_EDGE_ENHANCING ? "Edge Enhancing"
                                                                     : "Coherence Enhancing";
  const bool is_stencil = discretization == CD_STENCIL || discretization == CD_SHARED_STENCIL ||
                          discretization == CD_HEAT;
  if (is_stencil && job->problem->diffusivity_components > 1)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Diffusivity Array holds tensors, which only the Linear model takes. Choose "
                   "that, or an array of one component.");
  if (!is_stencil && discretization != CD_GIVEN_TENSORS && job->problem->varying)
    return cd_fail(
        job->message, CDIFF_INVALID,
        "%s takes no Diffusivity Array. Set that to None; a Mask Array still makes walls.", name);
  for (int axis = 0; !is_stencil && axis < 3; axis++) {
    if (settings->axis_weights[axis] != 1)
      return cd_fail(job->message, CDIFF_INVALID,
                     "%s needs Axis Weights of 1, and that of %c is %g.", name, cd_axis_name(axis),
                     settings->axis_weights[axis]);
    if (discretization != CD_BELOW_THRESHOLD && settings->boundary[axis] != CDIFF_INSULATED)
      return cd_fail(job->message, CDIFF_INVALID,
                     "%s needs Insulated boundaries. Set Boundary %c to that.", name, "XYZ"[axis]);
  }
  return CDIFF_OK;
}
