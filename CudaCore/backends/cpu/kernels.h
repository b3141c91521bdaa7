// The CPU's kernels, compiled for each real type and instruction set.
#pragma once

#include "backends/stage.h"
#include "platform/variants.h"

// Of one thread. A tile's planes are sized to fit it, and it to fit a core's second-level cache.
#define CD_SCRATCH_BYTES (768 * (int64_t)1024)

// `scratch` holds CD_SCRATCH_BYTES for each thread.
typedef void cd_cpu_stage(cd_law law, const cd_stage* stage, const cd_slab* slab, int threads,
                          char* scratch);
typedef void cd_cpu_survey(const cd_survey* survey, int threads, char* scratch, double sums[2]);
typedef void cd_cpu_act(const cd_action* action, int threads, double found[CD_FINDINGS]);
typedef void cd_cpu_chore(const cd_chore* chore, int threads, cd_yield* yield);

#define CD_DECLARE_CHORE(variant) cd_cpu_chore variant;
#define CD_DECLARE_ACT(variant) cd_cpu_act variant;
#define CD_DECLARE_STAGE(variant) cd_cpu_stage variant;
#define CD_DECLARE_SURVEY(variant) cd_cpu_survey variant;
CD_VARIANTS(CD_DECLARE_STAGE, cd_cpu_sweep)
CD_VARIANTS(CD_DECLARE_STAGE, cd_cpu_term)
CD_VARIANTS(CD_DECLARE_STAGE, cd_cpu_convolve)
CD_VARIANTS(CD_DECLARE_SURVEY, cd_cpu_survey)
CD_VARIANTS(CD_DECLARE_ACT, cd_cpu_act)
CD_VARIANTS(CD_DECLARE_CHORE, cd_cpu_chore)

static inline cd_cpu_stage* cd_find_cpu_stage(cd_operation operation, cdiff_type real_type) {
  static cd_cpu_stage* const variants[CD_OPERATIONS][CD_MOST_VARIANTS] = {
      {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_sweep)},
      {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_term)},
      {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_convolve)}};
  return variants[operation][cd_best_variant(real_type)];
}

static inline cd_cpu_survey* cd_find_cpu_survey(cdiff_type real_type) {
  static cd_cpu_survey* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_survey)};
  return variants[cd_best_variant(real_type)];
}

static inline cd_cpu_act* cd_find_cpu_act(cdiff_type real_type) {
  static cd_cpu_act* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_act)};
  return variants[cd_best_variant(real_type)];
}

static inline cd_cpu_chore* cd_find_cpu_chore(cdiff_type real_type) {
  static cd_cpu_chore* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_chore)};
  return variants[cd_best_variant(real_type)];
}
