// A cache block is a box whose planes a thread copies into its scratch memory, with a halo.
//
// Rows follow each other with their halos between them, so one loop with no test for an edge
// updates a whole plane. What it makes of the gap between two rows spoils one more sample of halo
// each step.
#pragma once

#include "backends/cpu/parallel.h"
#include "kernels/faces.h"

enum { CD_VECTOR = 64 / sizeof(real) }; // rows start on a cache line

typedef struct cd_cache_block {
  cd_box box;
  int halo[2];
  int width, height; // without the halo
  int pitch;
  int plane;
  real* planes; // the first plane's sample at the box's corner
} cd_cache_block;

static inline int64_t cd_block_pitch(int64_t width, int halo) {
  return cd_round_up(width + 2 * (int64_t)halo, CD_VECTOR);
}

// The largest blocks of which `planes` planes fit a thread's scratch, and at least `wanted` of them
// if the box is deep enough.
static inline cd_chunks cd_cut_into_blocks(cd_box box, bool planar, int halo, int planes,
                                           int wanted) {
  const int64_t room = CD_SCRATCH_BYTES / (int64_t)sizeof(real) / planes - 4L * CD_VECTOR;
  // Wide rows read faster from memory, and leave room for fewer of them.
  const int64_t planar_row = 8192 / sizeof(real); // two pages
  const int64_t volume_row = 256 + 8; // so that a row of 256 or 512 needs no further block
  const int64_t widest = planar ? cd_min(room, planar_row) - 2 * (int64_t)halo : volume_row;
  int64_t shape[3];
  const int64_t across = cd_max(1, cd_divide_up(cd_box_size(&box, 0), widest - CD_VECTOR / 2));
  shape[0] = cd_round_up(cd_divide_up(cd_box_size(&box, 0), across), CD_VECTOR / 2);
  const int64_t highest = planar ? 1 : room / cd_block_pitch(shape[0], halo) - 2 * (int64_t)halo;
  const int64_t down = cd_max(1, cd_divide_up(cd_box_size(&box, 1), highest));
  shape[1] = cd_divide_up(cd_box_size(&box, 1), down);
  const int64_t least_samples = 16384; // fewer are not worth a thread
  const int64_t shallowest =
      cd_max(4 * (int64_t)halo, least_samples / cd_max(1, shape[0] * shape[1]));
  shape[2] =
      cd_max(shallowest, cd_divide_up(cd_box_size(&box, 2), cd_divide_up(wanted, across * down)));
  return cd_cut_by_shape(box, shape);
}

static inline cd_chunks cd_cut_slab(const cd_slab* slab, int halo, int planes, int threads) {
  const cd_box box = cd_slab_box(slab);
  const int blocks_a_thread = 3; // so that a slow thread holds the others up by less
  return cd_cut_into_blocks(box, slab->grid.planar, halo, planes,
                            threads > 1 ? blocks_a_thread * threads : 1);
}

// Lays out a block in the calling thread's share of the scratch memory.
static inline cd_cache_block cd_make_cache_block(cd_box box, bool planar, int halo, char* scratch) {
  cd_cache_block block = {.box = box, .halo = {halo, planar ? 0 : halo}};
  block.width = (int)cd_box_size(&box, 0);
  block.height = (int)cd_box_size(&box, 1);
  block.pitch = (int)cd_block_pitch(block.width, halo);
  // The spare vectors take the first row's halo, and reads that a loop's ends make past a plane.
  block.plane = block.pitch * (block.height + 2 * block.halo[1]) + CD_VECTOR;
  block.planes =
      (real*)cd_scratch_of_thread(scratch) + 3L * CD_VECTOR + (int64_t)block.halo[1] * block.pitch;
  return block;
}

static inline real* cd_block_plane(const cd_cache_block* block, int number) {
  return block->planes + (int64_t)number * block->plane;
}

static inline void cd_load_plane(const cd_cache_block* block, const cd_grid* grid,
                                 const void* field, int z, real* to) {
  const real* plane = (const real*)field + cd_plane_start(grid, z);
  const int corner = (int)block->box.low[0];
  const int first = corner - block->halo[0], last = corner + block->width + block->halo[0];
  const int inner_first = (int)cd_max(first, 0), inner_last = (int)cd_min(last, grid->size[0]);
  for (int y = -block->halo[1]; y < block->height + block->halo[1]; y++) {
    const real* row = plane + (int64_t)cd_fold(grid, 1, (int)block->box.low[1] + y) * grid->pitch;
    // The hardware's prefetcher has hardly started when a row this short ends.
    const int64_t rows_ahead = 4;
    for (int x = inner_first; x < inner_last; x += CD_VECTOR)
      __builtin_prefetch(row + rows_ahead * grid->pitch + x, 0, 2);
    real* copy = to + (int64_t)y * block->pitch;
    memcpy(copy + (inner_first - corner), row + inner_first,
           (inner_last - inner_first) * sizeof(real));
    for (int x = first; x < inner_first; x++)
      copy[x - corner] = row[cd_fold(grid, 0, x)];
    for (int x = inner_last; x < last; x++)
      copy[x - corner] = row[cd_fold(grid, 0, x)];
  }
}

// Three planes of a tile, at the same sample.
typedef struct cd_planes {
  const real* u[3];
  const real* resistance[3];
  int64_t pitch; // 0 in a planar image
} cd_planes;

// The planes before, at and after z, for each z of the block in turn. Only the first call loads all
// three. `resistance` may be NULL.
static inline cd_planes cd_advance_planes(const cd_cache_block* block, const cd_grid* grid,
                                          const void* values, const void* resistance, int z) {
  const int done = z - (int)block->box.low[2];
  cd_planes planes = {.pitch = grid->planar ? 0 : block->pitch};
  for (int i = 0; i < 3; i++) {
    const int place = (done + i) % 3;
    planes.u[i] = cd_block_plane(block, place);
    planes.resistance[i] = cd_block_plane(block, 3 + place);
    if (done > 0 && i < 2)
      continue;
    cd_load_plane(block, grid, values, z - 1 + i, cd_block_plane(block, place));
    if (resistance)
      cd_load_plane(block, grid, resistance, z - 1 + i, cd_block_plane(block, 3 + place));
  }
  return planes;
}

CD_FORMULA void cd_read_window(cd_medium medium, const cd_planes* planes, int64_t i,
                               cd_sample window[CD_WINDOW]) {
  CD_UNROLL
  for (int at = 0; at < CD_WINDOW; at++) {
    const int64_t index = i + (at / 3 % 3 - 1) * planes->pitch + (at % 3 - 1);
    window[at].u = planes->u[at / 9][index];
    window[at].resistance = medium == CD_VARYING ? planes->resistance[at / 9][index] : 0;
  }
}
