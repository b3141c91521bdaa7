// Several steps on one trip through memory. A thread marches a block along z, keeping two planes of
// each step in its cache: when plane z arrives, step 1 finishes plane z - 1, step 2 plane z - 2,
// and so on. The last step writes to the field.
#include "backends/cpu/cache_block.h"
#include "kernels/update.h"

// ---- The inner loop, once for each stencil, medium and dimension --------------------------------

typedef void update_loop(const cd_real_coefficients* coefficients, const cd_planes* from,
                         int64_t first, int64_t count, real* to);

CD_FORMULA real update_sample(cd_stencil stencil, cd_medium medium, bool planar,
                              const cd_real_coefficients* coefficients, const cd_planes* from,
                              int64_t i) {
  cd_sample window[CD_WINDOW];
  cd_read_window(medium, from, i, window);
  return cd_update(stencil, medium, planar, coefficients, window);
}

#define DEFINE_LOOP(STENCIL, MEDIUM, PLANAR)                                                       \
  static void update_##STENCIL##_##MEDIUM##_##PLANAR(const cd_real_coefficients* coefficients,     \
                                                     const cd_planes* from, int64_t first,         \
                                                     int64_t count, real* to) {                    \
    const cd_real_coefficients own = *coefficients; /* copies, which `to` cannot alias */          \
    const cd_planes planes = *from;                                                                \
    CD_PRAGMA(omp simd)                                                                            \
    for (int64_t i = 0; i < count; i++)                                                            \
      to[i] = update_sample(STENCIL, MEDIUM, PLANAR, &own, &planes, first + i);                    \
  }
#define LOOP_ENTRY(STENCIL, MEDIUM, PLANAR)                                                        \
  [STENCIL][MEDIUM][PLANAR] = update_##STENCIL##_##MEDIUM##_##PLANAR,
#define FOR_MEDIA(X, STENCIL, PLANAR)                                                              \
  X(STENCIL, CD_OPEN, PLANAR) X(STENCIL, CD_WALLED, PLANAR) X(STENCIL, CD_VARYING, PLANAR)
#define DEFINE_LOOPS(STENCIL, formula)                                                             \
  FOR_MEDIA(DEFINE_LOOP, STENCIL, 0) FOR_MEDIA(DEFINE_LOOP, STENCIL, 1)
#define LOOP_ENTRIES(STENCIL, formula)                                                             \
  FOR_MEDIA(LOOP_ENTRY, STENCIL, 0) FOR_MEDIA(LOOP_ENTRY, STENCIL, 1)

CD_STENCILS(DEFINE_LOOPS)
static update_loop* const loops[][CD_VARYING + 1][2] = {CD_STENCILS(LOOP_ENTRIES)};

// ---- One block ----------------------------------------------------------------------------------

typedef struct march {
  const cd_slab* slab;
  int steps;
  update_loop* loop;
  cd_real_coefficients coefficients[CD_MOST_STEPS];
  cd_cache_block block;
  int lowest; // the first plane that the block reads
} march;

static int value_planes(const march* self) {
  return 2 * self->steps + 1;
}

// Resistances stay while every step passes over them.
static int scratch_planes(const march* self) {
  return value_planes(self) + (self->slab->medium == CD_VARYING ? self->steps + 2 : 0);
}

// A step writes plane z over the plane z - 1 that it reads for the last time, sample by sample, and
// so finds those lines in the cache. A window stencil could not, but it takes only one step.
static real* plane_after(const march* self, int steps, int z) {
  return cd_block_plane(&self->block, (z - steps - self->lowest) % value_planes(self));
}

static real* resistance_plane(const march* self, int z) {
  return cd_block_plane(&self->block, value_planes(self) + (z - self->lowest) % (self->steps + 2));
}

