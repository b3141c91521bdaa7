// Perona and Malik's model: the linear flux, damped by a function of the slope. Slopes are in units
// of the contrast.
#pragma once

#include "models/model.h"

#include <math.h>

#ifdef CD_REAL_BITS
#include "models/real.h"

CD_FORMULA real cd_rational_conductance(real slope) {
  return real_reciprocal(real_fma(slope, slope, 1));
}

CD_FORMULA real cd_exponential_conductance(real slope) {
  return real_decay(1, slope * slope);
}

CD_FORMULA real cd_tukey_conductance(real slope) {
  const real root = real_max(real_fma(-slope, slope, 1), 0);
  return root * root;
}

CD_FORMULA real cd_huber_conductance(real slope) {
  return real_reciprocal(real_max(real_abs(slope), 1));
}

#else

static const struct {
  cd_law law;
  double share; // of the typical slope in the automatic contrast; each cuts off at another slope
} cd_edge_functions[] = {[CDIFF_RATIONAL] = {CD_RATIONAL, 0.4},
                         [CDIFF_EXPONENTIAL] = {CD_EXPONENTIAL, 0.75},
                         [CDIFF_TUKEY] = {CD_TUKEY, 1.2},
                         [CDIFF_HUBER] = {CD_HUBER, 0.2}};

static inline double cd_tune_perona_malik(const cdiff_settings* settings, const cd_metric* metric,
                                          double scale, const double sums[2],
                                          cd_coefficients* coefficients) {
  double contrast = settings->contrast;
  if (contrast == 0) {
    // A mean of the slopes' sizes that flat regions, such as a zero background, do not pull down.
    const double typical = sums[1] > 0 ? pow(sums[0] / sums[1], 2) / scale / metric->finest : 1;
    contrast = cd_edge_functions[settings->edge_function].share * typical;
  }
  cd_scale_slopes(metric, contrast * scale * metric->finest, coefficients);
  return contrast;
}

static inline cd_model cd_describe_perona_malik(const cdiff_settings* settings) {
  return (cd_model){.law = cd_edge_functions[settings->edge_function].law,
                    .time_power = 2,
                    .weight_power = 2,
                    .stiffness = cd_flux_stiffness,
                    .statistic = settings->contrast > 0 ? CD_NO_STATISTIC : CD_SLOPE_SIZES,
                    .tune = cd_tune_perona_malik,
                    .cost = 3};
}

#endif
