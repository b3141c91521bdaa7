// The level kernels, a stretch of a row at a time.
#include "backends/cpu/parallel.h"
#include "kernels/aggregation.h"
#include "kernels/conduction.h"
#include "kernels/multigrid.h"

// A stretch is summed in the real type. A batch is one thread's work, with its own reduction.
enum { STRETCH = 336 * CD_BLOCK_SIDE, MOST_BATCHES = 256, LEAST_BATCH = 1 << 15 };

typedef void do_chunk(const cd_level_params* params, const cd_box* chunk, cd_reduction* reduction);

#define FOR_LOOPS(formula)                                                                         \
  (void)reduction;                                                                                 \
  for (int64_t x = first.x; x < end; x++)                                                          \
    formula(params, make_index(x, first));

#define FOR_MAPS(formula)                                                                          \
  (void)reduction;                                                                                 \
  CD_PRAGMA(omp simd)                                                                              \
  for (int64_t x = first.x; x < end; x++)                                                          \
    formula(params, make_index(x, first));

#define VECTORISED omp simd reduction(+ : sum, second_sum) reduction(max : most, second_most)

// Reducing slows a loop down, so only the kernels that need it do so.
#define REDUCE(formula, how, with_second_sum)                                                      \
  real sum = 0, second_sum = 0, most = -INFINITY, second_most = -INFINITY;                         \
  CD_PRAGMA(how)                                                                                   \
  for (int64_t x = first.x; x < end; x++) {                                                        \
    const cd_contribution share = formula(params, make_index(x, first));                           \
    sum += share.sum;                                                                              \
    with_second_sum share.second_sum;                                                              \
    most = real_max(share.most, most);                                                             \
    second_most = real_max(share.second_most, second_most);                                        \
  }                                                                                                \
  cd_merge_reduction(reduction, &(cd_reduction){{sum, second_sum}, {most, second_most}});

// In each branch the compiler knows how the medium is stored.
#define BY_MATRIX(...)                                                                             \
  if (params->on.label_count == CD_PORE_LABELS) {                                                  \
    __VA_ARGS__                                                                                    \
  } else if (params->on.label_count == 0) {                                                        \
    __VA_ARGS__                                                                                    \
  } else {                                                                                         \
    __VA_ARGS__                                                                                    \
  }
#define BY_MEDIUM(...)                                                                             \
  if (params->on.medium.is_plain) {                                                                \
    BY_MATRIX(__VA_ARGS__)                                                                         \
  } else {                                                                                         \
    __VA_ARGS__                                                                                    \
  }

#define FOR_REDUCES(formula) REDUCE(formula, VECTORISED, second_sum +=)
#define FOR_SUMS_FLOWS(formula) BY_MEDIUM(REDUCE(formula, GCC unroll 1, second_sum +=))
#define FOR_ITERATES(formula) BY_MATRIX(FOR_REDUCES(formula))
#define FOR_RESTRICTS(formula)                                                                     \
  real shares[STRETCH];                                                                            \
  BY_MATRIX(REDUCE(formula, VECTORISED, shares[x - first.x] =))                                    \
  add_to_parents(params, first, end - first.x, shares);

CD_FORMULA cd_index make_index(int64_t x, cd_index row) {
  row.x = x;
  return row;
}

CD_FORMULA void add_to_parents(const cd_level_params* params, cd_index first, int64_t count,
                               const real* shares) {
  const cd_node_id* const parents = cd_parent(params, first);
  real* const rhs = cd_vector(&params->on.coarser, CD_NODE_RHS);
  for (int64_t i = 0; i < count; i++)
    if (parents[i])
      rhs[parents[i]] += shares[i];
}

// The compiler can tell that no store changes a copy of the parameters.
#define DEFINE(kernel, formula, kind)                                                              \
  static void kernel##_on_chunk(const cd_level_params* given, const cd_box* chunk,                 \
                                cd_reduction* reduction) {                                         \
    const cd_level_params copy = *given, *const params = &copy;                                    \
    const int64_t end = chunk->high[0];                                                            \
    for (cd_index first = {chunk->low[0], 0, chunk->low[2]}; first.z < chunk->high[2]; first.z++)  \
      for (first.y = chunk->low[1]; first.y < chunk->high[1]; first.y++) {                         \
        FOR_##kind(formula)                                                                        \
      }                                                                                            \
  }
CD_LEVEL_KERNELS(DEFINE) // NOLINT(bugprone-branch-clone)

void CD_VARIANT_NAME(cd_cpu_level_launch)(const cd_level_launch* given, int threads,
                                          cd_reduction* reduction) {
#define ADDRESS(kernel, ...) [kernel] = kernel##_on_chunk,
  static do_chunk* const kernels[] = {CD_LEVEL_KERNELS(ADDRESS)};
  const cd_level_params params = cd_make_level_params(given);
  // A thread takes whole blocks, so no other adds to their nodes.
  const cd_chunks chunks =
      cd_cut_by_shape(params.on.box, (int64_t[]){STRETCH, CD_BLOCK_SIDE, CD_BLOCK_SIDE});
  const int64_t of_place = params.on.level.graph.nodes > 0 ? 8 : 1; // a node costs so many samples
  const int64_t work =
      cd_max(of_place * cd_box_samples(&params.on.box), cd_box_samples(&params.on.samples));
  const int batches = (int)cd_clamp(work / LEAST_BATCH, 1, MOST_BATCHES);
  cd_reduction of_batches[MOST_BATCHES];
  CD_PARALLEL_FOR (batch, batches, threads, static) {
    cd_reduction own = cd_empty_reduction();
    for (int64_t i = chunks.count * batch / batches; i < chunks.count * (batch + 1) / batches;
         i++) {
      const cd_box chunk = cd_chunk_of(&chunks, i);
      kernels[params.on.kernel](&params, &chunk, &own);
    }
    of_batches[batch] = own;
  }
  for (int batch = 0; reduction && batch < batches; batch++)
    cd_merge_reduction(reduction, &of_batches[batch]);
}
