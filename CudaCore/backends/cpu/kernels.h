// The CPU's kernels, compiled for each real type and instruction set.
#pragma once

#include "backends/stage.h"
#include "platform/variants.h"

// Of one thread. A tile's planes are sized to fit it, and it to fit a core's second-level cache.
#define CD_SCRATCH_BYTES (768 * (int64_t)1024)

// `scratch` holds CD_SCRATCH_BYTES for each thread.
typedef void cd_cpu_stage(cd_stencil stencil, const cd_stage* stage, const cd_slab* slab,
                          int threads, char* scratch);
typedef void cd_cpu_sum(const cd_sum_launch* sum, int threads, char* scratch, double sums[2]);
typedef void cd_cpu_tile_launch(const cd_tile_launch* params, int threads, double found[CD_MAXIMA]);
typedef void cd_cpu_level_launch(const cd_level_launch* params, int threads,
                                 cd_reduction* reduction);

#define CD_DECLARE_LEVEL(variant) cd_cpu_level_launch variant;
#define CD_DECLARE_TILE(variant) cd_cpu_tile_launch variant;
#define CD_DECLARE_STAGE(variant) cd_cpu_stage variant;
#define CD_DECLARE_SUM(variant) cd_cpu_sum variant;
CD_VARIANTS(CD_DECLARE_STAGE, cd_cpu_sweep)
CD_VARIANTS(CD_DECLARE_STAGE, cd_cpu_term)
CD_VARIANTS(CD_DECLARE_STAGE, cd_cpu_convolve)
CD_VARIANTS(CD_DECLARE_SUM, cd_cpu_sum)
CD_VARIANTS(CD_DECLARE_TILE, cd_cpu_tile_launch)
CD_VARIANTS(CD_DECLARE_LEVEL, cd_cpu_level_launch)

static inline cd_cpu_stage* cd_find_cpu_stage(cd_operation operation, cdiff_type real_type) {
  static cd_cpu_stage* const variants[CD_OPERATIONS][CD_MOST_VARIANTS] = {
      {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_sweep)},
      {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_term)},
      {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_convolve)}};
  return variants[operation][cd_best_variant(real_type)];
}

static inline cd_cpu_sum* cd_find_cpu_sum(cdiff_type real_type) {
  static cd_cpu_sum* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_sum)};
  return variants[cd_best_variant(real_type)];
}

static inline cd_cpu_tile_launch* cd_find_cpu_tile_launch(cdiff_type real_type) {
  static cd_cpu_tile_launch* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_tile_launch)};
  return variants[cd_best_variant(real_type)];
}

static inline cd_cpu_level_launch* cd_find_cpu_level_launch(cdiff_type real_type) {
  static cd_cpu_level_launch* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_level_launch)};
  return variants[cd_best_variant(real_type)];
}
