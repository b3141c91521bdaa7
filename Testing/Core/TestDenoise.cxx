// The results of Cuda Denoise, judged against the clean image.
#include "Noisy.h"
#include "Scenarios.h"

#include <algorithm>
#include <cmath>

namespace {

constexpr cdiff_quality qualities[] = {CDIFF_QUALITY_BEST, CDIFF_QUALITY_FAST};

class Denoise : public Denoising {};
ON_BOTH_BACKENDS(Denoise);

TEST_P(Denoise, RemovesMostOfWhiteNoiseAndMoreAtItsBest) {
  for (const Size& size : {largePicture, volume}) {
    const Image sharp = phantom(size), image = withNoise(sharp, 10);
    settings.quality = CDIFF_QUALITY_FAST;
    const double fast = error(run(image), sharp);
    EXPECT_STREQ(report.method, "Steps");
    settings.quality = CDIFF_QUALITY_BEST;
    const double best = error(run(image), sharp);
    EXPECT_STREQ(report.method, "Patches");
    EXPECT_LT(fast, 4);
    EXPECT_LT(best, std::min(0.85 * fast, 2.47));
  }
}

TEST_P(Denoise, RemovesMuchOfBlurredNoise) {
  Values errors; // which vary by a fifth from one draw to the next, on so small a picture
  for (unsigned seed = 1; seed <= 8; seed++)
    errors.push_back(error(run(withNoise(clean, 10, true, seed)), clean));
  EXPECT_LT(mean(errors), 5);
}

TEST_P(Denoise, LeavesLittleMottleOnASmoothSlope) {
  for (const Size& size : {largePicture, volume}) {
    Image slope = constant(size, 0);
    for (int64_t i = 0; i < slope.samples(); i++)
      slope.values[i] = double(slope.position(i)[0]) / 4;
    EXPECT_LT(error(run(withNoise(slope, 10)), slope), 0.9);
    EXPECT_LT(error(run(withNoise(slope, 10, true)), slope), 2.3);
  }
}

TEST_P(Denoise, FollowsNoiseThatVariesWithPosition) {
  const Image flat = constant(largePicture, 100), white = withNoise(constant(largePicture, 0), 1);
  Image image = flat;
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] += (2 + double(image.position(i)[0]) / 10) * white.values[i];
  image = mapped(image, 1);
  const double automatic = error(run(image), flat);
  settings.noise_type = CDIFF_UNIFORM_NOISE;
  EXPECT_LT(automatic, std::min(1.5, error(run(image), flat) / 2));
}

TEST_P(Denoise, IsNearItsBestAtAStrengthOf1AndChangesNothingAt0) {
  const double usual = error(run(noisy), clean);
  for (const double strength : {0.3, 0.6, 3.0}) {
    settings.strength = strength;
    EXPECT_LT(usual, 1.1 * error(run(noisy), clean)) << strength;
  }
  settings.strength = 0;
  EXPECT_TRUE(sameBits(run(noisy), noisy.values));
}

TEST_P(Denoise, KeepsTheMeanOfFewPhotons) {
  for (const cdiff_quality quality : qualities)
    for (const double brightness : {0.002, 0.02}) {
      const Image rates = mapped(phantom(volume), brightness), counts = counted(rates);
      settings.quality = quality;
      const Values result = run(counts);
      EXPECT_NEAR(mean(result), mean(counts.values), 0.005 * mean(counts.values)) << brightness;
      EXPECT_LT(error(result, rates), error(counts.values, rates) / 2) << brightness;
      EXPECT_EQ(report.hot_pixels, 0);
    }
}

TEST_P(Denoise, LosesNoPhotonsToAnEmptyBackground) {
  Image rates = constant(largePicture, 0);
  for (int64_t i = 0; i < rates.samples(); i++)
    rates.values[i] = 2 * (std::hypot(rates.position(i)[0] - 90, rates.position(i)[1] - 70) < 24);
  const Image counts = counted(rates);
  EXPECT_NEAR(mean(run(counts)), mean(counts.values), 0.01 * mean(counts.values));
}

