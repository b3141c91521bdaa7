#include "solvers/schedule.h"

#include <math.h>

static bool is_gaussian(const cdiff_settings* settings) {
  return settings->model == CDIFF_LINEAR && settings->gaussian_width > 0;
}

// dt in units of finest spacing ^ time_power, which keeps it near 1 at any spacing.
static double scaled_time_step(const cd_model* model, const cd_metric* metric,
                               const cdiff_settings* settings) {
  if (is_gaussian(settings)) {
    const double rate = 2 * settings->diffusivity * (double)settings->iterations;
    return rate > 0 ? pow(settings->gaussian_width / metric->finest, 2) / rate : 0;
  }
  if (settings->time_step > 0)
    return settings->time_step / pow(metric->finest, model->time_power);
  if (model->automatic_step > 0)
    return model->automatic_step;
  cd_metric unweighted = *metric;
  for (int axis = 0; axis < 3; axis++)
    unweighted.weight[axis] = metric->weight[axis] > 0;
  return 0.5 / model->stiffness(model, &unweighted);
}

// `load` is dt over the stability limit. Sub-steps stay within half, where nothing oscillates.
static double count_substeps(double load, bool time_step_given) {
  load *= 1 - 1e-9; // a dt that is at the limit but for rounding is not split
  return time_step_given && load <= 1 ? 1 : fmax(1, ceil(2 * load));
}

static cd_model choose_model(const cd_job* job) {
  const cdiff_settings* settings = job->settings;
  cd_model model = cd_model_for(settings);
  const cd_problem* problem = job->problem;
  if (cd_solves(settings->filter))
    model.discretization = CD_STEADY;
  else if (settings->filter == CDIFF_FILTER_DENOISE)
    model.discretization = CD_DENOISING;
  else if (settings->model == CDIFF_LINEAR && job->problem->diffusivity_components > 1)
    model.discretization = CD_GIVEN_TENSORS;
  else if (settings->model == CDIFF_LINEAR && (problem->has_held || problem->has_source ||
                                               problem->has_capacity || cd_holds_a_face(problem)))
    model.discretization = CD_HEAT;
  // ITK measures a vector image otherwise than a scalar one, even if it has one component.
  else if (model.discretization == CD_STENCIL &&
           (problem->has_held ||
            (settings->share_edges &&
             (problem->components > 1 || settings->model == CDIFF_ITK_GRADIENT))))
    model.discretization = CD_SHARED_STENCIL;
  return model;
}

cd_schedule cd_make_schedule(const cd_job* job, double peak) {
  const cdiff_settings* settings = job->settings;
  const bool given = settings->time_step > 0 && !is_gaussian(settings);
  cd_schedule schedule = {.model = choose_model(job),
                          .peak = peak,
                          .time_step = given ? settings->time_step : 0,
                          .substeps = 1,
                          .steps = (double)settings->iterations};
  const cd_model* model = &schedule.model;
  const cd_metric* metric = &job->problem->metric;
  if (model->discretization == CD_STEADY)
    return (cd_schedule){*model, peak, .is_driven = job->problem->count > 0};
  schedule.is_driven = job->problem->has_source && peak > 0 && settings->iterations > 0;
  if (isinf(metric->finest))
    return schedule;

  const double scaled = scaled_time_step(model, metric, settings);
  if (!given)
    schedule.time_step = scaled * pow(metric->finest, model->time_power);
  if (settings->diffusivity == 0 || peak == 0 || settings->iterations == 0)
    return schedule;

  const double endless = 1e280; // nothing changes after this, and counts of it stay finite
  const double stiffness = model->stiffness ? model->stiffness(model, metric) : 0;
  schedule.span = fmin(settings->diffusivity * peak * scaled, endless / stiffness);
  schedule.substeps = count_substeps(schedule.span * stiffness, given);
  schedule.steps *= schedule.substeps;
  for (int axis = 0; axis < 3; axis++)
    schedule.weight[axis] = schedule.span / schedule.substeps * metric->weight[axis] *
                            pow(metric->closeness[axis], model->weight_power);
  return schedule;
}

static double greatest_weight(const cd_schedule* schedule) {
  return fmax(fmax(schedule->weight[0], schedule->weight[1]), schedule->weight[2]);
}

bool cd_changes_anything(const cd_schedule* schedule) {
  return greatest_weight(schedule) > 0 || schedule->is_driven;
}

static int64_t saturate(double count) {
  return count < 0x1p63 ? (int64_t)count : INT64_MAX;
}

void cd_report_schedule(const cd_schedule* schedule, const cd_job* job) {
  const cdiff_settings* settings = job->settings;
  cdiff_report* report = job->report;
  report->time_step = schedule->time_step;
  report->substeps = saturate(schedule->substeps);
  const double before = (double)settings->frames[0];
  report->steps = saturate(schedule->steps + before * schedule->substeps);
  report->diffusion_time = (before + (double)settings->iterations) * schedule->time_step;
  if (greatest_weight(schedule) == 0)
    return;
  if (settings->model == CDIFF_LINEAR && !job->problem->has_capacity)
    report->gaussian_width =
        sqrt(2 * settings->diffusivity * schedule->peak * report->diffusion_time);
  const double voxels = sqrt(2 * schedule->steps * greatest_weight(schedule));
  if (settings->time_step == 0 && !is_gaussian(settings) && schedule->model.stiffness &&
      voxels < 0.1)
    cd_warn(report,
            "The automatic time step blurs by only %.2g of a voxel. It suits a Diffusivity near 1; "
            "with a physical one, set Time Step too.",
            voxels);
}

// What the user can change, which depends on what made the steps so many.
static const char* advise(const cd_schedule* schedule, const cd_job* job) {
  const cdiff_settings* settings = job->settings;
  const cd_metric* metric = &job->problem->metric;
  const double thin = 0.01, large = 100;
  for (int axis = 0; axis < 3; axis++)
    if (metric->weight[axis] > 0 && metric->closeness[axis] < thin)
      return "The cells are far thinner along one axis, which sets that limit: lower its Axis "
             "Weight, or turn Use Image Spacing off";
  if (schedule->peak > large)
    return "Check the greatest values of the Diffusivity Array, and add those that mark missing "
           "data to No Data Values";
  if (is_gaussian(settings))
    return "Check the units of Gaussian Width, which are those of the spacing";
  return settings->time_step > 0
             ? "Check the units of Time Step and Diffusivity"
             : "The automatic time step suits a Diffusivity near 1, so set Time Step";
}

cdiff_status cd_refuse_schedule(const cd_schedule* schedule, const cd_job* job, const char* limit,
                                const char* remedy) {
  const cd_model* model = &schedule->model;
  const cd_metric* metric = &job->problem->metric;
  const double peak = job->settings->diffusivity * schedule->peak;
  return cd_fail(job->message, CDIFF_INVALID,
                 "A time step of %g needs %.3g sub-steps an iteration, %s. The stability limit is "
                 "%g, for a spacing of %g and a peak diffusivity of %g. %s, or %s.",
                 schedule->time_step, schedule->substeps, limit,
                 pow(metric->finest, model->time_power) / (peak * model->stiffness(model, metric)),
                 metric->finest, peak, advise(schedule, job), remedy);
}
