// The noise that Cuda Denoise finds, as its report tells it.
#include "Noisy.h"

#include <algorithm>
#include <cmath>

namespace {

class NoiseModel : public Denoising {};
ON_BOTH_BACKENDS(NoiseModel);

TEST_P(NoiseModel, OfWhiteNoiseIsOneSigma) {
  for (const Size& size : {largePicture, volume}) {
    run(withNoise(phantom(size), 10));
    EXPECT_NEAR(report.noise[0], 10, 0.5);
    EXPECT_EQ(report.gain, 0);
    EXPECT_EQ(report.correlation_length, 0);
    EXPECT_EQ(report.hot_pixels, 0);
    EXPECT_STREQ(report.warning, "");
  }
}

// Under a Gaussian of 0.7, the correlation falls to 1 / e at 1.4 samples.
TEST_P(NoiseModel, OfBlurredNoiseHasItsCorrelationLength) {
  run(withNoise(phantom(largePicture), 10, true));
  EXPECT_NEAR(report.noise[0], 10, 1.5);
  EXPECT_NEAR(report.correlation_length, 1.4, 0.3);
  EXPECT_TRUE(has(reportText(), "Correlation length: 1."));
}

TEST_P(NoiseModel, OfACameraHasItsGainAndOffset) {
  run(mapped(counted(mapped(phantom(largePicture), 0.2)), 3, 500));
  EXPECT_NEAR(report.gain, 3, 0.3);
  EXPECT_NEAR(report.offset, 500, 3);
  EXPECT_TRUE(has(reportText(), "Photon noise: gain "));
}

TEST_P(NoiseModel, OfACameraIsFoundInAFewBrightNuclei) {
  Image photons = constant({256, 256, 1}, 0);
  for (int64_t i = 0; i < photons.samples(); i++) {
    const Size at = photons.position(i);
    const double radius = std::hypot(double(at[0] % 128 - 60), double(at[1] % 128 - 70));
    photons.values[i] = float(1 + 15 * std::erfc((radius - 12) / 1.7));
  }
  const Image image = withNoise(mapped(counted(photons), 2, 100), 2);
  for (const cdiff_noise type : {CDIFF_AUTOMATIC_NOISE, CDIFF_PHOTON_COUNTS}) {
    settings.noise_type = type;
    EXPECT_LT(error(run(image), mapped(photons, 2, 100)), 0.8) << type;
    EXPECT_NEAR(report.gain, 2, 0.5) << type;
  }
}

TEST_P(NoiseModel, IsFoundWhereEveryPatchHasAnEdge) {
  Image step = constant({9, 9, 1}, 0);
  for (int64_t i = 0; i < step.samples(); i++)
    step.values[i] = step.position(i)[1] < 4 ? 100 : 150;
  for (const unsigned seed : {1, 2, 3, 4}) {
    run(withNoise(step, 5, false, seed));
    EXPECT_NEAR(report.noise[0], 5, 2.5);
  }
}

// Where a window has clipped most of the noise, the rest looks like lone photons.
TEST_P(NoiseModel, OfAWindowedImageIsNotThatOfSparsePhotons) {
  Image image = withNoise(constant(largePicture, 0), 10, true);
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] = std::max(image.values[i] + (image.position(i)[0] < 60 ? 50 : -20), 0.0);
  run(image);
  EXPECT_NEAR(report.correlation_length, 1.4, 0.4);
}

TEST_P(NoiseModel, IsFoundInASmallImageWithNothingFlat) {
  Image grains = constant({64, 64, 1}, 0);
  for (int64_t i = 0; i < grains.samples(); i++) {
    const auto x = double(grains.position(i)[0]), y = double(grains.position(i)[1]);
    const double waves = std::sin(0.5 * x + 0.1 * y) + std::sin(0.45 * y - 0.2 * x);
    grains.values[i] = float(25 * std::tanh(3 * waves));
  }
  for (const unsigned seed : {1, 2, 3}) {
    run(withNoise(grains, 10, false, seed));
    EXPECT_NEAR(report.noise[0], 10, 1.5);
  }
}

TEST_P(NoiseModel, OfPhotonCountsGivesTheSigmaOfTheRoot) {
  settings.noise_type = CDIFF_PHOTON_COUNTS;
  for (const double brightness : {0.05, 1.0}) {
    run(counted(mapped(clean, brightness)));
    EXPECT_NEAR(report.noise[0], 0.5, 0.075);
    EXPECT_TRUE(has(reportText(), "in the square root"));
  }
}

TEST_P(NoiseModel, IsOneForEachComponent) {
  const Image large = phantom(largePicture);
  Image image = withNoise(large, 10);
  image.components = 2;
  image.values = interleaved({image.values, withNoise(large, 4, false, 2).values});
  run(image);
  EXPECT_NEAR(report.noise[0], 4, 0.2);
  EXPECT_NEAR(report.noise[1], 10, 0.5);
}

