// The effective tensors of periodic cells, against published ones.
#include "Fixture.h"

#include <cmath>

namespace {

class Lattice : public OnBackend {
protected:
  Lattice() {
    settings.filter = CDIFF_FILTER_TORTUOSITY;
    settings.sample_boundary = CDIFF_PERIODIC_CELL;
  }

  // Label 0 conducts with 1.
  template <class Inside> Image cell(Size size, double ratio, Inside isInside) {
    const double phases[] = {0, 1, 1, ratio};
    EXPECT_EQ(cdiff_set(nullptr, &settings, "Phases", phases, 4), CDIFF_OK);
    Image image = constant(size, 0, CDIFF_UINT8);
    for (int64_t i = 0; i < image.samples(); i++)
      image.values[i] = isInside(image.position(i));
    return image;
  }

  // With one sphere, or one cylinder if the cell is flat.
  double ofRound(Size size, double radius, double ratio) {
    run(cell(size, ratio, [&](Size at) {
      const auto offset = [&](int axis) { return double(2 * at[axis] + 1 - size[axis]) / 2; };
      return std::hypot(offset(0), offset(1), offset(2)) < radius * double(size[0]);
    }));
    return report.effective_diffusivity[0];
  }

  Values tensorOf(const Image& image) {
    settings.axis = CDIFF_ALL_AXES;
    Request request(image);
    std::vector<float> further(2 * image.samples());
    request.description.further[0].output = further.data();
    request.description.further[1].output = &further[image.samples()];
    EXPECT_EQ(attempt(request), CDIFF_OK) << message();
    return {report.effective_tensor, report.effective_tensor + 9};
  }
};
ON_BOTH_BACKENDS(Lattice);

TEST_P(Lattice, OfSlantedLayersHasATensorAlongThem) {
  Image layers = cell({128, 128, 1}, 10, [](Size at) { return (at[0] + at[1]) % 128 < 64; });
  EXPECT_TRUE(near(tensorOf(layers), {3.630, -1.812, 0, -1.812, 3.630, 0, 0, 0, 0}, 2e-4));
  layers.spacing[1] = -1;
  EXPECT_NEAR(tensorOf(layers)[1], 1.812, 1e-3);
}

// The staircase's error falls with the spacing, so two sizes tell the limit.
TEST_P(Lattice, OfSpheresTendsToRayleighs) {
  const double radius = std::cbrt(0.3 * 3 / 4 / M_PI);
  for (const auto& [ratio, limit] : {std::pair{0.0, 0.6057}, {10, 1.8877}}) {
    const double coarse = ofRound({32, 32, 32}, radius, ratio);
    EXPECT_NEAR((2 * ofRound({64, 64, 64}, radius, ratio) - coarse) / limit, 1, 0.005) << ratio;
  }
}

TEST_P(Lattice, OfCylindersTendsToPerrinss) {
  const double radius = std::sqrt(0.5 / M_PI);
  for (const auto& [ratio, limit] : {std::pair{0.0, 0.3247}, {10, 2.4155}, {50, 2.9146}}) {
    const double coarse = ofRound({256, 256, 1}, radius, ratio);
    EXPECT_NEAR((2 * ofRound({512, 512, 1}, radius, ratio) - coarse) / limit, 1, 0.002) << ratio;
  }
}

TEST_P(Lattice, OfAllButPerfectConductorsHasATensor) {
  const auto disc = [](Size at) { return std::hypot(at[0] - 15, at[1] - 15) < 10; };
  for (const double ratio : {1e10, 1e14})
    EXPECT_TRUE(
        near(tensorOf(cell({31, 31, 1}, ratio, disc)), {1.9466, 0, 0, 0, 1.9466, 0, 0, 0, 0}, 1e-4))
        << ratio;
}

TEST_P(Lattice, MustReachTheEndsOfTheImage) {
  Image image = constant({4, 3, 1}, 1, CDIFF_UINT8);
  image.mask = {1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0};
  settings.sample_boundary = CDIFF_PERIODIC_SIDES;
  EXPECT_EQ(attempt(Request(image)), CDIFF_INVALID);
  EXPECT_TRUE(has(message(), "along y the sample does not reach"));
}

TEST_P(Lattice, OfPoresThatSpanTheCellButNeverMeetHasNoPath) {
  const Image slanted = cell({61, 80, 1}, 0, [](Size at) { return (at[1] - at[0] - 8) / 6 != 0; });
  const Values tensor = tensorOf(slanted);
  EXPECT_EQ(tensor, Values(9, 0));
  EXPECT_EQ(report.tortuosity[0], INFINITY);
  EXPECT_TRUE(has(report.warning, "No path"));
}

} // namespace
