// What the spectra of the noise and of the image say of how to filter it. Their frequencies are
// those of a patch with these sides. Times are in squares of the finest spacing.
#pragma once

#include "solvers/denoising/noise.h"

// How many of the noise's samples are worth one that is independent: 1 if it is white.
double cd_redundancy(const cd_noise* noise, const int side[3]);

// From 0 to 1, that the image has nothing but white noise above its lowest frequencies.
double cd_smoothness(const cd_noise* noise, const int side[3]);

// The time of linear diffusion that would leave the least error.
double cd_best_blur_time(const cd_noise* noise, const int side[3], const cd_metric* metric);

// The longest time that spares a pattern too fine to have a slope. Infinite if there is none.
double cd_longest_blur_time(const cd_noise* noise, const int side[3], const cd_metric* metric);
