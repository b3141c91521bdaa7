// What every solver promises, on seeded jobs of any shape, type and settings. CUDADIFFUSION_SEEDS
// in the environment asks for more of them.
#include "Scenarios.h"
#include "ThreadComm.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>
#include <set>

namespace {

struct Range {
  double least = HUGE_VAL, greatest = -HUGE_VAL;

  void add(double value) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  double width() const { return std::max(greatest - least, 0.0); }
};

class Properties : public OnBackend {
protected:
  // Calls `check` with the whole result of each job. It returns whether the promise applied.
  template <class Check> void forEachJob(bool (*isChosen)(const Scenario&), Check check) {
    const char* asked = std::getenv("CUDADIFFUSION_SEEDS");
    const long seeds = asked ? std::strtol(asked, nullptr, 10) : 12;
    for (const Scenario& each : allScenarios) {
      long checked = 0;
      for (long seed = 0; seed < seeds && isChosen(each) && !HasFailure(); seed++) {
        random.seed(seed * std::size(allScenarios) + (&each - allScenarios));
        draw(each);
        SCOPED_TRACE(scenario->name + (", seed " + std::to_string(seed)) + describe(image));
        const Split whole(image, {}, settings.filter);
        const cdiff_status status = runOn(whole, 1);
        if (scenario->solves() && (has(text, "is held") || has(text, "No sample has data")))
          continue;
        if (scenario->is(Scenario::Heated) && has(text, "no automatic time"))
          continue;
        ASSERT_EQ(status, CDIFF_OK) << text;
        const bool isMeant = ranAs(each, report);
        checked += check(whole) && isMeant;
      }
      EXPECT_TRUE(checked > 0 || !isChosen(each) || HasFailure()) << each.name << " was not met";
    }
  }

  // Sets the report and the text.
  cdiff_status runOn(const Split& split, int ranks) {
    cdiff_status status = CDIFF_OK;
    ThreadComm::run(ranks, [&](const cdiff_team& comm) {
      const Context own = makeContext();
      const std::vector<cdiff_image> pieces = split.piecesOf(comm.rank, ranks);
      cdiff_report its{};
      its.struct_size = sizeof its;
      const cdiff_status answer =
          cdiff_run_pieces(own.get(), &settings, pieces.data(), int(pieces.size()), &comm, &its);
      if (comm.rank == 0)
        status = answer, report = its, text = cdiff_message(own.get());
    });
    return status;
  }

  template <class T> T pick(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }

  Cuts drawCuts() {
    Cuts cuts;
    for (int a = 0; a < 3; a++) {
      std::set<int64_t> places;
      for (int count = pick({0, 1, 1, 2}); count > 0; count--)
        places.insert(int64_t(random() % image.size[a]));
      cuts[a].assign(places.upper_bound(0), places.end());
    }
    return cuts;
  }

  bool isWall(int64_t i, int c) const {
    const auto closes = [&](const Values& array) {
      return !array.empty() && (array[i] == 0 || !std::isfinite(array[i]));
    };
    const bool couples = scenario->is(Scenario::Shared);
    return image.isMasked(i) ||
           !image.hasData(i, couples ? 0 : c, couples ? image.components : 1) ||
           (!scenario->is(Scenario::Tensors) && closes(image.diffusivity)) ||
           closes(image.capacity) || (!image.source.empty() && std::isnan(image.source[i]));
  }

  Range rangeOf(const Values& values, int c) const {
    Range range;
    for (int64_t i = 0; i < image.samples(); i++)
      if (const double value = values[i * image.components + c]; !isWall(i, c))
        range.add(value);
    return range;
  }

  bool isFloat() const {
    return cdiff_working_type(image.type, CDIFF_PRECISION_AUTOMATIC) == CDIFF_FLOAT32;
  }

  // As documented, in shares of the range.
  double accuracy() const {
    if (scenario->solves())
      return settings.filter == CDIFF_FILTER_TORTUOSITY || settings.filter == CDIFF_FILTER_TRANSIENT
                 ? 1e-3
                 : settings.tolerance;
    if (settings.model == CDIFF_LINEAR && report.steps > 100)
      return isFloat() ? 3e-5 : 1e-9;
    return tolerance(settings.model, image.type);
  }

  // Within that accuracy. A steady state's range is its own, whatever the input was.
  testing::AssertionResult agree(const Values& actual, const Values& expected) const {
    Image span = constant({}, 0, image.type);
    for (const Values* values : {&expected, scenario->solves() ? &expected : &image.values})
      for (int c = 0; c < image.components; c++) {
        const Range range = rangeOf(*values, c);
        span.values.insert(span.values.end(), {range.least, range.greatest});
      }
    if (settings.filter == CDIFF_FILTER_TORTUOSITY) // which its faces span
      span.values = {0, 1};
    return nearInRange(actual, expected, span, accuracy());
  }

