// The choice of a GPU launch, for cards that need not be here.
extern "C" {
#include "backends/cuda/tiling.h"
}

#include <gtest/gtest.h>

#include <vector>

namespace {

constexpr cd_shape deep{16, 4, 4, 4, 4, 256, 384}, shallow{32, 1, 1, 1, 0, 1024, 0};

cd_grid gridOf(int nx, int ny, int nz, bool wraps = false) {
  cd_grid grid{};
  grid.size[0] = nx, grid.size[1] = ny, grid.size[2] = nz;
  grid.wraps[0] = grid.wraps[1] = wraps;
  return grid;
}

TEST(Tiling, FitsTheBlockToSharedMemory) {
  EXPECT_EQ(cd_fit_block(&deep, 0, 227 * 1024), 256);
  EXPECT_EQ(cd_fit_block(&deep, 0, 64 * 1024), 160);
  EXPECT_EQ(cd_fit_block(&deep, 256, 64 * 1024), 0);
  EXPECT_EQ(cd_fit_block(&deep, 32, 64 * 1024), 0);
  EXPECT_EQ(cd_fit_block(&shallow, 1024, 64 * 1024), 1024);
}

TEST(Tiling, FillsFewMultiprocessorsAndMany) {
  const cd_grid grid = gridOf(256, 256, 256);
  for (const int multiprocessors : {4, 14, 40, 132}) {
    const cd_launch launch = cd_tile(&deep, 160, multiprocessors, &grid, 256);
    const int64_t blocks = int64_t(launch.blocks[0]) * launch.blocks[1];
    EXPECT_GT(double(blocks) / double(cd_round_up(blocks, multiprocessors)), 0.85);
    EXPECT_GE(launch.depth * launch.blocks[1], 256);
    EXPECT_GE(launch.depth, 32);
  }
}

TEST(Tiling, WritesEverySampleOnceAndAwayFromSpoiledEdges) {
  for (const bool wraps : {false, true})
    for (int size = 1; size < 300; size++) {
      const cd_grid grid = gridOf(size, size, 1, wraps);
      const cd_launch launch = cd_tile(&deep, 256, 10, &grid, 1);
      for (const cd_axis_tiles& tiles : launch.tiles) {
        int written = 0;
        for (int tile = 0; tile < tiles.count; tile++) {
          const cd_span span = cd_span_of(&tiles, size, tile, 0);
          ASSERT_EQ(span.first, written) << size;
          ASSERT_TRUE(span.first - span.start >= 4 || (!wraps && span.start == 0)) << size;
          ASSERT_TRUE(span.start + 64 - span.last >= 4 || (!wraps && span.start + 64 == size));
          written = span.last;
        }
        ASSERT_EQ(written, size);
      }
    }
}

} // namespace
