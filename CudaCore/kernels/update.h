// One step of any law, for both back ends.
#pragma once

#include "kernels/faces.h"
#include "kernels/itk.h"
#include "kernels/linear.h"
#include "kernels/perona_malik.h"

CD_FORMULA real cd_face_flux(cd_law law, cd_medium medium, const cd_real_coefficients* coefficients,
                             int axis, cd_sample low, cd_sample high) {
  real flux = cd_difference(medium, low, high);
#define CD_DAMP_FLUX(LAW, conductance)                                                             \
  case LAW: flux *= conductance(flux * coefficients->slope_scale[axis]); break;
  switch (law) { CD_FACE_LAWS(CD_DAMP_FLUX) }
  return cd_conduct(medium, low, high, flux);
}

// Adds a step's change of the window's centre, for a face law.
CD_FORMULA real cd_add_face_fluxes(cd_law law, cd_medium medium, bool planar,
                                   const cd_real_coefficients* coefficients,
                                   const cd_sample* window, real sum) {
  const cd_sample* centre = &window[CD_CENTRE];
  CD_FOR_AXES(axis, planar) {
    const int stride = cd_window_stride(axis);
    sum = cd_add_net_flux(sum, coefficients->weight[axis],
                          cd_face_flux(law, medium, coefficients, axis, centre[-stride], *centre),
                          cd_face_flux(law, medium, coefficients, axis, *centre, centre[stride]));
  }
  return sum;
}

// The next value of the window's centre.
CD_FORMULA real cd_update(cd_law law, cd_medium medium, bool planar,
                          const cd_real_coefficients* coefficients, const cd_sample* window) {
#define CD_UPDATE_WINDOW(LAW, update)                                                              \
  case LAW: return update(medium, planar, coefficients, window);
  switch (law) { CD_WINDOW_LAWS(CD_UPDATE_WINDOW) }
  return cd_add_face_fluxes(law, medium, planar, coefficients, window, window[CD_CENTRE].u);
}
