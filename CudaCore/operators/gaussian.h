// A Gaussian, or its derivative, sampled out to three sigmas.
#pragma once

#include "kernels/tile_launch.h"

// The taps from the centre on. The other side's are the same, or negated for a derivative.
typedef struct cd_taps {
  int count;
  double at[CD_MOST_TAPS];
} cd_taps;

// Sigma is in samples, and at most CDIFF_MAX_SCALE. A constant is kept, or a ramp gives its slope.
cd_taps cd_gaussian_taps(double sigma, bool is_derivative);

// One pass along an axis from a field to another, with the taps times a share.
cd_tile_launch cd_blur_launch(const cd_taps* taps, double share, int axis, int from, int to);
