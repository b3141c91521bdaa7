#include "backends/cuda/launch_config.h"

static int tile_height(const cd_shape* shape, int threads) {
  return threads / shape->lanes * shape->rows;
}

int cd_fit_block(const cd_shape* shape, int requested, int shared_bytes_per_block) {
  int most = shape->threads;
  if (shape->shared_bytes_per_thread > 0)
    most = (int)cd_min(most, shared_bytes_per_block / shape->shared_bytes_per_thread);
  most -= most % CD_WARP;
  const int best = 256; // more only lowers the blocks that a multiprocessor holds
  const int threads = requested > 0 ? requested : shape->steps > 1 ? most : (int)cd_min(most, best);
  const bool mostly_halo = shape->rows > 0 && tile_height(shape, threads) < 4 * shape->halo;
  return threads > most || mostly_halo ? 0 : threads;
}

// No flux crosses a tile's edge. Inside the image that spoils a halo's width of samples. At an
// insulated end of the image it is the right boundary, so a tile that ends there needs no halo.
static cd_axis_tiles tile_axis(const cd_grid* grid, int axis, int width, int halo, int alignment) {
  const int size = grid->size[axis];
  const bool wraps = grid->wraps[axis];
  const bool ends_flush = !wraps && size >= width && size % alignment == 0;
  cd_axis_tiles tiles = {.stride = width - 2 * halo, .halo = halo, .lead = wraps ? halo : 0};
  const int covered_for_free = halo - tiles.lead + (ends_flush ? halo : 0);
  tiles.count = (int)cd_max(1, cd_divide_up(size - covered_for_free, tiles.stride));
  tiles.last_start = ends_flush ? size - width : size;
  return tiles;
}

// The depth that finishes the planes soonest, if each block also marches over `overhead` more.
static int block_depth(int64_t blocks_per_plane, int resident_blocks, int planes, int overhead) {
  // Neighbouring tiles share their halos through the L2 cache only while they keep pace. Those of a
  // first wave start together; later ones must be shallow to do so.
  const int64_t first_wave_depth = 256, later_depth = 8 * (int64_t)overhead;
  const int64_t more_waves = 12; // beyond these, a last wave that is partly empty costs little
  const bool few_waves =
      blocks_per_plane * cd_divide_up(planes, first_wave_depth) <= 2 * (int64_t)resident_blocks;
  const int64_t deepest = few_waves ? first_wave_depth : later_depth;
  const int64_t least_layers = cd_min(cd_divide_up(planes, deepest), UINT16_MAX);
  const int64_t least_waves = cd_divide_up(blocks_per_plane * least_layers, resident_blocks);
  int64_t best_depth = planes, best_time = INT64_MAX;
  for (int64_t waves = least_waves; waves <= least_waves + more_waves; waves++) {
    const int64_t layers = cd_clamp(waves * resident_blocks / blocks_per_plane, 1, UINT16_MAX);
    const int64_t depth = cd_divide_up(planes, layers);
    const int64_t blocks = blocks_per_plane * cd_divide_up(planes, depth);
    const int64_t time = cd_divide_up(blocks, resident_blocks) * (depth + overhead);
    if (time < best_time) {
      best_time = time;
      best_depth = depth;
    }
  }
  return (int)best_depth;
}

cd_launch_config cd_configure_launch(const cd_shape* shape, int threads, int resident_blocks,
                                     const cd_grid* grid, int planes) {
  cd_launch_config launch = {.threads = threads};
  launch.tiles[0] = tile_axis(grid, 0, shape->lanes * shape->cells,
                              (int)cd_round_up(shape->halo, shape->cells), shape->cells);
  if (shape->rows > 0) {
    launch.tiles[1] = tile_axis(grid, 1, tile_height(shape, threads), shape->halo, 1);
    launch.blocks[0] = launch.tiles[0].count * launch.tiles[1].count;
  } else {
    launch.tiles[1] = tile_axis(grid, 1, 1, 0, 1);
    launch.blocks[0] = (int)cd_divide_up(launch.tiles[0].count, threads / CD_WARP);
  }
  launch.depth = block_depth(launch.blocks[0], resident_blocks, planes, 2 * shape->steps + 2);
  launch.blocks[1] = (int)cd_divide_up(planes, launch.depth);
  return launch;
}
