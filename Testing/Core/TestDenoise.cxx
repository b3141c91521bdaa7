// Edge-enhancing diffusion that tunes itself, judged against the clean image.
#include "Fixture.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace {

// In the first, so many samples lie at an edge that the noise seems a sixth larger than it is.
constexpr Size picture{72, 60, 1}, largePicture{180, 150, 1}, volume{36, 32, 28};

// A bright ball and a slanted bar on a gentle slope, from 20 to 200.
Image phantom(Size size) {
  Image image = constant(size, 0);
  for (int64_t i = 0; i < image.samples(); i++) {
    Vector at{};
    for (int a = 0; a < 3; a++)
      at[a] = (double(image.position(i)[a]) + 0.5) / double(size[a]);
    const bool inBall = std::hypot(at[0] - 0.35, at[1] - 0.4, at[2] - 0.5) < 0.28;
    const bool inBar = std::abs(at[0] + 0.5 * at[1] - 1.1) < 0.12;
    image.values[i] = (inBall ? 180 : inBar ? 100 : 20) + 20 * at[0] * at[1];
  }
  return mapped(image, 1);
}

// The distributions of <random> differ between standard libraries.
double uniform(std::mt19937& random) {
  return std::ldexp(double(random()) + 0.5, -32);
}

// With `blurred`, the noise has been through a Gaussian of 0.7 samples along x and y.
Image withNoise(Image image, double sigma, bool blurred = false, unsigned seed = 1) {
  std::mt19937 random(seed);
  Values white(image.values.size());
  for (double& value : white) {
    const double radius = std::sqrt(-2 * std::log(uniform(random)));
    value = radius * std::cos(2 * M_PI * uniform(random));
  }
  const int radius = blurred ? 2 : 0;
  for (int64_t i = 0; i < image.samples(); i++) {
    double sum = 0, squares = 0;
    for (int y = -radius; y <= radius; y++)
      for (int x = -radius; x <= radius; x++) {
        const double tap = std::exp(-(x * x + y * y) / (2 * 0.7 * 0.7));
        sum += tap * white[(i + y * image.size[0] + x + image.samples()) % image.samples()];
        squares += tap * tap;
      }
    image.values[i] += sigma * sum / std::sqrt(squares);
  }
  return mapped(image, 1);
}

// Poisson's distribution, about each value.
Image counted(Image image) {
  std::mt19937 random(1);
  for (double& value : image.values) {
    double left = value;
    for (value = 0; (left += std::log(uniform(random))) > 0;)
      value++;
  }
  return image;
}

double mean(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
}

// The root of the mean square.
double error(Values values, const Image& clean) {
  for (size_t i = 0; i < values.size(); i++)
    values[i] = std::pow(values[i] - clean.values[i], 2);
  return std::sqrt(mean(values));
}

class Denoise : public OnBackend {
protected:
  Denoise() { settings.filter = CDIFF_FILTER_DENOISE; }

  const Image clean = phantom(picture), noisy = withNoise(clean, 10);
};
ON_BOTH_BACKENDS(Denoise);

TEST_P(Denoise, FindsWhiteNoiseAndRemovesMostOfIt) {
  for (const Size& size : {largePicture, volume}) {
    EXPECT_LT(error(run(withNoise(phantom(size), 10)), phantom(size)), 5);
    EXPECT_NEAR(report.noise[0], 10, 1.5);
    EXPECT_EQ(report.filter, CDIFF_FILTER_DENOISE);
    EXPECT_STREQ(report.warning, "");
  }
}

TEST_P(Denoise, FindsBlurredNoiseAndRemovesMuchOfIt) {
  EXPECT_LT(error(run(withNoise(clean, 10, true)), clean), 7);
  EXPECT_NEAR(report.noise[0], 10, 2);
}

TEST_P(Denoise, StopsNearTheLeastError) {
  const double tuned = error(run(noisy), clean);
  for (const double strength : {0.3, 0.7, 1.4, 3.0}) {
    settings.strength = strength;
    EXPECT_LT(tuned, 1.05 * error(run(noisy), clean)) << strength;
  }
}

