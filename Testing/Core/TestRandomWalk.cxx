// One context through a seeded series of requests, valid and not.
#include "Fixture.h"
#include "Reference.h"

#include <cmath>
#include <cstring>
#include <random>

namespace {

class RandomWalk : public OnBackend {
protected:
  template <class T> T pick(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }

  Image pickImage() {
    const auto length = [&] {
      return pick<int64_t>({0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33});
    };
    const auto type = cdiff_type(random() % 3 ? CDIFF_FLOAT32 + random() % 2 : random() % 8);
    Image image = noise({length(), length(), length()}, type, random(), pick({1, 1, 1, 2, 4}));
    for (double& spacing : image.spacing)
      spacing = pick({1.0, 0.7, -2.0, 1.5});
    const bool isReal = type >= CDIFF_FLOAT32;
    return withWalls(image, isReal ? allWalls[random() % 5] : pick({Walls::None, Walls::Mask}),
                     random());
  }

  void pickSettings() {
    settings = defaults();
    settings.backend = GetParam();
    use(allStencils[random() % 7]);
    settings.iterations = int64_t(random() % (settings.model == CDIFF_ITK_CURVATURE ? 3 : 10));
    settings.diffusivity = pick({1.0, 1.0, 0.0, 0.3, 1.7});
    settings.time_step = pick({0.0, 0.02, settings.model == CDIFF_LINEAR ? 0.9 : 0.05});
    settings.gaussian_width = pick({0.0, 0.0, 1.2});
    settings.contrast = pick({0.0, 0.4});
    settings.conductance = pick({1.0, 3.0});
    for (int a = 0; a < 3; a++) {
      settings.boundary[a] = allBoundaries[random() % 3];
      settings.axis_weights[a] = pick({1.0, 1.0, 0.0, 0.4});
    }
    settings.transfer = pick({CDIFF_PINNED, CDIFF_PAGEABLE});
    settings.block_size = pick({0, 0, 1, 96, 200, 1024});
    settings.streams = pick({0, 1, 2, 7});
    settings.threads = pick({0, 1, 3});
    settings.memory_limit = pick<uint64_t>({0, 0, 2000, 10000, 50000, UINT64_MAX});
  }

  void spoilSettings() {
    const int outOfRange = pick({-1, 4, INT32_MAX});
    void* const choice = pick<void*>({&settings.model, &settings.boundary[1], &settings.precision,
                                      &settings.backend, &settings.transfer});
    double* const number =
        pick({&settings.diffusivity, &settings.time_step, settings.axis_weights});
    if (random() % 2)
      std::memcpy(choice, &outOfRange, sizeof outOfRange);
    else
      *number = pick<double>({-1e-300, NAN, HUGE_VAL, -HUGE_VAL});
  }

  std::mt19937 random{31};
};
ON_BOTH_BACKENDS(RandomWalk);

TEST_P(RandomWalk, GivesTheReferenceOrARefusal) {
  int results = 0;
  for (int step = 0; step < 3000 && !HasFailure(); step++) {
    SCOPED_TRACE("step " + std::to_string(step));
    const Image image = pickImage();
    pickSettings();
    const bool spoiled = random() % 5 == 0;
    if (spoiled)
      spoilSettings();
    const Request request(image);
    const cdiff_status status = attempt(request);
    if (spoiled) {
      EXPECT_EQ(status, CDIFF_INVALID);
    } else if (status == CDIFF_OUT_OF_MEMORY) {
      EXPECT_NE(message().find("Memory Limit"), std::string::npos);
    } else {
      EXPECT_EQ(status, CDIFF_OK) << message();
      EXPECT_TRUE(
          near(request.result(), reference(image, settings), tolerance(settings.model, image.type)))
          << describe(image);
      results++;
    }
  }
  EXPECT_GT(results, 2000);
}

} // namespace
