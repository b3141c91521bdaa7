// An image for the tests, and the comparisons of results.
#pragma once

#include "Matrix.h"
#include "cuda_diffusion.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

using Size = std::array<int64_t, 3>;
using Values = std::vector<double>;

// The values are exact in `type`.
struct Image {
  Size size{};
  std::array<double, 3> spacing{1, 1, 1};
  int components = 1, diffusivityComponents = 1;
  cdiff_type type = CDIFF_FLOAT32;
  Values values, mask, diffusivity, held, source, capacity;

  int64_t samples() const { return size[0] * size[1] * size[2]; }
  int64_t index(const Size& at) const { return (at[2] * size[1] + at[1]) * size[0] + at[0]; }
  Size position(int64_t i) const {
    return {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
  }
  double& operator[](const Size& at) { return values[index(at)]; }

  bool hasData(int64_t i, int firstComponent, int count) const;
  bool isMasked(int64_t i) const { return !mask.empty() && !(mask[i] < 0 || mask[i] > 0); }
  bool isHeld(int64_t i) const { return !held.empty() && (held[i] < 0 || held[i] > 0); }

  // Of a diffusivity with 6 or 9 components. One that is no data gives zeros.
  Matrix tensor(int64_t i) const;
  void setTensor(int64_t i, const Matrix& tensor);
};

Image constant(Size size, double value, cdiff_type type = CDIFF_FLOAT32);

// Seeded noise from 0 to 1 for the float types, and from 0 to 100 for the others.
Image noise(Size size, cdiff_type type = CDIFF_FLOAT32, unsigned seed = 1, int components = 1);

enum class Walls { None, NotFinite, Mask, Diffusivity, All };
inline constexpr Walls allWalls[] = {Walls::None, Walls::NotFinite, Walls::Mask, Walls::Diffusivity,
                                     Walls::All};

// Closes about a tenth of the samples of a float or double image.
Image withWalls(Image image, Walls walls, unsigned seed = 2);

// Holds some samples, and adds sources and capacities, a few of which make walls.
Image withHeat(Image image, unsigned seed = 3);

// The same tensor at every sample.
Image withTensor(Image image, const Matrix& tensor, int components = 6);

// Seeded tensors of any orientation, with eigenvalues from `least` to 1.
Image withRandomTensors(Image image, double least = 0.02, int components = 6);

// Slanted bands of 0 and 0.7 under noise of up to 0.3, all times 100 for the integer types. Each
// component has its own slant.
Image bands(Size size, cdiff_type type = CDIFF_FLOAT32, int components = 1);

// Plateaus at 0 and 1, a few samples wide to half the image: the hardest case for a wide blur.
Image blocks(Size size, cdiff_type type = CDIFF_FLOAT32);

Image mapped(Image image, double factor, double offset = 0);

// The samples in [start, start + size).
Image crop(const Image& image, Size start, Size size);

Image component(const Image& image, int index);
Values interleaved(const std::vector<Values>& components);

std::vector<char> pack(const Values& values, cdiff_type type);
Values unpack(const std::vector<char>& bytes, cdiff_type type);
size_t bytesOf(cdiff_type type);

// Within a share of the largest expected magnitude. NaN, infinity and no-data values must be the
// same on both sides, and pass nowhere else.
testing::AssertionResult near(const Values& actual, const Values& expected, double tolerance);

// The same within a share of the range of the input, walls aside.
testing::AssertionResult nearInRange(const Values& actual, const Values& expected,
                                     const Image& input, double tolerance);

testing::AssertionResult sameBits(const Values& actual, const Values& expected);

// The accuracy that the documentation promises.
double tolerance(cdiff_model model, cdiff_type type);
