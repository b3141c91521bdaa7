// What holds for every model.
#include "Fixture.h"
#include "Reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace {

class Models : public OnBackend {};
ON_BOTH_BACKENDS(Models);

// The result's axis a is the image's axis order[a], reversed if flipped[a].
Image rearranged(const Image& image, const std::array<int, 3>& order,
                 const std::array<bool, 3>& flipped) {
  Image result = image;
  for (int a = 0; a < 3; a++) {
    result.size[a] = image.size[order[a]];
    result.spacing[a] = image.spacing[order[a]];
  }
  for (int64_t i = 0; i < image.samples(); i++) {
    Size from;
    for (int a = 0; a < 3; a++)
      from[order[a]] =
          flipped[a] ? result.size[a] - 1 - result.position(i)[a] : result.position(i)[a];
    for (Values Image::*array : {&Image::values, &Image::mask, &Image::diffusivity})
      if (!(image.*array).empty())
        (result.*array)[i] = (image.*array)[image.index(from)];
  }
  return result;
}

Image randomImage(std::mt19937& random, Walls walls) {
  const auto length = [&] { return random() % 6 == 0 ? 1 : 2 + int64_t(random() % 12); };
  Image image = noise({length(), length(), length()}, CDIFF_FLOAT64, random());
  for (double& spacing : image.spacing)
    spacing = 0.5 + double(random() % 100) / 50;
  return withWalls(image, walls, random());
}

TEST_P(Models, MatchTheReferenceWithEveryBoundaryAndWall) {
  settings.axis_weights[1] = 0.6;
  for (const Stencil& stencil : allStencils)
    for (const cdiff_boundary boundary : allBoundaries)
      for (const Walls walls : allWalls)
        for (const cdiff_type type : realTypes)
          for (const Size& size : {Size{7, 11, 13}, Size{1, 37, 21}, Size{1, 1, 40}}) {
            use(stencil);
            useBoundary(boundary);
            Image image = withWalls(noise(size, type), walls);
            image.spacing = {0.8, 1.3, 2.1};
            ASSERT_TRUE(matchesReference(image));
          }
}

TEST_P(Models, MatchTheReferenceAcrossTiles) {
  settings.boundary[0] = CDIFF_PERIODIC;
  settings.boundary[1] = CDIFF_FIXED;
  settings.contrast = 0.3;
  settings.conductance = 2;
  settings.iterations = 6;
  for (const cdiff_model model : allModels)
    for (const Walls walls : {Walls::None, Walls::All})
      for (const Size& size : {Size{270, 75, 6}, Size{2100, 30, 1}}) {
        settings.model = model;
        EXPECT_TRUE(matchesReference(withWalls(noise(size), walls)));
      }
}

TEST_P(Models, MatchTheReferenceAtAnyMagnitudeAndSpacing) {
  for (const Stencil& stencil : allStencils)
    for (const double magnitude : {0x1p-66, 0x1p66})
      for (const double spacing : {1e-9, 1e9}) {
        use(stencil);
        Image image = mapped(noise({9, 8, 7}), magnitude);
        image.spacing = {spacing, 2 * spacing, spacing};
        EXPECT_TRUE(matchesReference(image)) << magnitude << " at " << spacing;
      }
}

TEST_P(Models, GiveTheSameValuesAtAnySpacingByDefault) {
  Image image = noise({9, 8, 7});
  for (const cdiff_model model : {CDIFF_LINEAR, CDIFF_PERONA_MALIK}) {
    settings.model = model;
    image.spacing = {1, 1, 1};
    const Values expected = run(image);
    for (const double spacing : {0.001, 0.879, 1e-9}) {
      image.spacing = {spacing, spacing, spacing};
      EXPECT_TRUE(near(run(image), expected, 1e-6)) << spacing;
    }
  }
}

TEST_P(Models, ScaleWithTheImage) {
  const Image image = noise({9, 8, 7}, CDIFF_FLOAT64);
  for (const cdiff_model model : {CDIFF_PERONA_MALIK, CDIFF_ITK_GRADIENT}) {
    settings.model = model;
    Image expected = image;
    expected.values = run(image);
    EXPECT_TRUE(near(run(mapped(image, 65535)), mapped(expected, 65535).values, 1e-12));
  }
}

// Squares of these leave the range of a double.
TEST_P(Models, ScaleWithTheImageToTheEndsOfItsType) {
  for (const cdiff_type type : realTypes)
    for (const cdiff_model model : {CDIFF_LINEAR, CDIFF_PERONA_MALIK, CDIFF_ITK_GRADIENT}) {
      settings.model = model;
      const Image image = mapped(noise({9, 8, 7}, type), 1, 0.25);
      const Values expected = run(image);
      for (const int power :
           type == CDIFF_FLOAT32 ? std::array{-118, 116} : std::array{-990, 990}) {
        Values result = run(mapped(image, std::ldexp(1, power)));
        for (double& value : result)
          value = std::ldexp(value, -power);
        EXPECT_TRUE(near(result, expected, tolerance(CDIFF_LINEAR, type)))
            << power << describe(image);
      }
    }
}

