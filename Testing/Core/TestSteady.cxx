// Steady states, and the filling of holes.
#include "Fixture.h"

#include <algorithm>
#include <cmath>

namespace {

class Steady : public OnBackend {
protected:
  Steady() { settings.filter = CDIFF_FILTER_STEADY_STATE; }

  void holdX(double low, double high) {
    settings.boundary[0] = CDIFF_VALUE;
    settings.face_values[0] = low, settings.face_values[1] = high;
  }

  Values fluxOf(const Image& image, const Values& direction = {}) {
    Request request(image);
    Values flux(3 * image.values.size());
    request.description.flux = flux.data();
    request.description.flux_type = CDIFF_FLOAT64;
    std::copy(direction.begin(), direction.end(), request.description.direction);
    EXPECT_EQ(attempt(request), CDIFF_OK) << message();
    return flux;
  }

  std::string refusal(const Image& image, cdiff_status status = CDIFF_INVALID) {
    EXPECT_EQ(attempt(Request(image)), status);
    return message();
  }
};
ON_BOTH_BACKENDS(Steady);

TEST_P(Steady, IsWhereDiffusionEnds) {
  holdX(0.2, NAN);
  for (const Size& size : everyPlane)
    for (const cdiff_boundary boundary : allBoundaries) {
      Image image = withHeat(noise(size, CDIFF_FLOAT64, 1, 2));
      image.spacing = {0.8, 1.3, 2.1};
      image.capacity = {};
      for (double& source : image.source)
        source = std::isnan(source) ? 0 : source;
      image.held[3] = 1;
      settings.boundary[1] = boundary;
      settings.filter = CDIFF_FILTER_DIFFUSION;
      settings.time_step = 3000;
      const Values expected = run(image);
      settings.filter = CDIFF_FILTER_STEADY_STATE;
      settings.tolerance = 1e-8;
      ASSERT_TRUE(near(run(image), expected, 1e-8)) << describe(image);
      EXPECT_LE(report.residual, 1e-8);
    }
}

TEST_P(Steady, MeetsItsToleranceAtAnyContrastOffsetAndStart) {
  for (const double contrast : {1.0, 100.0, 1e4}) {
    Image image = mapped(noise({21, 13, 10}), 1e6);
    for (const double plateau : blocks(image.size).values)
      image.diffusivity.push_back(plateau > 0.5 ? contrast : 1);
    holdX(290, 291);
    settings.tolerance = 1e-4;
    const Values result = run(image, CDIFF_FLOAT64);
    settings.tolerance = 1e-10;
    EXPECT_TRUE(near(result, run(image, CDIFF_FLOAT64), 1e-4 / 291)) << contrast;
  }
}

TEST_P(Steady, TakesAboutAsManyIterationsAtAnySizeAndSpacing) {
  holdX(0, 0);
  for (const Size& size : {Size{16, 16, 16}, Size{67, 65, 63}, Size{700, 1, 301}, Size{5000, 3, 2}})
    for (const double z : {1.0, 0.1, 20.0}) {
      Image image = constant(size, 0);
      image.spacing[2] = z;
      image.source = noise(size).values;
      run(image);
      EXPECT_LE(report.solver_iterations, 30) << describe(image) << ", spacing " << z;
    }
}

TEST_P(Steady, CarriesOneFluxThroughLayersInSeries) {
  Image image = constant({8, 3, 5}, 0);
  image.spacing = {-0.5, 2, 3};
  for (int64_t i = 0; i < image.samples(); i++)
    image.diffusivity.push_back(image.position(i)[0] < 2 ? 1e4 : 1);
  holdX(7, 1);
  settings.diffusivity = 3;
  const double along = -3 * (7 - 1) / (1 / 1e4 + 3); // against x, which the direction makes y
  const Values none(image.samples(), 0);
  EXPECT_TRUE(near(fluxOf(image, {0, 1, 0, 1, 0, 0, 0, 0, 1}),
                   interleaved({none, Values(image.samples(), along), none}), 1e-4));
}

TEST_P(Steady, LetsOutWhatItsSourcesGive) {
  Image image = constant({30, 1, 1}, 0, CDIFF_FLOAT64);
  image.spacing[0] = 0.1;
  image.source.assign(image.samples(), 5);
  holdX(NAN, 0);
  const Values flux = fluxOf(image);
  for (size_t i = 0; i < 30; i++)
    EXPECT_NEAR(flux[3 * i], 5 * 0.1 * (double(i) + 0.5), 1e-2);
}

TEST_P(Steady, LeavesWhatIsCutOffAsItIs) {
  Image image = noise({70, 9, 1});
  for (int64_t i = 0; i < image.samples(); i++)
    image.mask.push_back(image.position(i)[0] != 66);
  holdX(2, NAN);
  Image expected = image;
  for (int64_t i = 0; i < image.samples(); i++)
    expected.values[i] = image.position(i)[0] < 66 ? 2 : image.values[i];
  EXPECT_TRUE(sameBits(run(image), expected.values));
  EXPECT_EQ(report.cut_off, 27);
  EXPECT_STREQ(report.warning, "");
  image.source.assign(image.samples(), 0);
  image.source.back() = 1;
  EXPECT_TRUE(sameBits(run(image), expected.values));
  EXPECT_TRUE(has(report.warning, "sources"));
}

TEST_P(Steady, HasTheSameBitsOnEveryRunAndThreadCount) {
  holdX(0, 1);
  const Image image = withWalls(noise({70, 33, 30}), Walls::Mask);
  settings.threads = 1;
  const Values expected = run(image);
  settings.threads = 3;
  EXPECT_TRUE(sameBits(run(image), expected));
}

TEST_P(Steady, NamesWhatIsWrong) {
  Image image = noise({40, 40, 40});
  EXPECT_TRUE(has(refusal(image), "Nothing that conducts is held"));
  holdX(0, 1);
  settings.memory_limit = 1 << 20;
  EXPECT_TRUE(has(refusal(image, CDIFF_OUT_OF_MEMORY), "needs about 4 MiB"));
  settings.memory_limit = 0;
  image = noise({9, 8, 7});
  EXPECT_TRUE(has(refusal(withRandomTensors(image)), "tensors"));
  image.diffusivity.assign(image.samples(), -1);
  EXPECT_TRUE(has(refusal(image), "negative"));
  image.diffusivity.assign(image.samples(), 0);
  EXPECT_TRUE(has(refusal(image), "Nothing that conducts is held"));
  settings.diffusivity = 0;
  EXPECT_TRUE(has(refusal(image), "Diffusivity is 0"));
}

TEST_P(Steady, PastTheGreatestContrastIsAnError) {
  Image image = noise({24, 1, 24});
  for (const double share : image.values)
    image.diffusivity.push_back(std::pow(10, -200 * share));
  holdX(0, 1);
  EXPECT_TRUE(has(refusal(image), "can resolve at most 1e+30"));
}

TEST_P(Steady, CanBeCancelled) {
  holdX(0, 1);
  int calls = 0;
  settings.progress_user = &calls;
  settings.progress = [](void* count, double) -> int { return ++*static_cast<int*>(count) > 6; };
  EXPECT_TRUE(has(refusal(withWalls(noise({20, 20, 20}), Walls::Mask), CDIFF_CANCELLED), "cancel"));
}

TEST_P(Steady, FillsHolesInAPlaneWithThatPlane) {
  settings.filter = CDIFF_FILTER_FILL_HOLES;
  settings.no_data_values[settings.no_data_count++] = -9999;
  Image plane = constant({20, 17, 1}, 0, CDIFF_INT16), image = plane;
  std::vector<uint8_t> holes(plane.samples()), filled(holes.size(), 7), expected(holes.size());
  for (int64_t i = 0; i < plane.samples(); i++) {
    const Size at = plane.position(i);
    plane.values[i] = double(3 * at[0] - 2 * at[1]);
    expected[i] = std::hypot(at[0] - 9, at[1] - 8) < 6;
    holes[i] = expected[i] && i % 2;
    image.values[i] = holes[i] ? 30000 : expected[i] ? -9999 : plane.values[i];
  }
  Request request(image, CDIFF_INT16);
  request.description.holes = {holes.data(), CDIFF_UINT8};
  request.description.filled = filled.data();
  ASSERT_EQ(attempt(request), CDIFF_OK) << message();
  EXPECT_TRUE(sameBits(request.result(), plane.values));
  EXPECT_EQ(filled, expected);
}

TEST_P(Steady, FillsNeitherIntoNorAcrossAMask) {
  settings.filter = CDIFF_FILTER_FILL_HOLES;
  Image image = constant({6, 1, 1}, NAN);
  EXPECT_TRUE(has(refusal(image), "No sample has data"));
  image.values[0] = 4, image.values[2] = 100;
  image.mask = {1, 1, 0, 0, 1, 1};
  EXPECT_TRUE(near(run(image), {4, 4, 100, NAN, NAN, NAN}, 0));
  EXPECT_TRUE(has(report.warning, "cuts 2 samples off"));
}

TEST_P(Steady, GivesAHeldSampleTheFluxThatLeavesIt) {
  Image rod = constant({7, 1, 1}, 0, CDIFF_FLOAT64);
  rod.values[0] = rod.values[1] = 8;
  rod.held = {1, 1, 0, 0, 0, 1, 0};
  rod.mask = {1, 1, 1, 1, 1, 1, 0};
  const Values none(7, 0);
  EXPECT_TRUE(near(fluxOf(rod), interleaved({{0, 2, 2, 2, 2, 2, 0}, none, none}), 1e-3));
}

TEST_P(Steady, HasOneFluxUpToTheCornersOfFixedBoundaries) {
  Image plane = constant({6, 5, 4}, 0, CDIFF_FLOAT64);
  for (int64_t i = 0; i < plane.samples(); i++) {
    const Size at = plane.position(i);
    plane.values[i] = double(at[0] - 2 * at[1] + 3 * at[2]);
  }
  useBoundary(CDIFF_FIXED);
  const auto all = [&](double value) { return Values(plane.samples(), value); };
  EXPECT_TRUE(near(fluxOf(plane), interleaved({all(-1), all(2), all(-3)}), 1e-3));
}

TEST_P(Steady, TellsOfASourceWhereNoAxisDiffuses) {
  Image image = constant({4, 1, 1}, 0);
  image.held = {1, 0, 0, 0};
  image.source = {0, 1, 1, 1};
  settings.axis_weights[0] = 0;
  run(image);
  EXPECT_TRUE(has(report.warning, "sources"));
}

} // namespace
