// The launches of the kernels as they are compiled, for cards that need not be here.
#include <gtest/gtest.h>

#include <cuda_runtime_api.h>

#include <cmath>

extern "C" {
#include "backends/cuda/kernels.h"
}

#include <algorithm>
#include <vector>

namespace {

constexpr int turingSharedBytes = 64 * 1024, hopperSharedBytes = 227 * 1024;

// Of every kernel that works in tiles.
std::vector<cd_shape> allShapes() {
  std::vector<cd_shape> shapes;
  for (cd_find_kernel* find : {cd_find_march_f32, cd_find_march_f64, cd_find_window_f32,
                               cd_find_window_f64, cd_find_term_f32, cd_find_term_f64})
    for (const cd_medium medium : {CD_OPEN, CD_WALLED, CD_VARYING})
      for (const bool planar : {false, true})
        shapes.push_back(find(0, medium, planar).shape);
  shapes.push_back(cd_find_thick_window_f32(6, CD_OPEN, false).shape);
  return shapes;
}

cd_grid gridOf(const cd_shape& shape, int size, bool wraps = false) {
  cd_grid grid{};
  grid.planar = shape.rows == 0;
  grid.size[0] = grid.size[2] = size;
  grid.size[1] = grid.planar ? 1 : size;
  grid.wraps[0] = wraps;
  grid.wraps[1] = wraps && !grid.planar;
  return grid;
}

// `width` is a tile's, and `own` the samples of it that one thread holds.
void expectExactCover(const cd_axis_tiles& tiles, int size, bool wraps, int width, int own,
                      int halo) {
  std::vector<int> writers(size);
  for (int tile = 0; tile < tiles.count; tile++) {
    const int start = cd_span_of(&tiles, size, tile, 0).start;
    const int low = !wraps && start == 0 ? 0 : start + halo;
    const int high = !wraps && start + width == size ? size : start + width - halo;
    for (int offset = 0; offset < width; offset++) {
      const cd_span span = cd_span_of(&tiles, size, tile, offset / own * own);
      const int at = start + offset;
      if (span.start < span.first || span.start >= span.last || at >= size)
        continue;
      ASSERT_TRUE(at >= low && at < high)
          << at << " of " << size << " is spoiled by its tile's edge";
      writers[at]++;
    }
  }
  ASSERT_EQ(std::count(writers.begin(), writers.end(), 1), size);
}

TEST(LaunchConfig, FitsEveryKernelToTheSharedMemoryOfOldCardsAndNew) {
  for (const cd_shape& shape : allShapes()) {
    EXPECT_EQ(cd_fit_block(&shape, 0, hopperSharedBytes), std::min(shape.threads, 256));
    const int threads = cd_fit_block(&shape, 0, turingSharedBytes);
    EXPECT_LE(threads * shape.shared_bytes_per_thread, turingSharedBytes);
    EXPECT_TRUE(threads > 0 || shape.steps > 1); // which falls back on a kernel of one step
    EXPECT_EQ(cd_fit_block(&shape, 1024, turingSharedBytes), shape.threads == 1024 ? 1024 : 0);
  }
}

TEST(LaunchConfig, FillsFewMultiprocessorsAndMany) {
  const cd_shape shape = cd_find_march_f32(0, CD_OPEN, false).shape;
  const cd_grid grid = gridOf(shape, 256);
  for (const int multiprocessors : {4, 14, 40, 132}) {
    const cd_launch_config launch = cd_configure_launch(
        &shape, cd_fit_block(&shape, 0, turingSharedBytes), multiprocessors, &grid, 256);
    const int64_t blocks = int64_t(launch.blocks[0]) * launch.blocks[1];
    EXPECT_GT(double(blocks) / double(cd_round_up(blocks, multiprocessors)), 0.85);
    EXPECT_GE(launch.depth * launch.blocks[1], 256);
    EXPECT_GE(launch.depth, 32);
  }
}

TEST(LaunchConfig, WritesEverySampleOnceAndAwayFromSpoiledEdges) {
  for (const cd_shape& shape : allShapes())
    for (const int threads : {32, 96, 160, 256})
      for (const bool wraps : {false, true})
        for (int size = 1; size < 600 && cd_fit_block(&shape, threads, hopperSharedBytes) > 0;
             size++) {
          const cd_grid grid = gridOf(shape, size, wraps);
          const cd_launch_config launch = cd_configure_launch(&shape, threads, 10, &grid, 1);
          expectExactCover(launch.tiles[0], size, wraps, shape.lanes * shape.cells, shape.cells,
                           shape.halo);
          if (!grid.planar)
            expectExactCover(launch.tiles[1], size, wraps, threads / shape.lanes * shape.rows, 1,
                             shape.halo);
          ASSERT_FALSE(HasFailure()) << shape.cells << " cells, " << threads << " threads";
        }
}

} // namespace
