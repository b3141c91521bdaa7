#include "Noisy.h"

#include <cmath>
#include <numeric>
#include <random>

Image phantom(Size size) {
  Image image = constant(size, 0);
  for (int64_t i = 0; i < image.samples(); i++) {
    Vector at{};
    for (int a = 0; a < 3; a++)
      at[a] = (double(image.position(i)[a]) + 0.5) / double(size[a]);
    const bool inBall = std::hypot(at[0] - 0.35, at[1] - 0.4, at[2] - 0.5) < 0.28;
    const bool inBar = std::abs(at[0] + 0.5 * at[1] - 1.1) < 0.12;
    image.values[i] = (inBall ? 180 : inBar ? 100 : 20) + 20 * at[0] * at[1];
  }
  return mapped(image, 1);
}

// The distributions of <random> differ between standard libraries.
static double uniform(std::mt19937& random) {
  return std::ldexp(double(random()) + 0.5, -32);
}

Image foam(Size size, double frequency, double steepness) {
  Image image = constant(size, 0);
  for (int64_t i = 0; i < image.samples(); i++) {
    const auto at = image.position(i);
    double sum = 0;
    for (int wave = 0; wave < 20; wave++)
      sum += std::cos(frequency * (std::cos(wave) * double(at[0]) + std::sin(wave) * double(at[1]) +
                                   std::cos(3 * wave) * double(at[2])) +
                      wave * wave);
    image.values[i] = 50 * std::tanh(steepness * sum);
  }
  return image;
}

Image withNoise(Image image, double sigma, bool blurred, unsigned seed) {
  std::mt19937 random(seed);
  Values white(image.values.size());
  for (double& value : white) {
    const double radius = std::sqrt(-2 * std::log(uniform(random)));
    value = radius * std::cos(2 * M_PI * uniform(random));
  }
  const int radius = blurred ? 2 : 0;
  for (int64_t i = 0; i < image.samples(); i++) {
    double sum = 0, squares = 0;
    for (int y = -radius; y <= radius; y++)
      for (int x = -radius; x <= radius; x++) {
        const double tap = std::exp(-(x * x + y * y) / (2 * 0.7 * 0.7));
        sum += tap * white[(i + y * image.size[0] + x + image.samples()) % image.samples()];
        squares += tap * tap;
      }
    image.values[i] += sigma * sum / std::sqrt(squares);
  }
  return mapped(image, 1);
}

Image counted(Image image) {
  std::mt19937 random(1);
  for (double& value : image.values) {
    double left = value;
    for (value = 0; (left += std::log(uniform(random))) > 0;)
      value++;
  }
  return image;
}

double mean(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / double(values.size());
}

double error(Values values, const Image& clean) {
  for (size_t i = 0; i < values.size(); i++)
    values[i] = std::pow(values[i] - clean.values[i], 2);
  return std::sqrt(mean(values));
}
