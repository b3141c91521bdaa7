// Which blocks of a hierarchy, on one rank or several, diffuse as one image.
#include "Fixture.h"
#include "ThreadTeam.h"

#include <deque>

namespace {

struct Leaf {
  int image, rank;
  int64_t first, last; // planes
  cdiff_role role = CDIFF_PARTITION;
  int place = 0, partition = 0;
};

class Blocks : public OnBackend {
protected:
  // The images lie apart, unless their origins are `stacked`.
  void runLeaves(const std::vector<Leaf>& leaves, int ranks, bool stacked = false) {
    requests.clear();
    reports.assign(ranks, {});
    std::vector<std::vector<cdiff_block>> owned(ranks);
    for (const Leaf& leaf : leaves) {
      cdiff_image& piece = requests.emplace_back(planes(images[leaf.image], leaf)).description;
      piece.start[2] = leaf.first;
      owned[leaf.rank].push_back({sizeof(cdiff_block),
                                  &piece,
                                  0,
                                  {stacked ? 0.0 : 100.0 * leaf.image},
                                  {1, 1, 1},
                                  {1, 0, 0, 0, 1, 0, 0, 0, 1},
                                  nullptr,
                                  nullptr,
                                  leaf.role,
                                  leaf.place,
                                  leaf.partition,
                                  nullptr});
    }
    ThreadTeam::run(ranks, [&](const cdiff_team& team) {
      const std::vector<cdiff_block>& mine = owned[team.rank];
      const cdiff_collection collection{sizeof collection, mine.data(), int(mine.size()), 3,
                                        nullptr,           nullptr};
      reports[team.rank].struct_size = sizeof(cdiff_report);
      EXPECT_EQ(
          cdiff_run_blocks(makeContext().get(), &settings, &collection, &team, &reports[team.rank]),
          CDIFF_OK);
    });
  }

  void expectJoined(const std::vector<Leaf>& leaves, bool joined) {
    for (size_t i = 0; i < leaves.size(); i++) {
      Image whole = images[leaves[i].image];
      whole.values = run(whole);
      const Values expected = joined ? planes(whole, leaves[i]).values
                                     : run(planes(images[leaves[i].image], leaves[i]));
      EXPECT_TRUE(sameBits(requests[i].result(), expected)) << "leaf " << i;
    }
  }

  static Image planes(const Image& image, const Leaf& leaf) {
    return crop(image, {0, 0, leaf.first}, {6, 5, leaf.last - leaf.first});
  }

  Image images[2] = {noise({6, 5, 20}), noise({6, 5, 20}, CDIFF_FLOAT32, 2)};
  std::deque<Request> requests;
  std::vector<cdiff_report> reports;
};
ON_BOTH_BACKENDS(Blocks);

TEST_P(Blocks, ThatTileAGridAsPartitionsAreOneImage) {
  for (const int ranks : {1, 2}) {
    const std::vector<Leaf> leaves{{0, 0, 0, 8}, {0, 0, 7, 13}, {0, ranks - 1, 12, 20}};
    runLeaves(leaves, ranks);
    expectJoined(leaves, true);
    EXPECT_EQ(reports[0].images, 1);
  }
}

TEST_P(Blocks, InDifferentPlacesOrWithAGapStayApart) {
  const std::vector<Leaf> placed{{0, 0, 0, 8, CDIFF_BLOCK, 1}, {0, 0, 7, 20, CDIFF_BLOCK, 2}};
  const std::vector<Leaf> gapped{{0, 0, 0, 8}, {0, 0, 10, 20}};
  for (const auto& leaves : {placed, gapped}) {
    runLeaves(leaves, 1);
    expectJoined(leaves, false);
    EXPECT_EQ(reports[0].images, 2);
  }
}

TEST_P(Blocks, OfImagesThatAreGroupedAsPartitionsJoinAcrossRanks) {
  const std::vector<Leaf> leaves{{0, 0, 0, 11, CDIFF_PARTITION, 0, 0},
                                 {1, 0, 0, 11, CDIFF_PARTITION, 0, 1},
                                 {0, 1, 10, 20, CDIFF_PARTITION, 0, 0},
                                 {1, 1, 10, 20, CDIFF_PARTITION, 0, 1}};
  for (const bool stacked : {false, true}) {
    runLeaves(leaves, 3, stacked);
    expectJoined(leaves, true);
  }
}

TEST_P(Blocks, ThatRunAloneStillShareTheirMachineAndTheirWarning) {
  if (std::getenv("OMP_NUM_THREADS"))
    GTEST_SKIP() << "OMP_NUM_THREADS sets the count.";
  images[1].values[0] = -9999;
  settings.backend = CDIFF_BACKEND_CPU;
  const int ranks = int(std::thread::hardware_concurrency()) / 2 + 1;
  runLeaves({{0, 0, 0, 20, CDIFF_BLOCK, 1}, {1, ranks - 1, 0, 20, CDIFF_BLOCK, 2}}, ranks);
  EXPECT_EQ(std::string(reports[0].device).substr(0, 13), "CPU (1 thread");
  EXPECT_NE(std::string(reports[0].warning).find("-9999"), std::string::npos);
}

} // namespace
