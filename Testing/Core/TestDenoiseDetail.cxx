// Cuda Denoise where fine detail and correlated noise look alike.
#include "Noisy.h"

#include <algorithm>
#include <cmath>

namespace {

class DenoiseDetail : public Denoising {
protected:
  // A solid of 100 where white noise, blurred to a width, passes a level. The optics blur that.
  Image porous(double width, double level, double optics, Size size = volume) {
    Image image = blurred(withNoise(constant(size, 0), 1, false, 9), width);
    for (double& value : image.values)
      value = value > level ? 100 : 0;
    return blurred(image, optics);
  }
};
ON_BOTH_BACKENDS(DenoiseDetail);

TEST_P(DenoiseDetail, DoesNotTakeAFineFoamForNoise) {
  const Image sharp = foam(largePicture, 0.6, 0.67);
  EXPECT_LT(error(run(withNoise(sharp, 5)), sharp), 5);
}

TEST_P(DenoiseDetail, FindsTheWhiteNoiseUnderATextureThatLooksLikeCorrelatedNoise) {
  for (const Size& size : {largePicture, volume}) {
    const Image sharp = foam(size, 0.8, 0.15);
    EXPECT_LT(error(run(withNoise(sharp, 10)), sharp), 7);
    EXPECT_NEAR(report.noise[0], 10, 1);
  }
}

TEST_P(DenoiseDetail, FindsFaintNoiseBetweenTheSharpEdgesOfAFoam) {
  for (const Size& size : {largePicture, volume}) {
    const Image sharp = foam(size, 0.55, 10);
    EXPECT_LT(error(run(withNoise(sharp, 3)), sharp), 3.5);
    EXPECT_NEAR(report.noise[0], 3, 1);
  }
}

TEST_P(DenoiseDetail, DoesNotTakeFinePoresForCorrelatedNoise) {
  const Image pores = porous(1, 0.05, 0.6);
  for (const double sigma : {5, 7, 9}) {
    EXPECT_LT(error(run(withNoise(pores, sigma)), pores), sigma);
    EXPECT_NEAR(report.noise[0], sigma, 2);
  }
}

TEST_P(DenoiseDetail, LeavesCleanPoresInASolidAsTheyAre) {
  const Image pores = porous(1.2, -0.09, 1);
  EXPECT_LT(error(run(withNoise(pores, 0.1)), pores), 0.3);
}

TEST_P(DenoiseDetail, FindsCorrelatedNoiseInAFoam) {
  const Image pores = porous(2, 0, 0.8);
  EXPECT_LT(error(run(withNoise(pores, 8, true)), pores), 5.5);
  EXPECT_NEAR(report.noise[0], 8, 1);
}

// Only the narrow gaps between its lines are flat.
TEST_P(DenoiseDetail, FindsCorrelatedNoiseBetweenLinesOfPrint) {
  Image print = porous(0.7, -0.15, 0.5, largePicture);
  for (int64_t i = 0; i < print.samples(); i++)
    print.values[i] = print.position(i)[1] % 20 < 11 ? 100 : print.values[i];
  EXPECT_LT(error(run(withNoise(print, 8, true)), print), 8);
}

// Patches are darker the more strokes they have, so those would pass for noise that is greater in
// the dark.
TEST_P(DenoiseDetail, DoesNotTakeStrokesForABendInTheNoisesLevel) {
  Image print = porous(0.8, -0.45, 0.1, largePicture);
  for (int64_t i = 0; i < print.samples(); i++)
    if ((print.position(i)[1] + print.position(i)[0] / 6) % 20 < 8)
      print.values[i] = 100;
  print = blurred(print, 0.3);
  const Image zero = mapped(print, 0);
  Image image = blurred(withNoise(zero, 1), 0.8);
  image = mapped(image, 10 / error(image.values, zero));
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] += print.values[i];
  EXPECT_LT(error(run(image), print), 10);
}

// As where a scan was interpolated between its slices.
TEST_P(DenoiseDetail, FindsNoiseThatWasBlurredAlongOneAxisOfAFlatVolume) {
  const Image flat = constant(volume, 0), white = withNoise(flat, 10);
  Image image = white;
  for (int64_t i = 1; i + 1 < image.samples(); i++)
    image.values[i] = 0.93 * white.values[i] + 0.26 * (white.values[i - 1] + white.values[i + 1]);
  EXPECT_LT(error(run(image), flat), 2.5);
  EXPECT_NEAR(report.noise[0], 10, 1);
}

// As where a sensor adds white noise to what the optics have blurred.
TEST_P(DenoiseDetail, RemovesCorrelatedNoiseThatLiesOnWhiteNoise) {
  for (const Size& size : {largePicture, volume}) {
    const Image sharp = phantom(size);
    const Image image = withNoise(withNoise(sharp, 12, true), 9, false, 2);
    EXPECT_LT(error(run(image), sharp), 6.5);
    EXPECT_NEAR(report.noise[0], 15, 1.5);
  }
}

TEST_P(DenoiseDetail, KeepsAsMuchOfAFaintRandomTextureAsABlur) {
  const Image texture = blurred(withNoise(constant(largePicture, 0), 25, false, 9), 1.2);
  const Image image = withNoise(texture, 10);
  EXPECT_LT(error(run(image), texture), 1.06 * error(blurred(image, 1).values, texture));
}

