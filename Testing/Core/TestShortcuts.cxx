// A convolution or a series gives the result of the steps that it stands for.
#include "Fixture.h"
#include "Reference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

double promised(cdiff_type type) {
  return type == CDIFF_FLOAT32 ? 3e-5 : 1e-9;
}

class Shortcuts : public OnBackend {
protected:
  // Against every step in double, which other tests hold against the reference.
  testing::AssertionResult matchesSteps(const Image& image) {
    const cdiff_settings given = settings;
    settings.method = CDIFF_METHOD_STEPS;
    settings.precision = CDIFF_PRECISION_DOUBLE;
    const Values expected = run(image, CDIFF_FLOAT64);
    const int64_t steps = report.steps;
    settings = given;
    const Values actual = run(image);
    EXPECT_EQ(report.steps, steps);
    return nearInRange(actual, expected, image, promised(image.type))
           << report.method << describe(image);
  }
};
ON_BOTH_BACKENDS(Shortcuts);

TEST_P(Shortcuts, StepUpTo100AndWhereTheyAreToldOrMust) {
  const Image image = noise({40, 30, 20});
  const auto methodFor = [&](int64_t iterations) {
    settings.iterations = iterations;
    run(image);
    return std::string(report.method);
  };
  EXPECT_EQ(methodFor(0), "");
  EXPECT_EQ(methodFor(100), "Steps");
  EXPECT_EQ(methodFor(300), "Convolution");
  settings.boundary[1] = CDIFF_FIXED;
  EXPECT_EQ(methodFor(1000), "Series");
  settings.model = CDIFF_PERONA_MALIK;
  EXPECT_EQ(methodFor(300), "Steps");
  settings = defaults();
  settings.backend = GetParam();
  settings.method = CDIFF_METHOD_STEPS;
  EXPECT_EQ(methodFor(300), "Steps");
}

TEST_P(Shortcuts, MatchTheReference) {
  settings.iterations = 700;
  for (const Walls walls : {Walls::None, Walls::All}) {
    Image image = withWalls(blocks({20, 17, 5}), walls);
    image.spacing = {1, 1.3, 2};
    EXPECT_TRUE(nearInRange(run(image), reference(image, settings), image, 3e-5));
    EXPECT_STREQ(report.method, walls == Walls::None ? "Convolution" : "Series");
  }
}

TEST_P(Shortcuts, ConvolveAtAnySizeAndBoundary) {
  for (const cdiff_boundary boundary : {CDIFF_INSULATED, CDIFF_PERIODIC})
    for (const int64_t iterations : {200, 2500})
      for (const Size& size : {Size{131, 17, 3}, Size{16, 70, 2}, Size{19, 16, 67},
                               Size{600, 18, 1}, Size{1, 21, 530}, Size{1, 1, 77}}) {
        useBoundary(boundary);
        settings.iterations = iterations;
        EXPECT_TRUE(matchesSteps(noise(size, CDIFF_FLOAT32, 1, 1 + int(size[0] % 2))));
        EXPECT_TRUE(matchesSteps(blocks(size)));
        EXPECT_TRUE(size[1] == 1 || std::string(report.method) == "Convolution") << size[0];
      }
}

TEST_P(Shortcuts, KeepTheirAccuracyAtEveryCountOfSteps) {
  for (const cdiff_type type : realTypes)
    for (const Walls walls : {Walls::None, Walls::Mask, Walls::Diffusivity})
      for (const int64_t iterations : {101, 130, 170, 1000, 17000, 19000, 100000}) {
        settings.iterations = iterations;
        EXPECT_TRUE(
            matchesSteps(withWalls(blocks({iterations > 1000 ? 150 : 60, 16, 1}, type), walls)));
      }
}

// The difference between two kernels lies in shells, and a ball gathers a whole one at its centre.
TEST_P(Shortcuts, KeepTheirAccuracyOnABallOfAnySize) {
  settings.gaussian_width = 5; // about the narrowest that is convolved
  for (int radius = 3; radius < 18; radius++) {
    Image eighth = constant({24, 24, 24}, 0); // which the ends mirror
    for (int64_t i = 0; i < eighth.samples(); i++) {
      const Size at = eighth.position(i);
      eighth.values[i] =
          std::hypot(double(at[0]) + 0.5, double(at[1]) + 0.5, double(at[2]) + 0.5) < radius;
    }
    EXPECT_TRUE(matchesSteps(eighth)) << radius;
    EXPECT_STREQ(report.method, "Convolution");
  }
}

