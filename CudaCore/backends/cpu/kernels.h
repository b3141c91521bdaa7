// The CPU's kernels, compiled for each real type and instruction set.
#pragma once

#include "backends/stage.h"
#include "platform/variants.h"

// Each thread has this much scratch memory, which fits a core's second-level cache.
#define CD_SCRATCH_BYTES (768 * (int64_t)1024)

// `scratch` holds CD_SCRATCH_BYTES for each thread.
typedef void cd_cpu_stage(cd_stencil stencil, const cd_stage* stage, const cd_slab* slab,
                          int threads, char* scratch);
typedef void cd_cpu_sum(const cd_sum_launch* sum, int threads, char* scratch, double sums[2]);
typedef void cd_cpu_tile_launch(const cd_tile_launch* params, int threads, double found[CD_MAXIMA]);
typedef void cd_cpu_level_launch(const cd_level_launch* params, int threads,
                                 cd_reduction* reduction);

cd_cpu_stage CD_VARIANTS(cd_cpu_sweep), CD_VARIANTS(cd_cpu_term), CD_VARIANTS(cd_cpu_convolve);
cd_cpu_sum CD_VARIANTS(cd_cpu_sum);
cd_cpu_tile_launch CD_VARIANTS(cd_cpu_tile_launch);
cd_cpu_level_launch CD_VARIANTS(cd_cpu_level_launch);

static inline cd_cpu_stage* cd_find_cpu_stage(cd_operation operation, cdiff_type real_type) {
  return operation == CD_SWEEP  ? CD_BEST_VARIANT(cd_cpu_sweep, real_type)
         : operation == CD_TERM ? CD_BEST_VARIANT(cd_cpu_term, real_type)
                                : CD_BEST_VARIANT(cd_cpu_convolve, real_type);
}
