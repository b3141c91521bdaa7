// The noise's spectrum, from the patches that hold the least detail.
#pragma once

#include "solvers/denoising/level.h"

typedef enum cd_band { CD_MEAN, CD_LOW, CD_MIDDLE, CD_HIGH, CD_HIGHEST } cd_band;

// By the frequencies of a patch.
typedef struct cd_noise_spectrum {
  int frequencies;
  cd_band bands[CD_PATCH];
  double power[CD_PATCH]; // over the level
  double doubt;           // from 0 to 1, that any patch is flat; it never falls
  double compression;     // from 0 to 1, that JPEG has rounded away much of the noise
  double fall;            // the flattest patches' power in the low band, over that in the highest
} cd_noise_spectrum;

cd_noise_spectrum cd_white_spectrum(const int side[3]);
double cd_mean_power(const cd_noise_spectrum* self);

// From 0 at one end to 1 at the other, for a decision that has no sharp threshold.
static inline double cd_ramp(double value, double start, double end) {
  return fmin(fmax((value - start) / (end - start), 0), 1);
}

// From patches whose level and detail are known.
void cd_fit_spectrum(cd_noise_spectrum* self, const cd_level_fit* fit);

// The covariance of two samples of a patch, by the index of their lag. As a matrix it is definite.
void cd_autocovariance(const double spectrum[CD_PATCH], const int side[3],
                       double covariance[CD_PATCH]);
