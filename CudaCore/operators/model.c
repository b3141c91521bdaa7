#include "operators/model.h"

// ---- Stability ----------------------------------------------------------------------------------

// The stiffness of fluxes whose conductance is at most 1. A checkerboard is the first to grow.
static double flux_stiffness(const cd_model* model, const cd_metric* metric) {
  double sum = 0;
  for (int axis = 0; axis < 3; axis++)
    sum += metric->weight[axis] * pow(metric->closeness[axis], model->weight_power);
  return 2 * sum;
}

static double curvature_stiffness(const cd_model* model, const cd_metric* metric) {
  double squares = 0;
  for (int axis = 0; axis < 3; axis++)
    squares += metric->closeness[axis] * metric->closeness[axis];
  return flux_stiffness(model, metric) * sqrt(2 * squares);
}

// ---- Coefficients -------------------------------------------------------------------------------

void cd_scale_slopes(const cd_metric* metric, double unit, cd_coefficients* coefficients) {
  for (int axis = 0; axis < 3; axis++)
    coefficients->slope_scale[axis] =
        metric->closeness[axis] > 0 ? metric->closeness[axis] / unit : 0;
}

static const struct {
  cd_stencil stencil;
  double share; // of the typical slope in the automatic contrast; each cuts off at another slope
} edge_functions[] = {[CDIFF_RATIONAL] = {CD_RATIONAL, 0.4},
                      [CDIFF_EXPONENTIAL] = {CD_EXPONENTIAL, 0.75},
                      [CDIFF_TUKEY] = {CD_TUKEY, 1.2},
                      [CDIFF_HUBER] = {CD_HUBER, 0.2}};

static double tune_perona_malik(const cd_edge_settings* settings, const cd_metric* metric,
                                double scale, const double sums[2], cd_coefficients* coefficients) {
  double contrast = settings->contrast;
  if (contrast == 0) {
    // A mean of the slopes' sizes that flat regions, such as a zero background, do not pull down.
    const double typical = sums[1] > 0 ? pow(sums[0] / sums[1], 2) / scale / metric->finest : 1;
    contrast = edge_functions[settings->edge_function].share * typical;
  }
  cd_scale_slopes(metric, contrast * scale * metric->finest, coefficients);
  return contrast;
}

static double tune_itk(const cd_edge_settings* settings, const cd_metric* metric, double scale,
                       const double sums[2], cd_coefficients* coefficients) {
  if (!(sums[0] > 0 && isfinite(sums[0]))) { // no gradient to measure by: nothing moves
    *coefficients = (cd_coefficients){0};
    return 0;
  }
  const double itk_flatness = 1e-10; // ITK's guard against dividing by a zero gradient
  const double rms_slope = sqrt(sums[0] / sums[1]);
  cd_scale_slopes(metric, rms_slope, coefficients);
  coefficients->falloff = 0.5 / (settings->conductance * settings->conductance);
  coefficients->flatness = itk_flatness * pow(metric->finest / rms_slope * scale, 2);
  coefficients->slope_unit = rms_slope;
  return 0;
}

// ---- The table ----------------------------------------------------------------------------------

#define LIKE_HEAT .time_power = 2, .weight_power = 2, .stiffness = flux_stiffness

// ITK divides by the spacing once where the heat equation divides twice.
#define LIKE_ITK                                                                                   \
  .time_power = 1, .statistic = CD_GRADIENT_ENERGY, .every_step = true, .tune = tune_itk

// The enhancing models measure their limit as they run. This one only serves to estimate the cost.
#define ENHANCING .automatic_step = 0.2, .weight_power = 2, .stiffness = flux_stiffness

static const cd_model models[] = {
    [CDIFF_LINEAR] = {CD_LINEAR, LIKE_HEAT, .cost = 1},
    [CDIFF_PERONA_MALIK] = {LIKE_HEAT, .tune = tune_perona_malik, .cost = 3},
    [CDIFF_ITK_GRADIENT] = {CD_ITK_GRADIENT, LIKE_ITK, .weight_power = 1,
                            .stiffness = flux_stiffness, .cost = 12},
    [CDIFF_ITK_CURVATURE] = {CD_ITK_CURVATURE, LIKE_ITK, .stiffness = curvature_stiffness,
                             .cost = 16},
    [CDIFF_EDGE_ENHANCING] = {ENHANCING, .cost = 60},
    [CDIFF_COHERENCE_ENHANCING] = {ENHANCING, .cost = 60},
    [CDIFF_VTK_THRESHOLD] = {.automatic_step = 1, .cost = 15}};

cd_model cd_make_model(cdiff_model id, cd_edge_settings edges) {
  cd_model model = models[id];
  model.id = id;
  model.edges = edges;
  if (id == CDIFF_PERONA_MALIK) {
    model.stencil = edge_functions[edges.edge_function].stencil;
    model.statistic = edges.contrast > 0 ? CD_NO_STATISTIC : CD_SLOPE_SIZES;
  }
  return model;
}

cd_coefficients cd_find_coefficients(const cd_job* job, const cd_step* step, int component,
                                     double scale, const double sums[2]) {
  cd_coefficients coefficients = {.weight = {step->weight[0], step->weight[1], step->weight[2]}};
  if (!step->model.tune)
    return coefficients;
  const double contrast =
      step->model.tune(&step->model.edges, &job->problem->metric, scale, sums, &coefficients);
  double* range = job->report->contrast;
  range[0] = component == 0 ? contrast : fmin(range[0], contrast);
  range[1] = component == 0 ? contrast : fmax(range[1], contrast);
  return coefficients;
}
