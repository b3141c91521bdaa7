// What all models share: samples, the faces between them, and the step that fluxes make.
#pragma once

#include "kernels/coefficients.h"
#include "kernels/real.h"

typedef struct cd_sample {
  real u;          // NaN in a wall, and so it stays
  real resistance; // CD_VARYING only
} cd_sample;

// The samples around one, which is at CD_CENTRE. Only those that a formula reads are ever loaded.
enum { CD_WINDOW = 27, CD_CENTRE = 13 };

CD_FORMULA int cd_window_stride(int axis) {
  return axis == 0 ? 1 : axis == 1 ? 3 : 9;
}

// A planar image has no y axis.
#define CD_FOR_AXES(axis, planar)                                                                  \
  CD_UNROLL                                                                                        \
  for (int axis = 0; axis < 3; axis += (planar) ? 2 : 1)

typedef struct cd_real_coefficients {
  CD_COEFFICIENTS(real)
} cd_real_coefficients;

// Saturates, so that no formula multiplies 0 by infinity or divides by 0.
static inline real cd_narrow_positive(double x) {
  return (real)fmin(fmax(x, REAL_LIMIT(MIN)), REAL_LIMIT(MAX) / 2);
}

static inline cd_real_coefficients cd_narrow(const cd_coefficients* wide) {
  cd_real_coefficients narrow;
  for (int axis = 0; axis < 3; axis++) {
    narrow.weight[axis] = (real)wide->weight[axis];
    narrow.slope_scale[axis] = (real)fmin(wide->slope_scale[axis], REAL_LIMIT(MAX));
  }
  narrow.falloff = cd_narrow_positive(wide->falloff);
  narrow.flatness = cd_narrow_positive(wide->flatness);
  narrow.slope_unit = (real)wide->slope_unit;
  return narrow;
}

// The difference across a face, or 0 if a wall closes it.
CD_FORMULA real cd_difference(cd_medium medium, cd_sample low, cd_sample high) {
  const real difference = high.u - low.u;
  return medium != CD_OPEN && isnan(difference) ? 0 : difference;
}

// The difference across the face between window[at] and the next sample along the axis.
CD_FORMULA real cd_difference_ahead(cd_medium medium, const cd_sample* window, int at, int axis) {
  return cd_difference(medium, window[at], window[at + cd_window_stride(axis)]);
}

// Twice the central difference at window[at].
CD_FORMULA real cd_difference_across(cd_medium medium, const cd_sample* window, int at, int axis) {
  return cd_difference_ahead(medium, window, at - cd_window_stride(axis), axis) +
         cd_difference_ahead(medium, window, at, axis);
}

// Scales a flux by the harmonic mean of the two diffusivities.
CD_FORMULA real cd_conduct(cd_medium medium, cd_sample low, cd_sample high, real flux) {
  return medium == CD_VARYING ? flux * real_reciprocal(low.resistance + high.resistance) : flux;
}

// Adds one axis's share of a step. Equal fluxes add exactly 0, so a constant stays constant.
CD_FORMULA real cd_add_net_flux(real u, real weight, real behind, real ahead) {
  return real_fma(weight, ahead - behind, u);
}
