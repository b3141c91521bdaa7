// Linear diffusion with a tensor for its diffusivity.
#include "Fixture.h"
#include "Reference.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace {

constexpr Matrix oblique{{{1, 0.6, -0.3}, {0.6, 0.5, -0.1}, {-0.3, -0.1, 0.4}}};
const Matrix turn = product(rotation(0, 1, 0.5), rotation(1, 2, 2));

// The sum of e eᵀ.
Matrix along(const std::vector<Vector>& directions) {
  Matrix sum{};
  for (const Vector& e : directions)
    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 3; b++)
        sum[a][b] += e[a] * e[b];
  return sum;
}

Values entries(const Matrix& m) {
  Values all;
  for (const Vector& row : m)
    all.insert(all.end(), row.begin(), row.end());
  return all;
}

Image inTheWorld(Image image, const Matrix& direction) {
  for (int64_t i = 0; i < image.samples(); i++)
    image.setTensor(i, transformed(image.tensor(i), direction));
  return image;
}

class Tensors : public OnBackend {
protected:
  // An impulse spreads with the covariance 2 T t, until it meets the ends. This returns that T.
  Values measured(const Matrix& tensor, const Size& size, const Vector& spacing = {1, 1, 1}) {
    Image image = withTensor(constant(size, 0, CDIFF_FLOAT64), tensor);
    image.spacing = spacing;
    image.values[image.samples() / 2] = 1;
    settings.iterations = 1;
    const Values spread = run(image);
    std::vector<Vector> arms(spread.size());
    for (int64_t i = 0; i < image.samples(); i++)
      for (int a = 0; a < 3; a++)
        arms[i][a] = spacing[a] * double(2 * image.position(i)[a] + 1 - size[a]) / 2 *
                     std::sqrt(spread[i] / (2 * settings.time_step));
    return entries(along(arms));
  }

  testing::AssertionResult isRefused(const Image& image, const std::string& words) {
    const cdiff_status status = attempt(Request(image));
    return testing::AssertionResult(status == CDIFF_INVALID && has(message(), words))
           << "status " << status << ": " << message();
  }
};
ON_BOTH_BACKENDS(Tensors);

TEST_P(Tensors, MatchTheReferenceInEveryPlane) {
  for (const cdiff_type type : realTypes)
    for (const int components : {6, 9})
      for (const Size& size : everyPlane) {
        Image image = withRandomTensors(noise(size, type), 0.001, components);
        image.spacing = {0.8, 1.3, 2.1};
        ASSERT_TRUE(matchesReference(image));
      }
}

TEST_P(Tensors, MatchTheReferenceAcrossTiles) {
  for (const Size& size : acrossTiles)
    EXPECT_TRUE(matchesReference(withRandomTensors(noise(size))));
}

TEST_P(Tensors, MatchTheReferenceWithSeveralComponentsAndIntegers) {
  for (const cdiff_type type : {CDIFF_UINT8, CDIFF_INT32})
    EXPECT_TRUE(matchesReference(withRandomTensors(noise({9, 8, 7}, type, 1, 3))));
}

TEST_P(Tensors, MatchTheReferenceHoweverTheTimeIsGiven) {
  const Image image = withRandomTensors(noise({9, 8, 7}, CDIFF_FLOAT64));
  settings.diffusivity = 0.3;
  EXPECT_TRUE(matchesReference(image));
  settings.time_step = 1.5;
  EXPECT_TRUE(matchesReference(image));
  settings.gaussian_width = 1.2;
  EXPECT_TRUE(matchesReference(image));
}

TEST_P(Tensors, MatchTheReferenceAtAnyScale) {
  for (const double scale : {1e-30, 1e30}) {
    Image image = withRandomTensors(noise({9, 8, 7}));
    for (double& entry : image.diffusivity)
      entry *= scale;
    settings.time_step = 0.1 / scale;
    EXPECT_TRUE(matchesReference(image)) << scale;
  }
}

