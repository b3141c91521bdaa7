// A Gaussian, or its derivative, sampled out to three sigmas.
#pragma once

#include "kernels/tile_launch.h"

// From the centre on. Those on the other side are the same, or for a derivative their negatives.
typedef struct cd_taps {
  int count;
  double at[CD_MOST_TAPS];
} cd_taps;

// Sigma is in samples, and at most CDIFF_MAX_SCALE. A constant is kept, or a ramp gives its slope.
cd_taps cd_gaussian_taps(double sigma, bool is_derivative);
