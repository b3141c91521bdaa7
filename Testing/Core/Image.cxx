#include "Image.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace {

template <class Work> auto withType(cdiff_type type, Work work) {
  switch (type) {
  case CDIFF_INT8: return work(int8_t{});
  case CDIFF_UINT8: return work(uint8_t{});
  case CDIFF_INT16: return work(int16_t{});
  case CDIFF_UINT16: return work(uint16_t{});
  case CDIFF_INT32: return work(int32_t{});
  case CDIFF_UINT32: return work(uint32_t{});
  case CDIFF_INT64: return work(int64_t{});
  case CDIFF_UINT64: return work(uint64_t{});
  case CDIFF_FLOAT32: return work(float{});
  default: return work(double{});
  }
}

bool isOrdinary(double value) {
  return std::abs(value) < 1e36;
}

uint64_t bitsOf(double value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

template <class Matches>
testing::AssertionResult compare(const Values& actual, const Values& expected, Matches matches) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " values for " << expected.size();
  for (size_t i = 0; i < actual.size(); i++)
    if (!matches(actual[i], expected[i]))
      return testing::AssertionFailure() << "value " << i << " is " << actual[i] << ", not "
                                         << expected[i] << ", off by " << actual[i] - expected[i];
  return testing::AssertionSuccess();
}

testing::AssertionResult within(const Values& actual, const Values& expected, double error,
                                double rounding) {
  return compare(actual, expected, [&](double a, double e) {
    if (isOrdinary(e))
      return std::abs(a - e) <= error + rounding * std::abs(e);
    return std::isnan(e) ? std::isnan(a) : a == e;
  });
}

// Where a tensor's entry lies among 6 or 9 components.
int tensorIndex(int components, int a, int b) {
  constexpr int packed[3][3] = {{0, 3, 5}, {3, 1, 4}, {5, 4, 2}};
  return components == 9 ? 3 * a + b : packed[a][b];
}

} // namespace

bool Image::hasData(int64_t i, int firstComponent, int count) const {
  const auto first = values.begin() + i * components + firstComponent;
  return std::all_of(first, first + count, [&](double value) {
    return std::abs(value) < (type == CDIFF_FLOAT32 ? 1e36 : 1e300);
  });
}

Matrix Image::tensor(int64_t i) const {
  Matrix result{};
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) {
      result[a][b] =
          diffusivity[i * diffusivityComponents + tensorIndex(diffusivityComponents, a, b)];
      if (!(std::abs(result[a][b]) < 1e300))
        return {};
    }
  return result;
}

void Image::setTensor(int64_t i, const Matrix& tensor) {
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++)
      diffusivity[i * diffusivityComponents + tensorIndex(diffusivityComponents, a, b)] =
          tensor[a][b];
}

Image constant(Size size, double value, cdiff_type type) {
  Image image;
  image.size = size;
  image.type = type;
  image.values.assign(image.samples(), unpack(pack({value}, type), type)[0]);
  return image;
}

Image noise(Size size, cdiff_type type, unsigned seed, int components) {
  Image image = constant(size, 0, type);
  image.components = components;
  image.values.resize(image.samples() * components);
  std::mt19937 random(seed);
  for (double& value : image.values)
    value = std::ldexp(random(), -32) * (type >= CDIFF_FLOAT32 ? 1 : 100);
  image.values = unpack(pack(image.values, type), type);
  return image;
}

Image withWalls(Image image, Walls walls, unsigned seed) {
  std::mt19937 random(seed);
  const unsigned rarity = walls == Walls::All ? 30 : 10;
  const double noData = image.type == CDIFF_FLOAT32 ? -3.4e38F : 1e308;
  if (walls == Walls::NotFinite || walls == Walls::All)
    for (double& value : image.values)
      if (random() % rarity == 0)
        value = std::array<double, 4>{NAN, HUGE_VAL, -HUGE_VAL, noData}[random() % 4];
  for (int64_t i = 0; i < image.samples(); i++) {
    if (walls == Walls::Mask || walls == Walls::All)
      image.mask.push_back(random() % rarity == 0 ? std::array<double, 2>{0, NAN}[random() % 2]
                                                  : std::array<double, 2>{1, -3}[random() % 2]);
    if (walls == Walls::Diffusivity || walls == Walls::All)
      image.diffusivity.push_back(random() % rarity == 0
                                      ? std::array<double, 3>{0, NAN, HUGE_VAL}[random() % 3]
                                      : 0.05 + std::ldexp(random(), -32) * 0.9);
  }
  return image;
}

Image withTensor(Image image, const Matrix& tensor, int components) {
  image.diffusivityComponents = components;
  image.diffusivity.resize(image.samples() * components);
  for (int64_t i = 0; i < image.samples(); i++)
    image.setTensor(i, tensor);
  return image;
}

Image withRandomTensors(Image image, double least, int components) {
  image = withTensor(image, {}, components);
  std::mt19937 random(3);
  const auto share = [&] { return std::ldexp(random(), -32); };
  for (int64_t i = 0; i < image.samples(); i++) {
    Matrix tensor = diagonal({1, std::pow(least, share()), std::pow(least, share())});
    for (int a = 0; a < 3; a++)
      tensor = transformed(tensor, rotation(a, (a + 1) % 3, 7 * share()));
    image.setTensor(i, tensor);
  }
  return image;
}

