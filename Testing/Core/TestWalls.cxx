// Samples that keep their values and exchange nothing.
#include "Fixture.h"

#include <cmath>

namespace {

class Wall : public OnBackend {};
ON_BOTH_BACKENDS(Wall);

TEST_P(Wall, OfOneSampleStaysAndSpreadsNothing) {
  for (const Stencil& stencil : allStencils)
    for (const double value : {double(NAN), double(INFINITY), double(-3.4e38F)}) {
      use(stencil);
      Image image = constant({9, 9, 9}, 5);
      image[{4, 4, 4}] = value;
      EXPECT_TRUE(sameBits(run(image), image.values)) << stencil.name;
    }
}

TEST_P(Wall, StartsAtTheNoDataMagnitudeOfTheArraysType) {
  Image image = constant({2, 1, 1}, 0);
  settings.iterations = 1;
  for (const float value : {1e36F, std::nextafter(1e36F, INFINITY)}) {
    image.values[0] = value;
    EXPECT_EQ(run(image)[1], double(value) < 1e36 ? value / 4 : 0);
  }
  image.type = CDIFF_FLOAT64;
  for (const double value : {1e299, 1e300}) {
    image.values[0] = value;
    EXPECT_EQ(run(image)[1], value < 1e300 ? value / 4 : 0);
  }
}

TEST_P(Wall, KeepsABallApartFromWhatIsOutsideItsMask) {
  Image image = noise({15, 15, 15});
  for (int64_t i = 0; i < image.samples(); i++) {
    const Size at = image.position(i);
    image.mask.push_back(std::hypot(at[0] - 7, at[1] - 7, at[2] - 7) < 5);
    image.values[i] = image.mask[i] != 0 ? 40 : image.values[i];
  }
  for (const Stencil& stencil : allStencils) {
    use(stencil);
    EXPECT_TRUE(sameBits(run(image), image.values)) << stencil.name;
  }
}

TEST_P(Wall, MayFillTheImage) {
  Image masked = noise({6, 5, 4}), stopped = masked;
  masked.mask.assign(masked.samples(), 0);
  stopped.diffusivity.assign(stopped.samples(), 0);
  for (const Stencil& stencil : allStencils)
    for (const Image& image : {masked, stopped, constant({6, 5, 4}, NAN)}) {
      use(stencil);
      EXPECT_TRUE(sameBits(run(image), image.values)) << stencil.name;
    }
}

TEST_P(Wall, IsTheSameFromEveryArrayAndType) {
  Image image = noise({9, 6, 5});
  Values flags;
  for (int64_t i = 0; i < image.samples(); i++) {
    image.mask.push_back(i % 7 == 0 ? 0 : 3);
    flags.push_back(i % 7 == 0 ? 2 + 1 : 1);
  }
  const Values expected = run(image), mask = image.mask;
  image.mask.clear();
  for (int type = CDIFF_INT8; type <= CDIFF_FLOAT64; type++)
    for (cdiff_array cdiff_image::*array : {&cdiff_image::mask, &cdiff_image::valid}) {
      const std::vector<char> bytes = pack(mask, cdiff_type(type));
      Request request(image);
      request.description.*array = {bytes.data(), cdiff_type(type)};
      ASSERT_EQ(attempt(request), CDIFF_OK);
      EXPECT_TRUE(sameBits(request.result(), expected));
    }
  const std::vector<uint8_t> bytes(flags.begin(), flags.end());
  Request request(image);
  request.description.flags = bytes.data();
  request.description.hidden_flags = 2;
  ASSERT_EQ(attempt(request), CDIFF_OK);
  EXPECT_TRUE(sameBits(request.result(), expected));
}

TEST_P(Wall, ChangesNoBitBeyondItsReach) {
  settings.contrast = 0.2;
  for (const Stencil& stencil : allStencils) {
    if (stencil.model > CDIFF_PERONA_MALIK)
      continue;
    use(stencil);
    Image image = noise({20, 9, 30});
    Values open = run(image);
    image[{3, 3, 29}] = NAN;
    Values walled = run(image);
    open.resize(image.index({0, 0, 18}));
    walled.resize(open.size());
    EXPECT_TRUE(sameBits(walled, open)) << stencil.name;
  }
}

TEST_P(Wall, OfTwoLayersSettlesAsResistorsInSeries) {
  Image image = constant({10, 1, 1}, 0, CDIFF_FLOAT64);
  image.values[9] = 5.625;
  image.diffusivity = {1, 1, 1, 1, 1, 4, 4, 4, 4, 4};
  useBoundary(CDIFF_FIXED);
  settings.iterations = 2000;
  EXPECT_TRUE(near(run(image), {0, 1, 2, 3, 4, 4.625, 4.875, 5.125, 5.375, 5.625}, 1e-9));
}

TEST_P(Wall, TakesDiffusivitiesOfAnyScale) {
  for (const double scale : {1e-30, 1e30}) {
    Image image = withWalls(noise({8, 7, 6}), Walls::Diffusivity);
    image.diffusivity[5] = 1e-60;
    for (double& value : image.diffusivity)
      value *= scale;
    settings.time_step = 0.1 / scale;
    EXPECT_TRUE(matchesReference(image));
  }
}

} // namespace