// Puts back the samples that fixed boundaries hold, within `margin` of the block.
static void restore_held(const march* self, int z, int margin, const real* before, real* after,
                         int64_t after_pitch) {
  const cd_grid* grid = &self->slab->grid;
  const cd_cache_block* block = &self->block;
  if (!cd_holds_any(grid))
    return;
  const int rows = block->halo[1] > 0 ? margin : 0;
  for (int y = -rows; y < block->height + rows; y++) {
    const real* from = before + (int64_t)y * block->pitch;
    real* to = after + y * after_pitch;
    if (cd_is_held(grid, 2, z) || cd_is_held(grid, 1, (int)block->box.low[1] + y))
      memcpy(to - margin, from - margin, (block->width + 2 * margin) * sizeof(real));
    for (int end = 0; end < 2; end++) {
      const int64_t x = grid->held[0][end] - block->box.low[0];
      if (x >= -margin && x < block->width + margin)
        to[x] = from[x];
    }
  }
}

// Makes plane z of a step, counted from 1, out of three planes of the step before.
static void update_plane(const march* self, int step, int z) {
  const cd_slab* slab = self->slab;
  const cd_cache_block* block = &self->block;
  cd_planes from = {.pitch = block->halo[1] > 0 ? block->pitch : 0};
  for (int i = 0; i < 3; i++) {
    from.u[i] = plane_after(self, step - 1, z - 1 + i);
    from.resistance[i] = slab->medium == CD_VARYING ? resistance_plane(self, z - 1 + i) : NULL;
  }
  const int margin = self->steps - step; // that the later steps still need
  if (margin > 0) {
    const int64_t first = -margin * from.pitch - cd_round_up(margin, CD_VECTOR);
    const int64_t last =
        (block->height - 1 + margin) * from.pitch + cd_round_up(block->width + margin, CD_VECTOR);
    real* to = plane_after(self, step, z);
    self->loop(&self->coefficients[step - 1], &from, first, last - first, to + first);
    restore_held(self, z, margin, from.u[1], to, block->pitch);
  } else {
    const int64_t pitch = slab->grid.pitch;
    real* to = (real*)slab->to + cd_plane_start(&slab->grid, z) + block->box.low[1] * pitch +
               block->box.low[0];
    for (int y = 0; y < block->height; y++)
      self->loop(&self->coefficients[step - 1], &from, y * from.pitch, block->width,
                 to + y * pitch);
    restore_held(self, z, 0, from.u[1], to, pitch);
  }
}

static void march_block(const march* self) {
  const cd_slab* slab = self->slab;
  for (int z = self->lowest; z < self->block.box.high[2] + self->steps; z++) {
    cd_load_plane(&self->block, &slab->grid, slab->from, z, plane_after(self, 0, z));
    if (slab->medium == CD_VARYING)
      cd_load_plane(&self->block, &slab->grid, slab->resistance, z, resistance_plane(self, z));
    for (int step = 1; step <= self->steps && z - self->lowest >= 2 * step; step++)
      update_plane(self, step, z - step);
  }
}

void CD_VARIANT_NAME(cd_cpu_sweep)(cd_stencil stencil, const cd_stage* stage, const cd_slab* slab,
                                   int threads, char* scratch) {
  const bool planar = slab->grid.planar;
  march self = {.slab = slab, .steps = stage->steps, .loop = loops[stencil][slab->medium][planar]};
  for (int step = 0; step < stage->steps; step++) {
    const cd_coefficients scaled = cd_coefficients_of_step(stage, step);
    self.coefficients[step] = cd_narrow(&scaled);
  }
  const cd_chunks blocks = cd_cut_slab(slab, self.steps, scratch_planes(&self), threads);
  CD_PARALLEL_FOR (i, blocks.count, threads, dynamic) {
    march own = self;
    own.block = cd_make_cache_block(cd_chunk_of(&blocks, i), planar, own.steps, scratch);
    own.lowest = (int)own.block.box.low[2] - own.steps;
    march_block(&own);
  }
}
