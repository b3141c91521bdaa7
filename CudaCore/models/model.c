#include "models/model.h"

#include <math.h>

// A checkerboard is the first pattern to grow.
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

static void scale_slopes(const cd_metric* metric, double unit, cd_coefficients* coefficients) {
  for (int axis = 0; axis < 3; axis++)
    coefficients->slope_scale[axis] =
        metric->closeness[axis] > 0 ? metric->closeness[axis] / unit : 0;
}

static double tune_perona_malik(const cdiff_settings* settings, const cd_metric* metric,
                                const double sums[2], cd_coefficients* coefficients) {
  // The edge functions cut off at different slopes.
  static const double share[] = {
      [CDIFF_RATIONAL] = 0.4, [CDIFF_EXPONENTIAL] = 0.75, [CDIFF_TUKEY] = 1.2, [CDIFF_HUBER] = 0.2};
  double contrast = settings->contrast;
  if (contrast == 0) {
    // A mean of the slopes' sizes that flat regions, such as a zero background, do not pull down.
    const double typical = sums[1] > 0 ? pow(sums[0] / sums[1], 2) / metric->finest : 1;
    contrast = share[settings->edge_function] * typical;
  }
  scale_slopes(metric, contrast * metric->finest, coefficients);
  return contrast;
}

static double tune_itk(const cdiff_settings* settings, const cd_metric* metric,
                       const double sums[2], cd_coefficients* coefficients) {
  if (!(sums[0] > 0 && isfinite(sums[0]))) { // no gradient to measure by: nothing moves
    *coefficients = (cd_coefficients){0};
    return 0;
  }
  const double itk_flatness = 1e-10; // ITK's guard against dividing by a zero gradient
  const double rms_slope = sqrt(sums[0] / sums[1]);
  scale_slopes(metric, rms_slope, coefficients);
  coefficients->falloff = 0.5 / (settings->conductance * settings->conductance);
  coefficients->flatness = itk_flatness * pow(metric->finest / rms_slope, 2);
  coefficients->gain = rms_slope;
  return 0;
}

cd_model cd_model_for(const cdiff_settings* settings) {
  // ITK divides by the spacing once where the heat equation divides twice.
  static const cd_model models[] = {
      [CDIFF_LINEAR] = {CD_LINEAR, 2, 2, flux_stiffness, CD_NO_STATISTIC, false, NULL, 1},
      [CDIFF_PERONA_MALIK] = {CD_RATIONAL, 2, 2, flux_stiffness, CD_SLOPE_SIZES, false,
                              tune_perona_malik, 3},
      [CDIFF_ITK_GRADIENT] = {CD_ITK_GRADIENT, 1, 1, flux_stiffness, CD_GRADIENT_ENERGY, true,
                              tune_itk, 12},
      [CDIFF_ITK_CURVATURE] = {CD_ITK_CURVATURE, 1, 0, curvature_stiffness, CD_GRADIENT_ENERGY,
                               true, tune_itk, 16},
  };
  cd_model model = models[settings->model];
  if (settings->model == CDIFF_PERONA_MALIK) {
    model.law = CD_RATIONAL + settings->edge_function;
    if (settings->contrast > 0)
      model.statistic = CD_NO_STATISTIC;
  }
  return model;
}
