// An image in pieces, on one rank or several, gives the whole image's result.
#include "Fixture.h"
#include "ThreadComm.h"

#include <cmath>
#include <cstring>
#include <deque>
#include <random>
#include <set>

namespace {

struct Piece {
  Size start, size;
  int rank;
  int64_t ghosts = 0; // layers of wrong values, wherever another piece goes on
};

// Halves random pieces along random axes. With `shared`, both hold the plane of the cut.
std::vector<Piece> randomPieces(std::mt19937& random, Size size, int ranks, int shared) {
  std::vector<Piece> pieces{{{0, 0, 0}, size, 0}};
  for (unsigned cuts = 1 + random() % 6; cuts > 0; cuts--) {
    Piece& low = pieces[random() % pieces.size()];
    const auto axis = random() % 3;
    if (low.size[axis] < 2)
      continue;
    const int64_t cut = 1 + int64_t(random() % (low.size[axis] - 1));
    Piece high = low;
    high.start[axis] += cut;
    high.size[axis] -= cut;
    low.size[axis] = cut + shared;
    pieces.push_back(high);
  }
  for (Piece& piece : pieces)
    piece.rank = int(random() % ranks);
  return pieces;
}

class Pieces : public OnBackend {
protected:
  struct Outcome {
    std::vector<cdiff_status> statuses;
    std::vector<std::string> messages;
    std::vector<cdiff_report> reports;
    std::deque<Request> requests;
  };

  Outcome runPieces(const Image& image, const std::vector<Piece>& pieces, int ranks,
                    const std::function<void(int, cdiff_settings&)>& adjust = {}) {
    Outcome outcome{std::vector<cdiff_status>(ranks),
                    std::vector<std::string>(ranks),
                    std::vector<cdiff_report>(ranks),
                    {}};
    std::vector<std::vector<cdiff_image>> owned(ranks);
    for (const Piece& piece : pieces) {
      Image part = crop(image, piece.start, piece.size);
      int64_t ghosts[3][2];
      for (int a = 0; a < 3; a++) {
        ghosts[a][0] = piece.start[a] > 0 ? piece.ghosts : 0;
        ghosts[a][1] = piece.start[a] + piece.size[a] < image.size[a] ? piece.ghosts : 0;
        for (int64_t i = 0; i < part.samples(); i++)
          if (part.position(i)[a] < ghosts[a][0] ||
              part.position(i)[a] >= part.size[a] - ghosts[a][1])
            std::fill_n(&part.values[i * part.components], part.components, i % 2 ? 1e6 : NAN);
      }
      cdiff_image& description = outcome.requests.emplace_back(part).description;
      std::memcpy(description.ghosts, ghosts, sizeof ghosts);
      for (int a = 0; a < 3; a++)
        description.start[a] = piece.start[a] - 5;
      owned[piece.rank].push_back(description);
    }
    ThreadComm::run(ranks, [&](const cdiff_team& comm) {
      const Context own = makeContext();
      cdiff_settings mine = settings;
      mine.threads = 1;
      if (adjust)
        adjust(comm.rank, mine);
      outcome.reports[comm.rank].struct_size = sizeof(cdiff_report);
      outcome.statuses[comm.rank] =
          cdiff_run_pieces(own.get(), &mine, owned[comm.rank].data(), int(owned[comm.rank].size()),
                           &comm, &outcome.reports[comm.rank]);
      outcome.messages[comm.rank] = cdiff_message(own.get());
    });
    return outcome;
  }

  void expectWhole(const Outcome& outcome, const std::vector<Piece>& pieces, Image image) {
    ASSERT_EQ(outcome.statuses[0], CDIFF_OK) << outcome.messages[0];
    image.values = run(image);
    for (size_t i = 0; i < pieces.size(); i++)
      ASSERT_TRUE(sameResult(outcome.requests[i].result(),
                             crop(image, pieces[i].start, pieces[i].size).values, image.type))
          << "piece " << i << describe(image);
  }

