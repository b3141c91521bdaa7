#include "methods/schedule.h"

#include <math.h>
#include <stdio.h>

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

cdiff_status cd_make_schedule(cd_schedule* schedule, const cd_problem* problem,
                              const cdiff_settings* settings, cd_message* message) {
  const bool given = settings->time_step > 0 && !is_gaussian(settings);
  *schedule = (cd_schedule){.model = cd_model_for(settings),
                            .time_step = given ? settings->time_step : 0,
                            .substeps = 1,
                            .steps = settings->iterations};
  const cd_model* model = &schedule->model;
  const cd_metric* metric = &problem->metric;
  if (isinf(metric->finest))
    return CDIFF_OK;

  const double unit = pow(metric->finest, model->time_power);
  const double scaled = scaled_time_step(model, metric, settings);
  const double peak = settings->diffusivity * problem->peak;
  if (!given)
    schedule->time_step = scaled * unit;
  if (peak == 0 || settings->iterations == 0)
    return CDIFF_OK;

  const double stiffness = peak * model->stiffness(model, metric);
  const double substeps = count_substeps(scaled * stiffness, given);
  if (substeps > CDIFF_MAX_SUBSTEPS || !isfinite(scaled * stiffness))
    return cd_fail(
        message, CDIFF_INVALID,
        "A time step of %g needs %.3g sub-steps an iteration, and at most %d are allowed. "
        "The stability limit is %g, for a spacing of %g and a peak diffusivity of %g. "
        "Check the units of %s and Diffusivity, or use more Iterations.",
        schedule->time_step, substeps, CDIFF_MAX_SUBSTEPS, unit / stiffness, metric->finest, peak,
        is_gaussian(settings) ? "Gaussian Width" : "Time Step");
  schedule->substeps = (int64_t)substeps;
  schedule->steps *= schedule->substeps;
  for (int axis = 0; axis < 3; axis++)
    schedule->weight[axis] = peak * scaled / substeps * metric->weight[axis] *
                             pow(metric->closeness[axis], model->weight_power);
  return CDIFF_OK;
}

static double greatest_weight(const cd_schedule* schedule) {
  return fmax(fmax(schedule->weight[0], schedule->weight[1]), schedule->weight[2]);
}

bool cd_changes_anything(const cd_schedule* schedule) {
  return greatest_weight(schedule) > 0;
}

void cd_report_schedule(const cd_schedule* schedule, const cd_problem* problem,
                        const cdiff_settings* settings, cdiff_report* report) {
  report->time_step = schedule->time_step;
  report->substeps = schedule->substeps;
  report->steps = schedule->steps;
  report->diffusion_time = (double)settings->iterations * schedule->time_step;
  if (!cd_changes_anything(schedule))
    return;
  if (settings->model == CDIFF_LINEAR)
    report->gaussian_width =
        sqrt(2 * settings->diffusivity * problem->peak * report->diffusion_time);
  const double voxels = sqrt(2 * (double)schedule->steps * greatest_weight(schedule));
  if (settings->time_step == 0 && !is_gaussian(settings) && voxels < 0.1)
    snprintf(
        report->warning, sizeof report->warning,
        "The automatic time step blurs by only %.2g of a voxel. It suits a Diffusivity near 1; "
        "with a physical one, set Time Step too.",
        voxels);
}
