#include "Reference.h"

#include <algorithm>
#include <cmath>

namespace {

using PerAxis = std::array<Values, 3>;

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

double edgeFunction(cdiff_edge_function function, double s) {
  switch (function) {
  case CDIFF_RATIONAL: return 1 / (1 + s * s);
  case CDIFF_EXPONENTIAL: return std::exp(-s * s);
  case CDIFF_TUKEY: return std::pow(std::max(0.0, 1 - s * s), 2);
  default: return 1 / std::max(1.0, std::abs(s));
  }
}

// One component. Every axis wraps; an end that is not periodic is a closed face.
class Solver {
public:
  Solver(const Image& input, const cdiff_settings& chosen, int component)
      : image(input), settings(chosen), axes(diffusingAxes(input, chosen)), count(input.samples()) {
    Values k(count, 1);
    for (int64_t i = 0; i < count; i++) {
      if (!image.diffusivity.empty())
        k[i] = std::isfinite(image.diffusivity[i]) ? image.diffusivity[i] : 0;
      if (!image.mask.empty() && !(image.mask[i] < 0 || image.mask[i] > 0))
        k[i] = 0;
      peak = std::max(peak, settings.diffusivity * k[i]);
      u.push_back(image.values[i * image.components + component]);
      live.push_back(std::abs(u[i]) < (image.type == CDIFF_FLOAT32 ? 1e36 : 1e300) && k[i] > 0);
    }
    moves = live;
    for (const int a : axes)
      connect(a, k);
  }

  Values solve() {
    if (axes.empty() || settings.iterations == 0 || peak == 0)
      return u;
    const double ones[] = {1, 1, 1};
    bool given = settings.time_step > 0;
    double dt = given ? settings.time_step : limitWith(image, settings, ones) / 2;
    if (settings.model == CDIFF_LINEAR && settings.gaussian_width > 0) {
      given = false;
      dt = std::pow(settings.gaussian_width, 2) /
           (2 * settings.diffusivity * static_cast<double>(settings.iterations));
    }
    const double load = dt * peak / stabilityLimit(image, settings) * (1 - 1e-9);
    const double substeps = given && load <= 1 ? 1 : std::max(1.0, std::ceil(2 * load));
    contrast = settings.contrast > 0 ? settings.contrast : automaticContrast();
    for (int64_t step = 0; step < settings.iterations * std::lround(substeps); step++) {
      const Values change = settings.model >= CDIFF_ITK_GRADIENT ? itkRate() : heatRate();
      for (int64_t i = 0; i < count; i++)
        if (moves[i])
          u[i] += settings.diffusivity * dt / substeps * change[i];
    }
    return u;
  }

private:
  void connect(int a, const Values& k) {
    ahead[a].resize(count);
    behind[a].resize(count);
    for (int64_t i = 0; i < count; i++) {
      Size at = image.position(i);
      const bool isLast = at[a] == image.size[a] - 1;
      if (settings.boundary[a] == CDIFF_FIXED && (at[a] == 0 || isLast))
        moves[i] = false;
      at[a] = isLast ? 0 : at[a] + 1;
      const int64_t j = ahead[a][i] = image.index(at);
      behind[a][j] = i;
      const bool open = live[i] && live[j] && (!isLast || settings.boundary[a] == CDIFF_PERIODIC);
      face[a].push_back(open ? 2 * k[i] * k[j] / (k[i] + k[j]) : 0);
    }
  }

  PerAxis slopes() const {
    PerAxis slope;
    for (const int a : axes)
      for (int64_t i = 0; i < count; i++)
        slope[a].push_back(face[a][i] > 0 ? (u[ahead[a][i]] - u[i]) / std::abs(image.spacing[a])
                                          : 0);
    return slope;
  }

  double automaticContrast() const {
    double sizes = 0, roots = 0;
    for (const Values& along : slopes())
      for (const double slope : along) {
        sizes += std::abs(slope);
        roots += std::sqrt(std::abs(slope));
      }
    const double factors[] = {0.4, 0.75, 1.2, 0.2};
    return factors[settings.edge_function] * (roots > 0 ? std::pow(sizes / roots, 2) : 1);
  }

  Values divergence(const PerAxis& flux, bool perLength) const {
    Values sum(count);
    for (const int a : axes)
      for (int64_t i = 0; i < count; i++) {
        const double carried = settings.axis_weights[a] * face[a][i] * flux[a][i] /
                               (perLength ? std::abs(image.spacing[a]) : 1);
        sum[i] += carried;
        sum[ahead[a][i]] -= carried;
      }
    return sum;
  }

  Values heatRate() const {
    PerAxis flux = slopes();
    if (settings.model == CDIFF_PERONA_MALIK)
      for (Values& along : flux)
        for (double& slope : along)
          slope *= edgeFunction(settings.edge_function, slope / contrast);
    return divergence(flux, true);
  }

  Values itkRate() const {
    const PerAxis slope = slopes();
    PerAxis central, flux;
    double energy = 0;
    for (const int a : axes)
      for (int64_t i = 0; i < count; i++) {
        central[a].push_back((slope[a][i] + slope[a][behind[a][i]]) / 2);
        energy += central[a][i] * central[a][i];
      }
    if (energy == 0)
      return Values(count);
    const double scale = 2 * std::pow(settings.conductance, 2) * energy /
                         static_cast<double>(std::count(live.begin(), live.end(), true));
    const bool curvature = settings.model == CDIFF_ITK_CURVATURE;
    for (const int a : axes)
      for (int64_t i = 0; i < count; i++) {
        double square = slope[a][i] * slope[a][i];
        for (const int b : axes)
          square += b == a ? 0 : std::pow(central[b][i] + central[b][ahead[a][i]], 2) / 4;
        flux[a].push_back(slope[a][i] * std::exp(-square / scale) /
                          (curvature ? std::sqrt(1e-10 + square) : 1));
      }
    Values rate = divergence(flux, false);
    for (int64_t i = 0; curvature && i < count; i++) {
      const double sign = rate[i] > 0 ? 1 : -1;
      double upwind = 0;
      for (const int a : axes)
        upwind += std::pow(std::min(sign * slope[a][behind[a][i]], 0.0), 2) +
                  std::pow(std::max(sign * slope[a][i], 0.0), 2);
      rate[i] *= std::sqrt(upwind);
    }
    return rate;
  }

  const Image& image;
  const cdiff_settings& settings;
  std::vector<int> axes;
  int64_t count;
  double peak = 0, contrast = 0;
  Values u;
  std::vector<bool> live, moves;
  std::array<std::vector<int64_t>, 3> ahead, behind;
  PerAxis face;
};

} // namespace

double stabilityLimit(const Image& image, const cdiff_settings& settings) {
  return limitWith(image, settings, settings.axis_weights);
}

Values reference(const Image& image, const cdiff_settings& settings) {
  Values result(image.values.size());
  for (int c = 0; c < image.components; c++) {
    const Values component = Solver(image, settings, c).solve();
    for (int64_t i = 0; i < image.samples(); i++)
      result[i * image.components + c] = component[i];
  }
  return result;
}
