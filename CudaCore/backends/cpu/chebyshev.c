// One term of a Chebyshev series, block by block.
#include "kernels/chebyshev.h"
#include "backends/cpu/cache_block.h"

typedef struct term_row {
  cd_real_coefficients coefficients;
  real shares[2];
  cd_planes planes;
  int64_t start;       // of the row in the planes
  real *to, *sides[2]; // at the row's first sample
  int width;
  int held[2]; // indices in the row
  int all_held;
} term_row;

// A planar image has a pitch of 0, and so no flux along y.
CD_FORMULA void add_sample(cd_medium medium, bool first, bool adds, const term_row* row, int x) {
  cd_sample window[CD_WINDOW];
  cd_read_window(medium, &row->planes, row->start + x, window);
  const bool held = row->all_held | (x == row->held[0]) | (x == row->held[1]);
  const cd_series_sample next =
      cd_add_term(medium, false, &row->coefficients, first, row->shares, window, held,
                  first ? 0 : row->sides[CD_CHANGE][x], first || !adds ? 0 : row->sides[CD_SUM][x]);
  row->to[x] = next.value;
  row->sides[CD_CHANGE][x] = next.change;
  if (adds)
    row->sides[CD_SUM][x] = next.sum;
}

// `row` is a copy, which the fields cannot alias.
CD_FORMULA void add_row(cd_medium medium, bool first, bool adds, term_row row) {
#pragma omp simd
  for (int x = 0; x < row.width; x++)
    add_sample(medium, first, adds, &row, x);
}

CD_FORMULA void add_row_in(cd_medium medium, const cd_term* term, const term_row* row) {
  if (term->first)
    add_row(medium, true, true, *row);
  else if (term->adds)
    add_row(medium, false, true, *row);
  else
    add_row(medium, false, false, *row);
  if (term->last)
    memcpy(row->to, row->sides[CD_SUM], row->width * sizeof(real));
}

static void add_plane(const cd_term* term, const cd_slab* slab, const cd_cache_block* block, int z,
                      term_row* row) {
  const cd_grid* grid = &slab->grid;
  for (int y = 0; y < block->height; y++) {
    const int at_y = (int)block->box.low[1] + y;
    const int64_t start = cd_plane_start(grid, z) + (int64_t)at_y * grid->pitch + block->box.low[0];
    row->start = y * row->planes.pitch;
    row->to = (real*)slab->to + start;
    for (int side = 0; side < 2; side++)
      row->sides[side] = (real*)slab->sides[side] + start;
    row->all_held = cd_is_held(grid, 2, z) || cd_is_held(grid, 1, at_y);
    if (slab->medium == CD_VARYING)
      add_row_in(CD_VARYING, term, row);
    else
      add_row_in(CD_WALLED, term, row);
  }
}

static void add_block(const cd_stage* stage, const cd_slab* slab, const cd_cache_block* block) {
  const cd_grid* grid = &slab->grid;
  term_row row = {.coefficients = cd_narrow(&stage->coefficients),
                  .shares = {(real)stage->term.shares[0], (real)stage->term.shares[1]},
                  .width = block->width};
  for (int end = 0; end < 2; end++)
    row.held[end] = (int)cd_max(grid->held[0][end] - block->box.low[0], -1);
  for (int z = (int)block->box.low[2]; z < block->box.high[2]; z++) {
    row.planes = cd_advance_planes(block, grid, slab->from, slab->resistance, z);
    add_plane(&stage->term, slab, block, z, &row);
  }
}

void CD_VARIANT_NAME(cd_cpu_term)(cd_stencil stencil, const cd_stage* stage, const cd_slab* slab,
                                  int threads, char* scratch) {
  (void)stencil;
  const int roomy_planes = 10; // six are used, and the side fields pass through the cache
  const cd_chunks blocks = cd_cut_slab(slab, 1, roomy_planes, threads);
  CD_PARALLEL_FOR (i, blocks.count, threads, dynamic) {
    const cd_cache_block block =
        cd_make_cache_block(cd_chunk_of(&blocks, i), slab->grid.planar, 1, scratch);
    add_block(stage, slab, &block);
  }
}
