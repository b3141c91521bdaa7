// More than 2^32 samples. It takes 9 GB of host memory, so it runs only if the environment sets
// CUDADIFFUSION_LARGE_TESTS.
#include "Fixture.h"
#include "Reference.h"

#include <algorithm>
#include <cstdlib>

namespace {

class Large : public OnBackend {};
ON_BOTH_BACKENDS(Large);

TEST_P(Large, IsRightAtItsCorners) {
  if (!std::getenv("CUDADIFFUSION_LARGE_TESTS"))
    GTEST_SKIP() << "Set CUDADIFFUSION_LARGE_TESTS to run this.";
  Image whole;
  whole.size = {1701, 1603, 1601};
  ASSERT_GT(whole.samples(), 1LL << 32);
  std::vector<uint8_t> input(whole.samples()), output(input.size());
  for (size_t i = 0; i < input.size(); i++)
    input[i] = uint8_t(i * i * 0x9E3779B97F4A7C15 >> 56);
  Request request(noise({1, 1, 1}, CDIFF_UINT8), CDIFF_UINT8);
  std::copy(whole.size.begin(), whole.size.end(), request.description.size);
  request.description.input.data = input.data();
  request.description.output = output.data();

  const int64_t side = 24, exact = side - 6;
  settings.iterations = 6;
  const auto corner = [&](const std::vector<uint8_t>& array, int number) {
    Image part = constant({side, side, side}, 0);
    for (int64_t i = 0; i < part.samples(); i++) {
      Size at = part.position(i);
      for (int a = 0; a < 3; a++)
        at[a] = number >> a & 1 ? whole.size[a] - 1 - at[a] : at[a];
      part.values[i] = array[whole.index(at)];
    }
    return part;
  };
  // The second limit lets a large GPU hold all of it, so that its own offsets pass 2^32 too.
  for (const uint64_t gibibytes : {2, 36}) {
    settings.memory_limit = gibibytes << 30;
    std::fill(output.begin(), output.end(), 0);
    ASSERT_EQ(attempt(request), CDIFF_OK) << message();
    for (int number = 0; number < 8; number++) {
      Image expected = corner(input, number);
      expected.values = reference(expected, settings);
      const Values wanted = crop(expected, {0, 0, 0}, {exact, exact, exact}).values;
      const Values got = crop(corner(output, number), {0, 0, 0}, {exact, exact, exact}).values;
      for (size_t i = 0; i < got.size(); i++)
        ASSERT_NEAR(got[i], wanted[i], 0.5 + 255 * 1e-5) << "corner " << number;
    }
  }
}

} // namespace
