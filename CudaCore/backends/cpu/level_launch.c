// Chores, a stretch of a row at a time.
#include "backends/cpu/kernels.h"
#include "kernels/conduction.h"
#include "platform/floating_point.h"

// A stretch is summed in the real type. A batch is one thread's work, and has a yield of its own.
enum { STRETCH = 1024, MOST_BATCHES = 256, LEAST_BATCH = 1 << 15 };

typedef void do_stretch(const cd_real_chore* chore, cd_spot first, int64_t end, cd_yield* yield);

// The reductions are only written for the verbs that have a yield, whose loops they slow down.
#define LOOP_YIELDS(formula)                                                                       \
  real sum = 0, second_sum = 0, most = -INFINITY, second_most = -INFINITY;                         \
  CD_PRAGMA(omp simd reduction(+ : sum, second_sum) reduction(max : most, second_most))            \
  for (int64_t x = first.x; x < end; x++) {                                                        \
    const cd_share share = formula(chore, make_spot(x, first));                                    \
    sum += share.sum;                                                                              \
    second_sum += share.second_sum;                                                                \
    most = real_max(share.most, most);                                                             \
    second_most = real_max(share.second_most, second_most);                                        \
  }                                                                                                \
  cd_merge_yield(yield, &(cd_yield){{sum, second_sum}, {most, second_most}});
#define LOOP_SILENT(formula)                                                                       \
  (void)yield;                                                                                     \
  CD_PRAGMA(omp simd)                                                                              \
  for (int64_t x = first.x; x < end; x++)                                                          \
    formula(chore, make_spot(x, first));

CD_FORMULA cd_spot make_spot(int64_t x, cd_spot row) {
  row.x = x;
  return row;
}

#define DEFINE(verb, formula, yields)                                                              \
  static void formula##_on_stretch(const cd_real_chore* restrict chore, cd_spot first,             \
                                   int64_t end, cd_yield* yield) {                                 \
    LOOP_##yields(formula)                                                                         \
  }
CD_CHORES(DEFINE)

void CD_VARIANT_NAME(cd_cpu_chore)(const cd_chore* given, int threads, cd_yield* yield) {
#define ADDRESS(verb, formula, yields) [verb] = formula##_on_stretch,
  static do_stretch* const verbs[] = {CD_CHORES(ADDRESS)};
  const cd_real_chore chore = cd_narrow_chore(given);
  const cd_cut stretches = cd_cut_by_shape(chore.on.box, (int64_t[]){STRETCH, 1, 1});
  const int batches = (int)cd_clamp(cd_box_samples(&chore.on.box) / LEAST_BATCH, 1, MOST_BATCHES);
  cd_yield of_batches[MOST_BATCHES];
#pragma omp parallel for num_threads((int)cd_min(batches, threads))
  for (int batch = 0; batch < batches; batch++) {
    const unsigned state = cd_set_floating_point(CD_FLUSH_DENORMALS);
    cd_yield own = cd_no_yield();
    for (int64_t i = stretches.count * batch / batches; i < stretches.count * (batch + 1) / batches;
         i++) {
      const cd_box stretch = cd_chunk_of(&stretches, i);
      verbs[chore.on.verb](&chore, (cd_spot){stretch.low[0], stretch.low[1], stretch.low[2]},
                           stretch.high[0], &own);
    }
    of_batches[batch] = own;
    cd_set_floating_point(state);
  }
  for (int batch = 0; yield && batch < batches; batch++)
    cd_merge_yield(yield, &of_batches[batch]);
}
