// Held samples and faces, sources and capacities, in time.
#include "Fixture.h"
#include "Reference.h"

#include <algorithm>
#include <cmath>

namespace {

class Heat : public OnBackend {
protected:
  void holdFaces(const Values& values) {
    useBoundary(CDIFF_VALUE);
    std::copy(values.begin(), values.end(), settings.face_values);
  }
};
ON_BOTH_BACKENDS(Heat);

TEST_P(Heat, MatchesTheReferenceInEveryPlane) {
  holdFaces({0.2, NAN, 1, 0, NAN, 0.7});
  for (const cdiff_type type : realTypes)
    for (const Size& size : everyPlane)
      for (const cdiff_boundary boundary : {CDIFF_VALUE, CDIFF_FIXED, CDIFF_PERIODIC}) {
        settings.boundary[1] = boundary;
        Image image = withHeat(withWalls(noise(size, type, 1, 2), Walls::All));
        image.spacing = {0.8, 1.3, 2.1};
        ASSERT_TRUE(matchesReference(image));
      }
}

// The GPU's kernel takes several steps in tiles of 64 x 32, or of 128 in a plane.
TEST_P(Heat, MatchesTheReferenceAcrossTiles) {
  holdFaces({0.2, 0.9, 1, 0, 0.4, 0.7});
  for (const cdiff_type type : realTypes)
    for (const Size& size : {Size{64, 32, 5}, Size{117, 53, 3}, Size{256, 1, 21}})
      for (const cdiff_boundary boundary : {CDIFF_VALUE, CDIFF_INSULATED, CDIFF_PERIODIC}) {
        useBoundary(boundary);
        settings.iterations = 5 + boundary;
        ASSERT_TRUE(matchesReference(withHeat(withWalls(noise(size, type), Walls::All))));
      }
}

TEST_P(Heat, TakesALongTimeAsASeries) {
  holdFaces({0.2, NAN, 1, 0, NAN, 0.7});
  settings.iterations = 2000;
  for (const cdiff_type type : realTypes) {
    const Image image = withHeat(noise({13, 1, 11}, type));
    EXPECT_TRUE(near(run(image), reference(image, settings), type == CDIFF_FLOAT32 ? 3e-5 : 1e-9));
    EXPECT_STREQ(report.method, "Series");
  }
}

TEST_P(Heat, FromASourceAddsUpWhereNothingLeaves) {
  Image image = constant({12, 9, 1}, 290, CDIFF_FLOAT64);
  image.source.assign(image.samples(), 3);
  image.capacity.assign(image.samples(), 4);
  settings.time_step = 100;
  for (const double diffusivity : {0.0, 50.0}) {
    settings.diffusivity = diffusivity;
    EXPECT_TRUE(near(run(image), constant(image.size, 290 + 750).values, 1e-9)) << diffusivity;
  }
}

TEST_P(Heat, FromAHeldFaceFollowsTheErrorFunction) {
  holdFaces({1, 1e300});
  Image image = constant({400, 1, 1}, 0), expected = image;
  image.spacing[0] = 0.01;
  image.capacity.assign(image.samples(), 2);
  settings.diffusivity = 0.3;
  settings.time_step = 0.1;
  for (int64_t i = 0; i < image.samples(); i++)
    expected.values[i] = std::erfc((double(i) + 0.5) * 0.01 / (2 * std::sqrt(0.3 / 2)));
  EXPECT_TRUE(near(run(image), expected.values, 1e-4));
}

TEST_P(Heat, HoldsSamplesInTheModelsThatKeepEdges) {
  settings.iterations = 3;
  for (const Stencil& stencil : allStencils) {
    use(stencil);
    Image image = withWalls(noise({9, 8, 7}, CDIFF_FLOAT64, 1, 2), Walls::Mask);
    image.held = withHeat(image).held;
    EXPECT_TRUE(matchesReference(image)) << stencil.name;
  }
}

TEST_P(Heat, HoldsSamplesAlongLinksAndBelowAThreshold) {
  settings.iterations = 4;
  settings.threshold = 0.5;
  for (const cdiff_model model :
       {CDIFF_LINEAR, CDIFF_EDGE_ENHANCING, CDIFF_COHERENCE_ENHANCING, CDIFF_VTK_THRESHOLD})
    for (const Size& size : {Size{9, 8, 7}, Size{20, 1, 17}}) {
      settings.model = model;
      Image image = noise(size, CDIFF_FLOAT64, 1, 2);
      if (model == CDIFF_LINEAR)
        image = withRandomTensors(image, 0.2);
      image.held = withHeat(image).held;
      EXPECT_TRUE(matchesReference(image)) << model;
      const Values result = run(image);
      for (int64_t i = 0; i < 2 * image.samples(); i++)
        ASSERT_TRUE(!image.isHeld(i / 2) || result[i] == image.values[i]) << model << " at " << i;
    }
}

TEST_P(Heat, HasTheSameBitsUnderAMemoryLimit) {
  holdFaces({0.2, NAN, 1, 0, NAN, 0.7});
  settings.boundary[2] = CDIFF_PERIODIC;
  const Image image = withHeat(noise({16, 12, 40}));
  for (const int iterations : {9, 300}) {
    settings.iterations = iterations;
    settings.memory_limit = 0;
    const Values expected = run(image);
    settings.memory_limit = report.working_bytes / 2;
    EXPECT_TRUE(sameBits(run(image), expected));
    EXPECT_GT(report.passes, 1);
  }
}

TEST_P(Heat, RefusesWhatHasNoMeaning) {
  const auto refusal = [&](const Image& image) {
    EXPECT_EQ(attempt(Request(image)), CDIFF_INVALID);
    return message();
  };
  Image image = withHeat(noise({9, 8, 7}));
  image.capacity[5] = -1;
  image.source[5] = 0;
  EXPECT_TRUE(has(refusal(image), "Capacity Array has negative"));
  image.mask.assign(image.samples(), 1);
  image.mask[5] = 0;
  EXPECT_TRUE(matchesReference(image));
  settings.model = CDIFF_PERONA_MALIK;
  EXPECT_TRUE(has(refusal(image), "Source Array needs the Linear"));
  image.source = image.capacity = {};
  holdFaces({1});
  EXPECT_TRUE(has(refusal(image), "Value boundary needs"));
}

TEST_P(Heat, GoesOnFromAFrameToTheSameResult) {
  Image image = withHeat(noise({9, 8, 7}, CDIFF_FLOAT64));
  settings.gaussian_width = 2;
  const Values expected = run(image);
  const double time = report.diffusion_time, spacing[] = {1, 1, 1};
  settings.frames[1] = 3;
  image.values = run(image);
  EXPECT_TRUE(report.can_continue);
  EXPECT_DOUBLE_EQ(cdiff_time_step(&settings, image.size.data(), spacing), time / 10);
  settings.frames[0] = 3, settings.frames[1] = 10;
  EXPECT_TRUE(near(run(image), expected, 1e-13));
  EXPECT_DOUBLE_EQ(report.diffusion_time, time);
  run(image, CDIFF_UINT8);
  EXPECT_FALSE(report.can_continue);
}

TEST_P(Heat, AnAnimationStartsOnlyALaterFrameFromTheKeptOne) {
  cdiff_collection collection{};
  cdiff_animation animation;
  settings.time_step = 0.125;
  cdiff_plan_animation(&animation, &settings, &collection, nullptr, nullptr, 0);
  EXPECT_TRUE(has(animation.refusal, "struct_size"));
  collection.struct_size = sizeof collection;
  const int extent[] = {0, 8, 0, 7, 0, 6};
  const double spacing[] = {1, 1, 1};
  cdiff_plan_animation(&animation, &settings, &collection, extent, spacing, 0);
  EXPECT_EQ(animation.frames, 11);
  report.can_continue = 1;
  const auto framesFor = [&](double time) {
    cdiff_settings narrowed = settings;
    const int continues = cdiff_seek_frame(&animation, time, &narrowed, &collection);
    EXPECT_EQ(continues, narrowed.frames[0] > 0);
    return Values{double(narrowed.frames[0]), cdiff_keep_frame(&animation, &narrowed, &report) * 8};
  };
  EXPECT_EQ(framesFor(0.4), (Values{0, 3}));
  EXPECT_EQ(framesFor(99), (Values{3, 10}));
  EXPECT_EQ(framesFor(0.25), (Values{0, 2}));
}

TEST_P(Heat, FromASourceIsAddedThoughNoAxisDiffuses) {
  settings.iterations = 3;
  settings.axis_weights[0] = 0;
  for (const int64_t length : {1, 4}) {
    Image image = constant({length, 1, 1}, 1);
    image.source.assign(length, 4);
    image.capacity.assign(length, 2);
    settings.time_step = 0.5;
    EXPECT_TRUE(near(run(image), Values(length, 4), 1e-6));
    settings.time_step = 0;
    EXPECT_EQ(attempt(Request(image)), CDIFF_INVALID);
    EXPECT_TRUE(has(message(), "Set Time Step"));
  }
}

} // namespace
