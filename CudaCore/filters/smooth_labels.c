// Cuda Smooth Labels: each sample takes the label that is strongest around it.
#include "filters/filter.h"
#include "solvers/labels/smooth.h"

#include <inttypes.h>

static void describe(const cdiff_settings* settings, int solve, cd_problem_spec* spec) {
  (void)solve;
  memcpy(spec->axis_weights, settings->label_weights, sizeof spec->axis_weights);
  spec->offers_axis_weights = true;
  spec->precision = CDIFF_PRECISION_AUTOMATIC; // which holds every label
  if (spec->input.no_data.count == 0)          // 9999 is a label like any other
    spec->input.no_data = (cd_no_data){1, {NAN}};
}

static double width_of(const cdiff_settings* settings, const cd_metric* metric) {
  return settings->label_width > 0 || isinf(metric->finest) ? settings->label_width
                                                            : metric->finest;
}

// In samples.
static double sigma_along(const cdiff_settings* settings, const cd_problem* problem, int axis) {
  const cd_metric* metric = &problem->metric;
  const double width = width_of(settings, metric) * sqrt(metric->weight[axis]);
  return width > 0 ? width / metric->spacing[axis] : 0;
}

static cdiff_status check(const cdiff_settings* settings, const cd_job* job) {
  const double widest = CD_WIDEST_LABEL_BLUR;
  const cd_problem* problem = job->problem;
  if (problem->components > 1)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The array has %d components, and one of labels must have one.",
                   problem->components);
  for (int axis = 0; axis < 3; axis++)
    if (sigma_along(settings, problem, axis) > widest)
      return cd_fail(job->message, CDIFF_INVALID,
                     "Gaussian Width is %.3g samples along %c, and at most %g are allowed. Its "
                     "units are those of the spacing.",
                     sigma_along(settings, problem, axis), cd_axis_name(problem->order[axis]),
                     widest);
  return settings->keep_volumes ? cd_refuse_chunks(job, "Keeping volumes") : CDIFF_OK;
}

static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  const double tolerance = 0.02, least_sigma = 0.5; // at which a lone sample outweighs the rest
  double sigmas[3], widest = 0;
  for (int axis = 0; axis < 3; axis++)
    widest = fmax(widest, sigmas[axis] = sigma_along(settings, job->problem, axis));
  CD_TRY(cd_open_input(job, CD_UPLOAD_AS_NEEDED));
  CD_TRY(cd_solve_labels(job, sigmas, settings->keep_volumes ? tolerance : INFINITY));
  job->report->gaussian_width = width_of(settings, &job->problem->metric);
  if (widest > 0 && widest <= least_sigma)
    cd_warn(job->report,
            "Gaussian Width is only %.2g of a sample. Its units are those of the spacing.", widest);
  if (job->report->labels_lost > 0 && !job->problem->chunk)
    cd_warn(job->report, "%" PRId64 " of the labels vanished. Keep Volumes would keep them.",
            job->report->labels_lost);
  return CDIFF_OK;
}

const cd_filter cd_smooth_labels = {.takes_chunks = true,
                                    .describe = describe,
                                    .check = check,
                                    .cost = CD_FIND_RIVALS_COST,
                                    .run = run};
