// The tile kernels. Threads take chunks of the box, and go through each strip by strip.
#include "backends/cpu/kernels.h"
#include "kernels/tile_kernels.h"
#include "platform/floating_point.h"

typedef void box_kernel(const cd_tile_params* params, const cd_box* chunk, double* found);

CD_FORMULA int strip_length(cd_strip_kind kind, const cd_grid* grid, int x, int end) {
  const int last = grid->size[0] - 1;
  if (kind == CD_WINDOWED)
    end = x == 0 || x == last ? x + 1 : (int)cd_min(end, last);
  return (int)cd_min(end - x, kind == CD_HEAVY ? CD_HEAVY_STRIP : CD_STRIP);
}

// `params` is a copy, which the fields cannot alias.
#define DEFINE_BOX_KERNEL(name, formula, kind)                                                     \
  static void name(const cd_tile_params* given, const cd_box* chunk, double* found) {              \
    const cd_tile_params params = *given;                                                          \
    for (int z = (int)chunk->low[2]; z < chunk->high[2]; z++)                                      \
      for (int y = (int)chunk->low[1]; y < chunk->high[1]; y++)                                    \
        for (int x = (int)chunk->low[0], count; x < chunk->high[0]; x += count) {                  \
          count = strip_length(kind, &params.on.grid, x, (int)chunk->high[0]);                     \
          const cd_strip strip = cd_make_strip(&params, x, y, z, count, found);                    \
          formula(&strip);                                                                         \
        }                                                                                          \
  }
#define DEFINE(kernel, formula, cost, kind, maxima)                                                \
  DEFINE_BOX_KERNEL(formula##_on_tile, formula, kind)
CD_STRIP_KERNELS(DEFINE)

void CD_VARIANT_NAME(cd_cpu_filter_groups)(const cd_tile_launch* launch, int threads);
void CD_VARIANT_NAME(cd_cpu_find_rivals)(const cd_tile_launch* launch, int threads);

// ---- Links --------------------------------------------------------------------------------------

// The links of a strip, as a structure of arrays. A closed one has no rate and ends where it
// starts, so that the loops over them need no branch.
typedef struct lanes {
  int64_t ends[6][2][CD_STRIP];
  real rates[6][2][CD_STRIP];
} lanes;

CD_FORMULA void unpack(bool planar, const cd_strip* strip, lanes* links, int i) {
  const cd_tile_args* on = &strip->params->on;
  real_bits words[3] = {0};
  cd_get_words(planar, strip, on->with, i, words);
  CD_UNROLL
  for (int link = 0; link < cd_link_count(planar); link++) {
    const real rate = cd_reals(strip, on->with + link)[i] * strip->params->numbers.factor;
    int64_t offset = 0;
    CD_FOR_AXES(axis, planar)
    offset +=
        cd_link_along(planar, words, link, axis) * (int64_t)(int)cd_stride_along(&on->grid, axis);
    CD_UNROLL
    for (int side = 0; side < 2; side++) {
      const int opens = -(int)cd_is_open(words, link, side);
      links->ends[link][side][i] = (side ? -offset : offset) & opens;
      links->rates[link][side][i] = rate * (real)(opens & 1);
    }
  }
}

// Only the accesses to the far ends are not vectorised.
CD_FORMULA void scatter(bool planar, bool is_flow, const cd_strip* strip) {
  const real* const values = cd_reals(strip, strip->params->on.from);
  real_bits* const sums = cd_words(strip, strip->params->on.to);
  const int gathered = is_flow ? strip->count : 0;
  lanes links;
  real far[CD_STRIP];
  real_bits amounts[CD_STRIP], own[CD_STRIP] = {0};
  CD_EACH(i, strip) unpack(planar, strip, &links, i);
  for (int end = 0; end < 2 * cd_link_count(planar); end++) {
    const int64_t* const ends = links.ends[end / 2][end % 2];
    const real* const rates = links.rates[end / 2][end % 2];
    CD_PRAGMA(GCC unroll 8)
    for (int i = 0; i < gathered; i++)
      far[i] = values[i + ends[i]];
    CD_EACH(i, strip) {
      amounts[i] = is_flow ? cd_flow(rates[i], values[i], far[i]) : cd_rounded_weight(rates[i]);
      own[i] += amounts[i];
    }
    CD_PRAGMA(GCC unroll 8)
    for (int i = 0; i < strip->count; i++)
      sums[i + ends[i]] += is_flow ? -amounts[i] : amounts[i];
  }
  CD_EACH(i, strip) sums[i] += own[i];
}

CD_FORMULA void scatter_flows(const cd_strip* strip) {
  CD_KNOWING(strip->params->on.grid.planar, scatter, true, strip);
}

CD_FORMULA void scatter_weights(const cd_strip* strip) {
  CD_KNOWING(strip->params->on.grid.planar, scatter, false, strip);
}

DEFINE_BOX_KERNEL(scatter_flows_on_tile, scatter_flows, CD_LIGHT)
DEFINE_BOX_KERNEL(scatter_weights_on_tile, scatter_weights, CD_LIGHT)

// ---- Chunks -------------------------------------------------------------------------------------

// Chunks are at least twice the reach wide, so those that are two apart along some axis add to no
// sample in common. That gives eight colours, and the threads take one at a time.
static int colour_of(const cd_chunks* chunks, int64_t number) {
  const int64_t row = number / chunks->chunks[0];
  return (int)(number % chunks->chunks[0] % 2 + row % chunks->chunks[1] % 2 * 2 +
               row / chunks->chunks[1] % 2 * 4);
}

void CD_VARIANT_NAME(cd_cpu_tile_launch)(const cd_tile_launch* given, int threads,
                                         double found[CD_MAXIMA]) {
#define ADDRESS(kernel, formula, ...) [kernel] = formula##_on_tile,
  static box_kernel* const kernels[] = {[CD_SCATTER_WEIGHTS] = scatter_weights_on_tile,
                                        [CD_SCATTER_FLOWS] = scatter_flows_on_tile,
                                        CD_STRIP_KERNELS(ADDRESS)};
  if (given->on.kernel == CD_FILTER_GROUPS)
    CD_VARIANT_NAME(cd_cpu_filter_groups)(given, threads);
  if (given->on.kernel == CD_FIND_RIVALS)
    CD_VARIANT_NAME(cd_cpu_find_rivals)(given, threads);
  if (given->on.kernel >= CD_FILTER_GROUPS)
    return;
  const cd_tile_params params = cd_make_tile_params(given);
  const bool scatters = params.on.kernel >= CD_WALL_CONSTANT_BOXES;
  int64_t shape[3] = {1024, 16, 16}; // the planes that a blur along z reads stay in the cache
  for (int axis = 0; axis < 3; axis++)
    shape[axis] = cd_max(shape[axis], 2 * (int64_t)params.on.reach[axis]);
  const cd_chunks chunks = cd_cut_by_shape(params.on.box, shape);
#pragma omp parallel num_threads((int)cd_clamp(chunks.count, 1, threads))                          \
    reduction(max                                                                                  \
              : found[:CD_MAXIMA])
  {
    const unsigned state = cd_set_floating_point(CD_FLUSH_DENORMALS);
    for (int colour = 0; colour < (scatters ? 8 : 1); colour++) {
#pragma omp for schedule(dynamic)
      for (int64_t i = 0; i < chunks.count; i++)
        if (!scatters || colour_of(&chunks, i) == colour) {
          const cd_box chunk = cd_chunk_of(&chunks, i);
          kernels[params.on.kernel](&params, &chunk, found);
        }
    }
    cd_set_floating_point(state);
  }
}
