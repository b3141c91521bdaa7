// The CPU's kernels, compiled for each real type and instruction set.
#pragma once

#include "backends/sweep.h"
#include "platform/variants.h"

// Of one thread. A tile's planes are sized to fit it, and it to fit a core's second-level cache.
#define CD_SCRATCH_BYTES (768 * (int64_t)1024)

// `scratch` holds CD_SCRATCH_BYTES for each thread.
typedef void cd_cpu_sweep(cd_law law, const cd_sweep* sweep, int threads, char* scratch);
typedef void cd_cpu_survey(const cd_survey* survey, int threads, char* scratch, double sums[2]);

#define CD_DECLARE_SWEEP(variant) cd_cpu_sweep variant;
#define CD_DECLARE_SURVEY(variant) cd_cpu_survey variant;
CD_VARIANTS(CD_DECLARE_SWEEP, cd_cpu_sweep)
CD_VARIANTS(CD_DECLARE_SURVEY, cd_cpu_survey)
