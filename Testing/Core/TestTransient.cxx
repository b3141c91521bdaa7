// Convection, materials and uneven grids, in a steady state and in time.
#include "Fixture.h"

#include <cmath>
#include <numeric>

namespace {

class Transient : public OnBackend {
protected:
  Transient() { settings.filter = CDIFF_FILTER_TRANSIENT; }

  void set(const char* name, const Values& values) {
    ASSERT_EQ(cdiff_set(nullptr, &settings, name, values.data(), int(values.size())), CDIFF_OK);
  }

  Values runAt(Request& request, double time) {
    settings.time = time;
    EXPECT_EQ(attempt(request), CDIFF_OK) << message();
    return request.result();
  }

  std::string refusal(const Request& request) {
    EXPECT_EQ(attempt(request), CDIFF_INVALID);
    return message();
  }

  static double mean(const Values& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
  }
};
ON_BOTH_BACKENDS(Transient);

TEST_P(Transient, FollowsExplicitStepsFromNoiseToAnyTime) {
  Image image = withHeat(withWalls(noise({13, 11, 9}, CDIFF_FLOAT64), Walls::Mask));
  settings.boundary[0] = CDIFF_VALUE;
  settings.iterations = 100000;
  for (const double time : {0.05, 2.0, 300.0}) {
    settings.filter = CDIFF_FILTER_DIFFUSION;
    settings.time_step = time / double(settings.iterations);
    Image expected = image;
    expected.values = run(image);
    settings.filter = CDIFF_FILTER_TRANSIENT;
    settings.duration = time;
    EXPECT_TRUE(nearInRange(run(image), expected.values, image, 1e-3)) << time;
    EXPECT_LE(report.steps, 12);
  }
}

TEST_P(Transient, GoesOnFromTheLastFrameOnlyIfNothingHasChanged) {
  const Image image = noise({20, 9, 8});
  Request request(image);
  request.description.version = 7;
  runAt(request, 1);
  const Values later = runAt(request, 1.05);
  EXPECT_TRUE(report.input_reused);
  EXPECT_EQ(report.steps, 13);
  runAt(request, 0.5);
  EXPECT_FALSE(report.input_reused);
  settings.diffusivity = 2;
  EXPECT_TRUE(nearInRange(runAt(request, 0.525), later, image, 1e-3));
  EXPECT_FALSE(report.input_reused);
  request.description.version = 8;
  runAt(request, 2);
  EXPECT_FALSE(report.input_reused);
  cdiff_release_memory(context.get());
  runAt(request, 3);
  EXPECT_FALSE(report.input_reused);
  settings.filter = CDIFF_FILTER_DIFFUSION;
  runAt(request, 3);
  settings.filter = CDIFF_FILTER_TRANSIENT;
  runAt(request, 4);
  EXPECT_FALSE(report.input_reused);
}

TEST_P(Transient, KeepsTheHeatOfAnInsulatedBody) {
  for (const cdiff_type type : realTypes) {
    const Image image = blocks({12, 7, 5}, type);
    Request request(image);
    request.description.version = 1 + type;
    for (int frame = 1; frame <= 300; frame++)
      ASSERT_NEAR(mean(runAt(request, 0.01 * frame)) / mean(image.values), 1, 1e-6) << frame;
    EXPECT_NEAR(runAt(request, 1e12)[0] / mean(image.values), 1, 1e-6);
  }
}

// The pair mixes at once, and then follows the third sample, which stores far more.
TEST_P(Transient, KeepsASmallStoreApartFromALargeOne) {
  Image image = constant({3, 1, 1}, 0, CDIFF_FLOAT64);
  image.values = {0.2, 0, 1};
  image.diffusivity = {1e5, 1e5, 0.5};
  image.capacity = {0.5, 0.5, 1e6};
  Request request(image);
  request.description.version = 1;
  runAt(request, 0.003);
  EXPECT_NEAR(runAt(request, 2)[0], 1 - 0.9 * std::exp(-2), 1e-3);
}

TEST_P(Transient, WarnsOfAMaterialThatConductsAlongXAlone) {
  const Values labels(6, 1);
  Request request(constant({3, 2, 1}, 0));
  request.description.material = {labels.data(), CDIFF_FLOAT64};
  set("Materials", {1, 200, 0, 0, 1, 0, 0});
  runAt(request, 1);
  EXPECT_TRUE(has(report.warning, "along x alone"));
}

TEST_P(Transient, StepsOverNoPulse) {
  Image image = constant({6, 5, 4}, 293);
  image.source.assign(image.samples(), 0);
  image.source[33] = 1.2e6;
  set("SourceCurve", {5, 0, 5, 1, 5.001, 1, 5.002, 0});
  Request request(image);
  EXPECT_NEAR(mean(runAt(request, 1e4)), 293 + 15, 0.015);
  set("SourceCurve", {5, 0, 4, 1});
  EXPECT_TRUE(has(refusal(request), "runs backwards"));
}

TEST_P(Transient, CoolsAPlateOfOneLayerByItsFaces) {
  Image plate = constant({5, 4, 1}, 90);
  plate.spacing = {2, 3, 0.01};
  settings.boundary[2] = CDIFF_CONVECTION;
  set("FaceValues", {0, 0, 0, 0, 20, 20});
  set("FaceCoefficients", {0, 0, 0, 0, 3, 1});
  Request request(plate);
  const double low = 1 / (1 / 3.0 + 0.005), high = 1 / (1 + 0.005);
  const double excess = 70 * std::exp(-(low + high) / 0.01 * 0.002);
  EXPECT_NEAR(runAt(request, 0.002)[7], 20 + excess, 0.04);
  EXPECT_NEAR(report.balance.faces[4] / (-120 * low * excess), 1, 2e-3);
  EXPECT_NEAR(report.greatest, 20 + excess, 0.04);
}

TEST_P(Transient, TendsToTheSteadyStateOfUnevenLayersWithAJoint) {
  const Values edges{9, 8, 5, 4.5, 0}, labels{4, 4, -2, -2};
  Request request(constant({4, 1, 1}, 0));
  request.description.coordinates[0] = edges.data();
  request.description.has_edges = 1;
  request.description.material = {labels.data(), CDIFF_FLOAT64};
  set("Materials", {4, 2, 0, 0, 1, 0, 0, -2, 0.5, 7, 7, 3, 0, 0});
  set("ContactResistances", {-2, 4, 1.5});
  settings.boundary[0] = CDIFF_BY_FACE;
  settings.face[0] = CDIFF_FACE_FLUX, settings.face[1] = CDIFF_FACE_CONVECTION;
  set("FaceValues", {10, 25, 0, 0, 0, 0});
  settings.face_coefficients[1] = 4;
  const double hottest = 25 + 10 * (3.5 / 2 + 1.5 + 5 / 0.5 + 1 / 4.0);
  for (const cdiff_filter filter : {CDIFF_FILTER_TRANSIENT, CDIFF_FILTER_STEADY_STATE}) {
    settings.filter = filter;
    EXPECT_NEAR(runAt(request, 1e6)[0], hottest, 0.01);
    EXPECT_NEAR(report.balance.faces[1], -10, 1e-3);
  }
  set("ContactResistances", {});
  set("Materials", {4, 2, 0, 0, 1, 0, 0});
  EXPECT_TRUE(has(refusal(request), "label -2, which is not among"));
  settings.filter = CDIFF_FILTER_DENOISE;
  EXPECT_TRUE(has(refusal(request), "Resample To Image"));
}

TEST_P(Transient, CoolsABallThroughItsTrueArea) {
  Image ball = constant({24, 24, 24}, 0);
  for (int64_t i = 0; i < ball.samples(); i++) {
    const Size at = ball.position(i);
    ball.mask.push_back(
        std::hypot(double(at[0]) - 11.5, double(at[1]) - 11.5, double(at[2]) - 11.5) < 10);
  }
  settings.diffusivity = 1e5;
  settings.surface_coefficient = 2, settings.surface_value = 1;
  Request request(ball);
  runAt(request, 0);
  EXPECT_NEAR(report.balance.surface / (2 * 400 * M_PI), 1, 0.025);
  settings.surface_area = CDIFF_AREA_VOXELS;
  runAt(request, 0);
  EXPECT_NEAR(report.balance.surface / (2 * 400 * M_PI), 1.5, 0.03);
}

} // namespace
