// The model of vtkImageAnisotropicDiffusion3D and 2D.
#include "Fixture.h"

namespace {

class Threshold : public OnBackend {
protected:
  Threshold() {
    settings.model = CDIFF_VTK_THRESHOLD;
    settings.iterations = 3;
    settings.threshold = 0.15;
    settings.diffusivity = 0.8;
  }
};
ON_BOTH_BACKENDS(Threshold);

TEST_P(Threshold, MatchesTheReferenceWithEveryNeighbourhoodInEveryPlane) {
  for (int choice = 0; choice < 16; choice++)
    for (const Size& size : everyPlane) {
      for (int kind = 0; kind < 3; kind++)
        settings.neighbors[kind] = choice >> kind & 1;
      settings.gradient_threshold = choice >> 3;
      Image image = bands(size, CDIFF_FLOAT64);
      image.spacing = {0.8, -1.3, 2.1};
      ASSERT_TRUE(matchesReference(image)) << ", choice " << choice;
    }
}

TEST_P(Threshold, MatchesTheReferenceWithEveryBoundaryAndWall) {
  for (const int gradient : {0, 1})
    for (const cdiff_boundary boundary : allBoundaries)
      for (const Walls walls : {Walls::None, Walls::NotFinite, Walls::Mask})
        for (const Size& size : {Size{7, 6, 5}, Size{13, 1, 11}}) {
          settings.gradient_threshold = gradient;
          settings.threshold = gradient ? 0.6 : 0.15;
          useBoundary(boundary);
          ASSERT_TRUE(matchesReference(withWalls(bands(size, CDIFF_FLOAT64, 2), walls)))
              << ", gradient threshold " << gradient;
        }
}

TEST_P(Threshold, MatchesTheReferenceAcrossTiles) {
  settings.boundary[0] = CDIFF_PERIODIC;
  settings.boundary[1] = CDIFF_FIXED;
  settings.threshold = 15.5;
  for (const Size& size : acrossTiles)
    EXPECT_TRUE(matchesReference(bands(size, CDIFF_INT16)));
}

// Integer images meet a whole threshold all the time.
TEST_P(Threshold, ThatIsMetExactlyStopsANeighbourButNotAGradient) {
  Image image = constant({2, 1, 1}, 0, CDIFF_UINT8);
  image.values = {10, 15};
  settings.iterations = 1;
  settings.threshold = 5;
  EXPECT_TRUE(sameBits(run(image), image.values));
  settings.gradient_threshold = 1;
  EXPECT_TRUE(near(run(image), {12, 13}, 1e-6));
}

TEST_P(Threshold, TakesOneStepAnIterationWhateverTheTimeStep) {
  const Image image = bands({9, 8, 7});
  const Values expected = run(image);
  settings.time_step = 50;
  EXPECT_TRUE(sameBits(run(image), expected));
  EXPECT_EQ(report.steps, 3);
}

TEST_P(Threshold, WarnsOfAFactorAboveOneAndAppliesIt) {
  for (const double factor : {1.0, 1.5}) {
    settings.diffusivity = factor;
    EXPECT_TRUE(matchesReference(bands({9, 8, 7}, CDIFF_FLOAT64)));
    EXPECT_EQ(bool(has(report.warning, "Diffusivity")), factor > 1) << report.warning;
  }
}

} // namespace
