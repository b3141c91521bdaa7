// A spectrum of noise, by the frequencies of a patch.
#pragma once

#include "solvers/denoising/level.h"

typedef enum cd_band { CD_MEAN, CD_LOW, CD_MIDDLE, CD_HIGH, CD_HIGHEST } cd_band;

typedef struct cd_noise_spectrum {
  int frequencies;
  double places[CD_PATCH][3]; // along each axis, as shares of the highest frequency
  double reach;               // within which frequencies are neighbours
  cd_band bands[CD_PATCH];
  double power[CD_PATCH]; // over the level
  double compression;     // from 0 to 1, that JPEG has rounded away much of the noise
  double finest_detail;   // the share of the highest band's power that the quiet patches lack

  // Of the quiet patches.
  double fall;    // their power in the low band, over that in the highest
  double texture; // the share of the former that is detail
  double doubt;   // from 0 to 1, that all they have above the highest band is detail
} cd_noise_spectrum;

cd_noise_spectrum cd_white_spectrum(const int side[3]);
void cd_make_white(cd_noise_spectrum* self, double power);

double cd_mean_power(const cd_noise_spectrum* self);
double cd_greatest_power(const cd_noise_spectrum* self); // but for that of a patch's mean

// Of some values by frequency. NaN if the band is empty.
double cd_mean_in_band(const cd_noise_spectrum* self, const double* values, cd_band band);

double cd_square_distance(const cd_noise_spectrum* self, int frequency, int other);

// From 0 at one end to 1 at the other, for a decision that has no sharp threshold.
static inline double cd_ramp(double value, double start, double end) {
  return fmin(fmax((value - start) / (end - start), 0), 1);
}

// The covariance of two samples of a patch, by the index of their lag. As a matrix it is definite.
void cd_autocovariance(const double spectrum[CD_PATCH], const int side[3],
                       double covariance[CD_PATCH]);
