// The noise's spectrum, from the patches in which each frequency holds the least detail.
#pragma once

#include "solvers/denoising/spectrum.h"

// Takes it for a guess, and improves it. The patches' level is known.
void cd_fit_spectrum(cd_noise_spectrum* self, const cd_level_fit* fit);
