#include "Reference.h"

#include "ReferenceLinks.h"

#include <algorithm>
#include <cmath>

namespace {

using PerAxis = std::array<Values, 3>;
using Slopes = std::vector<PerAxis>; // of each component

std::vector<int> diffusingAxes(const Image& image, const cdiff_settings& settings) {
  std::vector<int> axes;
  for (int a = 0; a < 3; a++)
    if (image.size[a] > 1 && settings.axis_weights[a] > 0)
      axes.push_back(a);
  return axes;
}

double limitWith(const Image& image, const cdiff_settings& settings, const double* weights) {
  double sum = 0, inverseSquares = 0;
  for (const int a : diffusingAxes(image, settings)) {
    const double h = std::abs(image.spacing[a]);
    inverseSquares += 1 / (h * h);
    sum += weights[a] / (settings.model == CDIFF_ITK_CURVATURE  ? 1
                         : settings.model == CDIFF_ITK_GRADIENT ? h
                                                                : h * h);
  }
  return 1 /
         (2 * sum * (settings.model == CDIFF_ITK_CURVATURE ? std::sqrt(2 * inverseSquares) : 1));
}

bool followsWidth(const cdiff_settings& settings) {
  return settings.model == CDIFF_LINEAR && settings.gaussian_width > 0;
}

double timeStep(const Image& image, const cdiff_settings& settings) {
  const double ones[] = {1, 1, 1};
  if (followsWidth(settings))
    return std::pow(settings.gaussian_width, 2) /
           (2 * settings.diffusivity * static_cast<double>(settings.iterations));
  return settings.time_step > 0 ? settings.time_step : limitWith(image, settings, ones) / 2;
}

bool sharesEdges(const cdiff_settings& settings) {
  return settings.share_edges &&
         (settings.model == CDIFF_PERONA_MALIK || settings.model == CDIFF_ITK_GRADIENT);
}

double edgeFunction(cdiff_edge_function function, double s) {
  switch (function) {
  case CDIFF_RATIONAL: return 1 / (1 + s * s);
  case CDIFF_EXPONENTIAL: return std::exp(-s * s);
  case CDIFF_TUKEY: return std::pow(std::max(0.0, 1 - s * s), 2);
  default: return 1 / std::max(1.0, std::abs(s));
  }
}

// Components that share their edges, or just one. Every axis wraps; an end that is not periodic is
// a closed face.
class Solver {
public:
  Solver(const Image& input, const cdiff_settings& chosen, int first, int components)
      : image(input), settings(chosen), axes(diffusingAxes(input, chosen)), count(input.samples()) {
    Values k(count, 1);
    double greatest = 0, least = HUGE_VAL, rate = 0;
    source = image.source.empty() ? Values(count, 0) : image.source;
    capacity = image.capacity.empty() ? Values(count, 1) : image.capacity;
    for (int64_t i = 0; i < count; i++) {
      if (!image.diffusivity.empty())
        k[i] = std::isfinite(image.diffusivity[i]) ? image.diffusivity[i] : 0;
      if (image.isMasked(i) || std::isnan(source[i]) || !(capacity[i] > 0))
        k[i] = 0;
      if (k[i] > 0) {
        greatest = std::max(greatest, k[i]);
        least = std::min(least, capacity[i]);
        rate = std::max(rate, k[i] / capacity[i]);
      }
      live.push_back(image.hasData(i, first, components) && k[i] > 0);
    }
    peak = settings.diffusivity * std::min(greatest / least, 2 * rate);
    conductivity = k;
    for (int c = first; c < first + components; c++)
      u.push_back(component(image, c).values);
    isFree = live;
    for (int64_t i = 0; i < image.samples(); i++)
      isFree[i] = isFree[i] && !image.isHeld(i);
    for (const int a : axes)
      connect(a, k);
  }

  std::vector<Values> solve() {
    if (axes.empty() || settings.iterations == 0 || (peak == 0 && image.source.empty()))
      return u;
    const bool given = settings.time_step > 0 && !followsWidth(settings);
    const double dt = timeStep(image, settings);
    const double load = dt * peak / stabilityLimit(image, settings) * (1 - 1e-9);
    const double substeps = given && load <= 1 ? 1 : std::max(1.0, std::ceil(2 * load));
    contrast = settings.contrast > 0 ? settings.contrast : automaticContrast();
    for (int64_t step = 0; step < settings.iterations * std::lround(substeps); step++) {
      const Slopes slope = slopes();
      const PerAxis g =
          settings.model >= CDIFF_ITK_GRADIENT ? itkConductivity(slope) : heatConductivity(slope);
      for (size_t c = 0; c < u.size(); c++) {
        const Values change = rate(slope[c], g);
        for (int64_t i = 0; i < count; i++)
          if (isFree[i])
            u[c][i] += dt / substeps *
                       (settings.diffusivity * (change[i] + fromFaces(i, u[c][i])) + source[i]) /
                       capacity[i];
      }
    }
    return u;
  }

private:
  double fromFaces(int64_t i, double value) const {
    double sum = 0;
    for (const int a : axes)
      for (int end = 0; end < 2 && settings.boundary[a] == CDIFF_VALUE; end++)
        if (const double held = settings.face_values[2 * a + end];
            !std::isnan(held) && image.position(i)[a] == end * (image.size[a] - 1))
          sum += 2 * settings.axis_weights[a] * conductivity[i] * (held - value) /
                 std::pow(image.spacing[a], 2);
    return sum;
  }

