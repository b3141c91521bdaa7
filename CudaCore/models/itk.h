// ITK's gradient and curvature anisotropic diffusion. Both damp the flux across a face by the whole
// gradient there. Slopes are in units of the image's root-mean-square gradient.
#pragma once

#include "models/model.h"

#include <math.h>

#ifdef CD_REAL_BITS
#include "models/faces.h"

// The squared gradient at the face between window[at] and the next sample along the axis, given the
// slope across it.
CD_FORMULA real cd_itk_square(cd_medium medium, bool planar,
                              const cd_real_coefficients* coefficients, const cd_sample* window,
                              int at, int axis, real slope) {
  const int next = at + cd_window_stride(axis);
  real square = slope * slope;
  CD_FOR_AXES(other, planar) {
    if (other != axis) {
      const real along = (cd_difference_across(medium, window, at, other) +
                          cd_difference_across(medium, window, next, other)) *
                         (coefficients->slope_scale[other] / 4);
      square = real_fma(along, along, square);
    }
  }
  return square;
}

// Across that face.
CD_FORMULA real cd_itk_flux(cd_law law, cd_medium medium, bool planar,
                            const cd_real_coefficients* coefficients, const cd_sample* window,
                            int at, int axis) {
  const int next = at + cd_window_stride(axis);
  const real difference = cd_difference_ahead(medium, window, at, axis);
  const real slope = difference * coefficients->slope_scale[axis];
  const real square = cd_itk_square(medium, planar, coefficients, window, at, axis, slope);
  const real undamped = law == CD_ITK_GRADIENT
                            ? difference
                            : slope * real_reciprocal_sqrt(coefficients->flatness + square);
  return cd_conduct(medium, window[at], window[next],
                    undamped * real_decay(coefficients->falloff, square));
}

CD_FORMULA real cd_itk_add_fluxes(cd_law law, cd_medium medium, bool planar,
                                  const cd_real_coefficients* coefficients, const cd_sample* window,
                                  real sum) {
  CD_FOR_AXES(axis, planar) {
    const int before = CD_CENTRE - cd_window_stride(axis);
    sum = cd_add_net_flux(sum, coefficients->weight[axis],
                          cd_itk_flux(law, medium, planar, coefficients, window, before, axis),
                          cd_itk_flux(law, medium, planar, coefficients, window, CD_CENTRE, axis));
  }
  return sum;
}

CD_FORMULA real cd_itk_gradient_update(cd_medium medium, bool planar,
                                       const cd_real_coefficients* coefficients,
                                       const cd_sample* window) {
  return cd_itk_add_fluxes(CD_ITK_GRADIENT, medium, planar, coefficients, window,
                           window[CD_CENTRE].u);
}

// The curvature model moves level sets at a speed, so it takes the gradient from upwind.
CD_FORMULA real cd_itk_curvature_update(cd_medium medium, bool planar,
                                        const cd_real_coefficients* coefficients,
                                        const cd_sample* window) {
  const real speed = cd_itk_add_fluxes(CD_ITK_CURVATURE, medium, planar, coefficients, window, 0);
  real square = 0;
  CD_FOR_AXES(axis, planar) {
    const real scale =
        speed > 0 ? coefficients->slope_scale[axis] : -coefficients->slope_scale[axis];
    const int before = CD_CENTRE - cd_window_stride(axis);
    const real behind = real_min(scale * cd_difference_ahead(medium, window, before, axis), 0);
    const real ahead = real_max(scale * cd_difference_ahead(medium, window, CD_CENTRE, axis), 0);
    square += real_fma(behind, behind, ahead * ahead);
  }
  const real gradient = real_sqrt(real_min(square, REAL_LIMIT(MAX)));
  return real_fma(speed * gradient, coefficients->gain, window[CD_CENTRE].u);
}

#else

static inline double cd_tune_itk(const cdiff_settings* settings, const cd_metric* metric,
                                 double scale, const double sums[2],
                                 cd_coefficients* coefficients) {
  if (!(sums[0] > 0 && isfinite(sums[0]))) { // no gradient to measure by: nothing moves
    *coefficients = (cd_coefficients){0};
    return 0;
  }
  const double itk_flatness = 1e-10; // ITK's guard against dividing by a zero gradient
  const double rms_slope = sqrt(sums[0] / sums[1]);
  cd_scale_slopes(metric, rms_slope, coefficients);
  coefficients->falloff = 0.5 / (settings->conductance * settings->conductance);
  coefficients->flatness = itk_flatness * pow(metric->finest / rms_slope * scale, 2);
  coefficients->gain = rms_slope;
  return 0;
}

// ITK divides by the spacing once where the heat equation divides twice.
static inline cd_model cd_describe_itk_gradient(const cdiff_settings* settings) {
  (void)settings;
  return (cd_model){.law = CD_ITK_GRADIENT,
                    .time_power = 1,
                    .weight_power = 1,
                    .stiffness = cd_flux_stiffness,
                    .statistic = CD_GRADIENT_ENERGY,
                    .every_step = true,
                    .tune = cd_tune_itk,
                    .cost = 12};
}

static inline double cd_itk_curvature_stiffness(const cd_model* model, const cd_metric* metric) {
  double squares = 0;
  for (int axis = 0; axis < 3; axis++)
    squares += metric->closeness[axis] * metric->closeness[axis];
  return cd_flux_stiffness(model, metric) * sqrt(2 * squares);
}

static inline cd_model cd_describe_itk_curvature(const cdiff_settings* settings) {
  cd_model model = cd_describe_itk_gradient(settings);
  model.law = CD_ITK_CURVATURE;
  model.weight_power = 0;
  model.stiffness = cd_itk_curvature_stiffness;
  model.cost = 16;
  return model;
}

#endif
