#include "ReferenceLinks.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace {

constexpr cdiff_boundary insulated[3] = {CDIFF_INSULATED, CDIFF_INSULATED, CDIFF_INSULATED};

// Every offset in the box that has these two corners.
std::vector<Size> offsetsBetween(const Size& one, const Size& other) {
  std::vector<Size> offsets;
  for (int64_t z = std::min(one[2], other[2]); z <= std::max(one[2], other[2]); z++)
    for (int64_t y = std::min(one[1], other[1]); y <= std::max(one[1], other[1]); y++)
      for (int64_t x = std::min(one[0], other[0]); x <= std::max(one[0], other[0]); x++)
        offsets.push_back({x, y, z});
  return offsets;
}

// Whether the line from 0 to `end` meets the closed cell of a sample in the box between them.
bool touches(const Size& end, const Size& sample) {
  double enters = 0, leaves = 1;
  for (int a = 0; a < 3; a++)
    if (end[a] != 0) {
      enters = std::max(enters, (double(std::abs(sample[a])) - 0.5) / double(std::abs(end[a])));
      leaves = std::min(leaves, (double(std::abs(sample[a])) + 0.5) / double(std::abs(end[a])));
    }
  return enters <= leaves;
}

// Which samples see each other, for some components that share their walls.
class Grid {
public:
  Grid(const Image& input, int first, int components, const cdiff_boundary* ends = insulated)
      : image(input), boundary(ends) {
    for (int64_t i = 0; i < image.samples(); i++)
      open.push_back(image.hasData(i, first, components) && !image.isMasked(i) &&
                     (image.diffusivity.empty() || image.tensor(i) != Matrix{}));
    hasWalls = std::count(open.begin(), open.end(), false) > 0;
    for (int a = 0; a < 3; a++)
      if (image.size[a] > 1)
        axes.push_back(a);
  }

  // The sample at this offset from i, or -1 if an end or a wall is in the way.
  int64_t linked(int64_t i, const Size& offset) const {
    const int64_t j = moved(i, offset);
    if (j >= 0 && hasWalls)
      for (const Size& sample : offsetsBetween({}, offset))
        if (touches(offset, sample) && !open[moved(i, sample)])
          return -1;
    return j;
  }

  // The next sample along an axis, or i itself at an end or a wall.
  int64_t next(int64_t i, int axis, int sense) const {
    Size offset{};
    offset[axis] = sense;
    const int64_t j = moved(i, offset);
    return j >= 0 && open[i] && open[j] ? j : i;
  }

  bool isHeld(int64_t i) const {
    return image.isHeld(i) || std::any_of(axes.begin(), axes.end(), [&](int a) {
             return boundary[a] == CDIFF_FIXED && image.position(i)[a] % (image.size[a] - 1) == 0;
           });
  }

  const Image& image;
  std::vector<int> axes; // of more than one sample
  std::vector<bool> open;

private:
  int64_t moved(int64_t i, const Size& offset) const {
    Size at = image.position(i);
    for (int a = 0; a < 3; a++) {
      at[a] += offset[a];
      if (boundary[a] == CDIFF_PERIODIC)
        at[a] = (at[a] + image.size[a]) % image.size[a];
      if (at[a] < 0 || at[a] >= image.size[a])
        return -1;
    }
    return image.index(at);
  }

  const cdiff_boundary* boundary;
  bool hasWalls;
};

// ---- Tensors, by the scheme of Fehrenbach and Mirebeau (2014) -----------------------------------

struct Term {
  double weight;
  Size offset;
};

