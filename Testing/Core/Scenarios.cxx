#include "Scenarios.h"

#include <algorithm>
#include <cmath>

Image applyScenario(const Scenario& scenario, Image image, cdiff_settings& settings) {
  settings.filter = scenario.filter;
  settings.model = scenario.model;
  settings.iterations = scenario.is(Scenario::Long) ? 400 : 2;
  settings.share_edges = scenario.is(Scenario::Shared);
  settings.noise_type =
      scenario.is(Scenario::Photons) ? CDIFF_PHOTON_COUNTS : CDIFF_AUTOMATIC_NOISE;
  settings.quality = scenario.usesPatches() ? CDIFF_QUALITY_BEST : CDIFF_QUALITY_FAST;
  settings.remove_hot_pixels = scenario.usesPatches();
  if (scenario.is(Scenario::Varying) && image.diffusivity.empty())
    image = withWalls(image, Walls::Diffusivity);
  if (scenario.is(Scenario::Tensors))
    image = withRandomTensors(image, 0.2);
  if (scenario.is(Scenario::Heated)) {
    image = withHeat(image);
    settings.boundary[0] = CDIFF_VALUE;
  } else if (scenario.is(Scenario::Held)) {
    image.held = withHeat(image).held;
  }
  if (scenario.filter == CDIFF_FILTER_TRANSIENT)
    settings.surface_coefficient = 0.1;
  else if (scenario.solves())
    image.capacity = {};
  if (scenario.filter == CDIFF_FILTER_TORTUOSITY) {
    image = component(image, 0);
    for (double& value : image.values) // integers are labels, of solid and pore
      value = image.type < CDIFF_FLOAT32 ? value > 20 : value;
  }
  if (scenario.filter == CDIFF_FILTER_FILL_HOLES) {
    const double hole = settings.no_data_values[0] = 127;
    settings.no_data_count = 1;
    for (int64_t i = 0; i < image.samples(); i++)
      if (i % 7 >= 3)
        std::fill_n(&image.values[i * image.components], image.components, hole);
  }
  return image;
}

testing::AssertionResult ranAs(const Scenario& scenario, const cdiff_report& report) {
  const bool countsPhotons = report.noise_type == CDIFF_PHOTON_COUNTS;
  return testing::AssertionResult(std::string(report.method) == scenario.method &&
                                  report.filter == scenario.filter &&
                                  (report.reach > 0) == scenario.is(Scenario::Linked) &&
                                  countsPhotons == scenario.is(Scenario::Photons) &&
                                  ((scenario.solves() ? report.solver_iterations : report.steps) >
                                   0) != scenario.usesPatches())
         << scenario.name << " ran as \"" << report.method << "\", with a reach of " << report.reach
         << ", " << report.steps << " steps and " << report.solver_iterations << " iterations";
}

Split::Piece::Piece(const Image& image, Size start, Size size, cdiff_filter filter)
    : request(crop(image, start, size)) {
  cdiff_image& description = request.description;
  std::copy(start.begin(), start.end(), description.start);
  const int64_t samples = size[0] * size[1] * size[2];
  if (filter >= CDIFF_FILTER_STEADY_STATE && filter != CDIFF_FILTER_FILL_HOLES) {
    flux.assign(3 * samples * image.components, NAN);
    description.flux = flux.data();
    description.flux_type = CDIFF_FLOAT64;
  }
  if (filter == CDIFF_FILTER_TORTUOSITY) {
    further.resize(2 * samples);
    description.further[0].output = further.data();
    description.further[1].output = &further[samples];
  }
  if (filter == CDIFF_FILTER_FILL_HOLES) {
    filled.assign(samples, 7);
    description.filled = filled.data();
  }
}

Split::Split(const Image& image, const Cuts& cuts, cdiff_filter filter) : whole(image) {
  Cuts ends = cuts;
  for (int a = 0; a < 3; a++) {
    ends[a].insert(ends[a].begin(), 0);
    ends[a].push_back(image.size[a]);
  }
  const auto& [x, y, z] = ends;
  for (size_t k = 1; k < z.size(); k++)
    for (size_t j = 1; j < y.size(); j++)
      for (size_t i = 1; i < x.size(); i++)
        pieces.emplace_back(image, Size{x[i - 1], y[j - 1], z[k - 1]},
                            Size{x[i] - x[i - 1], y[j] - y[j - 1], z[k] - z[k - 1]}, filter);
}

std::vector<cdiff_image> Split::piecesOf(int rank, int ranks) const {
  std::vector<cdiff_image> own;
  for (size_t i = rank; i < pieces.size(); i += ranks)
    own.push_back(pieces[i].request.description);
  return own;
}

template <class Read> Values Split::gather(int width, Read read) const {
  Values all;
  for (const Piece& piece : pieces) {
    const Values own = read(piece);
    if (own.empty())
      return {};
    all.resize(whole.samples() * width);
    const int64_t *start = piece.request.description.start, *size = piece.request.description.size;
    for (int64_t row = 0; row < size[1] * size[2]; row++) {
      const Size at{start[0], start[1] + row % size[1], start[2] + row / size[1]};
      std::copy_n(&own[row * size[0] * width], size[0] * width, &all[whole.index(at) * width]);
    }
  }
  return all;
}

Values Split::result() const {
  return gather(whole.components, [](const Piece& piece) { return piece.request.result(); });
}

Values Split::flux() const {
  return gather(3 * whole.components, [](const Piece& piece) { return piece.flux; });
}

Values Split::filled() const {
  return gather(
      1, [](const Piece& piece) { return Values(piece.filled.begin(), piece.filled.end()); });
}
