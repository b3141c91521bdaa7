// The noise of one component, or of a mixture of them, from a subsample. The variance of a patch's
// cosine coefficient is a level, which depends on brightness and position, times a spectrum.
#pragma once

#include "solvers/denoising/spectrum.h"

enum { CD_BACKGROUND_RUN = 6 }; // the longest

// All are doubles, so that ranks can trade it. Values are as working memory has them.
typedef struct cd_noise {
  double sigma; // the usual one; 0 if there is no noise
  cd_noise_level level;
  double spectrum[CD_PATCH]; // by frequency, with a mean of 1
  double power[CD_PATCH];    // of the image with its noise, in the same units
  double texture;            // the share of detail in the low frequencies of the quiet patches
  double gain, offset;       // the variance is about gain * (brightness - offset), unless that is 0
  double photon;             // the height of one, for the tail of the distribution
  double rician_variance;    // of a magnitude's parts, where the position's factor is 1
  double background;         // the usual value of its constant patches
  double background_run;     // so many of that in a line are background too, unless this is 0
  double is_masked;          // that is the outside of a mask
  double is_sparse;          // most samples have no photon
} cd_noise;

typedef struct cd_noise_spec {
  cdiff_noise type;
  double sigma;          // 0 if it is to be measured; for photon counts, of the square root
  double zero, greatest; // the brightness that stands for 0, and the greatest in the image
} cd_noise_spec;

cdiff_status cd_measure_noise(cd_noise* noise, const cd_job* job, const cd_noise_spec* spec,
                              const cd_subsample* subsample, cd_mixture mixture);

// Multiplies its sigma.
void cd_scale_noise(cd_noise* noise, double factor);