Image bands(Size size, cdiff_type type, int components) {
  Image image = noise(size, CDIFF_FLOAT64, 1, components);
  for (int64_t i = 0; i < image.samples(); i++)
    for (int c = 0; c < components; c++) {
      const Size at = image.position(i);
      double& value = image.values[i * components + c];
      value = 0.3 * value + 0.7 * double((3 * at[0] + (2 + 3 * c) * at[1] + 4 * at[2]) / 23 % 2);
    }
  image.type = type;
  return mapped(image, type >= CDIFF_FLOAT32 ? 1 : 100);
}

Image blocks(Size size, cdiff_type type) {
  Image image = constant(size, 0, type);
  for (int64_t i = 0; i < image.samples(); i++) {
    const Size at = image.position(i);
    int64_t parity = 0;
    for (int a = 0; a < 3; a++)
      parity += std::ilogb(double(at[a] + 1));
    image.values[i] = double(parity % 2);
  }
  return image;
}

Image mapped(Image image, double factor, double offset) {
  for (double& value : image.values)
    value = value * factor + offset;
  image.values = unpack(pack(image.values, image.type), image.type);
  return image;
}

Image withHeat(Image image, unsigned seed) {
  const Image random = noise(image.size, CDIFF_FLOAT64, seed, 3);
  for (size_t i = 0; i < random.values.size(); i += 3) {
    const double* three = &random.values[i];
    image.held.push_back(three[0] < 0.03 ? -2 : three[0] < 0.5 ? 0 : NAN);
    image.source.push_back(three[1] < 0.02 ? NAN : (three[1] - 0.4) / 20);
    image.capacity.push_back(three[2] < 0.02 ? 0 : 0.5 + 3 * three[2]);
  }
  return image;
}

Image crop(const Image& image, Size start, Size size) {
  Image part = image;
  part.size = size;
  part.values = part.mask = part.diffusivity = part.held = part.source = part.capacity = {};
  for (int64_t i = 0; i < part.samples(); i++) {
    const Size at = part.position(i);
    const int64_t from = image.index({start[0] + at[0], start[1] + at[1], start[2] + at[2]});
    for (int c = 0; c < image.components; c++)
      part.values.push_back(image.values[from * image.components + c]);
    for (const auto array : {&Image::mask, &Image::held, &Image::source, &Image::capacity})
      if (!(image.*array).empty())
        (part.*array).push_back((image.*array)[from]);
    for (int c = 0; c < image.diffusivityComponents && !image.diffusivity.empty(); c++)
      part.diffusivity.push_back(image.diffusivity[from * image.diffusivityComponents + c]);
  }
  return part;
}

Image component(const Image& image, int index) {
  Image part = image;
  part.components = 1;
  part.values.resize(image.samples());
  for (int64_t i = 0; i < image.samples(); i++)
    part.values[i] = image.values[i * image.components + index];
  return part;
}

Values interleaved(const std::vector<Values>& components) {
  Values values;
  for (size_t i = 0; i < components[0].size(); i++)
    for (const Values& one : components)
      values.push_back(one[i]);
  return values;
}

size_t bytesOf(cdiff_type type) {
  return withType(type, [](auto zero) { return sizeof zero; });
}

std::vector<char> pack(const Values& values, cdiff_type type) {
  return withType(type, [&](auto zero) {
    std::vector<char> bytes(values.size() * sizeof zero);
    for (size_t i = 0; i < values.size(); i++) {
      const auto value = static_cast<decltype(zero)>(values[i]);
      std::memcpy(&bytes[i * sizeof value], &value, sizeof value);
    }
    return bytes;
  });
}

Values unpack(const std::vector<char>& bytes, cdiff_type type) {
  return withType(type, [&](auto value) {
    Values values(bytes.size() / sizeof value);
    for (size_t i = 0; i < values.size(); i++) {
      std::memcpy(&value, &bytes[i * sizeof value], sizeof value);
      values[i] = static_cast<double>(value);
    }
    return values;
  });
}

testing::AssertionResult near(const Values& actual, const Values& expected, double tolerance) {
  double largest = 0;
  for (const double value : expected)
    largest = std::max(largest, isOrdinary(value) ? std::abs(value) : 0);
  return within(actual, expected, tolerance * largest, 0);
}

testing::AssertionResult nearInRange(const Values& actual, const Values& expected,
                                     const Image& input, double tolerance) {
  double least = HUGE_VAL, greatest = -HUGE_VAL;
  for (const double value : input.values)
    if (isOrdinary(value)) {
      least = std::min(least, value);
      greatest = std::max(greatest, value);
    }
  const bool isFloat = cdiff_working_type(input.type, CDIFF_PRECISION_AUTOMATIC) == CDIFF_FLOAT32;
  return within(actual, expected, tolerance * (greatest - least), isFloat ? 0x1p-24 : 0x1p-53);
}

testing::AssertionResult sameBits(const Values& actual, const Values& expected) {
  return compare(actual, expected, [](double a, double e) { return bitsOf(a) == bitsOf(e); });
}

double tolerance(cdiff_model model, cdiff_type type) {
  if (cdiff_working_type(type, CDIFF_PRECISION_AUTOMATIC) == CDIFF_FLOAT32)
    return model == CDIFF_LINEAR ? 1e-5 : 1e-3;
  return model == CDIFF_LINEAR ? 1e-12 : 1e-9;
}
