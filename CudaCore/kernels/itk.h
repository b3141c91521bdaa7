// ITK's gradient and curvature anisotropic diffusion. Both damp the flux across a face by the whole
// gradient there. Slopes are in units of the image's root-mean-square gradient.
#pragma once

#include "kernels/faces.h"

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

// The flux across the face between window[at] and the next sample along the axis.
CD_FORMULA real cd_itk_flux(cd_stencil stencil, cd_medium medium, bool planar,
                            const cd_real_coefficients* coefficients, const cd_sample* window,
                            int at, int axis) {
  const int next = at + cd_window_stride(axis);
  const real difference = cd_difference_ahead(medium, window, at, axis);
  const real slope = difference * coefficients->slope_scale[axis];
  const real square = cd_itk_square(medium, planar, coefficients, window, at, axis, slope);
  const real undamped = stencil == CD_ITK_GRADIENT
                            ? difference
                            : slope * real_reciprocal_sqrt(coefficients->flatness + square);
  return cd_conduct(medium, window[at], window[next],
                    undamped * real_decay(coefficients->falloff, square));
}

CD_FORMULA real cd_itk_add_fluxes(cd_stencil stencil, cd_medium medium, bool planar,
                                  const cd_real_coefficients* coefficients, const cd_sample* window,
                                  real sum) {
  CD_FOR_AXES(axis, planar) {
    const int before = CD_CENTRE - cd_window_stride(axis);
    sum = cd_add_net_flux(
        sum, coefficients->weight[axis],
        cd_itk_flux(stencil, medium, planar, coefficients, window, before, axis),
        cd_itk_flux(stencil, medium, planar, coefficients, window, CD_CENTRE, axis));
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
  return real_fma(speed * gradient, coefficients->slope_unit, window[CD_CENTRE].u);
}
