// In a foam, a powder or dense tissue no patch is flat, and the fits take detail for noise. Detail
// only adds variance, so whatever shows least of it bounds the noise from above.
#pragma once

#include "solvers/denoising/spectrum.h"

// Lowers the spectrum to the white noise that all patches show, as far as the rest is likely to be
// detail.
void cd_limit_to_noise_floor(cd_noise_spectrum* spectrum, const cd_level_fit* fit);

// Where beads, stars or tracers crowd the whole image, lowers the spectrum to that white noise too.
void cd_limit_among_beads(cd_noise_spectrum* spectrum, const cd_level_fit* fit);

// In a fine mixture of phases, lowers the noise to what the tails of the image's histogram allow.
// False if memory is short.
bool cd_limit_to_histogram(cd_noise_spectrum* spectrum, cd_level_fit* fit);

// Lowers the noise to what the flattest few samples of the patches show, if those have two levels.
void cd_limit_to_flattest_blocks(cd_level_fit* fit, cd_noise_spectrum* spectrum);

// Where most patches have walls, their outline turns any slope into high frequencies. This lowers
// the noise to what the blocks without a wall show.
void cd_limit_among_walls(cd_noise_spectrum* spectrum, const cd_level_fit* fit);