TEST_P(NoiseModel, IsNotMisledByAZeroBackgroundOrByWhatIsMasked) {
  const Size third{largePicture[0], largePicture[1] / 3, 1};
  const Image large = phantom(largePicture);
  Image zeroed = withNoise(large, 10), masked = withNoise(large, 80);
  const int64_t kept = crop(large, {}, third).samples();
  std::fill(zeroed.values.begin() + kept, zeroed.values.end(), 0);
  std::copy_n(zeroed.values.begin(), kept, masked.values.begin());
  masked.mask.assign(kept, 1);
  masked.mask.resize(masked.samples(), 0);
  for (Image image : {zeroed, masked}) {
    image.values = run(image);
    EXPECT_NEAR(report.noise[0], 10, 0.7);
    EXPECT_LT(error(crop(image, {}, third).values, crop(large, {}, third)), 5);
    EXPECT_STREQ(report.warning, "");
  }
}

TEST_P(NoiseModel, IsFoundAmongScatteredWalls) {
  Image image = withNoise(phantom(largePicture), 10);
  for (int64_t i = 0; i < image.samples(); i += 7)
    image.values[i] = NAN;
  run(image);
  EXPECT_NEAR(report.noise[0], 10, 0.7);
}

TEST_P(NoiseModel, OfLabelsOrOfASmoothFieldIsNone) {
  Image labels = clean, wave = phantom(volume);
  labels.type = CDIFF_UINT8;
  for (int64_t i = 0; i < wave.samples(); i++)
    wave.values[i] = float(std::sin(double(wave.position(i)[0] + wave.position(i)[2]) / 4));
  for (const Image& image : {mapped(labels, 1.0 / 50), wave, clean}) {
    EXPECT_TRUE(nearInRange(run(image), image.values, image, 1e-4)) << describe(image);
    EXPECT_TRUE(has(reportText(), "Noise: none found")) << describe(image);
  }
}

TEST_P(NoiseModel, OfDoubledPixelsIsNotThatOfLabels) {
  Image image = noisy;
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] = image.values[i / 2 * 2];
  run(image);
  EXPECT_NEAR(report.noise[0], 10, 2);
}

// As JPEG does: the cosine coefficients of each block of 8 x 8 are rounded, the high ones coarsely.
Image compressed(const Image& image) {
  const auto basis = [](int frequency, int sample) {
    return std::sqrt(frequency == 0 ? 0.125 : 0.25) *
           std::cos(M_PI * frequency * (sample + 0.5) / 8);
  };
  Image result = constant(image.size, 0);
  for (int64_t y = 0; y < image.size[1]; y += 8)
    for (int64_t x = 0; x < image.size[0]; x += 8)
      for (int k = 0; k < 64; k++) {
        const auto at = [&](int n) { return image.index({x + n % 8, y + n / 8, 0}); };
        const auto weight = [&](int n) { return basis(k % 8, n % 8) * basis(k / 8, n / 8); };
        const int step = 6 + 5 * (k % 8 + k / 8);
        double coefficient = 0;
        for (int n = 0; n < 64; n++)
          coefficient += weight(n) * image.values[at(n)];
        for (int n = 0; n < 64; n++)
          result.values[at(n)] += weight(n) * step * std::round(coefficient / step);
      }
  return mapped(result, 1);
}

TEST_P(NoiseModel, IsWhatCompressionHasLeft) {
  const Image flat = constant({160, 160, 1}, 100), image = compressed(withNoise(flat, 10));
  const double left = error(image.values, flat);
  EXPECT_LT(error(run(image), flat), left / 2);
  EXPECT_NEAR(report.noise[0], left, 0.2 * left);
}

TEST_P(NoiseModel, NeedsTheLevelOfAnImageTooSmallToMeasure) {
  const Image tiny = withNoise(constant({3, 2, 2}, 50), 10);
  EXPECT_EQ(attempt(Request(tiny)), CDIFF_INVALID);
  EXPECT_TRUE(has(message(), "Noise Level"));
  settings.noise_level = 10;
  EXPECT_LT(error(run(tiny), constant(tiny.size, 50)), error(tiny.values, constant(tiny.size, 50)));
}

TEST_P(NoiseModel, TakesAGivenLevel) {
  settings.noise_level = 2;
  EXPECT_GT(error(run(noisy), clean), 8);
  EXPECT_DOUBLE_EQ(report.noise[0], 2);
  settings.noise_type = CDIFF_PHOTON_COUNTS;
  settings.noise_level = 0.5;
  EXPECT_LT(error(run(counted(clean)), clean), error(counted(clean).values, clean) / 2);
  EXPECT_DOUBLE_EQ(report.noise[0], 0.5);
}

TEST_P(NoiseModel, IsReusedAtAnotherStrength) {
  run(noisy);
  EXPECT_FALSE(report.tuning_reused);
  settings.strength = 0.5;
  const Values result = run(noisy);
  EXPECT_TRUE(report.tuning_reused);
  context = makeContext();
  EXPECT_TRUE(sameBits(run(noisy), result));
}

TEST_P(NoiseModel, IsMeasuredAgainWhenAnythingElseChanges) {
  Image image = crop(noisy, {}, {30, 24, 1});
  const auto measures = [&] { return run(image), !report.tuning_reused; };
  EXPECT_TRUE(measures());
  EXPECT_FALSE(measures());
  image.values.back() += 1;
  EXPECT_TRUE(measures());
  std::swap(image.size[0], image.size[1]);
  EXPECT_TRUE(measures());
  image = withWalls(image, Walls::Mask);
  EXPECT_TRUE(measures());
  settings.noise_level = 1;
  EXPECT_TRUE(measures());
  settings.noise_type = CDIFF_PHOTON_COUNTS;
  EXPECT_TRUE(measures());
}

} // namespace