TEST_P(Denoise, LeavesACleanImageNearlyAlone) {
  const Image fine = withNoise(clean, 0.3);
  EXPECT_LT(error(run(clean), clean), 0.01);
  EXPECT_LT(error(run(fine), fine), 0.4);
}

TEST_P(Denoise, MeasuresEachComponent) {
  const Image large = phantom(largePicture);
  Image image = withNoise(large, 10);
  image.components = 2;
  image.values = interleaved({image.values, withNoise(large, 4, false, 2).values});
  image.values = run(image);
  EXPECT_NEAR(report.noise[0], 4, 0.6);
  EXPECT_NEAR(report.noise[1], 10, 1.5);
  EXPECT_LT(error(component(image, 0).values, large), 5);
  EXPECT_LT(error(component(image, 1).values, large), 3);
}

TEST_P(Denoise, IsNotMisledByAZeroBackgroundOrByWhatIsMasked) {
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
    EXPECT_NEAR(report.noise[0], 10, 1.5);
    EXPECT_LT(error(crop(image, {}, third).values, crop(large, {}, third)), 5);
    EXPECT_STREQ(report.warning, "");
  }
}

TEST_P(Denoise, DoesNotDependOnUnitsOrOnThePlane) {
  Image image = noisy;
  image.type = CDIFF_FLOAT64;
  Image expected = image;
  expected.values = run(image);
  image.size = {1, picture[0], picture[1]};
  image.spacing = {7, 0.01, -0.01};
  image = mapped(image, 1e-6, 1e-3);
  EXPECT_TRUE(nearInRange(run(image), mapped(expected, 1e-6, 1e-3).values, image, 1e-9));
}

TEST_P(Denoise, IgnoresTheSettingsOfDiffusion) {
  const Values expected = run(noisy);
  cdiff_release_memory(context.get());
  settings.model = CDIFF_VTK_THRESHOLD;
  settings.iterations = 0;
  settings.diffusivity = -1;
  settings.lambda = settings.feature_scale = settings.axis_weights[0] = 7;
  useBoundary(CDIFF_PERIODIC);
  EXPECT_TRUE(sameBits(run(noisy), expected));
}

TEST_P(Denoise, OfPhotonCountsKeepsTheirMeanAndBeatsUniformNoise) {
  for (const double brightness : {0.05, 1.0}) {
    const Image rates = mapped(clean, brightness), counts = counted(rates);
    settings.noise_type = CDIFF_UNIFORM_NOISE;
    const double asUniform = error(run(counts), rates);
    settings.noise_type = CDIFF_PHOTON_COUNTS;
    const Values result = run(counts);
    EXPECT_LT(error(result, rates), std::min(asUniform, error(counts.values, rates) / 2));
    EXPECT_NEAR(mean(result), mean(counts.values), 1e-6 * mean(counts.values));
    EXPECT_NEAR(report.noise[0], 0.5, 0.15); // of the root, at any brightness
    EXPECT_EQ(report.noise_type, CDIFF_PHOTON_COUNTS);
    EXPECT_STREQ(report.warning, "");
  }
}

TEST_P(Denoise, WarnsOfNoiseThatGrowsWithBrightness) {
  run(counted(clean));
  EXPECT_TRUE(has(report.warning, "Noise Type"));
}

TEST_P(Denoise, WarnsWhenAHotPixelStopsIt) {
  Image image = noisy;
  image.values[500] = 65535;
  run(image);
  EXPECT_TRUE(has(report.warning, "hot pixels"));
}

TEST_P(Denoise, DoesNotTakeDoubledPixelsForLabels) {
  Image image = noisy;
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] = image.values[i / 2 * 2];
  run(image);
  EXPECT_FALSE(has(report.warning, "labels"));
}

TEST_P(Denoise, WarnsOfNegativeCounts) {
  settings.noise_type = CDIFF_PHOTON_COUNTS;
  const Image image = mapped(counted(clean), 1, -25);
  EXPECT_NEAR(mean(run(image)), mean(image.values), 1e-4);
  EXPECT_TRUE(has(report.warning, "negative"));
}

