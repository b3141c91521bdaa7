// Edge- and coherence-enhancing diffusion.
#include "Fixture.h"
#include "Reference.h"

#include <cmath>

namespace {

constexpr cdiff_model bothModels[] = {CDIFF_EDGE_ENHANCING, CDIFF_COHERENCE_ENHANCING};

class Enhancing : public OnBackend {
protected:
  Enhancing() {
    settings.model = CDIFF_EDGE_ENHANCING;
    settings.iterations = 7; // past the first update of the tensors, in any dimension but one
  }
};
ON_BOTH_BACKENDS(Enhancing);

TEST_P(Enhancing, MatchesTheReferenceInEveryKindAndPlane) {
  for (const cdiff_model model : bothModels)
    for (const int conservative : {0, 1})
      for (const cdiff_type type : realTypes)
        for (const Size& size : everyPlane) {
          settings.model = model;
          settings.conservative = conservative;
          Image image = bands(size, type);
          image.spacing = {0.8, 1.3, 2.1};
          ASSERT_TRUE(matchesReference(image)) << ", conservative " << conservative;
        }
}

TEST_P(Enhancing, MatchesTheReferenceAcrossTiles) {
  for (const Size& size : acrossTiles)
    EXPECT_TRUE(matchesReference(bands(size)));
}

TEST_P(Enhancing, MatchesTheReferenceOverManyUpdates) {
  settings.iterations = 60;
  for (const cdiff_model model : bothModels) {
    settings.model = model;
    EXPECT_TRUE(matchesReference(bands({23, 19, 1}, CDIFF_FLOAT64)));
  }
}

TEST_P(Enhancing, MatchesTheReferenceWithSeveralComponentsAndIntegers) {
  for (const auto& [type, components] :
       {std::pair{CDIFF_UINT8, 3}, {CDIFF_INT16, 1}, {CDIFF_INT32, 2}, {CDIFF_FLOAT32, 5}})
    EXPECT_TRUE(matchesReference(bands({9, 8, 7}, type, components)));
}

TEST_P(Enhancing, MatchesTheReferenceWithEachSetting) {
  Image image = bands({9, 8, 5}, CDIFF_FLOAT64);
  image.spacing = {0.5, -0.5, 1.5};
  const cdiff_settings plain = settings;
  const std::pair<const char*, double> changes[] = {
      {"Lambda", 0.3},     {"NoiseScale", 0},     {"NoiseScale", 0.25}, {"NoiseScale", 1.7},
      {"FeatureScale", 0}, {"FeatureScale", 40},  {"Alpha", 0.001},     {"Alpha", 0.4},
      {"Exponent", 0.7},   {"AbsoluteLambda", 1}, {"TimeStep", 0.03},   {"Diffusivity", 0.4}};
  for (const cdiff_model model : bothModels)
    for (const auto& [name, value] : changes) {
      settings = plain;
      settings.model = model;
      ASSERT_EQ(cdiff_set(context.get(), &settings, name, &value, 1), CDIFF_OK);
      EXPECT_TRUE(matchesReference(image)) << "\n  " << name << " " << value;
    }
}

TEST_P(Enhancing, MatchesTheReferenceAmongWalls) {
  for (const cdiff_model model : bothModels)
    for (const Walls walls : {Walls::NotFinite, Walls::Mask})
      for (const Size& size : {Size{9, 8, 7}, Size{23, 1, 19}}) {
        settings.model = model;
        EXPECT_TRUE(matchesReference(withWalls(bands(size, CDIFF_FLOAT64, 2), walls)));
      }
}

TEST_P(Enhancing, TakesTheSmallestSpacingForItsUnit) {
  Image image = bands({15, 1, 13}, CDIFF_FLOAT64);
  settings.lambda = 0.002;
  for (const int absolute : {0, 1}) {
    settings.absolute_lambda = absolute;
    image.spacing = {2, 1, 1};
    const Values expected = run(image);
    for (const double unit : {1e-9, 1e9}) {
      image.spacing = {2 * unit, 0.01, unit}; // the flat axis does not count
      EXPECT_TRUE(near(run(image), expected, 1e-9)) << unit;
    }
  }
}

TEST_P(Enhancing, ReportsItsTimeAndTheStepsThatItTook) {
  settings.alpha = 1; // so that every tensor is the identity, and the limit 1/6
  settings.diffusivity = 2;
  run(bands({9, 8, 7}));
  EXPECT_DOUBLE_EQ(report.time_step, 0.2);
  EXPECT_EQ(report.steps, 24); // 7 * 0.2 * 2 over 0.7 / 6
  EXPECT_EQ(report.reach, 1);
}

TEST_P(Enhancing, KeepsAnEdgeThatLinearDiffusionBlurs) {
  Image edge = constant({24, 24, 1}, 0);
  for (int64_t i = 0; i < edge.samples(); i++)
    edge.values[i] = edge.position(i)[0] < 12;
  settings.time_step = 0.2;
  for (const cdiff_model model : {CDIFF_EDGE_ENHANCING, CDIFF_COHERENCE_ENHANCING, CDIFF_LINEAR}) {
    settings.model = model;
    EXPECT_EQ(bool(near(run(edge), edge.values, 0.05)), model != CDIFF_LINEAR) << model;
  }
}

TEST_P(Enhancing, AmongWallsDoesNotDependOnTheOrderOfTheAxes) {
  const auto swapped = [](const Image& image, int a, int b) {
    Image result = image;
    std::swap(result.size[a], result.size[b]);
    for (int64_t i = 0; i < image.samples(); i++) {
      Size at = image.position(i);
      std::swap(at[a], at[b]);
      result[at] = image.values[i];
    }
    return result;
  };
  for (const cdiff_model model : bothModels)
    for (const Size& size : {Size{9, 8, 7}, Size{23, 19, 1}})
      for (int axis = 0; axis < 3; axis++) {
        settings.model = model;
        Image image = withWalls(bands(size, CDIFF_FLOAT64), Walls::NotFinite);
        const Values turned = run(swapped(image, axis, (axis + 1) % 3));
        image.values = run(image);
        EXPECT_TRUE(near(turned, swapped(image, axis, (axis + 1) % 3).values, 1e-9)) << axis;
      }
}

} // namespace
