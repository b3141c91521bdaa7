// What the stencils' kernels are told of a model.
#pragma once

#include "kernels/stencils.h"

// What a kernel must allow for. Two media give the same bits on data that both take.
typedef enum cd_medium {
  CD_OPEN,   // numbers only
  CD_WALLED, // and walls, which are NaN
  CD_VARYING // and a second field of resistances, peak diffusivity / (2 * diffusivity)
} cd_medium;

// A pair of sums over the image that a model is tuned by. Lengths are in finest spacings.
typedef enum cd_statistic {
  CD_NO_STATISTIC,
  CD_SLOPE_SIZES,    // of |slope| and of sqrt |slope|, over faces
  CD_ROOT_SIZES,     // the same, over a field of squared slopes
  CD_GRADIENT_ENERGY // of |gradient|^2 and of 1, over samples that are not walls
} cd_statistic;

// D, dt, the spacing and the image's scale are folded into these in double, so that the update sees
// numbers near 1 whatever the units.
#define CD_COEFFICIENTS(T)                                                                         \
  T weight[3];      /* of the net flux along each axis */                                          \
  T slope_scale[3]; /* turns a difference into a slope in units of the image's own */              \
  T falloff;        /* ITK: conductance is exp(-falloff * slope^2) */                              \
  T flatness;       /* curvature: added to slope^2 before dividing by its root */                  \
  T slope_unit;     /* curvature: turns such a slope back into a difference */

typedef struct cd_coefficients {
  CD_COEFFICIENTS(double)
} cd_coefficients;

// One term of a Chebyshev series; chebyshev.h has the recurrence.
typedef struct cd_term {
  bool first, adds, last; // `adds` is set on every second term, the first and the last among them
  double shares[2];       // in the sum, of the change before this term and after it
} cd_term;
