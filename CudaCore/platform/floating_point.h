// Host loops set the state of each thread's arithmetic, whatever its owner left, and put it back.
#pragma once

#ifdef __SSE2__
#include <xmmintrin.h>

static inline unsigned cd_set_floating_point(unsigned state) {
  const unsigned before = _mm_getcsr();
  _mm_setcsr(state);
  return before;
}
#else
static inline unsigned cd_set_floating_point(unsigned state) {
  return state;
}
#endif

// Both round to nearest and trap nothing.
enum {
  CD_KEEP_DENORMALS = 0x1F80,
  // The tails that diffusion spreads into zeros are denormal, and some CPUs take a hundred times as
  // long over those.
  CD_FLUSH_DENORMALS = 0x9FC0
};
