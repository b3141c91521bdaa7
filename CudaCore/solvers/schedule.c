#include "solvers/schedule.h"

// dt in units of finest spacing ^ time_power, which keeps it near 1 at any spacing.
static double scaled_time_step(const cd_model* model, const cd_metric* metric,
                               const cd_time_settings* settings) {
  if (settings->gaussian_width > 0) {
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

// The Courant number is dt over the stability limit. Sub-steps stay within half, where nothing
// oscillates.
static double count_substeps(double courant, bool time_step_given) {
  courant *= 1 - 1e-9; // a dt that is at the limit but for rounding is not split
  return time_step_given && courant <= 1 ? 1 : fmax(1, ceil(2 * courant));
}

static double greatest_weight(const cd_step* step) {
  return fmax(fmax(step->weight[0], step->weight[1]), step->weight[2]);
}

static void divide_time(cd_schedule* self, const cd_metric* metric, double peak) {
  const cd_time_settings* settings = &self->settings;
  const cd_model* model = &self->step.model;
  const bool is_given = settings->time_step > 0 && settings->gaussian_width == 0;
  self->time_step = is_given ? settings->time_step : 0;
  if (isinf(metric->finest))
    return;
  const double scaled = scaled_time_step(model, metric, settings);
  if (!is_given)
    self->time_step = scaled * pow(metric->finest, model->time_power);
  if (settings->diffusivity == 0 || peak == 0 || settings->iterations == 0)
    return;
  const double endless = 1e280; // nothing changes after this, and counts of it stay finite
  const double stiffness = model->stiffness ? model->stiffness(model, metric) : 0;
  self->span = fmin(settings->diffusivity * peak * scaled, endless / stiffness);
  self->substeps = count_substeps(self->span * stiffness, is_given);
  for (int axis = 0; axis < 3; axis++)
    self->step.weight[axis] = self->span / self->substeps * metric->weight[axis] *
                              pow(metric->closeness[axis], model->weight_power);
}

cd_schedule cd_make_schedule(const cd_job* job, const cd_model* model, cd_time_settings settings) {
  const cd_problem* problem = job->problem;
  cd_schedule self = {settings, {*model, .real_type = problem->real_type}, .substeps = 1};
  divide_time(&self, &problem->metric, job->stats.peak);
  self.steps = (double)settings.iterations * self.substeps;
  self.step.dt = self.time_step / self.substeps;
  self.changes_anything =
      greatest_weight(&self.step) > 0 ||
      (problem->has[CD_SOURCE] && job->stats.peak > 0 && settings.iterations > 0);
  return self;
}

static int64_t saturate(double count) {
  return count < 0x1p63 ? (int64_t)count : INT64_MAX;
}

void cd_report_schedule(const cd_schedule* schedule, const cd_job* job) {
  const cd_time_settings* settings = &schedule->settings;
  cdiff_report* report = job->report;
  report->time_step = schedule->time_step;
  report->substeps = saturate(schedule->substeps);
  const double before = (double)settings->frames[0];
  report->steps = saturate(schedule->steps + before * schedule->substeps);
  report->diffusion_time = (before + (double)settings->iterations) * schedule->time_step;
  if (greatest_weight(&schedule->step) == 0)
    return;
  if (schedule->step.model.id == CDIFF_LINEAR && !job->problem->has[CD_CAPACITY])
    report->gaussian_width =
        sqrt(2 * settings->diffusivity * job->stats.peak * report->diffusion_time);
  const double voxels = sqrt(2 * schedule->steps * greatest_weight(&schedule->step));
  if (settings->time_step == 0 && settings->gaussian_width == 0 && schedule->step.model.stiffness &&
      voxels < 0.1)
    cd_warn(report,
            "The automatic time step blurs by only %.2g of a voxel. It suits a Diffusivity near 1; "
            "with a physical one, set Time Step too.",
            voxels);
}

// What the user can change, which depends on what made the steps so many.
static const char* advise(const cd_schedule* schedule, const cd_job* job) {
  const cd_time_settings* settings = &schedule->settings;
  const cd_metric* metric = &job->problem->metric;
  const double thin = 0.01, large = 100;
  for (int axis = 0; axis < 3; axis++)
    if (metric->weight[axis] > 0 && metric->closeness[axis] < thin)
      return "The cells are far thinner along one axis, which sets that limit: lower its Axis "
             "Weight, or turn Use Image Spacing off";
  if (job->stats.peak > large)
    return "Check the greatest values of the Diffusivity Array, and add those that mark missing "
           "data to No Data Values";
  if (settings->gaussian_width > 0)
    return "Check the units of Gaussian Width, which are those of the spacing";
  return settings->time_step > 0
             ? "Check the units of Time Step and Diffusivity"
             : "The automatic time step suits a Diffusivity near 1, so set Time Step";
}

cdiff_status cd_refuse_schedule(const cd_schedule* schedule, const cd_job* job, const char* limit,
                                const char* remedy) {
  const cd_model* model = &schedule->step.model;
  const cd_metric* metric = &job->problem->metric;
  const double peak = schedule->settings.diffusivity * job->stats.peak;
  return cd_fail(job->message, CDIFF_INVALID,
                 "A time step of %g needs %.3g sub-steps an iteration, %s. The stability limit is "
                 "%g, for a spacing of %g and a peak diffusivity of %g. %s, or %s.",
                 schedule->time_step, schedule->substeps, limit,
                 pow(metric->finest, model->time_power) / (peak * model->stiffness(model, metric)),
                 metric->finest, peak, advise(schedule, job), remedy);
}