TEST_P(Denoise, ReplacesHotAndDeadPixelsAndCountsThem) {
  for (const cdiff_quality quality : qualities)
    for (const Size& size : {picture, volume}) {
      const Image sharp = phantom(size);
      Image image = withNoise(sharp, 10);
      const int64_t places[] = {0, 500, 1777, 3001, image.samples() - 1};
      for (const int64_t place : places)
        image.values[place] = place == 1777 ? -900 : 4000;
      settings.quality = quality;
      settings.remove_hot_pixels = 1;
      const Values result = run(image);
      EXPECT_EQ(report.hot_pixels, 5);
      for (const int64_t place : places)
        EXPECT_NEAR(result[place], sharp.values[place], 50) << place;
      settings.remove_hot_pixels = 0;
      EXPECT_GT(run(image)[500], 2000);
      EXPECT_EQ(report.hot_pixels, 0);
    }
}

TEST_P(Denoise, KeepsTheSumOfSpotsOfTwoSamples) {
  for (const Size& size : {picture, volume})
    for (const auto& [height, quality] : {std::pair{100.0, CDIFF_QUALITY_BEST},
                                          {5000, CDIFF_QUALITY_BEST},
                                          {150, CDIFF_QUALITY_FAST}}) {
      settings.quality = quality;
      Image image = withNoise(constant(size, 0), 10);
      const int64_t place = image.index({20, 15, size[2] / 2});
      image.values[place] = image.values[place + 1] = height;
      const Values result = run(image);
      EXPECT_GT(result[place] + result[place + 1], 0.9 * 2 * height) << height;
      EXPECT_EQ(report.hot_pixels, 0);
    }
}

TEST_P(Denoise, SmoothsTheSlopesOfALineAndKeepsItsCrests) {
  for (const auto& [frequency, most] : {std::pair{0.07, 1.6}, {0.9, 3.1}}) {
    Image tone = constant({4000, 1, 1}, 0);
    for (int64_t i = 0; i < tone.samples(); i++)
      tone.values[i] = 50 * std::sin(frequency * double(i));
    EXPECT_LT(error(run(withNoise(tone, 3)), tone), most) << frequency;
    EXPECT_EQ(report.hot_pixels, 0);
  }
}

TEST_P(Denoise, FindsNoHotPixelsAtEdgesWhereManySamplesAreMissing) {
  Image image = withNoise(phantom(largePicture), 3);
  const Image chance = noise(largePicture);
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] = chance.values[i] < 0.5 ? NAN : image.values[i];
  run(image);
  EXPECT_EQ(report.hot_pixels, 0);
}

// The circle of a CT leaves slivers along the border.
TEST_P(Denoise, LeavesAConstantBackgroundAsItIs) {
  Image image = withNoise(phantom({90, 90, 1}), 10);
  const auto isOutside = [&](int64_t i) {
    return std::hypot(double(image.position(i)[0]) - 44.5, double(image.position(i)[1]) - 44.5) >
           44;
  };
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] = isOutside(i) ? 10 : image.values[i];
  for (const cdiff_quality quality : qualities) {
    settings.quality = quality;
    const Values result = run(image);
    int changed[2] = {};
    for (int64_t i = 0; i < image.samples(); i++)
      changed[isOutside(i)] += result[i] != image.values[i];
    EXPECT_EQ(changed[1], 0);
    EXPECT_GT(changed[0], 6000);
  }
}

TEST_P(Denoise, FiltersUpToTheOutlineOfAMaskThatWasApplied) {
  Image image = withNoise(constant(largePicture, 50), 10);
  const auto radius = [&](int64_t i) {
    return std::hypot(image.position(i)[0] - 90, image.position(i)[1] - 75);
  };
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] = radius(i) < 60 ? image.values[i] : 0;
  const Values result = run(image);
  Values squares;
  for (int64_t i = 0; i < image.samples(); i++)
    if (radius(i) < 60 && radius(i) > 59)
      squares.push_back(std::pow(result[i] - 50, 2));
  EXPECT_LT(std::sqrt(mean(squares)), 2.5);
}

TEST_P(Denoise, FindsTheNoiseInAThinMaskOnASteepSlope) {
  const Image tissue = mapped(foam(volume, 0.3, 0.3), 1, 200), image = withNoise(tissue, 2);
  for (const double outside : {double(NAN), 0.0}) {
    Image masked = image;
    for (int64_t i = 0; i < image.samples(); i++)
      if (std::abs(tissue.values[i] - 200) > 25)
        masked.values[i] = outside;
    const Values result = run(masked);
    EXPECT_NEAR(report.noise[0], 2, 0.3) << outside;
    double before = 0, after = 0;
    for (int64_t i = 0; i < image.samples(); i++)
      if (masked.values[i] > 0) {
        before += std::pow(masked.values[i] - tissue.values[i], 2);
        after += std::pow(result[i] - tissue.values[i], 2);
      }
    EXPECT_LT(after, 1.1 * before) << outside;
  }
}

