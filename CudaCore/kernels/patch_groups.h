// The second estimate (non-local Bayes; Lebrun, Buades and Morel, 2013). The 64 patches near a
// reference that are most like it are taken for draws from one normal distribution, whose
// covariance C comes from the first estimate. With N as that of the noise, the noise in a patch y
// is expected to be N (C + N)^-1 (y - mean).
//
// A block of GPU threads, or one CPU thread, filters a group.
#pragma once

#include "kernels/patch_sums.h"

// Loops that a group's threads share: a plain one, one that a CPU vectorises, and two over the
// entries of a matrix. The last has the column `first + run`, so that a CPU can take a row of a
// patch at once.
#ifdef __CUDACC__
enum { CD_GROUP_THREADS = 256 };
#define CD_SHARED_LOOP(i, count) for (int i = threadIdx.x; i < (count); i += CD_GROUP_THREADS)
#define CD_SHARED_FOR CD_SHARED_LOOP
#define CD_SHARED_ENTRIES(row, column)                                                             \
  CD_PRAGMA(unroll 4)                                                                              \
  for (int row = threadIdx.x / CD_PATCH, column = threadIdx.x % CD_PATCH; row < CD_PATCH;          \
       row += CD_GROUP_THREADS / CD_PATCH)
#define CD_SHARED_RUNS(row, count, first, side, run)                                               \
  CD_SHARED_ENTRIES(row, first)                                                                    \
  for (int run = 0; run < (row < (count)); run++)
#define CD_BARRIER() __syncthreads()
#define CD_ADD_SHARED(sum, amount) atomicAdd(&(sum), amount)
#define CD_EXCLUSIVE
#else
#define CD_SHARED_LOOP(i, count) for (int i = 0; i < (count); i++)
#define CD_SHARED_FOR(i, count)                                                                    \
  CD_PRAGMA(omp simd)                                                                              \
  CD_SHARED_LOOP(i, count)
#define CD_SHARED_ENTRIES(row, column)                                                             \
  CD_SHARED_LOOP(row, CD_PATCH)                                                                    \
  CD_SHARED_FOR(column, CD_PATCH)
#define CD_SHARED_RUNS(row, count, first, side, run)                                               \
  CD_SHARED_LOOP(row, count)                                                                       \
  CD_UNROLL                                                                                        \
  for (int first = 0; first < CD_PATCH; first += (side))                                           \
  CD_SHARED_FOR(run, side)
#define CD_BARRIER() ((void)0)
#define CD_ADD_SHARED(sum, amount) ((sum) += (amount))
#define CD_EXCLUSIVE CD_PRAGMA(omp critical(cd_patch_sums))
#endif

enum {
  CD_GROUP = CD_PATCH, // patches, so that all matrices have one size
  CD_LEAST_GROUP = 8,  // fewer leave the first estimate as it is
  CD_MOST_WINDOW = 1000,
  CD_MOST_CANDIDATES = 344,
  CD_INDEX_BITS = 10, // of a place in the window
  CD_WINDOW_QUANTA = 1024
};

typedef float cd_matrix[CD_PATCH][CD_PATCH];

// What the threads of a group share. Values are in the reference's sigmas, from its first sample.
typedef struct cd_group {
  cd_matrix a;
  union {
    cd_matrix b;
    float distances[CD_MOST_WINDOW];
    int sums[2][CD_MOST_WINDOW]; // of the noise's weighted estimates, and of their weights
  };
  float pilot[CD_MOST_WINDOW], noisy[CD_MOST_WINDOW], sigma[CD_MOST_WINDOW]; // NaN past the grid
  uint32_t keys[CD_MOST_CANDIDATES];
  int members[CD_GROUP];  // where they start in the window
  float means[CD_PATCH];  // these three by the sample of a patch
  float scales[CD_PATCH]; // 1 over the root mean square of sigma
  float partial[CD_PATCH];
  int taper[CD_PATCH];
  float covariance[CD_PATCH]; // of the noise, by lag
} cd_group;

// Each back end defines these, with a barrier at either end.
CD_FORMULA void cd_multiply(cd_matrix a, cd_matrix b); // a = transpose(a) b, where b may be a
CD_FORMULA void cd_solve(cd_matrix a, cd_matrix b);    // b = inverse(a) b; a is definite, and lost

// ---- References ---------------------------------------------------------------------------------