// Selling's algorithm: the tensor as a sum of weight * offset * offsetᵀ, with no negative weight.
std::array<Term, 6> decompose(const Matrix& tensor) {
  // Each pair among the four vectors of the base, and then the other two.
  constexpr int pairs[6][4] = {{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2},
                               {1, 2, 0, 3}, {1, 3, 0, 2}, {2, 3, 0, 1}};
  Size base[4] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {-1, -1, -1}};
  const auto inner = [&](int i, int j) {
    double sum = 0;
    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 3; b++)
        sum += double(base[i][a] * base[j][b]) * tensor[a][b];
    return sum;
  };
  // Without it a right angle can flip for ever.
  const double rounding = 1e-14 * (tensor[0][0] + tensor[1][1] + tensor[2][2]);
  for (bool flipped = true; std::exchange(flipped, false);)
    for (const auto& [i, j, k, l] : pairs)
      if (inner(i, j) > rounding) {
        for (int a = 0; a < 3; a++) {
          base[k][a] += base[i][a];
          base[l][a] += base[i][a];
          base[i][a] *= -1;
        }
        flipped = true;
      }
  std::array<Term, 6> terms{};
  for (int p = 0; p < 6; p++) {
    const Size &b = base[pairs[p][2]], &c = base[pairs[p][3]];
    terms[p] = {std::max(0.0, -inner(pairs[p][0], pairs[p][1])),
                {b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]}};
  }
  return terms;
}

// The tensor with lengths in samples. A flat axis gets a link of its own, which leads nowhere.
Matrix inSamples(const Matrix& tensor, const std::vector<int>& axes, const Vector& h) {
  const int first = axes[0];
  const double filler = tensor[first][first] / (h[first] * h[first]);
  Matrix result = diagonal({filler, filler, filler});
  for (const int a : axes)
    for (const int b : axes)
      result[a][b] = tensor[a][b] / (h[a] * h[b]);
  return result;
}

// Each sample x links itself to x + e and to x - e with half of each term's weight.
class Links {
public:
  template <class TensorAt>
  Links(const Grid& grid, const Vector& h, TensorAt tensorAt) : image(grid.image) {
    Values load(grid.open.size());
    for (int64_t i = 0; i < grid.image.samples(); i++) {
      if (!grid.open[i])
        continue;
      for (const auto& [weight, e] : decompose(inSamples(tensorAt(i), grid.axes, h)))
        for (const int sense : {-1, 1})
          if (const int64_t j = grid.linked(i, {sense * e[0], sense * e[1], sense * e[2]});
              j >= 0) {
            links.push_back({i, j, weight / 2});
            load[i] += weight / 2;
            load[j] += weight / 2;
          }
    }
    longestStep = 0.7 / *std::max_element(load.begin(), load.end());
  }

  int stepsFor(double time) const {
    return std::max(1, int(std::ceil(time / longestStep * (1 - 1e-9))));
  }

  void advance(Values& u, int components, double time, int steps) const {
    for (int step = 0; step < steps; step++) {
      const Values before = u;
      for (const Link& link : links)
        for (int c = 0; c < components; c++) {
          const int64_t i = link.start * components + c, j = link.end * components + c;
          const double flow = time / steps * link.weight * (before[j] - before[i]);
          u[i] += image.isHeld(link.start) ? 0 : flow;
          u[j] -= image.isHeld(link.end) ? 0 : flow;
        }
    }
  }

  double longestStep;

private:
  struct Link {
    int64_t start, end;
    double weight;
  };
  const Image& image;
  std::vector<Link> links;
};

// ---- The enhancing models -----------------------------------------------------------------------

// Sampled out to 3 sigma, and scaled so that a constant is kept, or a ramp gives its slope.
Values gaussianTaps(double sigma, bool derivative) {
  if (sigma < 0.1)
    return derivative ? Values{-0.5, 0, 0.5} : Values{1};
  const int radius = int(std::ceil(3 * sigma - 1e-6));
  Values taps;
  double sum = 0;
  for (int k = -radius; k <= radius; k++) {
    const double factor = derivative ? k : 1;
    taps.push_back(factor * std::exp(-0.5 * std::pow(k / sigma, 2)));
    sum += factor * taps.back();
  }
  for (double& tap : taps)
    tap /= sum;
  return taps;
}