TEST_P(Denoise, DoesNotTakeTheGapsBetweenResampledPhotonsForABackground) {
  const Image rates = mapped(phantom(largePicture), 0.0025), counts = counted(rates);
  Image shifted = counts;
  for (int64_t i = 0, row = largePicture[0]; i + row + 1 < counts.samples(); i++)
    shifted.values[i] = 0.42 * counts.values[i] + 0.18 * counts.values[i + 1] +
                        0.28 * counts.values[i + row] + 0.12 * counts.values[i + row + 1];
  EXPECT_LT(error(run(shifted), rates), 0.35 * error(shifted.values, rates));
}

TEST_P(Denoise, OfAMagnitudeRemovesItsBias) {
  Image amplitude = phantom(volume);
  for (double& value : amplitude.values)
    value = value > 90 ? 25 : 0;
  Image image = withNoise(amplitude, 10);
  const Image other = withNoise(constant(volume, 0), 10, false, 2);
  std::transform(image.values.begin(), image.values.end(), other.values.begin(),
                 image.values.begin(), [](double a, double b) { return float(std::hypot(a, b)); });
  const auto meanAt = [&](const Values& result, double level) {
    Values chosen;
    for (int64_t i = 0; i < image.samples(); i++)
      if (amplitude.values[i] == level)
        chosen.push_back(result[i]);
    return mean(chosen);
  };
  EXPECT_GT(meanAt(run(image), 0), 12); // 1.25 sigmas
  settings.noise_type = CDIFF_MAGNITUDE_NOISE;
  const Values result = run(image);
  EXPECT_LT(meanAt(result, 0), 4);
  EXPECT_NEAR(meanAt(result, 25), 25, 2);
}

TEST_P(Denoise, DoesNoWorseOnADimComponentForABrightOne) {
  const Image bright = counted(mapped(clean, 3));
  Image unrelated = clean;
  std::reverse(unrelated.values.begin(), unrelated.values.end());
  for (const auto& [shape, gain] : {std::pair{unrelated, 1.02}, {clean, 0.9}}) {
    const Image dim = mapped(shape, 0.01), alone = withNoise(dim, 0.5);
    Image both = alone;
    both.components = 2;
    both.values = interleaved({bright.values, alone.values});
    both.values = run(both);
    EXPECT_LT(error(component(both, 1).values, dim), gain * error(run(alone), dim));
  }
}

// Each is a mixture of two signals that are as white as the noise, which no spatial filter could
// keep.
TEST_P(Denoise, FindsWhatManyComponentsHaveInCommon) {
  const Image zero = constant({20, 18, 16}, 0);
  const Image first = withNoise(zero, 10, false, 100), second = withNoise(zero, 10, false, 101);
  std::vector<Values> signals, noisyOnes;
  for (int c = 0; c < 32; c++) {
    Image signal = zero;
    for (int64_t i = 0; i < zero.samples(); i++)
      signal.values[i] = std::cos(c) * first.values[i] + std::sin(c) * second.values[i];
    if (c == 0) // as the unweighted volume of a diffusion MRI, it has a signal of its own too
      signal = withNoise(signal, 30, false, 102);
    signals.push_back(signal.values);
    noisyOnes.push_back(withNoise(signal, 3, false, c + 1).values);
  }
  Image image = zero, signal = zero;
  image.components = 32;
  image.values = interleaved(noisyOnes);
  signal.values = interleaved(signals);
  EXPECT_LT(error(run(image), signal), 1.2 * 3 * std::sqrt(3.0 / 32));
  EXPECT_NEAR(report.noise[1], 3, 0.5);
}

TEST_P(Denoise, TakesLinesThinVolumesAndThickSlices) {
  for (const auto& [size, spacing] : {std::pair{Size{900, 1, 1}, 1.0},
                                      {{5, 5, 1}, 1},
                                      {{3, 200, 1}, 1},
                                      {{40, 2, 40}, 1},
                                      {{3, 40, 40}, 1},
                                      {{30, 30, 8}, 6}}) {
    Image flat = constant(size, 50);
    flat.spacing[2] = spacing;
    EXPECT_LT(error(run(withNoise(flat, 10)), flat), 5.5) << describe(flat);
  }
}

