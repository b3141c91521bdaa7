// The level kernels, a stretch of a row at a time.
#include "backends/cpu/parallel.h"
#include "kernels/aggregation.h"
#include "kernels/conduction.h"
#include "kernels/multigrid.h"

// A batch is one thread's work, with its own reduction.
enum { MOST_BATCHES = 256, LEAST_BATCH = 1 << 15 };
enum { STRETCH = 336 * CD_BLOCK_SIDE, ROWS = 4 * CD_BLOCK_SIDE }; // of a chunk, along x and y

typedef void do_chunk(const cd_level_params* params, const cd_box* chunk, cd_reduction* reduction);

// A chunk's contributions, summed down its columns. With labels in bytes, a loop that reduced along
// its row would leave up to 63 samples to scalar code, and then combine 64 lanes.
typedef struct columns {
  real sums[2][STRETCH], most[2][STRETCH];
} columns;

static void clear_columns(columns* self, int64_t count) {
  for (int n = 0; n < 2; n++)
    for (int64_t i = 0; i < count; i++)
      self->sums[n][i] = 0, self->most[n][i] = -INFINITY;
}

static void reduce_columns(const columns* self, int64_t count, cd_reduction* reduction) {
  cd_reduction found;
  for (int n = 0; n < 2; n++) {
    real sum = 0, most = -INFINITY;
#pragma omp simd reduction(+ : sum) reduction(max : most)
    for (int64_t i = 0; i < count; i++)
      sum += self->sums[n][i], most = real_max(self->most[n][i], most);
    found.sums[n] = sum, found.most[n] = most;
  }
  cd_merge_reduction(reduction, &found);
}

#define FOR_ROWS                                                                                   \
  for (cd_index first = {chunk->low[0], 0, chunk->low[2]}; first.z < chunk->high[2]; first.z++)    \
    for (first.y = chunk->low[1]; first.y < chunk->high[1]; first.y++)

#define FOR_LOOPS(formula)                                                                         \
  (void)reduction;                                                                                 \
  FOR_ROWS for (int64_t i = 0; i < count; i++) formula(params, ahead_of(first, i));

#define FOR_SUMS_ROWS FOR_LOOPS

#define FOR_MAPS(formula)                                                                          \
  (void)reduction;                                                                                 \
  FOR_ROWS {                                                                                       \
    CD_PRAGMA(omp simd)                                                                            \
    for (int64_t i = 0; i < count; i++)                                                            \
      formula(params, ahead_of(first, i));                                                         \
  }

// Only the kernels that need it reduce. `then` follows each row.
#define REDUCE(formula, how, with_second_sum, then)                                                \
  columns totals;                                                                                  \
  clear_columns(&totals, count);                                                                   \
  FOR_ROWS {                                                                                       \
    CD_PRAGMA(how)                                                                                 \
    for (int64_t i = 0; i < count; i++) {                                                          \
      const cd_contribution share = formula(params, ahead_of(first, i));                           \
      totals.sums[0][i] += share.sum;                                                              \
      totals.sums[1][i] with_second_sum share.second_sum;                                          \
      totals.most[0][i] = real_max(share.most, totals.most[0][i]);                                 \
      totals.most[1][i] = real_max(share.second_most, totals.most[1][i]);                          \
    }                                                                                              \
    then;                                                                                          \
  }                                                                                                \
  reduce_columns(&totals, count, reduction);

// In each branch the compiler knows how the medium is stored. Flows are vectorised only among
// pores, where they are a large share of a solve.
#define BY_MATRIX(...)                                                                             \
  if (params->on.label_count == CD_PORE_LABELS) {                                                  \
    __VA_ARGS__                                                                                    \
  } else if (params->on.label_count == 0) {                                                        \
    __VA_ARGS__                                                                                    \
  } else {                                                                                         \
    __VA_ARGS__                                                                                    \
  }

#define FOR_REDUCES(formula) REDUCE(formula, omp simd, +=, (void)0)
#define FOR_SUMS_FLOWS(formula)                                                                    \
  if (params->on.medium.is_plain && params->on.label_count == CD_PORE_LABELS) {                    \
    FOR_REDUCES(formula)                                                                           \
  } else if (params->on.medium.is_plain) {                                                         \
    REDUCE(formula, GCC unroll 1, +=, (void)0)                                                     \
  } else {                                                                                         \
    REDUCE(formula, GCC unroll 1, +=, (void)0)                                                     \
  }
#define FOR_ITERATES(formula) BY_MATRIX(FOR_REDUCES(formula))
#define FOR_RESTRICTS(formula)                                                                     \
  BY_MATRIX(REDUCE(formula, omp simd, =, add_to_parents(params, first, count, totals.sums[1])))

CD_FORMULA cd_index ahead_of(cd_index first, int64_t distance) {
  first.x += distance;
  return first;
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
    const int64_t count = cd_box_size(chunk, 0);                                                   \
    FOR_##kind(formula)                                                                            \
  }
CD_LEVEL_KERNELS(DEFINE) // NOLINT(bugprone-branch-clone)

void CD_VARIANT_NAME(cd_cpu_level_launch)(const cd_level_launch* given, int threads,
                                          cd_reduction* reduction) {
#define ADDRESS(kernel, ...) [kernel] = kernel##_on_chunk,
  static do_chunk* const kernels[] = {CD_LEVEL_KERNELS(ADDRESS)};
  const cd_level_params params = cd_make_level_params(given);
  // A thread takes whole blocks, so no other adds to their nodes.
  const cd_chunks chunks =
      cd_cut_by_shape(params.on.box, (int64_t[]){STRETCH, ROWS, CD_BLOCK_SIDE});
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
