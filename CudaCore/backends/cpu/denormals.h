// The tails that diffusion spreads into zeros are denormal, and some CPUs take a hundred times as
// long over those. Kernels flush them to zero, and then put the thread's state back.
#pragma once

#ifdef __SSE2__
#include <xmmintrin.h>

static inline unsigned cd_flush_denormals(void) {
  const unsigned flush_and_mask_exceptions = 0x9FC0, before = _mm_getcsr();
  _mm_setcsr(flush_and_mask_exceptions);
  return before;
}

static inline void cd_restore_floating_point(unsigned before) {
  _mm_setcsr(before);
}
#else
static inline unsigned cd_flush_denormals(void) {
  return 0;
}

static inline void cd_restore_floating_point(unsigned before) {
  (void)before;
}
#endif