TEST_P(Denoise, FiltersUpToWallsAndIgnoresWhatTheyHold) {
  Image image = withWalls(noisy, Walls::Mask);
  Values result = run(image), open;
  for (int64_t i = 0; i < image.samples(); i++)
    if (image.isMasked(i)) {
      EXPECT_EQ(result[i], image.values[i]);
      result[i] = image.values[i] = 1e6;
    } else {
      open.push_back(std::pow(result[i] - clean.values[i], 2));
    }
  EXPECT_LT(std::sqrt(mean(open)), 5);
  EXPECT_TRUE(sameBits(run(image), result));
}

TEST_P(Denoise, GivesTheSameBitsInPiecesAndInTiles) {
  Image image = withNoise(phantom({40, 500, 1}), 10);
  image.values[4321] = 3000;
  std::fill_n(image.values.begin() + 7000, 1500, -100); // the outside of a mask
  const Values expected = run(image);
  const Split split(image, {{{17}, {33, 250}, {}}}, settings.filter);
  const std::vector<cdiff_image> pieces = split.piecesOf(0, 1);
  ASSERT_EQ(cdiff_run_pieces(context.get(), &settings, pieces.data(), int(pieces.size()), nullptr,
                             &report),
            CDIFF_OK);
  EXPECT_TRUE(sameBits(split.result(), expected));
  settings.memory_limit = report.working_bytes * 6 / 10;
  EXPECT_TRUE(sameBits(run(image), expected));
  EXPECT_GT(report.passes, 1);
  EXPECT_EQ(report.hot_pixels, 1);
}

TEST_P(Denoise, IsAsGoodInTheLeastMemory) {
  const Image sharp = phantom({40, 400, 1}), image = withNoise(sharp, 10);
  const double whole = error(run(image), sharp);
  settings.memory_limit = report.working_bytes * 3 / 10;
  EXPECT_NEAR(20 * std::log10(error(run(image), sharp) / whole), 0, 0.05);
  EXPECT_LE(report.working_bytes, settings.memory_limit);
}

TEST_P(Denoise, IsAsGoodOnEitherBackEnd) {
  for (const Size& size : {picture, volume})
    for (const cdiff_type type : realTypes) {
      Image image = withNoise(phantom(size), 10);
      image.type = type;
      settings.backend = GetParam();
      const Values result = run(image);
      EXPECT_TRUE(sameBits(run(image), result));
      settings.backend = CDIFF_BACKEND_CPU;
      image.values = run(image);
      EXPECT_LT(error(result, image), 0.1);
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
  EXPECT_LT(error(run(image), mapped(expected, 1e-6, 1e-3)), 0.1e-6); // near ties may go either way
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

TEST_P(Denoise, ReportsTheSettingsThatRepeatTheFastResult) {
  Image image = withNoise(phantom({14, 12, 10}), 10);
  image.spacing = {0.5, 0.5, 0.8};
  settings.quality = CDIFF_QUALITY_FAST;
  settings.noise_type = CDIFF_UNIFORM_NOISE;
  settings.strength = 1.3;
  const Values expected = run(image);
  settings.filter = CDIFF_FILTER_DIFFUSION;
  settings.model = CDIFF_EDGE_ENHANCING;
  settings.absolute_lambda = 1;
  settings.feature_scale = 1;
  settings.iterations = 1;
  settings.lambda = report.lambda;
  settings.time_step = report.time_step;
  EXPECT_TRUE(near(run(image), expected, 1e-5));
}

TEST_P(Denoise, HasACallOfItsOwnThatNeedsNoSettings) {
  const Values expected = run(noisy);
  const Request given(noisy), bare(noisy);
  settings.filter = CDIFF_FILTER_DIFFUSION;
  ASSERT_EQ(cdiff_denoise(context.get(), &settings, &given.description, nullptr), CDIFF_OK);
  EXPECT_TRUE(sameBits(given.result(), expected));
  ASSERT_EQ(cdiff_denoise(context.get(), nullptr, &bare.description, nullptr), CDIFF_OK);
  Image result = noisy;
  result.values = bare.result(); // on either back end
  EXPECT_LT(error(expected, result), 0.1);
}

} // namespace
