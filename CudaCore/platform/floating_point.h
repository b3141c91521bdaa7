// Host loops set the state of each thread's arithmetic, whatever its owner left, and put it back.
#pragma once

// Both states round to nearest and trap nothing. The tails that diffusion spreads into zeros are
// denormal, and some CPUs take a hundred times as long over those.
#if defined(__SSE2__)
#include <xmmintrin.h>

enum { CD_KEEP_DENORMALS = 0x1F80, CD_FLUSH_DENORMALS = 0x9FC0 };

static inline unsigned cd_set_floating_point(unsigned state) {
  const unsigned before = _mm_getcsr();
  _mm_setcsr(state);
  return before;
}
#elif defined(__aarch64__)
enum { CD_KEEP_DENORMALS = 0, CD_FLUSH_DENORMALS = 1 << 24 };

static inline unsigned cd_set_floating_point(unsigned state) {
  unsigned long long before;
  __asm__ volatile("mrs %0, fpcr" : "=r"(before));
  __asm__ volatile("msr fpcr, %0" : : "r"((unsigned long long)state) : "memory");
  return (unsigned)before;
}
#else
enum { CD_KEEP_DENORMALS, CD_FLUSH_DENORMALS };

static inline unsigned cd_set_floating_point(unsigned state) {
  return state;
}
#endif