// They start on a lattice of the whole image, whatever the tile. Along the patch's own axes.
typedef struct cd_references {
  int first[3], count[3];
} cd_references;

// The last start of a patch along one of its axes, in the image.
static inline CD_HOST_DEVICE int cd_last_start(const cd_tile_args* on, int axis) {
  return (int)cd_box_size(&on->image, on->patch.axes[axis]) -
         cd_patch_side(on->patch.is_square, axis);
}

// The points of the lattice in the launch's box, up to the first at or past the last start.
static inline cd_references cd_find_references(const cd_tile_args* on) {
  cd_references found;
  for (int axis = 0; axis < 3; axis++) {
    const int along = on->patch.axes[axis], stride = cd_reference_stride(on->patch.is_square, axis);
    const int64_t low = on->box.low[along] - on->image.low[along];
    const int64_t high =
        cd_min(low + cd_box_size(&on->box, along), cd_last_start(on, axis) + stride);
    found.first[axis] = (int)cd_divide_up(low, stride);
    found.count[axis] = (int)cd_max(cd_divide_up(high, stride) - found.first[axis], 0);
  }
  return found;
}

static inline int cd_count_references(const cd_references* references) {
  return references->count[0] * references->count[1] * references->count[2];
}

// ---- The search window --------------------------------------------------------------------------

// The place in the window of item `n` of a box with this side.
CD_FORMULA int cd_in_window(bool is_square, int side, int n) {
  const int window = cd_search_window(is_square, 0);
  return n % side + (n / side % side + n / side / side * window) * window;
}

CD_FORMULA int cd_box_items(bool is_square, int side) {
  return side * side * (is_square ? 1 : side);
}

// Where a sample of the window with this corner lies in a field, or -1 if it is past the grid.
CD_FORMULA int64_t cd_place_in_field(bool is_square, const cd_tile_args* on, const int corner[3],
                                     int n) {
  const int window = cd_search_window(is_square, 0);
  const int within[3] = {n % window, n / window % window, n / window / window};
  int64_t place = 0;
  bool is_inside = true;
  CD_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const int at = corner[axis] + within[axis], along = on->patch.axes[axis];
    is_inside &= (unsigned)at < (unsigned)on->grid.size[along];
    place += at * cd_stride_along(&on->grid, along);
  }
  return is_inside ? place : -1;
}

CD_FORMULA const real* cd_field_at(const cd_tile_args* on, int field) {
  return (const real*)on->fields + field * on->field_samples;
}

// A sample's weight in its patch, of at most 64. Less at the ends leaves no trace of the patches.
CD_FORMULA int cd_taper(bool is_square, int n) {
  const int side = cd_patch_side(is_square, 0);
  int taper = 64;
  for (int axis = 0; axis < 3 - is_square; axis++, n /= side)
    taper = n % side == 0 || n % side == side - 1 ? taper * 2 / 5 : taper;
  return taper;
}

// Returns false if the reference starts past the grid.
CD_FORMULA bool cd_load_window(bool is_square, const cd_tile_params* params, const int corner[3],
                               int reference, cd_group* group) {
  const cd_tile_args* on = &params->on;
  const real *const noisy = cd_field_at(on, on->from), *const pilot = cd_field_at(on, on->to - 1);
  const real* const inverse_sigma = cd_field_at(on, on->with);
  const int64_t first = cd_place_in_field(is_square, on, corner, reference);
  if (first < 0)
    return false;
  const real origin = pilot[first], scale = inverse_sigma[first];
  CD_SHARED_FOR(n, cd_box_items(is_square, cd_search_window(is_square, 0))) {
    const int64_t place = cd_place_in_field(is_square, on, corner, n);
    group->pilot[n] = place < 0 ? NAN : (float)((pilot[place] - origin) * scale);
    group->noisy[n] = place < 0 ? NAN : (float)((noisy[place] - origin) * scale);
    group->sigma[n] = place < 0 ? NAN : (float)(scale * real_reciprocal(inverse_sigma[place]));
  }
  CD_SHARED_LOOP(n, CD_PATCH) {
    group->covariance[n] = (float)params->numbers.covariance[n];
    group->taper[n] = cd_taper(is_square, n);
    group->members[n] = -1;
  }
  CD_BARRIER();
  return true;
}

// ---- Matching -----------------------------------------------------------------------------------

