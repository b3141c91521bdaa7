// The cosine spectra of the patches of a subsample, and which of them may show its noise.
#pragma once

#include "solvers/denoising/subsample.h"

// Weights on the subsample's components, for the values whose noise is measured and for the
// brightness that it depends on.
typedef struct cd_mixture {
  const double *values, *brightness;
  const double* outside; // a value that stands for a wall, or NULL
} cd_mixture;

typedef struct cd_patch_power {
  float cosines[CD_PATCH]; // the coefficients by frequency, with x fastest; 0 for the mean
  double brightness;
  double sample;         // the first that is no wall
  double least_variance; // of its blocks of 2 x 2 x 2, 3 x 3 or 7 samples; infinite if clipped
  float place[3];        // of its centre, as shares of the image
  float peak;            // the greatest square from its mean, over the mean square
  float repeats;         // the share of its samples that equal the next, along the axis with fewest
  bool is_constant;
  bool varies; // or else it is constant, or has too many walls
  bool is_usable;
} cd_patch_power;

// Zero holds nothing.
typedef struct cd_patch_powers {
  const cd_subsample* subsample;
  cd_mixture mixture;
  cd_patch_power* patches; // box by box
  int count, frequencies;
  double* scratch;   // a number for each patch
  bool has_data;     // in enough samples side by side
  bool has_walls;    // in most patches, which count all the same
  bool is_sparse;    // lone samples on a flat ground are common, as with few photons
  double background; // the median of the constant patches, or NaN
  double roughness;  // the usual square of a sixth difference, or infinite if that is not known
  double usual_peak; // 1 for white noise, and less if patches have two levels
  int usable;        // 0 if the image has no noise
} cd_patch_powers;

#define CD_FOR_USABLE(i, powers)                                                                   \
  for (int i = 0; i < (powers)->count; i++)                                                        \
    if ((powers)->patches[i].is_usable)

// False if memory is short. Release them either way.
bool cd_find_patch_powers(cd_patch_powers* self, const cd_subsample* subsample, cd_mixture mixture,
                          int threads);
void cd_release_patch_powers(cd_patch_powers* self);

// The mixture's values in one of the boxes.
void cd_read_box(const cd_patch_powers* self, int box, double values[CD_MOST_BOX]);

// The sum of the squares of its coefficients, under these weights.
static inline double cd_weighted_power(const cd_patch_power* patch, const float weights[CD_PATCH]) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int k = 0; k < CD_PATCH; k++)
    sum += weights[k] * patch->cosines[k] * patch->cosines[k];
  return sum;
}

// The orthonormal cosine transform of a side: its weight on a sample for a frequency.
static inline double cd_cosine_basis(int side, int frequency, int sample) {
  return sqrt((frequency == 0 ? 1.0 : 2.0) / side) * cos(M_PI * frequency * (sample + 0.5) / side);
}

// As a share of the highest along an axis.
static inline double cd_frequency_along(const int side[3], int index, int axis) {
  return (double)cd_coordinate(side, index, axis) / side[axis];
}
