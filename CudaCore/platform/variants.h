// Host loops are compiled once for each real type and instruction set, and chosen at run time.
#pragma once

#include "cuda_diffusion.h"

// In such a source: name_f32_avx2, for instance.
#define CD_VARIANT_NAME(name) CD_PASTE(CD_REAL_NAME(name), CD_PASTE(_, CD_ISA))

#define CD_VARIANTS_OF(X, name, isa) X(name##_f32_##isa) X(name##_f64_##isa)

#ifdef CD_X86_VARIANTS
#define CD_VARIANTS(X, name)                                                                       \
  CD_VARIANTS_OF(X, name, baseline) CD_VARIANTS_OF(X, name, avx2) CD_VARIANTS_OF(X, name, avx512)
#else
#define CD_VARIANTS(X, name) CD_VARIANTS_OF(X, name, baseline)
#endif

enum { CD_MOST_VARIANTS = 6 };

#define CD_ADDRESS_OF(variant) &(variant),

// The best instruction set that this machine runs: 0 for the baseline, 1 for AVX2, 2 for AVX-512.
static inline int cd_best_isa(void) {
#ifdef CD_X86_VARIANTS
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
    return 2;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return 1;
#endif
  return 0;
}

// The place in CD_VARIANTS of the best variant for a real type.
static inline int cd_best_variant(cdiff_type real_type) {
  return 2 * cd_best_isa() + (real_type == CDIFF_FLOAT64);
}
