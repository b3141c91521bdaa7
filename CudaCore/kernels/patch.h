// Patches, the small boxes of samples that denoising measures and filters.
#pragma once

#include "platform/numbers.h"

#include <stdlib.h>

enum { CD_PATCH = 64 }; // samples: a cube of 4 or a square of 8

// A patch's own axes are a permutation of the grid's. A square lies along the first two.
typedef struct cd_patch_shape {
  bool is_square;
  int axes[3];
} cd_patch_shape;

static inline CD_HOST_DEVICE int cd_patch_side(bool is_square, int axis) {
  return !is_square ? 4 : axis < 2 ? 8 : 1;
}

// How far from a reference patch its group is sought. A wider search gains nothing measurable.
static inline CD_HOST_DEVICE int cd_search_radius(bool is_square, int axis) {
  return !is_square ? 3 : axis < 2 ? 8 : 0;
}

// The samples that such a search sees.
static inline CD_HOST_DEVICE int cd_search_window(bool is_square, int axis) {
  return cd_patch_side(is_square, axis) + 2 * cd_search_radius(is_square, axis);
}

// From one reference patch to the next.
static inline CD_HOST_DEVICE int cd_reference_stride(bool is_square, int axis) {
  return !is_square ? 4 : axis < 2 ? 6 : 1;
}

static inline int cd_count_axes(const int side[3]) {
  return (side[0] > 1) + (side[1] > 1) + (side[2] > 1);
}

// One coordinate of a sample or a frequency of a patch with these sides.
static inline CD_HOST_DEVICE int cd_coordinate(const int side[3], unsigned index, int axis) {
  return (int)(index / (axis == 0 ? 1 : axis == 1 ? side[0] : side[0] * side[1]) % side[axis]);
}

// The distances between two samples along the axes, as the index of a sample.
static inline CD_HOST_DEVICE int cd_lag_between(const int side[3], int from, int to) {
  const int x = abs(cd_coordinate(side, from, 0) - cd_coordinate(side, to, 0));
  const int y = abs(cd_coordinate(side, from, 1) - cd_coordinate(side, to, 1));
  const int z = abs(cd_coordinate(side, from, 2) - cd_coordinate(side, to, 2));
  return x + side[0] * (y + side[1] * z);
}

// ---- The noise's level --------------------------------------------------------------------------
//
// Its variance is a broken line in the brightness, times 2 to the power of a series in the
// position. The series has a term for each product of cosines, one an axis, whose orders add up to
// at most 4.

enum { CD_KNOTS = 12, CD_ORDERS = 5, CD_POSITION_TERMS = 35 };

#define CD_FOR_POSITION_TERMS(x, y, z)                                                             \
  for (int z = 0; z < CD_ORDERS; z++)                                                              \
    for (int y = 0; y < CD_ORDERS - z; y++)                                                        \
      for (int x = 0; x < CD_ORDERS - z - y; x++)

// About cos(order * pi * place), for a place from 0 to 1. A cubic stands in for the first order,
// and Chebyshev's recurrence gives the rest.
static inline CD_HOST_DEVICE void cd_cosines_at(float place, float cosines[CD_ORDERS]) {
  const float t = 1 - 2 * place;
  cosines[0] = 1;
  cosines[1] = t * (3 - t * t) / 2;
  for (int order = 2; order < CD_ORDERS; order++)
    cosines[order] = 2 * cosines[1] * cosines[order - 1] - cosines[order - 2];
}

#define CD_NOISE_LEVEL(T)                                                                          \
  struct {                                                                                         \
    T knots[CD_KNOTS], variances[CD_KNOTS]; /* the line is level past its ends */                  \
    T terms[CD_POSITION_TERMS];                                                                    \
    T least_power; /* the series is kept between this and 0 */                                     \
  }

// For Rician noise with a sigma of 1: the square of a magnitude's mean, less that of its amplitude.
// The fraction is a fit, exact at an amplitude of 0 and within 0.01 at any other.
static inline CD_HOST_DEVICE float cd_rician_excess(float squared_mean) {
  const float of_noise_alone = (float)M_PI_2;
  const float above = squared_mean > of_noise_alone ? squared_mean - of_noise_alone : 0;
  return 1 + 1 / (1 / (of_noise_alone - 1) + above * (0.8F + 0.095F * above));
}