// Lists the patches that are nearest to the reference and have no wall, with itself first, and
// returns their count. That is 0 if the reference has a wall.
CD_FORMULA int cd_find_members(bool is_square, int reference, cd_group* group) {
  const int side = cd_patch_side(is_square, 0), across = 2 * cd_search_radius(is_square, 0) + 1;
  const int candidates = cd_box_items(is_square, across);
  // Every place up to the last candidate's, since consecutive ones load fastest.
  CD_SHARED_FOR(start, 2 * reference + 1) {
    float even = 0, odd = 0; // two chains of additions overlap
    CD_UNROLL
    for (int n = 0; n < CD_PATCH; n += 2) {
      const int at = cd_in_window(is_square, side, n);
      const float first = group->pilot[start + at] - group->pilot[reference + at];
      const float second = group->pilot[start + at + 1] - group->pilot[reference + at + 1];
      even = cd_fmaf(first, first, even);
      odd = cd_fmaf(second, second, odd);
    }
    group->distances[start] = even + odd;
  }
  CD_BARRIER();
  if (isnan(group->distances[reference]))
    return 0;

  // A key is a distance with its last bits replaced by the place, so no two are equal.
  const uint32_t place_bits = (1U << CD_INDEX_BITS) - 1, infinite = 0x7F800000;
  CD_SHARED_FOR(n, CD_MOST_CANDIDATES) {
    const int start = cd_in_window(is_square, across, n);
    uint32_t bits = infinite;
    if (n < candidates)
      memcpy(&bits, &group->distances[start], sizeof bits);
    bits = start == reference ? 0 : bits >= infinite ? infinite : bits + place_bits + 1;
    group->keys[n] = (bits & ~place_bits) | (start & place_bits);
  }
  CD_BARRIER();
  CD_SHARED_LOOP(n, candidates) {
    const int key = (int)group->keys[n];
    int rank = 0;
    for (int other = 0; other < CD_MOST_CANDIDATES; other++)
      rank += (int)group->keys[other] < key;
    if (rank < CD_GROUP && (uint32_t)key < infinite)
      group->members[rank] = (int)(key & place_bits);
  }
  CD_BARRIER();
  int count = CD_GROUP;
  while (group->members[count - 1] < 0)
    count--;
  return count;
}

// ---- Filtering ----------------------------------------------------------------------------------

// Copies the members out of a window, one to a row. Rows with no member are 0.
CD_FORMULA void cd_gather(bool is_square, const cd_group* group, int count, const float* window,
                          cd_matrix rows) {
  CD_BARRIER();
  const int side = cd_patch_side(is_square, 0);
  CD_SHARED_RUNS(member, count, first, side, run)
  rows[member][first + run] =
      window[group->members[member] + cd_in_window(is_square, side, first) + run];
  CD_SHARED_FOR(n, (CD_GROUP - count) * CD_PATCH) rows[count + n / CD_PATCH][n % CD_PATCH] = 0;
  CD_BARRIER();
}

// The mean of each column, or of its squares.
CD_FORMULA void cd_average_rows(bool squares, cd_matrix rows, int count, float* means) {
  CD_SHARED_FOR(n, CD_PATCH) {
    float sum = 0;
    CD_UNROLL
    for (int member = 0; member < CD_GROUP; member++)
      sum = cd_fmaf(rows[member][n], squares ? rows[member][n] : 1, sum);
    means[n] = sum / (float)count;
  }
  CD_BARRIER();
}

CD_FORMULA float cd_sum_partial(const cd_group* group) {
  float sum = 0;
  CD_BARRIER();
  for (int n = 0; n < CD_PATCH; n++)
    sum += group->partial[n];
  return sum;
}

