// Which blocks of a hierarchy, on one rank or several, diffuse as one image.
#include "Fixture.h"
#include "ThreadComm.h"

#include <cstdlib>
#include <deque>

namespace {

struct Leaf {
  int image, rank;
  int64_t first, last; // planes
  cdiff_role role = CDIFF_PARTITION;
  int place = 0, partition = 0;
};

// One rank's blocks, each of 6 x 5 points in a plane, and with one array.
class Shelf {
public:
  cdiff_block& add(Request& request) {
    const cdiff_image& image = images.emplace_back(request.description);
    cdiff_block block{};
    block.struct_size = sizeof block;
    block.entries = &entries.emplace_back(
        cdiff_entry{"u", nullptr, 0, 0, image.input.type, 1, 30 * image.size[2]});
    block.count = 1;
    block.extent[1] = 5;
    block.extent[3] = 4;
    for (int axis = 0; axis < 3; axis++)
      block.spacing[axis] = block.direction[4 * size_t(axis)] = 1;
    return blocks.emplace_back(block);
  }

  cdiff_collection collection() {
    cdiff_collection all{};
    all.struct_size = sizeof all;
    all.blocks = blocks.data();
    all.count = int(blocks.size());
    all.places = 3;
    all.user = &images;
    all.read = [](void* user, int block, int) { return imageOf(user, block).input.data; };
    all.create = [](void* user, int block, int, size_t, cdiff_image* image) {
      image->output = imageOf(user, block).output;
    };
    return all;
  }

private:
  static const cdiff_image& imageOf(void* user, int block) {
    return static_cast<std::vector<cdiff_image>*>(user)->at(block);
  }

  std::deque<cdiff_entry> entries;
  std::vector<cdiff_image> images;
  std::vector<cdiff_block> blocks;
};

class Blocks : public OnBackend {
protected:
  // The images lie apart, unless their origins are `stacked`.
  void runLeaves(const std::vector<Leaf>& leaves, int ranks, bool stacked = false) {
    requests.clear();
    reports.assign(ranks, {});
    std::vector<Shelf> owned(ranks);
    for (const Leaf& leaf : leaves) {
      cdiff_block& block =
          owned[leaf.rank].add(requests.emplace_back(planes(images[leaf.image], leaf)));
      block.extent[4] = int(leaf.first);
      block.extent[5] = int(leaf.last) - 1;
      block.origin[0] = stacked ? 0.0 : 100.0 * leaf.image;
      block.role = leaf.role;
      block.place = leaf.place;
      block.partition = leaf.partition;
    }
    ThreadComm::run(ranks, [&](const cdiff_team& comm) {
      const cdiff_collection collection = owned[comm.rank].collection();
      reports[comm.rank].struct_size = sizeof(cdiff_report);
      EXPECT_EQ(
          cdiff_run_blocks(makeContext().get(), &settings, &collection, &comm, &reports[comm.rank]),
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
