// ITK's gradient and curvature anisotropic diffusion. Both damp the flux across a face by the whole
// gradient there. Slopes are in units of the image's root-mean-square gradient.
#pragma once

#include "models/faces.h"

// Across the face between window[at] and the next sample along the axis.
CD_FORMULA real cd_itk_flux(cd_law law, cd_medium medium, bool planar,
                            const cd_real_coefficients* c, const cd_sample* window, int at,
                            int axis) {
  const int next = at + cd_window_stride(axis);
  const real difference = cd_difference_ahead(medium, window, at, axis);
  const real slope = difference * c->slope_scale[axis];
  real square = slope * slope;
  CD_FOR_AXES(other, planar) {
    if (other != axis) {
      const real along = (cd_difference_across(medium, window, at, other) +
                          cd_difference_across(medium, window, next, other)) *
                         (c->slope_scale[other] / 4);
      square = real_fma(along, along, square);
    }
  }
  const real undamped =
      law == CD_ITK_GRADIENT ? difference : slope * real_reciprocal_sqrt(c->flatness + square);
  return cd_conduct(medium, window[at], window[next], undamped * real_decay(c->falloff, square));
}

// The curvature model moves level sets at a speed, so it takes the gradient from upwind.
CD_FORMULA real cd_itk_move_level_set(cd_medium medium, bool planar, const cd_real_coefficients* c,
                                      const cd_sample* window, real speed) {
  real square = 0;
  CD_FOR_AXES(axis, planar) {
    const real scale = speed > 0 ? c->slope_scale[axis] : -c->slope_scale[axis];
    const int before = CD_CENTRE - cd_window_stride(axis);
    const real behind = real_min(scale * cd_difference_ahead(medium, window, before, axis), 0);
    const real ahead = real_max(scale * cd_difference_ahead(medium, window, CD_CENTRE, axis), 0);
    square += real_fma(behind, behind, ahead * ahead);
  }
  const real gradient = real_sqrt(real_min(square, REAL_LIMIT(MAX)));
  return real_fma(speed * gradient, c->gain, window[CD_CENTRE].u);
}
