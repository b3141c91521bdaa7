// The linear model against exact solutions, textbook forms and the reference.
#include "Fixture.h"
#include "Reference.h"

#include <cmath>

namespace {

class Linear : public OnBackend {};
ON_BOTH_BACKENDS(Linear);

double variance(const Image& image, const Values& values, int axis) {
  const int64_t centre = image.size[axis] / 2;
  double sum = 0;
  for (int64_t i = 0; i < image.samples(); i++)
    sum += values[i] *
           std::pow(static_cast<double>(image.position(i)[axis] - centre) * image.spacing[axis], 2);
  return sum;
}

TEST_P(Linear, IsTheFivePointFormulaIn2D) {
  Image image = noise({9, 7, 1}, CDIFF_FLOAT64);
  Image expected = image;
  for (int64_t y = 1; y < 6; y++)
    for (int64_t x = 1; x < 8; x++)
      expected[{x, y, 0}] += 2 * 0.1 *
                             (image[{x, y + 1, 0}] + image[{x, y - 1, 0}] + image[{x + 1, y, 0}] +
                              image[{x - 1, y, 0}] - 4 * image[{x, y, 0}]);
  useBoundary(CDIFF_FIXED);
  settings.iterations = 1;
  settings.diffusivity = 2;
  settings.time_step = 0.1;
  EXPECT_TRUE(near(run(image), expected.values, 1e-15));
}

TEST_P(Linear, IsTheThreePointMeanIn1D) {
  Image image = constant({5, 1, 1}, 0, CDIFF_FLOAT64);
  image.values = {3, 0, 9, 6, 12};
  settings.iterations = 1;
  settings.time_step = 1.0 / 3;
  EXPECT_TRUE(near(run(image), {2, 4, 5, 9, 10}, 1e-15));
}

TEST_P(Linear, DampsACosineAtTheExactRate) {
  Image image = constant({24, 10, 14}, 0, CDIFF_FLOAT64);
  image.spacing = {0.5, 0.7, 1.3};
  settings.iterations = 100;
  settings.time_step = 0.03;
  double factor = 1;
  for (int a = 0; a < 3; a++)
    factor -= 0.03 * std::pow(2 * std::sin(M_PI / 2 / double(image.size[a])) / image.spacing[a], 2);
  Values expected;
  for (int64_t i = 0; i < image.samples(); i++) {
    image.values[i] = 1;
    for (int a = 0; a < 3; a++)
      image.values[i] *=
          std::cos(M_PI * (double(image.position(i)[a]) + 0.5) / double(image.size[a]));
    expected.push_back(image.values[i] * std::pow(factor, 100));
  }
  EXPECT_TRUE(near(run(image), expected, 1e-12));
}

TEST_P(Linear, SpreadsAnImpulseByTwoDT) {
  Image image = constant({43, 43, 43}, 0, CDIFF_FLOAT64);
  image.spacing = {0.108, 0.108, 0.29};
  image[{21, 21, 21}] = 1;
  settings.iterations = 20;
  settings.diffusivity = 0.7;
  const Values result = run(image);
  for (int axis = 0; axis < 3; axis++)
    EXPECT_NEAR(variance(image, result, axis), 2 * 0.7 * report.diffusion_time, 1e-13);
}

TEST_P(Linear, BlursByTheGaussianWidth) {
  Image image = constant({61, 61, 41}, 0, CDIFF_FLOAT64);
  image.spacing = {0.5, 0.5, 1};
  image[{30, 30, 20}] = 1;
  settings.gaussian_width = 2;
  settings.diffusivity = 5;
  const Values result = run(image);
  for (int axis = 0; axis < 3; axis++)
    EXPECT_NEAR(variance(image, result, axis), 4, 1e-8);
  EXPECT_NEAR(report.gaussian_width, 2, 1e-12);
}

TEST_P(Linear, SettlesOnALineBetweenFixedEnds) {
  Image image = constant({10, 4, 3}, 0, CDIFF_FLOAT64);
  Values line;
  for (int64_t i = 0; i < image.samples(); i++) {
    image.values[i] = i % 10 == 9 ? 9 : 0;
    line.push_back(double(i % 10));
  }
  settings.boundary[0] = CDIFF_FIXED;
  settings.boundary[2] = CDIFF_PERIODIC;
  settings.iterations = 3000;
  EXPECT_TRUE(near(run(image), line, 1e-9));
}

TEST_P(Linear, MatchesTheReferenceAfter100StepsAtAnyMagnitude) {
  settings.iterations = 100;
  for (const cdiff_type type : realTypes)
    for (const double magnitude : {0x1p-66, 1.0, 0x1p66}) {
      Image image = noise({7, 11, 13}, type);
      image.spacing = {0.4, -1.1, 0.75};
      for (double& value : image.values)
        value *= magnitude;
      EXPECT_TRUE(matchesReference(image));
    }
}

TEST_P(Linear, MatchesTheReferenceAtEverySize) {
  const Size sizes[] = {{1, 1, 1},   {2, 1, 1},    {1, 3, 1},    {1, 1, 700},  {2, 2, 2},
                        {3, 2, 5},   {17, 1, 19},  {1, 23, 9},   {2500, 5, 1}, {256, 40, 1},
                        {64, 64, 3}, {60, 61, 9},  {65, 66, 11}, {68, 121, 5}, {120, 8, 70},
                        {5, 130, 4}, {301, 67, 13}};
  for (const Size& size : sizes)
    for (const cdiff_type type : realTypes)
      for (const cdiff_boundary boundary : allBoundaries) {
        useBoundary(boundary);
        EXPECT_TRUE(matchesReference(noise(size, type)));
      }
}

TEST_P(Linear, MatchesTheReferenceForEveryCountOfSteps) {
  for (settings.iterations = 0; settings.iterations < 19; settings.iterations++)
    for (const Size& size : {Size{21, 10, 12}, Size{40, 33, 1}})
      EXPECT_TRUE(matchesReference(noise(size)));
}

TEST_P(Linear, LeaksNothingAlongAnAxisOfWeightZero) {
  Image image = constant({8, 9, 5}, 0);
  image.spacing[2] = 0;
  for (int64_t i = 0; i < 72; i++)
    image[{i % 8, i / 8, 2}] = 100 + double(i);
  settings.axis_weights[2] = 0;
  settings.boundary[2] = CDIFF_FIXED;
  for (const Stencil& stencil : allStencils) {
    use(stencil);
    const Values result = run(image);
    for (int64_t i = 0; i < image.samples(); i++)
      ASSERT_EQ(result[i] == 0, image.position(i)[2] != 2) << stencil.name;
    EXPECT_TRUE(matchesReference(image));
  }
}

TEST_P(Linear, TakesAStableStepAsGivenAndSplitsAnyOther) {
  const Image image = noise({6, 6, 6});
  settings.time_step = 1.0 / 6;
  EXPECT_TRUE(matchesReference(image));
  EXPECT_EQ(report.steps, 10);
  settings.time_step = 0.17;
  EXPECT_TRUE(matchesReference(image));
  EXPECT_EQ(report.substeps, 3);
  EXPECT_EQ(report.steps, 30);
  EXPECT_DOUBLE_EQ(report.diffusion_time, 1.7);
}

TEST_P(Linear, WarnsOfAnAutomaticStepThatHardlyBlurs) {
  const Image image = noise({6, 6, 6});
  run(image);
  EXPECT_STREQ(report.warning, "");
  settings.diffusivity = 1e-5;
  run(image);
  EXPECT_NE(std::string(report.warning).find("Time Step"), std::string::npos);
  settings.time_step = 0.1;
  run(image);
  EXPECT_STREQ(report.warning, "");
}

TEST(Comparison, FailsOnNaN) {
  EXPECT_FALSE(near({1, NAN}, {1, 2}, 1e9));
  EXPECT_FALSE(near({1, 2}, {1, NAN}, 1e9));
  EXPECT_FALSE(near({1, 5}, {1, 2}, 0.1));
}

} // namespace