  const std::vector<Piece> thirds{
      {{0, 0, 0}, {12, 9, 41}, 0}, {{0, 0, 40}, {12, 9, 41}, 1}, {{0, 0, 80}, {12, 9, 40}, 2}};
};
ON_BOTH_BACKENDS(Pieces);

TEST_P(Pieces, GiveTheWholeResultHoweverTheyAreCut) {
  std::mt19937 random(21);
  for (int trial = 0; trial < 168 && !HasFailure(); trial++) {
    use(allStencils[trial % 7]);
    settings.contrast = random() % 2 ? 0.3 : 0;
    settings.iterations = settings.model == CDIFF_ITK_CURVATURE ? 5 : 1 + int64_t(random() % 30);
    for (int a = 0; a < 3; a++) {
      settings.boundary[a] = allBoundaries[random() % 3];
      settings.axis_weights[a] = random() % 8 ? 1 : 0;
    }
    const auto length = [&] { return random() % 8 == 0 ? 1 : 2 + int64_t(random() % 25); };
    const Size size{length(), length(), length()};
    const Image image = withWalls(noise(size, realTypes[trial % 2], trial, 1 + trial % 3 / 2),
                                  allWalls[random() % 5]);
    const int ranks = std::array{1, 2, 3, 5}[random() % 4];
    const std::vector<Piece> pieces = randomPieces(random, size, ranks, int(random() % 2));
    expectWhole(runPieces(image, pieces, ranks), pieces, image);
  }
}

TEST_P(Pieces, GiveTheWholeResultOfSmoothingLabels) {
  std::mt19937 random(25);
  settings.filter = CDIFF_FILTER_SMOOTH_LABELS;
  for (int trial = 0; trial < 24 && !HasFailure(); trial++) {
    settings.keep_volumes = trial % 4 > 0;
    settings.label_width = 0.7 + trial % 3;
    const Size size{20 + int64_t(random() % 70), trial % 5 ? 11 : 1, 20 + int64_t(random() % 30)};
    Image image = bands(size, realTypes[trial % 2]);
    for (double& value : image.values)
      value = std::round(5 * value);
    image = withWalls(image, trial % 3 ? Walls::None : Walls::NotFinite);
    const int ranks = 1 + int(random() % 3);
    const std::vector<Piece> pieces = randomPieces(random, size, ranks, int(random() % 2));
    const auto limit = [&](int, cdiff_settings& mine) {
      mine.memory_limit = trial % 6 ? 0 : 90000;
    };
    const Outcome outcome = runPieces(image, pieces, ranks, limit);
    expectWhole(outcome, pieces, image);
    EXPECT_GT(report.relabelled, 0) << trial << describe(image);
    EXPECT_EQ(outcome.reports[0].relabelled, report.relabelled);
  }
}

TEST_P(Pieces, AChunkLiesInItsWholeAndStopsAtWhatIsNotMeasured) {
  const Image image = noise({8, 9, 1});
  Request request(image);
  int isUnknown = 1;
  cdiff_chunk chunk{{20, 9, 1}, nullptr, &isUnknown, {}};
  request.description.chunk = &chunk;
  EXPECT_EQ(attempt(request), CDIFF_INVALID);
  chunk.measure = [](void* user, int, double*, size_t, cdiff_reduction) {
    return *static_cast<int*>(user);
  };
  request.description.start[0] = 13;
  EXPECT_EQ(attempt(request), CDIFF_INVALID);
  EXPECT_TRUE(has(message(), "Along x, a chunk must lie in its whole"));
  request.description.start[0] = 12;
  EXPECT_EQ(attempt(request), CDIFF_CANCELLED);
  isUnknown = 0;
  ASSERT_EQ(attempt(request), CDIFF_OK);
  EXPECT_TRUE(sameBits(request.result(), run(image)));
  EXPECT_EQ((Size{chunk.overlap[0], chunk.overlap[1], chunk.overlap[2]}), (Size{10, 10, 0}));
}

TEST_P(Pieces, AllStreamWhenOneRankIsShortOfMemory) {
  settings.iterations = 9;
  for (const cdiff_model model : allModels)
    for (const cdiff_boundary boundary : allBoundaries)
      for (const Walls walls : {Walls::None, Walls::All}) {
        settings.model = model;
        useBoundary(boundary);
        const Image image = withWalls(noise({12, 9, 120}), walls);
        const auto limitOne = [](int rank, cdiff_settings& mine) {
          mine.memory_limit = rank == 1 ? 30000 : 0;
        };
        const Outcome outcome = runPieces(image, thirds, 3, limitOne);
        expectWhole(outcome, thirds, image);
        EXPECT_GT(outcome.reports[0].passes, 1);
      }
}

TEST_P(Pieces, GiveTheWholeResultOfEverySolver) {
  std::mt19937 random(22);
  std::set<std::string> methods;
  for (int trial = 0; trial < 60 && !HasFailure(); trial++) {
    settings.iterations = std::array{400, 3000, 40000}[trial % 3];
    for (int a = 0; a < 3; a++) {
      settings.boundary[a] = random() % 2 ? CDIFF_INSULATED : CDIFF_PERIODIC;
      settings.axis_weights[a] = std::array{0.0, 0.02, 1.0, 1.0, 1.0}[random() % 5];
    }
    const Size size{16 + int64_t(random() % 60), trial % 4 ? 1 : 17, 2 + int64_t(random() % 40)};
    const Image image = withWalls(noise(size, realTypes[trial % 2], trial),
                                  trial % 5 == 1 ? Walls::All : Walls::None);
    const int ranks = 1 + int(random() % 3);
    const std::vector<Piece> pieces = randomPieces(random, size, ranks, int(random() % 2));
    expectWhole(runPieces(image, pieces, ranks), pieces, image);
    methods.insert(report.method);
  }
  EXPECT_TRUE(methods.count("Convolution") && methods.count("Series"));
}

std::vector<Piece> withGhosts(int ranks) {
  return {{{0, 0, 8}, {12, 9, 14}, 0, 2},
          {{0, 0, 0}, {12, 9, 12}, 1 % ranks, 2},
          {{0, 0, 18}, {12, 9, 12}, 2 % ranks, 2}};
}

TEST_P(Pieces, TakeAGhostsValueFromItsOwner) {
  const Image image = noise({12, 9, 30});
  for (const cdiff_model model : allModels)
    for (const int ranks : {1, 3}) {
      settings.model = model;
      expectWhole(runPieces(image, withGhosts(ranks), ranks), withGhosts(ranks), image);
    }
}

TEST_P(Pieces, TakeItWhereTheOwnerIsAWallOrNothingDiffuses) {
  const Image image = withWalls(noise({12, 9, 30}), Walls::Mask);
  for (const int iterations : {0, 10})
    for (const int ranks : {1, 3}) {
      settings.iterations = iterations;
      expectWhole(runPieces(image, withGhosts(ranks), ranks), withGhosts(ranks), image);
    }
}

TEST_P(Pieces, GiveTheWholeResultOfEveryRecipe) {
  std::mt19937 random(23);
  for (const Recipe recipe : allRecipes)
    for (int trial = 0; trial < 4 && !HasFailure(); trial++) {
      const Size size = trial < 2 ? Size{13, 11, 12} : Size{25, 1, 31};
      const Image image = use(recipe, withWalls(bands(size, realTypes[trial % 2], 2),
                                                trial % 3 ? Walls::None : Walls::Mask));
      if (trial == 3)
        settings.contrast = 0;
      const bool wraps = trial % 2 && recipe >= Recipe::SharedPeronaMalik;
      useBoundary(wraps ? CDIFF_PERIODIC : CDIFF_INSULATED);
      const int ranks = 1 + trial;
      const std::vector<Piece> pieces = randomPieces(random, size, ranks, trial / 2);
      expectWhole(runPieces(image, pieces, ranks), pieces, image);
    }
}

TEST_P(Pieces, WithGhostsAndAnEmptyRankServeEveryRecipe) {
  for (const Recipe recipe : allRecipes) {
    const Image image = use(recipe, bands({12, 9, 30}, CDIFF_FLOAT32, 2));
    expectWhole(runPieces(image, withGhosts(3), 4), withGhosts(3), image);
  }
}

TEST_P(Pieces, WithAGapServeEveryRecipe) {
  const std::vector<Piece> apart{
      {{0, 0, 0}, {30, 12, 1}, 0}, {{0, 12, 0}, {14, 16, 1}, 1}, {{15, 12, 0}, {15, 16, 1}, 0}};
  for (const Recipe recipe : allRecipes) {
    Image image = use(recipe, bands({30, 28, 1}, CDIFF_FLOAT32, 2));
    const Outcome outcome = runPieces(image, apart, 2);
    for (int64_t i = 0; i < image.samples(); i++)
      image.mask.push_back(image.position(i)[0] != 14 || image.position(i)[1] < 12);
    expectWhole(outcome, apart, image);
  }
}

TEST_P(Pieces, AllLearnWhereABadTensorLies) {
  Image image = withTensor(noise({12, 9, 120}), identity);
  image.setTensor(image.index({7, 8, 100}), diagonal({1, -1, 1}));
  const Outcome outcome = runPieces(image, thirds, 4);
  EXPECT_EQ(outcome.statuses, std::vector(4, CDIFF_INVALID));
  for (const std::string& text : outcome.messages)
    EXPECT_TRUE(has(text, "(2, 3, 95)")); // the pieces start at -5
}

TEST_P(Pieces, OfHeatGiveTheWholeResult) {
  std::mt19937 random(5);
  settings.face_values[1] = 2;
  for (int trial = 0; trial < 12 && !HasFailure(); trial++) {
    settings.iterations = trial % 2 ? 11 : 400;
    for (cdiff_boundary& boundary : settings.boundary)
      boundary = cdiff_boundary(random() % 4);
    const Image image = withHeat(noise(everyPlane[trial % 5]));
    const std::vector<Piece> pieces = randomPieces(random, image.size, 3, trial % 3 == 0);
    expectWhole(runPieces(image, pieces, 3), pieces, image);
  }
}

TEST_P(Pieces, OfASteadyStateAgreeInAboutAsManyIterations) {
  std::mt19937 random(6);
  settings.face_values[1] = 2;
  settings.tolerance = 1e-7;
  for (int trial = 0; trial < 15 && !HasFailure(); trial++) {
    settings.filter = cdiff_filter(CDIFF_FILTER_STEADY_STATE + trial % 3);
    for (cdiff_boundary& boundary : settings.boundary)
      boundary = cdiff_boundary(random() % 4);
    Image image =
        withHeat(withWalls(noise(everyPlane[trial % 5], CDIFF_FLOAT64), Walls::NotFinite));
    image.held[0] = image.values[0] = image.source[0] = 1;
    settings.axis = image.size[0] > 1 ? CDIFF_AXIS_X : CDIFF_AXIS_Y;
    const std::vector<Piece> pieces = randomPieces(random, image.size, 3, trial % 2);
    const Outcome outcome = runPieces(image, pieces, 3);
    ASSERT_EQ(outcome.statuses[0], CDIFF_OK) << outcome.messages[0];
    image.values = run(image);
    const double promised[] = {1e-6, 1e-3, 1e-4}; // the other two filters have no Tolerance
    for (size_t i = 0; i < pieces.size(); i++)
      EXPECT_TRUE(nearInRange(outcome.requests[i].result(),
                              crop(image, pieces[i].start, pieces[i].size).values, noise({9, 9, 9}),
                              promised[trial % 3]))
          << trial;
    EXPECT_LE(outcome.reports[2].solver_iterations, 1.3 * double(report.solver_iterations) + 2)
        << trial;
    EXPECT_EQ(outcome.reports[1].cut_off, report.cut_off) << trial;
  }
}

// These are large enough for coarse levels that stay spread over the ranks.
TEST_P(Pieces, OfAPorousSampleGiveTheSameFigures) {
  std::mt19937 random(3);
  settings.filter = CDIFF_FILTER_TORTUOSITY;
  Image image = noise({150, 130, 90});
  for (double& value : image.values)
    value = value < 0.45;
  image.type = CDIFF_UINT8;
  for (const cdiff_sample_boundary boundary : {CDIFF_INSULATED_SIDES, CDIFF_PERIODIC_CELL}) {
    settings.sample_boundary = boundary;
    const Outcome outcome = runPieces(image, randomPieces(random, image.size, 3, true), 3);
    ASSERT_EQ(outcome.statuses[0], CDIFF_OK) << outcome.messages[0];
    run(image);
    const cdiff_report& split = outcome.reports[1];
    EXPECT_NEAR(split.effective_diffusivity[0] / report.effective_diffusivity[0], 1, 1e-4);
    EXPECT_EQ(split.cut_off, report.cut_off);
    EXPECT_LE(split.solver_iterations, 1.3 * double(report.solver_iterations));
  }
}

TEST_P(Pieces, OfASteadyStateMayLieFarApartButNotPastTheKernelsIndices) {
  settings.filter = CDIFF_FILTER_STEADY_STATE;
  settings.boundary[0] = CDIFF_VALUE;
  settings.face_values[0] = 2, settings.face_values[1] = 3;
  const Request low(constant({4, 4, 4}, 0)), high(constant({4, 4, 4}, 0));
  const auto runApart = [&](int64_t distance) {
    cdiff_image both[] = {low.description, high.description};
    both[1].start[0] = distance;
    return cdiff_run_pieces(context.get(), &settings, both, 2, nullptr, nullptr);
  };
  ASSERT_EQ(runApart(400'000'000), CDIFF_OK) << message();
  EXPECT_TRUE(near(low.result(), Values(64, 2), 1e-4));
  EXPECT_TRUE(near(high.result(), Values(64, 3), 1e-4));
  EXPECT_EQ(runApart(int64_t(1) << 33), CDIFF_INVALID);
  EXPECT_TRUE(has(message(), "span"));
}

TEST_P(Pieces, KeepTheirHalosWithinTheMemoryLimit) {
  const Image image = noise({40, 40, 48});
  std::vector<Piece> slices;
  slices.reserve(48);
  for (int z = 0; z < 48; z++)
    slices.push_back({{0, 0, z}, {40, 40, 1}, z % 2});
  const uint64_t unlimited = runPieces(image, slices, 2).reports[0].working_bytes;
  const uint64_t slice = 40 * sizeof(float[40]);
  EXPECT_GT(unlimited, slice * 24 * 14 * 4); // two fields and two buffers, with halos of 8
  settings.memory_limit = unlimited / 5;
  const Outcome outcome = runPieces(image, slices, 2);
  expectWhole(outcome, slices, image);
  EXPECT_LE(outcome.reports[0].working_bytes, settings.memory_limit);
}

TEST_P(Pieces, ThatFillABoxOnOneRankNeedNoHalos) {
  const Image image = noise({32, 32, 32});
  std::vector<Piece> cubes;
  cubes.reserve(4096);
  for (int64_t i = 0; i < 4096; i++)
    cubes.push_back({{i % 16 * 2, i / 16 % 16 * 2, i / 256 * 2}, {2, 2, 2}, 0});
  const Outcome outcome = runPieces(image, cubes, 1);
  expectWhole(outcome, cubes, image);
  EXPECT_LE(outcome.reports[0].working_bytes, 2 * sizeof(float) * image.samples());
}

TEST_P(Pieces, MustHaveOneSpacing) {
  Request first(noise({4, 4, 4})), second(noise({4, 4, 4}));
  second.description.start[0] = 4;
  for (const double spacing : {1 + 1e-7, -1.0, 1.01, double(NAN)}) {
    second.description.spacing[1] = spacing;
    const cdiff_image both[] = {first.description, second.description};
    const bool same = std::abs(spacing) < 1.001;
    EXPECT_EQ(cdiff_run_pieces(context.get(), &settings, both, 2, nullptr, nullptr),
              same ? CDIFF_OK : CDIFF_INVALID);
    EXPECT_EQ(message().find("one spacing, but along y") == std::string::npos, same) << message();
  }
}

TEST_P(Pieces, TakeWhatNoneHoldsForAWall) {
  Image image = withWalls(noise({10, 12, 4}), Walls::Diffusivity);
  image.diffusivity[0] = 1;
  const std::vector<Piece> corner{{{0, 0, 0}, {10, 5, 4}, 0}, {{0, 5, 0}, {4, 7, 4}, 1}};
  const Outcome outcome = runPieces(image, corner, 2);
  for (int64_t i = 0; i < image.samples(); i++)
    image.mask.push_back(image.position(i)[0] < 4 || image.position(i)[1] < 5);
  expectWhole(outcome, corner, image);
}

TEST_P(Pieces, ShareTheFailureOfOneRank) {
  Image image = noise({12, 9, 120});
  const auto expectEverywhere = [&](cdiff_status status, const std::string& words,
                                    const std::function<void(cdiff_settings&)>& spoil) {
    const Outcome outcome = runPieces(image, thirds, 4, [&](int rank, cdiff_settings& mine) {
      if (rank == 1)
        spoil(mine);
    });
    EXPECT_EQ(outcome.statuses, std::vector(4, status));
    for (const std::string& text : outcome.messages)
      EXPECT_NE(text.find(words), std::string::npos) << text;
  };
  settings.iterations = 40;
  expectEverywhere(CDIFF_INVALID, "Diffusivity", [](auto& mine) { mine.diffusivity = -1; });
  expectEverywhere(CDIFF_OUT_OF_MEMORY, "Memory Limit", [](auto& mine) { mine.memory_limit = 9; });
  for (int calls : {0, 3})
    expectEverywhere(CDIFF_CANCELLED, "cancelled", [&](auto& mine) {
      mine.progress_user = &calls;
      mine.progress = [](void* left, double) { return int((*static_cast<int*>(left))-- <= 0); };
    });
  image.diffusivity.assign(image.samples(), 1);
  image.diffusivity.back() = -2;
  expectEverywhere(CDIFF_INVALID, "negative", [](auto&) {});
}

TEST_P(Pieces, MayAllBeEmpty) {
  EXPECT_EQ(runPieces(noise({4, 4, 4}), {{{0, 0, 0}, {0, 4, 4}, 1}}, 2).statuses,
            std::vector(2, CDIFF_OK));
}

TEST_P(Pieces, MustHaveTheSameType) {
  const Request first(noise({4, 4, 4})), second(noise({4, 4, 4}, CDIFF_INT16));
  const cdiff_image both[] = {first.description, second.description};
  EXPECT_EQ(cdiff_run_pieces(context.get(), &settings, both, 2, nullptr, nullptr), CDIFF_INVALID);
  EXPECT_NE(message().find("same arrays"), std::string::npos);
}

} // namespace
