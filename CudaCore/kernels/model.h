// What the host knows of a model: its stability limit, and how to find its coefficients.
#pragma once

#include "cuda_diffusion.h"
#include "kernels/stencils.h"

// How the samples of a model are joined. Each scheme has methods of its own.
typedef enum cd_discretization {
  CD_STENCIL,         // by a stencil, one component at a time
  CD_SHARED_STENCIL,  // by a stencil that sees all components
  CD_BELOW_THRESHOLD, // to those neighbours that differ little
  CD_GIVEN_TENSORS,   // by the links of the diffusivity array
  CD_ENHANCING,       // by those of the image's own structure
  CD_DENOISING,       // the same, for a time that the image sets too
  CD_HEAT,            // linearly, with sources, capacities, or what is held
  CD_STEADY           // the same, for ever
} cd_discretization;

// What the field holds. Each medium gives the bits of the one before it where the two agree.
typedef enum cd_medium {
  CD_OPEN,   // numbers only
  CD_WALLED, // and walls, which are NaN
  CD_VARYING // and a second field of resistances, peak diffusivity / (2 * diffusivity)
} cd_medium;

// Two sums over the image. Lengths are in units of the finest spacing.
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
  T gain;           /* curvature: turns such a slope back into a difference */

typedef struct cd_coefficients {
  CD_COEFFICIENTS(double)
} cd_coefficients;

// One term of a Chebyshev series; series.h has the recurrence.
typedef struct cd_term {
  bool first, adds, last; // `adds` is set on every second term, the first and the last among them
  double shares[2];       // in the sum, of the change before this term and after it
} cd_term;

// Axes that do not diffuse have a weight, a closeness and a spacing of 0.
typedef struct cd_metric {
  double finest;       // the least spacing of an axis that diffuses
  double closeness[3]; // finest / spacing
  double weight[3];
  double spacing[3];
} cd_metric;

// How well a face along an axis conducts, beside one of the finest spacing and a weight of 1.
static inline double cd_face_weight(const cd_metric* metric, int axis) {
  return metric->weight[axis] * metric->closeness[axis] * metric->closeness[axis];
}

typedef struct cd_model {
  cd_discretization discretization; // unless the image or the filter calls for another
  cd_stencil stencil;
  double automatic_step; // or 0, for half the stability limit
  int time_power;        // the stability limit goes with this power of the spacing
  int weight_power;      // and a weight with this power of the closeness
  // 1 / the stability limit, for D = 1 and a finest spacing of 1. NULL if a step is never split.
  double (*stiffness)(const struct cd_model* model, const cd_metric* metric);
  cd_statistic statistic;
  bool every_step; // the statistic is needed before each step, not only the first
  // Sets all coefficients but the weights, for a field that holds the image times `scale`. Returns
  // the contrast in world units, or 0.
  double (*tune)(const cdiff_settings* settings, const cd_metric* metric, double scale,
                 const double sums[2], cd_coefficients* coefficients);
  double cost; // of a step on the CPU, in linear steps
} cd_model;

cd_model cd_model_for(const cdiff_settings* settings);

// Measures slopes in a unit, which is a difference over the finest spacing.
void cd_scale_slopes(const cd_metric* metric, double unit, cd_coefficients* coefficients);