Values blurAlong(const Grid& grid, const Values& before, int axis, const Values& taps) {
  const int radius = int(taps.size() / 2);
  Values u(before.size());
  for (int64_t i = 0; i < grid.image.samples(); i++) {
    u[i] = taps[radius] * before[i];
    for (const int sense : {-1, 1})
      for (int64_t k = 1, j = i; k <= radius; k++) {
        j = grid.next(j, axis, sense);
        u[i] += taps[radius + sense * k] * before[j];
      }
  }
  return u;
}

// The mean over every order of the axes, which differ only among walls.
Values blur(const Grid& grid, const Values& u, double scale, const Vector& h,
            int derivativeAxis = -1) {
  std::vector<int> order = grid.axes;
  const double orders = std::tgamma(order.size() + 1);
  Values mean(u.size());
  do {
    Values blurred = u;
    for (const int a : order)
      blurred = blurAlong(grid, blurred, a, gaussianTaps(scale / h[a], a == derivativeAxis));
    for (size_t i = 0; i < u.size(); i++)
      mean[i] += blurred[i] / orders;
  } while (std::next_permutation(order.begin(), order.end()));
  return mean;
}

std::vector<Matrix> structureTensors(const Grid& grid, const Image& image, const Vector& h,
                                     const cdiff_settings& settings) {
  std::vector<Matrix> tensors(image.samples());
  std::array<std::vector<Values>, 3> rises;
  for (const int a : grid.axes)
    for (int c = 0; c < image.components; c++)
      rises[a].push_back(blur(grid, component(image, c).values, settings.noise_scale, h, a));
  for (const int a : grid.axes)
    for (const int b : grid.axes) {
      Values entry(image.samples());
      for (int c = 0; c < image.components; c++)
        for (int64_t i = 0; i < image.samples(); i++)
          entry[i] += grid.open[i] ? rises[a][c][i] * rises[b][c][i] / (h[a] * h[b]) : 0;
      entry = blur(grid, entry, settings.feature_scale, h);
      for (int64_t i = 0; i < image.samples(); i++)
        tensors[i][a][b] = entry[i];
    }
  return tensors;
}

// Jacobi's rotations, which leave the eigenvalues on the diagonal. Returns the vectors, as columns.
Matrix diagonalise(Matrix& m) {
  Matrix vectors = identity;
  for (int turn = 0; turn < 18; turn++)
    if (const int a = turn % 3, b = (a + 1) % 3; m[a][b] != 0) {
      const Matrix r = rotation(a, b, std::atan(2 * m[a][b] / (m[a][a] - m[b][b])) / 2);
      m = transformed(m, transposed(r));
      m[a][b] = m[b][a] = 0;
      vectors = product(vectors, r);
    }
  return vectors;
}

Matrix diffusionTensor(Matrix structure, const std::vector<int>& axes, double lambda,
                       const cdiff_settings& settings) {
  const Matrix vectors = diagonalise(structure);
  double least = HUGE_VAL, most = 0;
  for (const int a : axes) {
    least = std::min(least, structure[a][a]);
    most = std::max(most, structure[a][a]);
  }
  const bool edges = settings.model == CDIFF_EDGE_ENHANCING;
  Vector diffusivities{};
  for (const int a : axes) {
    const double mu = structure[a][a];
    const double s = edges ? mu - (settings.conservative ? 0 : least)
                           : (most - mu) / (settings.conservative ? 1 + mu / lambda : 1);
    const double rise =
        s > 0 ? (1 - settings.alpha) * std::exp(-std::pow(lambda / s, settings.exponent)) : 0;
    diffusivities[a] = edges ? 1 - rise : settings.alpha + rise;
  }
  return transformed(diagonal(diffusivities), vectors);
}

// ---- VTK's threshold ----------------------------------------------------------------------------

