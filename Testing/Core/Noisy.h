// Images with noise, for the tests of Cuda Denoise.
#pragma once

#include "Fixture.h"

inline constexpr Size picture{72, 60, 1}, largePicture{180, 150, 1}, volume{36, 32, 28};

// A bright ball and a slanted bar on a gentle slope, from 20 to 200.
Image phantom(Size size);

// With `blurred`, the noise has been through a Gaussian of 0.7 samples along x and y.
Image withNoise(Image image, double sigma, bool blurred = false, unsigned seed = 1);

// Poisson's distribution, about each value.
Image counted(Image image);

double mean(const Values& values);

// The root of the mean square.
double error(Values values, const Image& clean);

class Denoising : public OnBackend {
protected:
  Denoising() { settings.filter = CDIFF_FILTER_DENOISE; }

  const Image clean = phantom(picture), noisy = withNoise(clean, 10);
};
