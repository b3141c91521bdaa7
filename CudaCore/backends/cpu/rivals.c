// The rivals of labels, a square to a thread at a time.
#include "kernels/rivals.h"

#include "backends/cpu/parallel.h"

void CD_VARIANT_NAME(cd_cpu_find_rivals)(const cd_tile_launch* launch, int threads) {
  enum { TOGETHER = 16 }; // squares, which then find most of their labels in the cache
  const cd_tile_params params = cd_make_tile_params(launch);
  const int64_t count = cd_count_all_squares(&params.on);
  CD_PARALLEL_FOR (group, cd_divide_up(count, TOGETHER), threads, dynamic) {
    _Alignas(64) cd_square_memory memory;
    memset(memory.line, 0, sizeof memory.line); // lanes past the square's width read it too
    for (int64_t i = group * TOGETHER; i < cd_min(count, (group + 1) * TOGETHER); i++)
      cd_find_rivals(&params, (int)i, &memory);
  }
}
