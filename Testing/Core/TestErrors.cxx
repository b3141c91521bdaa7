// Bad requests get a message that names the cause, and leave the context usable.
#include "Fixture.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <tuple>

namespace {

class Errors : public OnBackend {
protected:
  using Spoiler = std::function<void(cdiff_settings&, cdiff_image&)>;

  void expectRefusal(const std::string& words, const Spoiler& spoil) {
    const cdiff_settings valid = settings;
    Request request(image);
    spoil(settings, request.description);
    EXPECT_EQ(attempt(request), CDIFF_INVALID) << words;
    EXPECT_NE(message().find(words), std::string::npos) << message();
    EXPECT_TRUE(sameBits(unpack(request.input, image.type), image.values));
    settings = valid;
    EXPECT_TRUE(matchesReference(noise({5, 4, 3})));
    EXPECT_EQ(message(), "");
  }

  // Progress rises from 0 to 1 in at least `leastCalls`. A cancel at up to `mostCancels` of them,
  // spread evenly, stops the job at once and leaves no trace on the next.
  void expectCancels(const Image& input, size_t leastCalls, size_t mostCancels) {
    SCOPED_TRACE(describe(input));
    settings.progress_user = &progress;
    settings.progress = [](void* user, double fraction) {
      auto& p = *static_cast<Progress*>(user);
      p.fractions.push_back(fraction);
      return int(p.fractions.size() > p.cancelAt);
    };
    progress = {};
    const Values expected = run(input), fractions = progress.fractions;
    ASSERT_GE(fractions.size(), leastCalls);
    EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
    EXPECT_EQ(fractions.front(), 0);
    EXPECT_EQ(fractions.back(), 1);
    const size_t cancels = std::min(fractions.size(), mostCancels);
    for (size_t cancel = 0; cancel < cancels; cancel++) {
      const size_t call = cancel * (fractions.size() - 1) / (cancels - 1);
      cdiff_release_memory(context.get()); // and with it any tuning
      progress = {call, {}};
      ASSERT_EQ(attempt(Request(input)), CDIFF_CANCELLED);
      EXPECT_EQ(progress.fractions.size(), call + 1);
      progress = {};
      EXPECT_TRUE(sameBits(run(input), expected));
    }
  }