TEST_P(Models, AreAsAccurateOnAnOffsetAsWithoutIt) {
  for (const cdiff_model model : {CDIFF_LINEAR, CDIFF_PERONA_MALIK, CDIFF_ITK_GRADIENT})
    for (const double offset : {290.0, -1e5}) {
      settings.model = model;
      settings.iterations = model == CDIFF_LINEAR ? 100 : 10;
      settings.diffusivity = 0.01; // so that a step changes a value by less than its last digit
      const Image image = withWalls(mapped(noise({20, 9, 8}), 1, offset), Walls::NotFinite);
      EXPECT_TRUE(
          nearInRange(run(image), reference(image, settings), image, tolerance(model, image.type)))
          << offset << describe(image);
    }
}

TEST_P(Models, StayStableAtFortyTimesTheLimit) {
  Image checkerboard = constant({8, 9, 10}, 0);
  for (int64_t i = 0; i < checkerboard.samples(); i++) {
    const Size at = checkerboard.position(i);
    checkerboard.values[i] = double((at[0] + at[1] + at[2]) % 2);
  }
  for (const Stencil& stencil : allStencils)
    for (const Image& image : {noise({8, 9, 10}), checkerboard}) {
      use(stencil);
      settings.time_step = 40 * stabilityLimit(image, settings);
      const auto [least, greatest] = std::minmax_element(image.values.begin(), image.values.end());
      const Values result = run(image);
      const auto [low, high] = std::minmax_element(result.begin(), result.end());
      EXPECT_TRUE(*low >= *least && *high <= *greatest)
          << stencil.name << ": " << *low << " " << *high;
      EXPECT_EQ(report.steps, 800);
      EXPECT_DOUBLE_EQ(report.diffusion_time, 10 * settings.time_step);
    }
}

TEST_P(Models, LeaveAConstantExactlyAsItIs) {
  for (const Stencil& stencil : allStencils)
    for (const cdiff_type type : realTypes)
      for (const Walls walls : allWalls) {
        use(stencil);
        Image image = withWalls(constant({9, 10, 11}, 300.1, type), walls);
        image.spacing = {0.3, 0.7, 1.1};
        EXPECT_TRUE(sameBits(run(image), image.values)) << describe(image);
      }
}

TEST_P(Models, ReportTheContrastOfEachComponent) {
  Image image = constant({12, 1, 1}, 0);
  image.components = 2;
  image.spacing[0] = 2;
  image.values.clear();
  for (int x = 0; x < 12; x++)
    image.values.insert(image.values.end(), {8.0 * x, 2.0 * x});
  settings.model = CDIFF_PERONA_MALIK;
  run(image);
  EXPECT_NEAR(report.contrast[0], 0.4 * 1, 1e-6);
  EXPECT_NEAR(report.contrast[1], 0.4 * 4, 1e-6);
}

TEST_P(Models, ConserveTheSum) {
  std::mt19937 random(11);
  for (int trial = 0; trial < 120; trial++) {
    use(allStencils[trial % 6]);
    for (cdiff_boundary& boundary : settings.boundary)
      boundary = random() % 2 ? CDIFF_INSULATED : CDIFF_PERIODIC;
    const Image image =
        randomImage(random, std::array{Walls::None, Walls::Mask, Walls::Diffusivity}[random() % 3]);
    const Values result = run(image);
    const double before = std::accumulate(image.values.begin(), image.values.end(), 0.0);
    ASSERT_NEAR(std::accumulate(result.begin(), result.end(), 0.0), before, 1e-12 * before)
        << describe(image);
  }
}

TEST_P(Models, CommuteWithFlippingAndPermutingAxes) {
  std::mt19937 random(12);
  for (int trial = 0; trial < 140; trial++) {
    use(allStencils[trial % 7]);
    std::array<int, 3> order{0, 1, 2};
    std::array<bool, 3> flipped{};
    std::shuffle(order.begin(), order.end(), random);
    for (int a = 0; a < 3; a++) {
      flipped[a] = random() % 2;
      settings.boundary[a] = allBoundaries[random() % 3];
      settings.axis_weights[a] = double(random() % 4) / 2;
    }
    const Image image = randomImage(random, allWalls[random() % 5]);
    Image result = image;
    result.values = run(image);
    const cdiff_settings before = settings;
    for (int a = 0; a < 3; a++) {
      settings.boundary[a] = before.boundary[order[a]];
      settings.axis_weights[a] = before.axis_weights[order[a]];
    }
    ASSERT_TRUE(near(run(rearranged(image, order, flipped)),
                     rearranged(result, order, flipped).values,
                     tolerance(settings.model, image.type)))
        << describe(image);
  }
}

} // namespace