  const Scenario* scenario = nullptr;
  Image image;
  std::string text;
  std::mt19937 random{1};

private:
  Size drawSize() {
    const auto upTo = [&](int most) { return 2 + int64_t(random() % (most - 1)); };
    Size size = pick<Size>({{upTo(13), upTo(13), upTo(13)},
                            {upTo(40), upTo(40), 1},
                            {upTo(70), upTo(12), upTo(3)},
                            {upTo(300), pick<int64_t>({1, 2}), 1}});
    std::rotate(size.begin(), size.begin() + random() % 3, size.end());
    std::swap(size[0], size[random() % 3]);
    return size;
  }

  // Returns the width of the values' range.
  double drawImage() {
    const auto type = cdiff_type(random() % 3 ? CDIFF_FLOAT32 + random() % 2 : random() % 8);
    const bool isReal = type >= CDIFF_FLOAT32,
               isSigned = scenario->filter != CDIFF_FILTER_TORTUOSITY;
    const Size size = drawSize();
    const int components = scenario->is(Scenario::Shared) ? pick({1, 2, 3}) : pick({1, 1, 2});
    image = random() % 2 ? bands(size, type, components) : noise(size, type, random(), components);
    const double width = isReal ? 1 : 100;
    for (double& value : image.values) // so that many samples start at an extreme
      value = std::clamp(value, 0.1 * width, 0.9 * width);
    const double scale = isReal ? pick({1.0, 1e-6, 3e4}) : 1;
    image = mapped(image, scale, isReal ? scale * pick({0.0, 290.0, isSigned ? -0.5 : 0}) : 0);
    const double unit = pick({1.0, 1e-3, 40.0});
    for (double& spacing : image.spacing)
      spacing = unit * pick({1.0, 1.0, 0.7, -1.3, 2.5});
    const Walls walls = allWalls[random() % 5];
    const bool takesThem = (isReal || (walls != Walls::NotFinite && walls != Walls::All)) &&
                           (scenario->is(Scenario::Weighted) || walls < Walls::Diffusivity);
    if (takesThem && !scenario->convolves())
      image = withWalls(image, walls, random());
    return width * scale;
  }

  void drawBoundariesAndSources(double width) {
    const bool isClosed = scenario->convolves() || random() % 2;
    for (int a = 0; a < 3; a++) {
      if (scenario->is(Scenario::Weighted) || scenario->model == CDIFF_VTK_THRESHOLD)
        settings.boundary[a] =
            isClosed ? pick({CDIFF_INSULATED, CDIFF_PERIODIC})
                     : cdiff_boundary(random() % (scenario->is(Scenario::Heated) ? 4 : 3));
      if (scenario->is(Scenario::Weighted))
        settings.axis_weights[a] = pick({1.0, 1.0, 1.0, 0.3, 0.0});
    }
    for (double& value : settings.face_values)
      value = pick<double>({NAN, 0, width, -width / 3});
    if (scenario->is(Scenario::Heated) && isClosed && !scenario->solves())
      image.held = {};
    if (random() % 2)
      image.source = {};
    for (double& source : image.source) // so that it counts, at any scale
      source *= width / std::pow(image.spacing[0], 2);
  }

