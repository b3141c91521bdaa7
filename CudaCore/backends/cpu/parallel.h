// How the CPU's kernels share their work among threads.
#pragma once

#include "backends/cpu/kernels.h"
#include "kernels/real.h"
#include "platform/floating_point.h"

#include <omp.h>

// A parallel loop over i below `count`, with an OpenMP schedule. The inner loop runs once, so that
// the body flushes denormals and the thread then has its own state back.
#define CD_PARALLEL_FOR(i, count, threads, how)                                                    \
  CD_PRAGMA(omp parallel for num_threads((int)cd_clamp(count, 1, threads)) schedule(how))          \
  for (int64_t i = 0; i < (count); i++)                                                            \
    for (unsigned state = cd_set_floating_point(CD_FLUSH_DENORMALS), once = 1; once;               \
         once = 0, cd_set_floating_point(state))

static inline char* cd_scratch_of_thread(char* scratch) {
  return scratch + omp_get_thread_num() * CD_SCRATCH_BYTES;
}