// With their distances for weights. Pixels have no faces, and samples on a line only corners.
std::vector<Term> neighbours(const Grid& grid, const cdiff_settings& settings) {
  Size low{}, high{};
  for (const int a : grid.axes)
    low[a] = -1, high[a] = 1;
  std::vector<Term> found;
  for (const Size& e : offsetsBetween(low, high)) {
    const Vector& h = grid.image.spacing;
    const auto zeros =
        std::count_if(grid.axes.begin(), grid.axes.end(), [&](int a) { return e[a] == 0; });
    if (e != Size{} && settings.neighbors[2 - zeros])
      found.push_back(
          {std::sqrt(std::pow(double(e[0]) * h[0], 2) + std::pow(double(e[1]) * h[1], 2) +
                     std::pow(double(e[2]) * h[2], 2)),
           e});
  }
  return found;
}

Values stepBelowThreshold(const Grid& grid, const Values& u, const cdiff_settings& settings) {
  const std::vector<Term> around = neighbours(grid, settings);
  double total = 0;
  for (const auto& [distance, offset] : around)
    total += 1 / distance;
  Values result = u;
  for (int64_t i = 0; i < grid.image.samples(); i++) {
    double square = 0;
    for (const int a : grid.axes)
      square +=
          std::pow((u[grid.next(i, a, 1)] - u[grid.next(i, a, -1)]) / grid.image.spacing[a], 2);
    for (const auto& [distance, offset] : around)
      if (const int64_t j = grid.linked(i, offset); j >= 0 && !grid.isHeld(i))
        if (settings.gradient_threshold ? std::sqrt(square) <= settings.threshold
                                        : std::abs(u[j] - u[i]) < settings.threshold * distance)
          result[i] += (u[j] - u[i]) * settings.diffusivity / total / distance;
  }
  return result;
}

} // namespace

Values diffuseAlongTensors(const Image& image, double time) {
  const Grid grid(image, 0, image.components);
  const Links links(grid, image.spacing, [&](int64_t i) { return image.tensor(i); });
  Values u = image.values;
  links.advance(u, image.components, time, links.stepsFor(time));
  return u;
}

Values enhance(const Image& image, const cdiff_settings& settings) {
  constexpr int stepsPerUpdate = 5;
  const Grid grid(image, 0, image.components);
  double unit = HUGE_VAL;
  for (const int a : grid.axes)
    unit = std::min(unit, std::abs(image.spacing[a]));
  Vector h{};
  for (const int a : grid.axes)
    h[a] = std::abs(image.spacing[a]) / unit;
  Image u = image;
  double time = double(settings.iterations) * settings.diffusivity *
                (settings.time_step > 0 ? settings.time_step : 0.2);
  while (time > 0) {
    const std::vector<Matrix> structure = structureTensors(grid, u, h, settings);
    double trace = 0;
    for (const Matrix& s : structure)
      trace = std::max(trace, s[0][0] + s[1][1] + s[2][2]);
    const double lambda = settings.lambda * (settings.absolute_lambda || trace == 0 ? 1 : trace);
    const Links links(grid, h, [&](int64_t i) {
      return diffusionTensor(structure[i], grid.axes, lambda, settings);
    });
    const int steps = links.stepsFor(time);
    const double served = steps <= stepsPerUpdate ? time : stepsPerUpdate * links.longestStep;
    links.advance(u.values, u.components, served, std::min(steps, stepsPerUpdate));
    time -= served;
  }
  return u.values;
}

Values diffuseBelowThreshold(const Image& image, const cdiff_settings& settings) {
  std::vector<Values> results;
  for (int c = 0; c < image.components; c++) {
    const Grid grid(image, c, 1, settings.boundary);
    Values& u = results.emplace_back(component(image, c).values);
    for (int64_t step = 0; step < settings.iterations; step++)
      u = stepBelowThreshold(grid, u, settings);
  }
  return interleaved(results);
}