TEST_P(DenoiseDetail, DoesAboutAsWellOnASmoothFieldAsTheBestBlur) {
  const struct {
    Size size;
    double period, bestWidth;
    cdiff_quality quality;
  } fields[] = {{largePicture, 120, 3, CDIFF_QUALITY_BEST}, {volume, 200, 2, CDIFF_QUALITY_FAST}};
  for (const auto& [size, period, bestWidth, quality] : fields) {
    Image field = constant(size, 0);
    for (int64_t i = 0; i < field.samples(); i++)
      field.values[i] = 50 * std::cos(2 * M_PI * double(field.position(i)[0]) / period);
    const Image image = withNoise(field, 6);
    settings.quality = quality;
    EXPECT_LT(error(run(image), field), 1.12 * error(blurred(image, bestWidth).values, field));
  }
}

TEST_P(DenoiseDetail, DoesNotTakeSpecksOnAFlatGroundForCorrelatedNoise) {
  const Image specks = porous(0.8, 0.36, 0.5, largePicture);
  EXPECT_LT(error(run(withNoise(specks, 6)), specks), 6.5);
}

// The more light they get, the further the noise lies below them.
TEST_P(DenoiseDetail, DoesNotTakeCrowdedBeadsForCorrelatedNoise) {
  for (const double optics : {1.2, 1.6})
    for (const double photons : {300.0, 3000.0}) {
      Image beads = withNoise(constant(largePicture, 0), 1, false, 9);
      for (double& value : beads.values)
        value = value > 1.9;
      beads = blurred(beads, optics);
      beads = mapped(beads, photons / mean(beads.values));
      EXPECT_LT(error(run(counted(beads)), beads), std::sqrt(photons)) << optics;
    }
}

TEST_P(DenoiseDetail, RemovesThePhotonNoiseOfAnImageThatWasBlurred) {
  for (const double most : {0.5, 1.0, 2.0}) {
    Image rates = phantom(volume);
    for (double& rate : rates.values)
      rate = most * std::pow(rate / 200, 2);
    const Image counts = blurred(counted(rates), 0.8), sharp = blurred(rates, 0.8);
    EXPECT_LT(error(run(counts), sharp), 0.75 * error(counts.values, sharp)) << most;
  }
}

TEST_P(DenoiseDetail, DoesNotTakeClippingInAFoamForFaintNoise) {
  const Image sharp = foam(volume, 0.4, 1);
  Image image = withNoise(sharp, 15);
  for (double& value : image.values)
    value = std::clamp(value, -50.0, 50.0);
  EXPECT_LT(error(run(image), sharp), 0.65 * error(image.values, sharp));
}

TEST_P(DenoiseDetail, KeepsACheckerboardThatHasNoSlope) {
  for (const Size& size : {picture, largePicture, volume}) {
    Image board = constant(size, 0);
    for (int64_t i = 0; i < board.samples(); i++)
      board.values[i] =
          double((board.position(i)[0] + board.position(i)[1] + board.position(i)[2]) % 2) * 100;
    settings.quality = CDIFF_QUALITY_BEST;
    EXPECT_LT(error(run(withNoise(board, 10)), board), 4) << describe(board);
    settings.quality = CDIFF_QUALITY_FAST;
    EXPECT_LT(error(run(withNoise(board, 10)), board), 11.2) << describe(board);
  }
}

// As where a scanner's odd and even lines differ.
TEST_P(DenoiseDetail, RemovesBandingThatIsFainterThanTheNoise) {
  const Image sharp = phantom(largePicture);
  Image image = withNoise(sharp, 10);
  for (int64_t i = 0; i < image.samples(); i++)
    image.values[i] += image.position(i)[0] % 2 ? 5 : -5;
  EXPECT_LT(error(run(image), sharp), 4);
}

TEST_P(DenoiseDetail, FindsSmoothNoiseAmongAFewStarsInASmallPicture) {
  Image stars = withNoise(constant({48, 48, 1}, 0), 1, false, 9);
  for (double& value : stars.values)
    value = value > 2.5 ? 1000 : 0;
  stars = blurred(stars, 1.2);
  for (const unsigned seed : {1, 2, 3, 4}) {
    Image image = blurred(withNoise(mapped(stars, 0), 15, true, seed), 0.7);
    for (int64_t i = 0; i < image.samples(); i++)
      image.values[i] += stars.values[i];
    EXPECT_LT(error(run(image), stars), 0.9 * error(image.values, stars)) << seed;
  }
}

TEST_P(DenoiseDetail, KeepsStripesUnderStrongNoiseInASmallPicture) {
  for (const double period : {3.5, 4.3, 5.5, 7.0}) {
    Image stripes = constant(picture, 0);
    for (int64_t i = 0; i < stripes.samples(); i++)
      stripes.values[i] = 20 * std::sin(2 * M_PI * double(stripes.position(i)[0]) / period);
    EXPECT_LT(error(run(withNoise(stripes, 10)), stripes), 5) << period;
  }
}

TEST_P(DenoiseDetail, DoesNotTakeALatticeForNoise) {
  for (const double period : {4.0, 6.0})
    for (const double sigma : {0.0, 20.0}) {
      Image lattice = constant(largePicture, 0);
      for (int64_t i = 0; i < lattice.samples(); i++)
        for (const double angle : {0.2, 0.2 + M_PI / 3, 0.2 + 2 * M_PI / 3})
          lattice.values[i] += 750 * std::cos(2 * M_PI / period *
                                              (std::cos(angle) * double(lattice.position(i)[0]) +
                                               std::sin(angle) * double(lattice.position(i)[1])));
      EXPECT_LT(error(run(withNoise(lattice, sigma)), lattice), sigma + 0.1) << period;
    }
}

} // namespace
