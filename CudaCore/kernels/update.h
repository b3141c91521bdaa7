// One step of any stencil, for both back ends.
#pragma once

#include "kernels/faces.h"
#include "kernels/itk.h"
#include "kernels/linear.h"
#include "kernels/perona_malik.h"

CD_FORMULA real cd_face_flux(cd_stencil stencil, cd_medium medium,
                             const cd_real_coefficients* coefficients, int axis, cd_sample low,
                             cd_sample high) {
  real flux = cd_difference(medium, low, high);
#define CD_DAMP_FLUX(STENCIL, conductance)                                                         \
  case STENCIL: flux *= conductance(flux * coefficients->slope_scale[axis]); break;
  switch (stencil) { CD_FACE_STENCILS(CD_DAMP_FLUX) }
  return cd_conduct(medium, low, high, flux);
}

// Adds a step's change of the window's centre, for a face stencil.
CD_FORMULA real cd_add_face_fluxes(cd_stencil stencil, cd_medium medium, bool planar,
                                   const cd_real_coefficients* coefficients,
                                   const cd_sample* window, real sum) {
  const cd_sample* centre = &window[CD_CENTRE];
  CD_FOR_AXES(axis, planar) {
    const int stride = cd_window_stride(axis);
    sum =
        cd_add_net_flux(sum, coefficients->weight[axis],
                        cd_face_flux(stencil, medium, coefficients, axis, centre[-stride], *centre),
                        cd_face_flux(stencil, medium, coefficients, axis, *centre, centre[stride]));
  }
  return sum;
}

// The next value of the window's centre.
CD_FORMULA real cd_update(cd_stencil stencil, cd_medium medium, bool planar,
                          const cd_real_coefficients* coefficients, const cd_sample* window) {
#define CD_UPDATE_WINDOW(STENCIL, update)                                                          \
  case STENCIL: return update(medium, planar, coefficients, window);
  switch (stencil) { CD_WINDOW_STENCILS(CD_UPDATE_WINDOW) }
  return cd_add_face_fluxes(stencil, medium, planar, coefficients, window, window[CD_CENTRE].u);
}
