// Images with noise, for the tests of Cuda Denoise.
#pragma once

#include "Fixture.h"

inline constexpr Size picture{72, 60, 1}, largePicture{180, 150, 1}, volume{36, 32, 28};

// A bright ball and a slanted bar on a gentle slope, from 20 to 200.
Image phantom(Size size);

// No patch of it is flat. The steeper it is, the more it has two levels.
Image foam(Size size, double frequency, double steepness);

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

  Image blurred(Image image, double width) {
    settings.filter = CDIFF_FILTER_DIFFUSION;
    settings.gaussian_width = width;
    image.values = run(image);
    settings.filter = CDIFF_FILTER_DENOISE;
    return image;
  }

  const Image clean = phantom(picture), noisy = withNoise(clean, 10);
};