TEST_P(Denoise, WarnsOfLabelsButNotOfOtherIntegers) {
  Image image = clean;
  image.type = CDIFF_UINT8;
  run(mapped(image, 1.0 / 50));
  EXPECT_TRUE(has(report.warning, "labels"));
  run(withNoise(image, 3));
  EXPECT_STREQ(report.warning, "");
}

TEST_P(Denoise, AsksForTheNoiseLevelOfAnImageTooSmallToMeasure) {
  const Image tiny = withNoise(constant({4, 4, 4}, 50), 10);
  EXPECT_EQ(attempt(Request(tiny)), CDIFF_INVALID);
  EXPECT_TRUE(has(message(), "Noise Level"));
  settings.noise_level = 10;
  EXPECT_LT(error(run(tiny), constant(tiny.size, 50)), 6);
}

TEST_P(Denoise, TakesAGivenNoiseLevel) {
  settings.noise_level = 2;
  EXPECT_GT(error(run(noisy), clean), 8);
  EXPECT_DOUBLE_EQ(report.noise[0], 2);
  EXPECT_DOUBLE_EQ(report.lambda, 0.2 * 2 * 2);
}

TEST_P(Denoise, MultipliesItsTimeByTheStrengthWithoutTuningAgain) {
  run(noisy);
  EXPECT_FALSE(report.tuning_reused);
  const double time = report.time_step;
  settings.strength = 0.5;
  const Values result = run(noisy);
  EXPECT_TRUE(report.tuning_reused);
  EXPECT_DOUBLE_EQ(report.time_step, time / 2);
  context = makeContext();
  EXPECT_TRUE(sameBits(run(noisy), result));
  settings.strength = 0;
  EXPECT_TRUE(sameBits(run(noisy), noisy.values));
}

TEST_P(Denoise, TunesAgainWhenAnythingElseChanges) {
  Image image = crop(noisy, {}, {30, 24, 1});
  const auto tunes = [&] { return run(image), !report.tuning_reused; };
  EXPECT_TRUE(tunes());
  EXPECT_FALSE(tunes());
  image.values.back() += 1;
  EXPECT_TRUE(tunes());
  image.spacing[1] = 2;
  EXPECT_TRUE(tunes());
  std::swap(image.size[0], image.size[1]);
  EXPECT_TRUE(tunes());
  image = withWalls(image, Walls::Mask);
  EXPECT_TRUE(tunes());
  settings.noise_level = 1;
  EXPECT_TRUE(tunes());
  settings.noise_type = CDIFF_PHOTON_COUNTS;
  EXPECT_TRUE(tunes());
}

TEST_P(Denoise, ReportsTheSettingsThatRepeatItsBits) {
  Image image = withNoise(phantom({14, 12, 10}), 10);
  image.spacing = {0.5, 0.5, 0.8};
  settings.strength = 1.3;
  const Values expected = run(image);
  settings.filter = CDIFF_FILTER_DIFFUSION;
  settings.model = CDIFF_EDGE_ENHANCING;
  settings.absolute_lambda = 1;
  settings.feature_scale = 1;
  settings.iterations = 1;
  settings.lambda = report.lambda;
  settings.time_step = report.time_step;
  EXPECT_TRUE(sameBits(run(image), expected));
  EXPECT_TRUE(matchesReference(image));
}

TEST_P(Denoise, HasACallOfItsOwnThatNeedsNoSettings) {
  const Values expected = run(noisy);
  const Request given(noisy), bare(noisy);
  settings.filter = CDIFF_FILTER_DIFFUSION;
  ASSERT_EQ(cdiff_denoise(context.get(), &settings, &given.description, nullptr), CDIFF_OK);
  EXPECT_TRUE(sameBits(given.result(), expected));
  ASSERT_EQ(cdiff_denoise(context.get(), nullptr, &bare.description, nullptr), CDIFF_OK);
  EXPECT_TRUE(near(bare.result(), expected, 1e-3)); // on either back end
}

} // namespace
