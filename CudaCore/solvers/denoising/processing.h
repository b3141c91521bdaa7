// Traces of what was done to an image after it was taken: a mask, rounding and compression.
#pragma once

#include "solvers/denoising/patch_powers.h"

// The lower quartile of the steps from the background to the samples beside it, or 0.
double cd_find_step_from_background(const cd_patch_powers* powers);

// JPEG codes blocks of 8 x 8 one by one, so every eighth step between samples is greater. This is
// by what factor, along two axes.
double cd_find_blockiness(const cd_patch_powers* powers);

// Whether the background's value is scattered among the others, as where there is no photon.
bool cd_is_background_ragged(const cd_patch_powers* powers);

// That of white noise, from blocks so small that they fit in a thin mask (Donoho and Johnstone,
// 1994). 0 if those are too few.
double cd_find_finest_sigma(const cd_patch_powers* powers);

// The least difference of two neighbours that is not 0: the unit that values were rounded to.
double cd_find_least_step(const cd_patch_powers* powers);