  struct Progress {
    size_t cancelAt = SIZE_MAX;
    Values fractions;
  } progress;
  Image image = noise({6, 5, 4});
};
ON_BOTH_BACKENDS(Errors);

TEST_P(Errors, NameABadNumber) {
  for (const double bad : {-1.0, double(NAN), double(INFINITY)}) {
    expectRefusal("Diffusivity", [=](auto& s, auto&) { s.diffusivity = bad; });
    expectRefusal("Time Step", [=](auto& s, auto&) { s.time_step = bad; });
    expectRefusal("Gaussian Width", [=](auto& s, auto&) { s.gaussian_width = bad; });
    expectRefusal("Axis Weights", [=](auto& s, auto&) { s.axis_weights[1] = bad; });
    expectRefusal("Contrast",
                  [=](auto& s, auto&) { s.model = CDIFF_PERONA_MALIK, s.contrast = bad; });
    expectRefusal("Conductance",
                  [=](auto& s, auto&) { s.model = CDIFF_ITK_GRADIENT, s.conductance = bad + 1; });
    expectRefusal("spacing along y", [=](auto&, auto& i) { i.spacing[1] = bad + 1; });
  }
}

TEST_P(Errors, NameABadSettingOfARecipe) {
  const std::tuple<Recipe, std::string, double> faults[] = {
      {Recipe::Edges, "Lambda", 0},           {Recipe::Edges, "Noise Scale", -1},
      {Recipe::Edges, "Feature Scale", 40.5}, {Recipe::Coherence, "Alpha", 0.0009},
      {Recipe::Coherence, "Alpha", 1.1},      {Recipe::Coherence, "Exponent", NAN},
      {Recipe::SharedItk, "Share Edges", 2},  {Recipe::Threshold, "Threshold", -1},
      {Recipe::Denoise, "Strength", 101},     {Recipe::Denoise, "Noise Level", INFINITY},
      {Recipe::Denoise, "Noise Type", 4},     {Recipe::Edges, "Model", 7}};
  for (const auto& fault : faults)
    expectRefusal(std::get<1>(fault) + " is", [&](auto& s, auto&) {
      auto [recipe, name, value] = fault;
      name.erase(std::remove(name.begin(), name.end(), ' '), name.end());
      image = use(recipe, image);
      EXPECT_EQ(cdiff_set(context.get(), &s, name.c_str(), &value, 1), CDIFF_OK);
    });
}

TEST_P(Errors, NameWhatARecipeDoesNotTake) {
  const Image plain = image;
  for (const Recipe recipe :
       {Recipe::Edges, Recipe::Coherence, Recipe::Tensors, Recipe::Threshold}) {
    image = use(recipe, plain);
    expectRefusal("Axis Weights", [](auto& s, auto&) { s.axis_weights[2] = 0.5; });
    if (recipe != Recipe::Threshold)
      for (const cdiff_boundary boundary : {CDIFF_FIXED, CDIFF_PERIODIC})
        expectRefusal("Insulated", [=](auto& s, auto&) { s.boundary[1] = boundary; });
    image = withWalls(plain, Walls::Diffusivity);
    if (recipe != Recipe::Tensors)
      expectRefusal("Diffusivity Array", [](auto&, auto&) {});
  }
}

TEST_P(Errors, RefuseTensorsOfAnotherShapeOrModel) {
  image = withTensor(image, identity);
  expectRefusal("components", [](auto&, auto& i) { i.diffusivity_components = 3; });
  expectRefusal("Linear", [](auto& s, auto&) { s.model = CDIFF_PERONA_MALIK; });
  expectRefusal("direction", [](auto&, auto& i) { i.direction[4] = NAN; });
}

TEST_P(Errors, NameABadCount) {
  expectRefusal("Iterations", [](auto& s, auto&) { s.iterations = -1; });
  expectRefusal("Iterations", [](auto& s, auto&) { s.iterations = 10000001; });
  expectRefusal("Block Size is 1025", [](auto& s, auto&) { s.block_size = 1025; });
  expectRefusal("Block Size", [](auto& s, auto&) { s.block_size = -1; });
  expectRefusal("Streams", [](auto& s, auto&) { s.streams = -1; });
  expectRefusal("Device", [](auto& s, auto&) { s.device = -2; });
  expectRefusal("Boundary Z", [](auto& s, auto&) { s.boundary[2] = cdiff_boundary(-1); });
  expectRefusal("Method", [](auto& s, auto&) { std::memset(&s.method, 1, sizeof s.method); });
  expectRefusal("No Data Values has 9", [](auto& s, auto&) { s.no_data_count = 9; });
  expectRefusal("struct_size", [](auto& s, auto&) { s.struct_size = 0; });
}

TEST_P(Errors, NameABadImage) {
  expectRefusal("NULL", [](auto&, auto& i) { i.input.data = nullptr; });
  expectRefusal("overlaps", [](auto&, auto& i) { i.output = const_cast<void*>(i.input.data); });
  expectRefusal("components", [](auto&, auto& i) { i.components = 0; });
  expectRefusal("type", [](auto&, auto& i) { i.output_type = cdiff_type(12); });
  expectRefusal("size", [](auto&, auto& i) { i.size[0] = -1; });
  expectRefusal("size", [](auto&, auto& i) { i.size[0] = INT64_MAX; });
  expectRefusal("ghost layers", [](auto&, auto& i) { i.ghosts[1][0] = 6; });
  static const int64_t repeating[] = {1, 6, 0, 0}, folded[] = {1, 5, 30, 0},
                       vast[] = {INT64_MIN, 1, 1, 1};
  expectRefusal("overlap itself", [](auto&, auto& i) { i.strides.output = repeating; });
  expectRefusal("overlap itself", [](auto&, auto& i) { i.strides.output = folded; });
  expectRefusal("past any memory", [](auto&, auto& i) { i.strides.input = vast; });
  expectRefusal("the limit is", [](auto&, auto& i) { std::fill_n(i.size, 3, CDIFF_MAX_AXIS); });
}

TEST_P(Errors, ExplainTooManySubstepsByTheirCause) {
  settings.method = CDIFF_METHOD_STEPS;
  const auto longStep = [](auto& s, auto&) { s.time_step = 1000, s.diffusivity = 2; };
  expectRefusal("The stability limit is 0.0833333, for a spacing of 1 and a peak diffusivity of 2",
                longStep);
  expectRefusal("units of Time Step and Diffusivity, or set Method to Automatic", longStep);
  expectRefusal("Gaussian Width", [](auto& s, auto&) { s.gaussian_width = 1e200; });
  expectRefusal("thinner along one axis", [](auto& s, auto& i) {
    s.model = CDIFF_PERONA_MALIK, s.time_step = 1, i.spacing[2] = 1e-3;
  });
  expectRefusal("use more Iterations",
                [](auto& s, auto&) { s.model = CDIFF_ITK_GRADIENT, s.time_step = 1e9; });
  image.diffusivity.assign(image.samples(), 1);
  image.diffusivity[17] = 2e20;
  expectRefusal("greatest values of the Diffusivity Array", [](auto&, auto&) {});
  settings.method = CDIFF_METHOD_AUTOMATIC;
  expectRefusal("more than a series of 4194304 terms", [](auto&, auto&) {});
}

TEST_P(Errors, RefuseANegativeDiffusivity) {
  image.diffusivity.assign(image.samples(), 1);
  image.diffusivity[17] = -0.5;
  expectRefusal("negative values, down to -0.5", [](auto&, auto&) {});
}

TEST_P(Errors, RefuseFloatArithmeticOnValuesBeyondIt) {
  image.type = CDIFF_FLOAT64;
  image.values[3] = 1e100;
  expectRefusal("Double", [](auto& s, auto&) { s.precision = CDIFF_PRECISION_FLOAT; });
}

TEST_P(Errors, DoNotIncludeHavingNothingToDo) {
  EXPECT_EQ(attempt(Request(noise({0, 5, 4}))), CDIFF_OK);
  settings.diffusivity = 0;
  EXPECT_TRUE(sameBits(run(image), image.values));
  settings.diffusivity = 1;
  settings.iterations = 0;
  EXPECT_TRUE(sameBits(run(image), image.values));
  EXPECT_EQ(report.steps, 0);
}

TEST_P(Errors, IncludeACancelAtAnyCallForProgress) {
  settings.iterations = 15000;
  settings.method = CDIFF_METHOD_STEPS;
  expectCancels(image, 5, SIZE_MAX);
}

TEST_P(Errors, IncludeACancelOfEveryRecipe) {
  for (const Recipe recipe : allRecipes)
    expectCancels(use(recipe, bands({25, 21, 1}, CDIFF_FLOAT32, 2)), 3, 4);
}

TEST(WithoutGpu, CudaIsRefusedAndAutomaticTakesTheCpu) {
  if (whyNoGpu().empty())
    GTEST_SKIP() << "This machine has a GPU.";
  EXPECT_NE(whyNoGpu().find("no usable CUDA GPU"), std::string::npos);
  cdiff_settings settings = defaults();
  settings.iterations = 20000;
  cdiff_report report{};
  report.struct_size = sizeof report;
  const Request request(noise({32, 32, 32}));
  ASSERT_EQ(cdiff_run(makeContext().get(), &settings, &request.description, &report), CDIFF_OK);
  EXPECT_EQ(std::string(report.device).substr(0, 3), "CPU");
  EXPECT_STREQ(report.warning, "");
}

} // namespace
