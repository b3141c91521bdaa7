// A cosine coefficient's context is the power of the other frequencies of its patch, and mostly of
// those near its own (Chang, Yu and Vetterli, 2000). Detail raises the two together. Noise in one
// is nearly independent of that in the other, so choosing patches by context hardly biases it.
#pragma once

#include "solvers/denoising/spectrum.h"

enum { CD_QUIETEST, CD_QUIET, CD_QUIET_SHARES };

// Mean squares over the level, for each frequency but the first.
typedef struct cd_context_powers {
  bool are_few;         // the patches that show the noise, as among lone photons; all then count
  int patches;          // that count
  double all[CD_PATCH]; // of all those
  double quiet[CD_QUIET_SHARES][CD_PATCH]; // of the fortieth and the fifth with the least context
} cd_context_powers;

// `guess` says how much noise the context's frequencies have.
cd_context_powers cd_find_context_powers(const cd_noise_spectrum* guess, const cd_level_fit* fit);
