// Sample types and components.
#include "Fixture.h"
#include "Reference.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace {

class Types : public OnBackend {
protected:
  template <class T> std::vector<T> runAs(cdiff_type type, const std::vector<T>& values) {
    Request request(constant({int64_t(values.size()), 1, 1}, 0, type), type);
    std::memcpy(request.input.data(), values.data(), request.input.size());
    EXPECT_EQ(attempt(request), CDIFF_OK) << message();
    std::vector<T> result(values.size());
    std::memcpy(result.data(), request.output.data(), request.output.size());
    return result;
  }

  template <class T> void checkStepEdge(cdiff_type type) {
    const T least = std::numeric_limits<T>::min(), greatest = std::numeric_limits<T>::max();
    std::vector<T> edge(30, least);
    std::fill(edge.begin() + 15, edge.end(), greatest);
    const std::vector<T> result = runAs(type, edge);
    EXPECT_TRUE(std::is_sorted(result.begin(), result.end()));
    EXPECT_EQ(result.front(), least);
    EXPECT_EQ(result.back(), greatest);

    Image image = constant({30, 1, 1}, 0, CDIFF_FLOAT64);
    image.values.assign(edge.begin(), edge.end());
    const Values expected = reference(image, settings);
    const double allowed = 0.5 + tolerance(CDIFF_LINEAR, type) * double(greatest);
    for (size_t i = 0; i < expected.size(); i++)
      EXPECT_NEAR(double(result[i]), expected[i], allowed) << "type " << type;
  }
};
ON_BOTH_BACKENDS(Types);

TEST_P(Types, AllMatchTheReferenceWithAnyComponents) {
  for (int type = CDIFF_INT8; type <= CDIFF_FLOAT64; type++)
    for (const int components : {1, 3, 9})
      for (const cdiff_model model : {CDIFF_LINEAR, CDIFF_PERONA_MALIK}) {
        settings.model = model;
        EXPECT_TRUE(matchesReference(noise({9, 5, 4}, cdiff_type(type), 1, components)));
      }
}

TEST_P(Types, NeitherWrapNorRoundBetweenStepsAtTheirLimits) {
  checkStepEdge<int8_t>(CDIFF_INT8);
  checkStepEdge<uint8_t>(CDIFF_UINT8);
  checkStepEdge<int16_t>(CDIFF_INT16);
  checkStepEdge<uint16_t>(CDIFF_UINT16);
  checkStepEdge<int32_t>(CDIFF_INT32);
  checkStepEdge<uint32_t>(CDIFF_UINT32);
  checkStepEdge<int64_t>(CDIFF_INT64);
  checkStepEdge<uint64_t>(CDIFF_UINT64);
}

TEST_P(Types, KeepIntegersThatNoDoubleHoldsWhereNothingDiffuses) {
  const std::vector<int64_t> values{(1LL << 60) + 1, -(1LL << 60) - 3, 7};
  settings.iterations = 0;
  EXPECT_EQ(runAs(CDIFF_INT64, values), values);
}

TEST_P(Types, KeepAMaskedValueThatThePrecisionCannotHold) {
  Image image = constant({3, 1, 1}, 0, CDIFF_INT32);
  image.values = {(1 << 30) + 1, 0, 0};
  image.mask = {0, 1, 1};
  settings.precision = CDIFF_PRECISION_FLOAT;
  EXPECT_EQ(run(image, CDIFF_INT32), image.values);
}

TEST_P(Types, FollowThePrecisionThatIsAskedFor) {
  const Image image = noise({9, 5, 4}, CDIFF_UINT8);
  settings.precision = CDIFF_PRECISION_DOUBLE;
  EXPECT_TRUE(near(run(image, CDIFF_FLOAT64), reference(image, settings), 1e-14));
  settings.precision = CDIFF_PRECISION_FLOAT;
  for (const double value : run(noise({9, 5, 4}, CDIFF_FLOAT64), CDIFF_FLOAT64))
    ASSERT_EQ(value, double(float(value)));
}

TEST_P(Types, ReportTheRangeOfEachComponent) {
  for (const cdiff_type output : {CDIFF_FLOAT32, CDIFF_UINT8}) {
    Request request(noise({70, 9, 8}, CDIFF_UINT8, 1, 2), output);
    Values range(4), expected{HUGE_VAL, -HUGE_VAL, HUGE_VAL, -HUGE_VAL};
    request.description.range = range.data();
    ASSERT_EQ(attempt(request), CDIFF_OK);
    const Values result = request.result();
    for (size_t i = 0; i < result.size(); i++) {
      expected[i % 2 * 2] = std::min(expected[i % 2 * 2], result[i]);
      expected[i % 2 * 2 + 1] = std::max(expected[i % 2 * 2 + 1], result[i]);
    }
    EXPECT_EQ(range, expected);
  }
}

TEST_P(Types, ReportNoRangeWhereThereAreWalls) {
  Request request(withWalls(noise({9, 9, 8}), Walls::Mask));
  Values range(2);
  request.description.range = range.data();
  ASSERT_EQ(attempt(request), CDIFF_OK);
  EXPECT_TRUE(std::isnan(range[0]) && std::isnan(range[1]));
}

} // namespace