// The steps then keep the finest ripple, which a heat kernel would not.
TEST_P(Shortcuts, KeepTheirAccuracyAtAnyStableTimeStep) {
  for (const cdiff_type type : realTypes)
    for (const double share : {1e-4, 0.02, 0.8, 0.99, 1.0})
      for (const int64_t iterations : {300, 3001}) {
        const Image image = noise({24, 16, 1}, type);
        useBoundary(CDIFF_PERIODIC);
        settings.iterations = iterations;
        settings.time_step = share * stabilityLimit(image, settings);
        EXPECT_TRUE(matchesSteps(image)) << share;
      }
}

TEST_P(Shortcuts, TakeEveryBoundaryAndWall) {
  settings.iterations = 900;
  settings.axis_weights[0] = 0.3;
  for (const cdiff_boundary boundary : allBoundaries)
    for (const Walls walls : allWalls)
      for (const cdiff_type type : realTypes) {
        useBoundary(boundary);
        EXPECT_TRUE(matchesSteps(withWalls(noise({35, 9, 6}, type), walls)));
      }
}

TEST_P(Shortcuts, AreAccurateOnAnOffsetAndAtAnyMagnitude) {
  settings.iterations = 5000;
  for (const Walls walls : {Walls::None, Walls::Mask})
    for (const auto& [factor, offset] : {std::pair{1.0, 290.0}, {9e35, 0.0}, {1e-35, 0.0}})
      EXPECT_TRUE(matchesSteps(withWalls(mapped(blocks({90, 16, 1}), factor, offset), walls)));
}

TEST_P(Shortcuts, KeepAConstantAndMakeNoNewExtreme) {
  settings.iterations = 600;
  for (const Walls walls : {Walls::None, Walls::Mask}) {
    const Image flat = withWalls(constant({40, 20, 9}, 300.1), walls);
    EXPECT_TRUE(sameBits(run(flat), flat.values));
    Image impulse = withWalls(constant({200, 90, 1}, 0), walls);
    impulse[{100, 45, 0}] = 1;
    const Values result = run(impulse);
    EXPECT_EQ(*std::min_element(result.begin(), result.end()), 0);
    EXPECT_NEAR(std::accumulate(result.begin(), result.end(), 0.0), 1, 1e-4);
  }
}

TEST_P(Shortcuts, RefuseNoWidth) {
  for (const double width : {1e4, 1e9, 1e200})
    for (const Walls walls : {Walls::None, Walls::Mask}) {
      settings.gaussian_width = width;
      Image image = noise({20, 16, 3});
      if (walls == Walls::Mask)
        image.mask.assign(image.samples(), 1), image.mask[0] = 0;
      const auto first = image.values.begin() + (walls == Walls::Mask);
      Values mean = image.values;
      std::fill(mean.begin() + (walls == Walls::Mask), mean.end(),
                std::accumulate(first, image.values.end(), 0.0) /
                    double(image.values.end() - first));
      EXPECT_TRUE(near(run(image), mean, 3e-5)) << width;
      EXPECT_EQ(std::string(report.warning).find("far wider") != std::string::npos,
                walls == Walls::Mask);
    }
  EXPECT_EQ(report.steps, INT64_MAX);
}

// The column is mixed at once, and then spreads as a map does.
TEST_P(Shortcuts, BlurCellsThatAreFarThinnerAlongOneAxis) {
  settings.gaussian_width = 20e3;
  for (const Walls walls : {Walls::None, Walls::Mask}) {
    Image map = blocks({16, 16, 1}, CDIFF_FLOAT64), sea = constant({16, 16, 2}, 0);
    map.spacing = sea.spacing = {25e3, 25e3, 10};
    map = withWalls(map, walls);
    for (int64_t i = 0; i < sea.samples(); i++) {
      const int64_t at = i % map.samples();
      const bool isWall = !map.mask.empty() && !(std::abs(map.mask[at]) > 0);
      sea.values[i] = map.values[at] + (isWall ? 0 : i == at ? 0.25 : -0.25);
      if (!map.mask.empty())
        sea.mask.push_back(map.mask[at]);
    }
    settings.iterations = 100000;
    const Values expected = run(map);
    settings.iterations = 10;
    sea.values = run(sea);
    EXPECT_GT(report.substeps, CDIFF_MAX_SUBSTEPS);
    EXPECT_TRUE(near(crop(sea, {0, 0, 1}, map.size).values, expected, 3e-5));
  }
}

} // namespace