// Leaves (C + N)^-1 N in b, with each sample of a patch in its own sigmas. Returns the group's
// weight, which is less the more noise it keeps.
CD_FORMULA float cd_find_filter(bool is_square, cd_group* group, int count) {
  const float jitter = 1e-6F; // of the trace: keeps the matrix definite in float
  cd_gather(is_square, group, count, group->sigma, group->a);
  cd_average_rows(true, group->a, count, group->scales);
  CD_SHARED_FOR(n, CD_PATCH) group->scales[n] = 1 / sqrtf(group->scales[n]);
  cd_gather(is_square, group, count, group->pilot, group->a);
  cd_average_rows(false, group->a, count, group->means);
  CD_SHARED_ENTRIES(member, n)
  group->a[member][n] =
      member < count ? (group->a[member][n] - group->means[n]) * group->scales[n] : 0;
  cd_multiply(group->a, group->a);

  CD_SHARED_FOR(n, CD_PATCH) group->partial[n] = group->a[n][n];
  const float loading = jitter * cd_sum_partial(group);
  const int side[3] = {cd_patch_side(is_square, 0), cd_patch_side(is_square, 1),
                       cd_patch_side(is_square, 2)};
  CD_SHARED_ENTRIES(row, n) {
    group->b[row][n] = (float)count * group->covariance[cd_lag_between(side, row, n)];
    group->a[row][n] += group->b[row][n] + (row == n ? loading : 0);
  }
  cd_solve(group->a, group->b);

  cd_average_rows(true, group->b, 1, group->partial);
  CD_SHARED_FOR(n, CD_PATCH) group->partial[n] += 1 - 2 * group->b[n][n];
  return 1 / (1 + fabsf(cd_sum_partial(group))); // the sum of the squares of I - b
}

// Leaves the noise of each member in a row of a.
CD_FORMULA void cd_estimate_noise(bool is_square, cd_group* group, int count) {
  cd_gather(is_square, group, count, group->noisy, group->a);
  cd_average_rows(false, group->a, count, group->means);
  CD_SHARED_ENTRIES(n, member) {
    const int at = cd_in_window(is_square, cd_patch_side(is_square, 0), n);
    const float value = member < count ? group->noisy[group->members[member] + at] : 0;
    group->a[n][member] = (value - group->means[n]) * group->scales[n];
  }
  cd_multiply(group->a, group->b);
}

// The members overlap, so they are summed in the window before that is added to the fields.
CD_FORMULA void cd_add_group(bool is_square, const cd_tile_args* on, const int corner[3],
                             cd_group* group, int count, float weight) {
  const int samples = cd_box_items(is_square, cd_search_window(is_square, 0));
  const int side = cd_patch_side(is_square, 0);
  CD_SHARED_FOR(n, CD_PATCH) group->scales[n] = CD_WINDOW_QUANTA / group->scales[n];
  CD_SHARED_FOR(n, samples) group->sums[0][n] = group->sums[1][n] = 0;
  CD_BARRIER();
  CD_SHARED_RUNS(member, count, first, side, run) {
    const int at = group->members[member] + cd_in_window(is_square, side, first) + run;
    const int n = first + run, taper = group->taper[n];
    const float noise = group->a[member][n] * group->scales[n];
    CD_ADD_SHARED(group->sums[0][at], taper * cd_round_within(noise, 0x1p18F));
    CD_ADD_SHARED(group->sums[1][at], taper);
  }
  CD_BARRIER();
  real_bits* const sums = (real_bits*)cd_field_at(on, on->to);
  CD_EXCLUSIVE
  CD_SHARED_LOOP(n, samples) {
    const float cover = (float)group->sums[1][n];
    if (cover > 0)
      cd_add_estimate(sums + cd_place_in_field(is_square, on, corner, n), on->field_samples,
                      1 + (int)(weight * cover),
                      (float)group->sums[0][n] / (cover * CD_WINDOW_QUANTA * group->sigma[n]));
  }
}

// Filters the group of one of the references. The first estimate is in the field before the sums.
CD_FORMULA void cd_filter_group(bool is_square, const cd_tile_params* params,
                                const cd_references* references, int number, cd_group* group) {
  const cd_tile_args* on = &params->on;
  int corner[3]; // of the window, in the grid
  CD_UNROLL
  for (int axis = 0; axis < 3; number /= references->count[axis++]) {
    const int point = references->first[axis] + number % references->count[axis];
    corner[axis] = (int)(cd_min((int64_t)point * cd_reference_stride(is_square, axis),
                                cd_last_start(on, axis)) +
                         on->image.low[on->patch.axes[axis]] - cd_search_radius(is_square, axis));
  }
  const int across = 2 * cd_search_radius(is_square, 0) + 1;
  const int reference = cd_in_window(is_square, across, cd_box_items(is_square, across) / 2);
  if (!cd_load_window(is_square, params, corner, reference, group))
    return;
  const int count = cd_find_members(is_square, reference, group);
  if (count < CD_LEAST_GROUP)
    return;
  const float weight = cd_find_filter(is_square, group, count);
  cd_estimate_noise(is_square, group, count);
  cd_add_group(is_square, on, corner, group, count, weight);
}
