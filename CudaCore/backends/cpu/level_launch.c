// The level kernels, a stretch of a row at a time.
#include "backends/cpu/parallel.h"
#include "kernels/conduction.h"

// A stretch is summed in the real type. A batch is one thread's work, with its own reduction.
enum { STRETCH = 1024, MOST_BATCHES = 256, LEAST_BATCH = 1 << 15 };

typedef void do_stretch(const cd_level_params* params, cd_index first, int64_t end,
                        cd_reduction* reduction);

// Reducing slows a loop down, so only the kernels that need it do so.
#define LOOP_REDUCES(formula)                                                                      \
  real sum = 0, second_sum = 0, most = -INFINITY, second_most = -INFINITY;                         \
  CD_PRAGMA(omp simd reduction(+ : sum, second_sum) reduction(max : most, second_most))            \
  for (int64_t x = first.x; x < end; x++) {                                                        \
    const cd_contribution share = formula(params, make_index(x, first));                           \
    sum += share.sum;                                                                              \
    second_sum += share.second_sum;                                                                \
    most = real_max(share.most, most);                                                             \
    second_most = real_max(share.second_most, second_most);                                        \
  }                                                                                                \
  cd_merge_reduction(reduction, &(cd_reduction){{sum, second_sum}, {most, second_most}});
#define LOOP_NO_REDUCTION(formula)                                                                 \
  (void)reduction;                                                                                 \
  CD_PRAGMA(omp simd)                                                                              \
  for (int64_t x = first.x; x < end; x++)                                                          \
    formula(params, make_index(x, first));

CD_FORMULA cd_index make_index(int64_t x, cd_index row) {
  row.x = x;
  return row;
}

#define DEFINE(kernel, formula, reductions)                                                        \
  static void kernel##_on_stretch(const cd_level_params* restrict params, cd_index first,          \
                                  int64_t end, cd_reduction* reduction) {                          \
    LOOP_##reductions(formula)                                                                     \
  }
CD_LEVEL_KERNELS(DEFINE)

void CD_VARIANT_NAME(cd_cpu_level_launch)(const cd_level_launch* given, int threads,
                                          cd_reduction* reduction) {
#define ADDRESS(kernel, formula, reductions) [kernel] = kernel##_on_stretch,
  static do_stretch* const kernels[] = {CD_LEVEL_KERNELS(ADDRESS)};
  const cd_level_params params = cd_make_level_params(given);
  const cd_chunks stretches = cd_cut_by_shape(params.on.box, (int64_t[]){STRETCH, 1, 1});
  const int batches = (int)cd_clamp(cd_box_samples(&params.on.box) / LEAST_BATCH, 1, MOST_BATCHES);
  cd_reduction of_batches[MOST_BATCHES];
  CD_PARALLEL_FOR (batch, batches, threads, static) {
    cd_reduction own = cd_empty_reduction();
    for (int64_t i = stretches.count * batch / batches; i < stretches.count * (batch + 1) / batches;
         i++) {
      const cd_box stretch = cd_chunk_of(&stretches, i);
      kernels[params.on.kernel](&params, (cd_index){stretch.low[0], stretch.low[1], stretch.low[2]},
                                stretch.high[0], &own);
    }
    of_batches[batch] = own;
  }
  for (int batch = 0; reduction && batch < batches; batch++)
    cd_merge_reduction(reduction, &of_batches[batch]);
}
