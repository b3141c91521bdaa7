// Media whose good conductors, or whose pores, lie side by side without meeting.
#include "Fixture.h"

#include <algorithm>
#include <cmath>

namespace {

class HardMedia : public OnBackend {
protected:
  // The lowest share of blurred noise is 1, and the rest 0.
  Image blobs(double share, double width, std::array<double, 3> spacing = {1, 1, 1}) {
    settings.filter = CDIFF_FILTER_DIFFUSION;
    settings.gaussian_width = width;
    Image image = noise({60, 60, 60}, CDIFF_FLOAT32, ++seed);
    image.spacing = spacing;
    const Values field = run(image);
    Values sorted = field;
    std::sort(sorted.begin(), sorted.end());
    image = constant(image.size, 0, CDIFF_UINT8);
    for (size_t i = 0; i < field.size(); i++)
      image.values[i] = field[i] < sorted[size_t(share * double(field.size()))];
    settings.filter = CDIFF_FILTER_TORTUOSITY;
    return image;
  }

  double measure(const Image& image, const Values& phases) {
    EXPECT_EQ(cdiff_set(nullptr, &settings, "Phases", phases.data(), int(phases.size())), CDIFF_OK);
    run(image);
    return report.effective_diffusivity[0];
  }

  double bytesAVoxel(const Image& image) const {
    return double(report.working_bytes) / double(image.samples());
  }

  int seed = 0;
};
ON_BOTH_BACKENDS(HardMedia);

TEST_P(HardMedia, TakeFewIterations) {
  const Image islands = blobs(0.1, 3), flakes = blobs(0.1, 5, {7, 1, 1}), fine = blobs(0.3, 1);
  Image three = blobs(0.35, 3);
  const Image grains = blobs(0.1, 1.5);
  for (size_t i = 0; i < three.values.size(); i++)
    three.values[i] += 2 * grains.values[i];
  for (const auto& [image, phases] : {std::pair{islands, Values{0, 1, 1, 1e8}},
                                      {flakes, {0, 1, 1, 1e6}},
                                      {fine, {1, 1}},
                                      {three, {0, 1e-6, 1, 1, 2, 1e4, 3, 1e4}}}) {
    measure(image, phases);
    EXPECT_LE(report.solver_iterations, 35) << phases.back();
  }
}

// Past a contrast of 1e8, islands are as good as perfect conductors.
TEST_P(HardMedia, GiveTheRightFigureOrNone) {
  const Image islands = blobs(0.08, 2);
  const double limit = measure(islands, {0, 1, 1, 1e8});
  EXPECT_NEAR(measure(islands, {0, 1, 1, 1e15}) / limit, 1, 1e-4);
  for (const double contrast : {1e20, 1e25, 1e29}) {
    settings.phases[3] = contrast;
    if (attempt(Request(islands)) == CDIFF_OK)
      EXPECT_NEAR(report.effective_diffusivity[0] / limit, 1, 1e-4) << contrast;
    else
      EXPECT_TRUE(has(message(), "stalled")) << contrast;
  }
}

// The margins of so small a cube add a seventh.
TEST_P(HardMedia, OfLabelsNeedLittleMemory) {
  const Image pores = blobs(0.35, 3);
  measure(pores, {1, 1});
  EXPECT_LE(bytesAVoxel(pores), 22);
  measure(pores, {0, 1, 1, 1e4});
  EXPECT_LE(bytesAVoxel(pores), 45);
}

} // namespace
