// Arrays with strides, and results in memory that the context lends.
#include "Fixture.h"

#include <cstring>
#include <future>

namespace {

class Arrays : public OnBackend {};
ON_BOTH_BACKENDS(Arrays);

// An array with its components outermost, z innermost and reversed, and a gap after each value.
struct Scattered {
  Scattered(const Image& image, const Values& values, int components)
      : strides{2 * image.size[2] * image.size[1], 2 * image.size[2], -2, 2 * image.samples()},
        memory(2 * values.size(), -7) {
    for (size_t i = 0; i < values.size(); i++) {
      const Size at = image.position(int64_t(i) / components);
      places.push_back(at[0] * strides[0] + at[1] * strides[1] +
                       (at[2] - image.size[2] + 1) * strides[2] +
                       int64_t(i) % components * strides[3]);
      memory[places[i]] = values[i];
    }
  }
  double* first() { return &memory[places[0]]; }

  int64_t strides[4];
  Values memory;
  std::vector<int64_t> places;
};

TEST_P(Arrays, WithAnyStridesGiveTheBitsOfDenseOnes) {
  for (const uint64_t limit : {0, 60000})
    for (const int64_t iterations : {0, 30, 2000})
      for (const Size& size : {Size{20, 5, 60}, Size{1, 33, 21}}) {
        settings.memory_limit = limit;
        settings.iterations = iterations;
        const Image image = withWalls(noise(size, CDIFF_FLOAT64, 1, 2), Walls::All);
        Scattered input(image, image.values, 2), mask(image, image.mask, 1),
            k(image, image.diffusivity, 1), output(image, Values(image.values.size()), 2);
        Request request(image);
        cdiff_image& description = request.description;
        description.input.data = input.first();
        description.output = output.first();
        description.mask = {mask.first(), CDIFF_FLOAT64};
        description.diffusivity.data = k.first();
        description.strides.input = input.strides;
        description.strides.output = output.strides;
        description.strides.mask = mask.strides;
        description.strides.diffusivity = k.strides;
        ASSERT_EQ(attempt(request), CDIFF_OK) << message();
        EXPECT_TRUE(sameBits(output.memory, Scattered(image, run(image), 2).memory))
            << describe(image);
      }
}

TEST_P(Arrays, MayRepeatAValueByAStrideOfZero) {
  Image image = noise({9, 8, 7});
  image.diffusivity.assign(image.samples(), 0.5);
  Request request(image);
  const double half = 0.5;
  const int64_t everywhere[4] = {};
  request.description.diffusivity.data = &half;
  request.description.strides.diffusivity = everywhere;
  ASSERT_EQ(attempt(request), CDIFF_OK);
  EXPECT_TRUE(sameBits(request.result(), run(image)));
}

// As a front does that still shows one result while it computes the next.
TEST_P(Arrays, MayBeTakenWithZFastest) {
  settings.boundary[0] = CDIFF_PERIODIC;
  settings.boundary[2] = CDIFF_FIXED;
  for (const Size size : acrossTiles) {
    Image image = withWalls(noise(size, CDIFF_FLOAT32, 1, 2), Walls::All);
    image.spacing = {1, 2, 1.5};
    Request request(image);
    request.description.is_reversed = 1;
    ASSERT_EQ(attempt(request), CDIFF_OK) << message();
    EXPECT_TRUE(near(request.result(), run(image), 1e-6));
  }
}

TEST_P(Arrays, ThatAreLentAreReusedAndOutliveTheContext) {
  const Image image = noise({70, 64, 64}, CDIFF_UINT8, 1, 3);
  Request request(image);
  const size_t bytes = request.output.size();
  std::vector<void*> lent;
  for (int i = 0; i < 5; i++) {
    settings.iterations = 1 + i;
    lent.push_back(request.description.output = cdiff_take_result(context.get(), bytes));
    ASSERT_EQ(attempt(request), CDIFF_OK);
    std::memcpy(request.output.data(), lent[i], bytes);
    const Values expected = run(image);
    EXPECT_TRUE(sameBits(request.result(), expected)) << i;
    if (i > 0)
      std::async(std::launch::async, cdiff_give_back, lent[i - 1]).get();
  }
  EXPECT_NE(lent[0], lent[1]);
  EXPECT_EQ(lent[4], lent[0]);
  void* const small = cdiff_take_result(context.get(), 0);
  EXPECT_NE(small, nullptr);
  EXPECT_EQ(cdiff_take_result(context.get(), SIZE_MAX), nullptr);
  context.reset();
  EXPECT_EQ(std::memcmp(lent[4], request.output.data(), bytes), 0);
  cdiff_give_back(lent[4]);
  cdiff_give_back(small);
}

} // namespace