TEST_P(Tensors, OfZerosOrWithNoDataAreWalls) {
  for (const Walls walls : {Walls::None, Walls::NotFinite, Walls::Mask})
    for (const Size& size : {Size{9, 8, 7}, Size{23, 19, 1}}) {
      Image image = withRandomTensors(withWalls(noise(size, CDIFF_FLOAT64), walls));
      for (int64_t i = 0; i + 5 < image.samples(); i += 37) {
        image.setTensor(i, {});
        image.diffusivity[6 * (i + 5) + i % 6] = i % 2 ? NAN : 1e308;
      }
      EXPECT_TRUE(matchesReference(image));
    }
}

TEST_P(Tensors, MayBeIntegers) {
  const Image image = withTensor(noise({9, 8, 7}), {{{3, -1, 0}, {-1, 2, 1}, {0, 1, 2}}});
  const std::vector<char> bytes = pack(image.diffusivity, CDIFF_INT8);
  Request request(image);
  request.description.diffusivity = {bytes.data(), CDIFF_INT8};
  ASSERT_EQ(attempt(request), CDIFF_OK) << message();
  EXPECT_TRUE(sameBits(request.result(), run(image)));
}

TEST_P(Tensors, SpreadAnImpulseAsTheHeatEquationDoes) {
  settings.time_step = 0.4;
  for (const double y : {1, -1})
    EXPECT_TRUE(near(measured(oblique, {17, 17, 13}, {0.8, y, 1.25}), entries(oblique), 1e-9));
}

TEST_P(Tensors, ThatAreDiagonalAreAxisWeights) {
  Image image = noise({9, 8, 7}, CDIFF_FLOAT64);
  image.spacing = {2, 2.5, 3};
  settings.iterations = 1; // one step either way
  settings.time_step = 0.5;
  const Values result = run(withTensor(image, diagonal({1, 0.5, 2})));
  settings.axis_weights[1] = 0.5, settings.axis_weights[2] = 2;
  EXPECT_TRUE(near(result, run(image), 1e-12));
}

TEST_P(Tensors, AreInTheAxesOfTheWorld) {
  for (const Matrix& direction : {turn, Matrix{{{0, 1, 0}, {0, 0, -1}, {1, 0, 0}}}})
    for (const Size& size : {Size{9, 8, 7}, Size{19, 1, 17}}) {
      Image image = withRandomTensors(noise(size, CDIFF_FLOAT64));
      image.spacing = {-0.8, 1, 1.25};
      Request request(inTheWorld(image, direction));
      std::copy_n(entries(direction).begin(), 9, request.description.direction);
      ASSERT_EQ(attempt(request), CDIFF_OK) << message();
      EXPECT_TRUE(near(request.result(), reference(image, settings), 1e-12));
    }
}

TEST_P(Tensors, OfABlockAreFoundByNameAndFollowItsDirection) {
  const Image image = withRandomTensors(noise({9, 8, 7}));
  Request request(inTheWorld(image, turn));
  const cdiff_entry arrays[] = {{"u", nullptr, 0, 1, CDIFF_FLOAT32, 1, image.samples()},
                                {"fibres", nullptr, 0, 0, CDIFF_FLOAT64, 6, image.samples()}};
  cdiff_block block{};
  block.struct_size = sizeof block;
  block.entries = arrays, block.count = 2;
  for (size_t a = 0; a < 3; a++)
    block.extent[2 * a + 1] = int(image.size[a]) - 1, block.spacing[a] = 1;
  std::copy_n(entries(turn).begin(), 9, block.direction);
  cdiff_collection all{};
  all.struct_size = sizeof all;
  all.blocks = &block, all.count = all.places = 1;
  all.diffusivity = "fibres";
  all.user = &request.description;
  all.read = [](void* user, int, int entry) {
    const auto* given = static_cast<cdiff_image*>(user);
    return entry == 0 ? given->input.data : given->diffusivity.data;
  };
  all.create = [](void* user, int, int, size_t, cdiff_image* made) {
    made->output = static_cast<cdiff_image*>(user)->output;
  };
  ASSERT_EQ(cdiff_run_blocks(context.get(), &settings, &all, nullptr, nullptr), CDIFF_OK)
      << message();
  EXPECT_TRUE(near(request.result(), reference(image, settings), 1e-5));
}

