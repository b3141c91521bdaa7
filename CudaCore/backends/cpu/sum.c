// Sums over a box, block by block.
#include "backends/cpu/cache_block.h"
#include "kernels/statistics.h"

// Blocks are dealt to this many partial sums, so that the order does not depend on the threads.
enum { PARTIAL_SUMS = 64 };

CD_FORMULA cd_terms terms_at(cd_statistic statistic, const double closeness[3],
                             const cd_planes* planes, int64_t i) {
  cd_sample window[CD_WINDOW];
  cd_read_window(CD_WALLED, planes, i, window);
  return cd_statistic_terms(statistic, CD_WALLED, closeness, window);
}

CD_FORMULA void add_plane(cd_statistic statistic, const cd_sum_launch* args,
                          const cd_cache_block* block, const cd_planes* planes, cd_terms* sum) {
  double first = 0, second = 0;
  for (int y = 0; y < block->height; y++) {
#pragma omp simd reduction(+ : first, second)
    for (int64_t x = 0; x < block->width; x++) {
      const cd_terms terms = terms_at(statistic, args->closeness, planes, y * planes->pitch + x);
      first += terms.first;
      second += terms.second;
    }
  }
  sum->first += first;
  sum->second += second;
}

static void add_block(const cd_sum_launch* args, const cd_cache_block* block, cd_terms* sum) {
  for (int z = (int)block->box.low[2]; z < block->box.high[2]; z++) {
    const cd_planes planes = cd_advance_planes(block, &args->grid, args->from, NULL, z);
    if (args->statistic == CD_SLOPE_SIZES)
      add_plane(CD_SLOPE_SIZES, args, block, &planes, sum);
    else if (args->statistic == CD_ROOT_SIZES)
      add_plane(CD_ROOT_SIZES, args, block, &planes, sum);
    else
      add_plane(CD_GRADIENT_ENERGY, args, block, &planes, sum);
  }
}

void CD_VARIANT_NAME(cd_cpu_sum)(const cd_sum_launch* args, int threads, char* scratch,
                                 double sums[2]) {
  const int roomy_planes = 12; // three are used; smaller blocks share out better
  const bool planar = args->grid.planar;
  const cd_chunks blocks = cd_cut_into_blocks(args->box, planar, 1, roomy_planes, PARTIAL_SUMS);
  cd_terms partial[PARTIAL_SUMS] = {0};
  CD_PARALLEL_FOR (n, cd_min(PARTIAL_SUMS, blocks.count), threads, dynamic)
    for (int64_t i = n; i < blocks.count; i += PARTIAL_SUMS) {
      const cd_cache_block block = cd_make_cache_block(cd_chunk_of(&blocks, i), planar, 1, scratch);
      add_block(args, &block, &partial[n]);
    }
  for (int n = 0; n < PARTIAL_SUMS; n++) {
    sums[0] += partial[n].first;
    sums[1] += partial[n].second;
  }
}
