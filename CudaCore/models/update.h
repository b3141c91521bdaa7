// One step of any model, for both back ends.
#pragma once

#include "models/faces.h"
#include "models/itk.h"
#include "models/perona_malik.h"

// The flux of a face law. The linear model's is the difference itself.
CD_FORMULA real cd_face_flux(cd_law law, cd_medium medium, const cd_real_coefficients* c, int axis,
                             cd_sample low, cd_sample high) {
  real flux = cd_difference(medium, low, high);
  if (law != CD_LINEAR)
    flux *= cd_edge_function(law, flux * c->slope_scale[axis]);
  return cd_conduct(medium, low, high, flux);
}

CD_FORMULA real cd_flux_ahead(cd_law law, cd_medium medium, bool planar,
                              const cd_real_coefficients* c, const cd_sample* window, int at,
                              int axis) {
  return CD_IS_FACE_LAW(law)
             ? cd_face_flux(law, medium, c, axis, window[at], window[at + cd_window_stride(axis)])
             : cd_itk_flux(law, medium, planar, c, window, at, axis);
}

// The next value of the window's centre.
CD_FORMULA real cd_update(cd_law law, cd_medium medium, bool planar, const cd_real_coefficients* c,
                          const cd_sample* window) {
  real sum = law == CD_ITK_CURVATURE ? 0 : window[CD_CENTRE].u;
  CD_FOR_AXES(axis, planar) {
    const int before = CD_CENTRE - cd_window_stride(axis);
    sum = cd_add_net_flux(sum, c->weight[axis],
                          cd_flux_ahead(law, medium, planar, c, window, before, axis),
                          cd_flux_ahead(law, medium, planar, c, window, CD_CENTRE, axis));
  }
  return law == CD_ITK_CURVATURE ? cd_itk_move_level_set(medium, planar, c, window, sum) : sum;
}