  void draw(const Scenario& chosen) {
    scenario = &chosen;
    settings = defaults();
    settings.backend = GetParam();
    settings.threads = 1;
    const double width = drawImage(), slope = width / std::abs(image.spacing[0]);
    image = applyScenario(chosen, image, settings);
    drawBoundariesAndSources(width);
    settings.iterations =
        scenario->is(Scenario::Long) ? pick({200, 700, 3000}) : pick({1, 2, 5, 9});
    if (!scenario->solves())
      settings.diffusivity = pick({1.0, 0.3});
    settings.edge_function = cdiff_edge_function(random() % 4);
    settings.contrast = pick({0.0, 0.2 * slope});
    settings.conductance = pick({1.0, 3.0});
    settings.lambda = pick({0.05, 0.5});
    settings.noise_scale = pick({0.0, 0.5, 1.0});
    settings.feature_scale = pick({0.0, 0.6, 2.0});
    settings.conservative = pick({0, 1});
    settings.alpha = pick({0.01, 0.3});
    settings.threshold = pick({0.2, 5.0}) * slope;
    settings.neighbors[random() % 3] = pick({0, 1});
    settings.gradient_threshold = scenario->model == CDIFF_VTK_THRESHOLD && random() % 3 == 0;
    settings.strength = pick({0.3, 1.0});
    settings.noise_level = 0.1 * (scenario->is(Scenario::Photons) ? std::sqrt(width) : width);
    if (scenario->filter == CDIFF_FILTER_STEADY_STATE)
      settings.tolerance = pick({1e-2, 1e-4, 1e-7});
    do
      settings.axis = cdiff_axis(random() % 3);
    while (image.size[settings.axis] == 1);
  }
};
ON_BOTH_BACKENDS(Properties);

bool any(const Scenario&) {
  return true;
}

// With a capacity it is the heat that is kept, and sources add theirs.
TEST_P(Properties, TheSumIsKeptWhereNothingLeaves) {
  const auto conserves = [](const Scenario& each) {
    return !each.solves() && !each.usesPatches() && each.model != CDIFF_ITK_CURVATURE &&
           (!each.is(Scenario::Held) || each.is(Scenario::Heated));
  };
  forEachJob(conserves, [&](const Split& whole) {
    for (const cdiff_boundary boundary : settings.boundary)
      if (boundary == CDIFF_FIXED || boundary == CDIFF_VALUE)
        return false;
    if (!image.held.empty() || settings.gradient_threshold)
      return false;
    const Values result = whole.result();
    const double rounding = isFloat() ? 0x1p-24 : 0x1p-53;
    for (int c = 0; c < image.components; c++) {
      const double width = std::max(rangeOf(image.values, c).width(), rangeOf(result, c).width());
      double gained = 0, allowed = 0;
      for (int64_t i = 0; i < image.samples(); i++) {
        if (isWall(i, c))
          continue;
        const int64_t at = i * image.components + c;
        const double capacity = image.capacity.empty() ? 1 : image.capacity[i];
        gained += capacity * (result[at] - image.values[at]) -
                  (image.source.empty() ? 0 : image.source[i] * report.diffusion_time);
        allowed += capacity * (accuracy() * width + rounding * std::abs(result[at]));
      }
      EXPECT_LE(std::abs(gained), allowed) << "component " << c;
    }
    return true;
  });
}

TEST_P(Properties, NoNewExtremeAppears) {
  const auto isBounded = [](const Scenario& each) { return each.model != CDIFF_ITK_CURVATURE; };
  forEachJob(isBounded, [&](const Split& whole) {
    if (!image.source.empty())
      return false;
    const Values result = whole.result();
    const bool fills = settings.filter == CDIFF_FILTER_FILL_HOLES;
    const auto isHole = [&](double value) { return fills && value == settings.no_data_values[0]; };
    for (int c = 0; c < image.components; c++) {
      Range allowed;
      for (int64_t i = 0; i < image.samples(); i++)
        if (const double value = image.values[i * image.components + c];
            !isWall(i, c) && !isHole(value))
          allowed.add(value);
      for (int face = 0; face < 6; face++)
        if (settings.boundary[face / 2] == CDIFF_VALUE && !std::isnan(settings.face_values[face]))
          for (const cdiff_type type : realTypes)
            allowed.add(constant({1, 1, 1}, settings.face_values[face], type).values[0]);
      if (settings.surface_coefficient > 0)
        allowed.add(settings.surface_value);
      if (settings.filter == CDIFF_FILTER_TORTUOSITY)
        allowed = {0, 1};
      for (int64_t i = 0; i < image.samples() && !HasFailure(); i++) {
        const double value = result[i * image.components + c];
        const bool isCutOff =
            isHole(value) || (settings.filter == CDIFF_FILTER_TORTUOSITY && std::isnan(value));
        EXPECT_TRUE(isWall(i, c) || isCutOff ||
                    (value >= allowed.least && value <= allowed.greatest))
            << "sample " << i << " is " << value << ", outside " << allowed.least << " to "
            << allowed.greatest;
      }
    }
    return true;
  });
}

TEST_P(Properties, PiecesAndRanksGiveTheWholeResult) {
  forEachJob(any, [&](const Split& whole) {
    const cdiff_report expected = report;
    const Split split(image, drawCuts(), settings.filter);
    EXPECT_EQ(runOn(split, pick({1, 2, 3})), CDIFF_OK) << text;
    EXPECT_STREQ(report.method, expected.method);
    EXPECT_TRUE(scenario->solves() ? agree(split.result(), whole.result())
                                   : sameResult(split.result(), whole.result(), image.type));
    EXPECT_EQ(split.filled(), whole.filled());
    if (settings.filter == CDIFF_FILTER_TORTUOSITY) {
      const double effective = expected.effective_diffusivity[settings.axis];
      EXPECT_NEAR(report.effective_diffusivity[settings.axis], effective, 1e-4 * effective);
    }
    return true;
  });
}

TEST_P(Properties, AMemoryLimitGivesTheSameResultOrIsRefused) {
  forEachJob(any, [&](const Split& whole) {
    const cdiff_report expected = report;
    settings.memory_limit = uint64_t(pick({0.3, 0.6, 0.8, 0.99}) * double(report.working_bytes));
    const Split limited(image, {}, settings.filter);
    if (const cdiff_status status = runOn(limited, 1); status != CDIFF_OK) {
      EXPECT_EQ(status, CDIFF_OUT_OF_MEMORY);
      EXPECT_TRUE(has(text, "Memory Limit"));
      return scenario->solves() || scenario->usesPatches(); // which need all of so small an image
    }
    EXPECT_LE(report.working_bytes, settings.memory_limit);
    EXPECT_TRUE(std::string(report.method) == expected.method
                    ? sameResult(limited.result(), whole.result(), image.type)
                    : agree(limited.result(), whole.result()));
    return true;
  });
}

} // namespace