TEST_P(Tensors, ThatAreSingularAreExactAlongAxesAndDiagonals) {
  settings.time_step = 0.5;
  for (const Matrix& tensor : {along({{0, 1, 0}}), along({{1, -1, 0}}), along({{1, 1, -1}}),
                               along({{1, 0, 0}, {0, 1, 1}})}) {
    EXPECT_TRUE(near(measured(tensor, {11, 11, 11}), entries(tensor), 1e-12));
    EXPECT_STREQ(report.warning, "");
  }
}

TEST_P(Tensors, ThatAreSingularAndObliqueAreWidenedSlightlyWithAWarning) {
  settings.time_step = 0.2;
  const Matrix tensor = along({{std::cos(0.55), std::sin(0.55), 0}});
  EXPECT_TRUE(near(measured(tensor, {101, 101, 1}), entries(tensor), 0.01));
  EXPECT_STRNE(report.warning, "");
}

TEST_P(Tensors, ReportTheirLongestLink) {
  const Image image = noise({12, 9, 1});
  run(withTensor(image, along({{1, 0, 0}, {2, 1, 0}, {3, 1, 0}, {0, 0, 1}})));
  EXPECT_EQ(report.reach, 3);
  run(image);
  EXPECT_EQ(report.reach, 0);
}

TEST_P(Tensors, MayReachAsFarAsTheLimitAndNoFurther) {
  // Links of (1, 0), (n - 1, 1) and (n, 1) samples, which a long spacing makes a mild tensor.
  const auto reaching = [](double n) {
    Image image = withTensor(noise({300, 3, 1}, CDIFF_FLOAT64),
                             along({{n, 0, 0}, {n - 1, 1, 0}, {n, 1, 0}, {0, 0, 1}}));
    image.spacing = {1, n, 1};
    return inTheWorld(image, diagonal(image.spacing));
  };
  settings.time_step = 1e-5;
  EXPECT_TRUE(matchesReference(reaching(CDIFF_MAX_REACH)));
  EXPECT_EQ(report.reach, CDIFF_MAX_REACH);
  EXPECT_TRUE(isRefused(reaching(CDIFF_MAX_REACH + 1), std::to_string(CDIFF_MAX_REACH)));
}

TEST_P(Tensors, ThatNeedTooManyStepsAreRefused) {
  settings.time_step = 1e4;
  EXPECT_TRUE(isRefused(withTensor(noise({9, 8, 7}), oblique), "sub-steps"));
}

TEST_P(Tensors, ThatAreBadAreRefusedWithTheirPosition) {
  const std::pair<Matrix, const char*> faults[] = {
      {{{{1, 0.2, 0}, {0.1, 1, 0}, {0, 0, 1}}}, "symmetric"},
      {diagonal({1, 1, -0.01}), "negative"},
      {transformed(diagonal({1, 1, -0.01}), rotation(1, 2, 2)), "negative"},
      {transformed(diagonal({1, -0.1, -0.1}), turn), "negative"}}; // whose determinant is positive
  for (const auto& [tensor, words] : faults)
    for (const auto& [size, at, position] : {std::tuple{Size{9, 8, 7}, Size{5, 2, 6}, "(5, 2, 6)"},
                                             {Size{1, 8, 7}, Size{0, 3, 4}, "(0, 3, 4)"}}) {
      Image image = withTensor(noise(size), oblique, 9);
      image.setTensor(image.index(at), tensor);
      EXPECT_TRUE(isRefused(image, words));
      EXPECT_TRUE(has(message(), position));
      image.mask.assign(image.samples(), 1);
      image.mask[image.index(at)] = 0;
      EXPECT_TRUE(matchesReference(image));
    }
}

} // namespace
