// Perona-Malik and ITK gradient with one edge map for all components.
#include "Fixture.h"

namespace {

constexpr cdiff_model sharingModels[] = {CDIFF_PERONA_MALIK, CDIFF_ITK_GRADIENT};

class SharedEdges : public OnBackend {
protected:
  SharedEdges() {
    settings.share_edges = 1;
    settings.iterations = 5;
  }
};
ON_BOTH_BACKENDS(SharedEdges);

TEST_P(SharedEdges, MatchTheReferenceWithEveryStencilInEveryPlane) {
  for (const Stencil& stencil : allStencils)
    for (const cdiff_type type : realTypes)
      for (const Size& size : everyPlane) {
        use(stencil); // and the models that share no edges ignore the setting
        Image image = bands(size, type, 2);
        image.spacing = {0.8, 1.3, 2.1};
        ASSERT_TRUE(matchesReference(image));
      }
}

TEST_P(SharedEdges, MatchTheReferenceWithEveryBoundaryAndWall) {
  settings.axis_weights[1] = 0.6;
  for (const cdiff_model model : sharingModels)
    for (const cdiff_boundary boundary : allBoundaries)
      for (const Walls walls : allWalls) {
        settings.model = model;
        useBoundary(boundary);
        ASSERT_TRUE(matchesReference(withWalls(bands({9, 8, 7}, CDIFF_FLOAT64, 3), walls)));
      }
}

TEST_P(SharedEdges, MatchTheReferenceAcrossTiles) {
  settings.boundary[0] = CDIFF_PERIODIC;
  settings.boundary[1] = CDIFF_FIXED;
  settings.contrast = 20;
  for (const cdiff_model model : sharingModels)
    for (const Size& size : acrossTiles) {
      settings.model = model;
      EXPECT_TRUE(matchesReference(bands(size, CDIFF_UINT8, 3)));
    }
}

TEST_P(SharedEdges, MatchTheReferenceWithSubstepsAndAnAxisAtRest) {
  settings.time_step = 0.7;
  settings.axis_weights[2] = 0;
  for (const cdiff_model model : sharingModels) {
    settings.model = model;
    EXPECT_TRUE(matchesReference(bands({9, 8, 7}, CDIFF_FLOAT64, 5)));
    EXPECT_GT(report.substeps, 1);
  }
}

TEST_P(SharedEdges, OfAGreyPictureGiveTheScalarModel) {
  const Image grey = bands({9, 8, 7}, CDIFF_FLOAT64);
  Image colour = grey;
  colour.components = 3;
  colour.values = interleaved({3, grey.values});
  for (const cdiff_model model : sharingModels) {
    settings.model = model;
    settings.share_edges = 0;
    const Values expected = run(grey);
    const double contrast = report.contrast[0];
    settings.share_edges = 1;
    EXPECT_TRUE(near(run(grey), expected, 1e-12));
    EXPECT_TRUE(near(run(colour), interleaved({3, expected}), 1e-12));
    EXPECT_NEAR(report.contrast[0], contrast, 1e-12);
  }
}

TEST_P(SharedEdges, KeepAFaintEdgeWhereAnotherComponentHasAStrongOne) {
  Image image = constant({2, 1, 1}, 0);
  image.components = 2;
  image.values = {0, 0, 100, 1};
  use({CDIFF_PERONA_MALIK, CDIFF_TUKEY, "Tukey"});
  settings.contrast = 10;
  EXPECT_TRUE(sameBits(run(image), image.values));
  settings.share_edges = 0;
  EXPECT_LT(run(image)[3], 0.6);
}

} // namespace
