// How a launch covers a grid with tiles. Plain arithmetic, which needs no GPU to test.
#pragma once

#include "backends/stage.h"

enum { CD_WARP = 32 };

// A compiled shape of a kernel.
typedef struct cd_shape {
  int lanes;   // threads across a tile
  int cells;   // samples that a thread holds along x
  int rows;    // and along y; 0 in the planar kernel, where each warp has a tile of its own
  int steps;   // in a launch
  int halo;    // samples by which tiles overlap on each side
  int threads; // the most in a block
  int shared_bytes_per_thread;
} cd_shape;

// Overlapping tiles along one axis.
typedef struct cd_axis_tiles {
  int count;
  int stride;
  int halo;
  int lead;       // by which the first starts before the image
  int last_start; // the last may be moved back to here, to end with the image
} cd_axis_tiles;

typedef struct cd_span {
  int start;       // of a thread's samples
  int first, last; // of those that its tile writes
} cd_span;

// The span of the thread at an offset in a tile.
static inline CD_HOST_DEVICE cd_span cd_span_of(const cd_axis_tiles* tiles, int size, int tile,
                                                int offset) {
  const int start = tile * tiles->stride - tiles->lead;
  const cd_span span = {(start < tiles->last_start ? start : tiles->last_start) + offset,
                        tile == 0 ? 0 : start + tiles->halo,
                        tile == tiles->count - 1 ? size : start + tiles->halo + tiles->stride};
  return span;
}

typedef struct cd_launch_config {
  cd_axis_tiles tiles[2];
  int depth; // planes that a block writes
  int threads;
  int blocks[2]; // over a plane, and along z
} cd_launch_config;

// The block size with which a shape runs on a device, or 0 if it cannot, or would mostly compute
// halo. `requested` is in whole warps, or 0 for the best.
int cd_fit_block(const cd_shape* shape, int requested, int shared_bytes_per_block);

// `resident_blocks` is how many the whole device runs at once.
cd_launch_config cd_configure_launch(const cd_shape* shape, int threads, int resident_blocks,
                                     const cd_grid* grid, int planes);
