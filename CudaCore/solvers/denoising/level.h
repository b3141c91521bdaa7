// How the noise's variance depends on the brightness and on the position: a weighted fit to what
// each patch shows.
#pragma once

#include "solvers/denoising/patch_powers.h"

typedef CD_NOISE_LEVEL(double) cd_noise_level;

typedef struct cd_observation {
  double variance; // that the patch shows
  double fitted;
  double by_position; // the factor of that which the position gives
  double weight;      // in the fit of the law
  double trust;       // the factor on that in the fit of what the law leaves
} cd_observation;

static inline cd_observation cd_plain_observation(double variance, double guess) {
  return (cd_observation){variance, guess, .by_position = 1, .weight = 1, .trust = 1};
}

typedef struct cd_level_fit {
  const cd_patch_powers* powers;
  cdiff_noise type;
  double zero;     // the brightness that stands for 0
  double greatest; // and the greatest in the image
  int threads;
  cd_observation* observations; // one for each patch
  double scatter;               // the variance that chance gives the logarithm of one
  double doubt;                 // from 0 to 1, that they differ by detail and not by noise

  cd_noise_level level;
  double gain, variance_at_first; // of the straight line that it bends, from the first knot
  double over_law[CD_KNOTS];      // the logarithm of the level over the law, at each knot
  double bend;                    // their standard deviation
  double rician_variance;         // of the noise before a magnitude was taken
} cd_level_fit;

// Of a member of the usable patches' observations.
double cd_quantile_at(const cd_level_fit* self, size_t offset, double share);
#define CD_QUANTILE_OF(self, member, share)                                                        \
  cd_quantile_at(self, offsetof(cd_observation, member), share)

// Places the knots among the usable patches' brightnesses, and takes each variance for its own
// guess.
void cd_start_level_fit(cd_level_fit* self);

// Takes each observation's `fitted` and `by_position` for a guess, and improves them. False if
// memory is short.
bool cd_fit_level(cd_level_fit* self);

// Completes the level for a kernel, times a factor.
void cd_finish_level_fit(cd_level_fit* self, double factor);