  void connect(int a, const Values& k) {
    ahead[a].resize(count);
    behind[a].resize(count);
    for (int64_t i = 0; i < count; i++) {
      Size at = image.position(i);
      const bool isLast = at[a] == image.size[a] - 1;
      if (settings.boundary[a] == CDIFF_FIXED && (at[a] == 0 || isLast))
        isFree[i] = false;
      at[a] = isLast ? 0 : at[a] + 1;
      const int64_t j = ahead[a][i] = image.index(at);
      behind[a][j] = i;
      const bool open = live[i] && live[j] && (!isLast || settings.boundary[a] == CDIFF_PERIODIC);
      face[a].push_back(open ? 2 * k[i] * k[j] / (k[i] + k[j]) : 0);
    }
  }

  Slopes slopes() const {
    Slopes slope(u.size());
    for (size_t c = 0; c < u.size(); c++)
      for (const int a : axes)
        for (int64_t i = 0; i < count; i++)
          slope[c][a].push_back(
              face[a][i] > 0 ? (u[c][ahead[a][i]] - u[c][i]) / std::abs(image.spacing[a]) : 0);
    return slope;
  }

  static double meanSquare(const Slopes& slope, int a, int64_t i) {
    double sum = 0;
    for (const PerAxis& one : slope)
      sum += one[a][i] * one[a][i];
    return sum / double(slope.size());
  }

  double automaticContrast() const {
    const Slopes slope = slopes();
    double sizes = 0, roots = 0;
    for (const int a : axes)
      for (int64_t i = 0; i < count; i++) {
        const double size = std::sqrt(meanSquare(slope, a, i));
        sizes += size;
        roots += std::sqrt(size);
      }
    const double factors[] = {0.4, 0.75, 1.2, 0.2};
    return factors[settings.edge_function] * (roots > 0 ? std::pow(sizes / roots, 2) : 1);
  }

  PerAxis heatConductivity(const Slopes& slope) const {
    PerAxis g;
    for (const int a : axes) {
      g[a].assign(count, 1);
      for (int64_t i = 0; settings.model == CDIFF_PERONA_MALIK && i < count; i++)
        g[a][i] =
            edgeFunction(settings.edge_function, std::sqrt(meanSquare(slope, a, i)) / contrast);
    }
    return g;
  }

  PerAxis itkConductivity(const Slopes& slope) const {
    Slopes central(slope.size());
    double energy = 0;
    for (const int a : axes)
      for (int64_t i = 0; i < count; i++) {
        for (size_t c = 0; c < slope.size(); c++)
          central[c][a].push_back((slope[c][a][i] + slope[c][a][behind[a][i]]) / 2);
        // ITK's vector filter, unlike its scalar one, leaves the spacing out of this mean.
        energy += meanSquare(central, a, i) * (u.size() > 1 ? std::pow(image.spacing[a], 2) : 1);
      }
    const double scale = 2 * std::pow(settings.conductance, 2) * energy /
                         static_cast<double>(std::count(live.begin(), live.end(), true));
    PerAxis g;
    for (const int a : axes) {
      g[a].assign(count, 0);
      for (int64_t i = 0; energy > 0 && i < count; i++) {
        double square = meanSquare(slope, a, i);
        for (const PerAxis& one : central)
          for (const int b : axes)
            square +=
                b == a ? 0 : std::pow(one[b][i] + one[b][ahead[a][i]], 2) / 4 / double(u.size());
        g[a][i] = std::exp(-square / scale) /
                  (settings.model == CDIFF_ITK_CURVATURE ? std::sqrt(1e-10 + square) : 1);
      }
    }
    return g;
  }

  Values rate(const PerAxis& slope, const PerAxis& g) const {
    Values sum(count);
    for (const int a : axes)
      for (int64_t i = 0; i < count; i++) {
        const double carried =
            settings.axis_weights[a] * face[a][i] * g[a][i] * slope[a][i] /
            (settings.model >= CDIFF_ITK_GRADIENT ? 1 : std::abs(image.spacing[a]));
        sum[i] += carried;
        sum[ahead[a][i]] -= carried;
      }
    for (int64_t i = 0; settings.model == CDIFF_ITK_CURVATURE && i < count; i++) {
      const double sign = sum[i] > 0 ? 1 : -1;
      double upwind = 0;
      for (const int a : axes)
        upwind += std::pow(std::min(sign * slope[a][behind[a][i]], 0.0), 2) +
                  std::pow(std::max(sign * slope[a][i], 0.0), 2);
      sum[i] *= std::sqrt(upwind);
    }
    return sum;
  }

  const Image& image;
  const cdiff_settings& settings;
  std::vector<int> axes;
  int64_t count;
  double peak = 0, contrast = 0;
  Values conductivity, source, capacity;
  std::vector<Values> u;
  std::vector<bool> live, isFree;
  std::array<std::vector<int64_t>, 3> ahead, behind;
  PerAxis face;
};

} // namespace

double stabilityLimit(const Image& image, const cdiff_settings& settings) {
  return limitWith(image, settings, settings.axis_weights);
}

Values reference(const Image& image, const cdiff_settings& settings) {
  if (settings.model == CDIFF_EDGE_ENHANCING || settings.model == CDIFF_COHERENCE_ENHANCING)
    return enhance(image, settings);
  if (settings.model == CDIFF_VTK_THRESHOLD)
    return diffuseBelowThreshold(image, settings);
  if (image.diffusivityComponents > 1)
    return diffuseAlongTensors(image, double(settings.iterations) * timeStep(image, settings) *
                                          settings.diffusivity);
  if (sharesEdges(settings))
    return interleaved(Solver(image, settings, 0, image.components).solve());
  std::vector<Values> results(image.components);
  for (int c = 0; c < image.components; c++)
    results[c] = Solver(image, settings, c, 1).solve()[0];
  return interleaved(results);
}
