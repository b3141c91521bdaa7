// Slabs that take turns in a bounded working memory.
#include "Fixture.h"

namespace {

class MemoryLimit : public OnBackend {
protected:
  // Runs with no limit, and then within a share of what that took.
  void compareWithin(double share, const Image& image, std::optional<cdiff_type> output = {}) {
    settings.memory_limit = 0;
    const Values expected = run(image, output);
    context = makeContext();                // which knows no tuning
    if (GetParam() == CDIFF_BACKEND_CUDA) { // first with no room for a copy of the arrays
      settings.memory_limit = report.working_bytes - 1;
      EXPECT_TRUE(sameResult(run(image, output), expected, image.type)) << describe(image);
    }
    settings.memory_limit = uint64_t(share * double(report.working_bytes));
    EXPECT_TRUE(sameResult(run(image, output), expected, image.type)) << describe(image);
    EXPECT_LE(report.working_bytes, settings.memory_limit);
  }

  // As the last refusal gives it, in bytes.
  uint64_t leastThatWillDo() const {
    const std::string words = "The least that will do is ";
    EXPECT_TRUE(has(message(), words));
    return std::stoull(message().substr(message().find(words) + words.size())) << 20;
  }
};
ON_BOTH_BACKENDS(MemoryLimit);

TEST_P(MemoryLimit, ChangesNoResultOfAnyModelBoundaryOrWall) {
  settings.iterations = 23;
  for (const cdiff_model model : allModels)
    for (const cdiff_boundary boundary : allBoundaries)
      for (const Walls walls : allWalls)
        for (const Size& size : {Size{13, 6, 70}, Size{45, 101, 1}}) {
          settings.model = model;
          settings.iterations = model >= CDIFF_ITK_GRADIENT ? 4 : 23;
          useBoundary(boundary);
          compareWithin(0.25, withWalls(noise(size), walls));
          ASSERT_GT(report.passes, 1);
        }
}

TEST_P(MemoryLimit, ChangesNoBitAtAnySizeOrStreams) {
  settings.iterations = 37;
  for (const int streams : {0, 1, 2, 5})
    for (const double share : {0.1, 0.17, 0.3, 0.55, 0.99})
      for (const cdiff_boundary boundary : {CDIFF_INSULATED, CDIFF_PERIODIC}) {
        settings.streams = streams;
        useBoundary(boundary);
        compareWithin(share, noise({20, 7, 120}, CDIFF_FLOAT64));
      }
}

TEST_P(MemoryLimit, ChangesNoBitOfAConvolutionOrASeries) {
  for (const cdiff_boundary boundary : {CDIFF_INSULATED, CDIFF_PERIODIC})
    for (const int streams : {0, 1, 2})
      for (const cdiff_type output : realTypes) {
        useBoundary(boundary);
        settings.streams = streams;
        settings.iterations = 400;
        compareWithin(0.2, noise({20, 17, 1200}), output);
        EXPECT_STREQ(report.method, "Convolution");
        settings.iterations = 1500;
        compareWithin(0.1, withWalls(noise({20, 7, 150}, CDIFF_FLOAT32, 1, 2), Walls::All), output);
        EXPECT_STREQ(report.method, "Series");
        EXPECT_GT(report.passes, 1);
      }
}

TEST_P(MemoryLimit, ChangesNoResultOfAnyRecipe) {
  settings.feature_scale = 0.6; // for halos that leave room in a small tile
  for (const Recipe recipe : allRecipes) {
    compareWithin(0.6, use(recipe, withWalls(bands({20, 18, 60}, CDIFF_FLOAT32, 2), Walls::Mask)));
    compareWithin(0.3, use(recipe, bands({110, 90, 1}, CDIFF_FLOAT64, 2)));
  }
}

TEST_P(MemoryLimit, ThatNoRecipeFitsIsRefusedWithOneThatDoes) {
  for (const Recipe recipe : allRecipes) {
    const Image image = use(recipe, bands({60, 50, 1}, CDIFF_FLOAT32, 2));
    settings.memory_limit = 100;
    ASSERT_EQ(attempt(Request(image)), CDIFF_OUT_OF_MEMORY) << describe(image);
    settings.memory_limit = leastThatWillDo();
    EXPECT_EQ(attempt(Request(image)), CDIFF_OK) << message() << describe(image);
  }
}

TEST_P(MemoryLimit, ThatCannotHoldAMethodRunsASmallerOne) {
  const Image image = blocks({32, 16, 100});
  settings.iterations = 1000;
  const Values expected = run(image);
  EXPECT_STREQ(report.method, "Convolution");
  const uint64_t plane = 32 * sizeof(float[16]);
  settings.memory_limit = 40 * plane;
  EXPECT_TRUE(near(run(image), expected, 3e-5));
  EXPECT_STREQ(report.method, "Series");
  settings.block_size = 1024; // takes one step a sweep, so that a GPU's ring is thin enough
  settings.memory_limit = 10 * plane;
  if (GetParam() == CDIFF_BACKEND_CUDA) {
    EXPECT_TRUE(near(run(image), expected, 3e-5));
    EXPECT_STREQ(report.method, "Steps");
  }
}

TEST_P(MemoryLimit, RoundsIntegersOnlyOnce) {
  settings.iterations = 40;
  for (const cdiff_type output : {CDIFF_UINT8, CDIFF_FLOAT32, CDIFF_FLOAT64}) {
    compareWithin(0.2, noise({20, 7, 90}, CDIFF_UINT8, 1, 3), output);
    EXPECT_GT(report.passes, 1);
  }
}

TEST_P(MemoryLimit, ServesALargeImage) {
  settings.iterations = 30;
  compareWithin(0.05, withWalls(noise({5000, 3000, 1}), Walls::Mask));
}

TEST_P(MemoryLimit, ThatIsTooSmallIsRefusedWithTheLeastThatWillDo) {
  const Request request(noise({400, 400, 20}));
  for (const cdiff_boundary boundary : allBoundaries) {
    useBoundary(boundary);
    settings.memory_limit = 1 << 20;
    ASSERT_EQ(attempt(request), CDIFF_OUT_OF_MEMORY);
    settings.memory_limit = leastThatWillDo() - (1 << 20);
    EXPECT_EQ(attempt(request), CDIFF_OUT_OF_MEMORY);
    settings.memory_limit += 1 << 20;
    EXPECT_EQ(attempt(request), CDIFF_OK);
  }
}

} // namespace
