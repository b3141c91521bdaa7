// Host loops are compiled once for each real type and instruction set, and chosen at run time.
#pragma once

#include "cuda_diffusion.h"

// The name of a function in such a source: name_f32_avx2, for instance.
#define CD_VARIANT_NAME(name) CD_PASTE(CD_REAL_NAME(name), CD_PASTE(_, CD_ISA))

#define CD_VARIANTS_OF(name, isa) name##_f32_##isa, name##_f64_##isa
#define CD_VARIANT_OF(name, isa, type)                                                             \
  ((type) == CDIFF_FLOAT64 ? &name##_f64_##isa : &name##_f32_##isa)

// CD_VARIANTS lists them all, for a declaration. CD_BEST_VARIANT is the address of the one to use.
#ifdef CD_X86_VARIANTS
#define CD_VARIANTS(name)                                                                          \
  CD_VARIANTS_OF(name, baseline), CD_VARIANTS_OF(name, avx2), CD_VARIANTS_OF(name, avx512)
#define CD_BEST_VARIANT(name, type)                                                                \
  (cd_best_isa() == 2   ? CD_VARIANT_OF(name, avx512, type)                                        \
   : cd_best_isa() == 1 ? CD_VARIANT_OF(name, avx2, type)                                          \
                        : CD_VARIANT_OF(name, baseline, type))
#else
#define CD_VARIANTS(name) CD_VARIANTS_OF(name, baseline)
#define CD_BEST_VARIANT(name, type) CD_VARIANT_OF(name, baseline, type)
#endif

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
