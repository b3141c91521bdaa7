// Groups of patches, one to a thread at a time. A matrix's row fills the vector registers, so all
// the algebra is sums of rows.
#include "kernels/patch_groups.h"

#include "backends/cpu/parallel.h"

// Eight vectors hold enough sums to hide an addition's latency, and leave registers for the rest.
#ifdef __AVX__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { VECTORS = 8 };
typedef float vector __attribute__((vector_size(LANES * sizeof(float)), may_alias));

// to = scale * (start + the sum of `count` rows with these weights)
static void add_rows(float* to, const float* start, const float* weights, int64_t apart,
                     const float (*rows)[CD_PATCH], int count, float scale) {
  for (int first = 0; first < CD_PATCH; first += VECTORS * LANES) {
    vector sums[VECTORS];
    CD_UNROLL
    for (int n = 0; n < VECTORS; n++)
      sums[n] = ((const vector*)(start + first))[n];
    for (int row = 0; row < count; row++) {
      CD_UNROLL
      for (int n = 0; n < VECTORS; n++)
        sums[n] += weights[row * apart] * ((const vector*)(rows[row] + first))[n];
    }
    CD_UNROLL
    for (int n = 0; n < VECTORS; n++)
      ((vector*)(to + first))[n] = scale * sums[n];
  }
}

typedef const float (*const_rows)[CD_PATCH];

CD_FORMULA void cd_multiply(cd_matrix a, cd_matrix b) {
  _Alignas(64) static const float zeros[CD_PATCH];
  _Alignas(64) cd_matrix product;
  for (int row = 0; row < CD_PATCH; row++)
    add_rows(product[row], zeros, &a[0][row], CD_PATCH, (const_rows)b, CD_PATCH, 1);
  memcpy(a, product, sizeof product);
}

// Gaussian elimination. The matrix is symmetric, so the column above a pivot gives its row's
// weights.
CD_FORMULA void cd_solve(cd_matrix a, cd_matrix b) {
  float inverse_pivots[CD_PATCH], weights[CD_PATCH];
  for (int row = 0; row < CD_PATCH; row++) {
    for (int above = 0; above < row; above++)
      weights[above] = -a[above][row] * inverse_pivots[above];
    add_rows(a[row], a[row], weights, 1, (const_rows)a, row, 1);
    add_rows(b[row], b[row], weights, 1, (const_rows)b, row, 1);
    inverse_pivots[row] = 1 / a[row][row];
  }
  for (int row = CD_PATCH - 1; row >= 0; row--) {
    CD_SHARED_FOR(n, CD_PATCH) weights[n] = -a[row][n];
    add_rows(b[row], b[row], weights + row + 1, 1, (const_rows)b + row + 1, CD_PATCH - 1 - row,
             inverse_pivots[row]);
  }
}

void CD_VARIANT_NAME(cd_cpu_filter_groups)(const cd_tile_launch* launch, int threads) {
  const cd_tile_params params = cd_make_tile_params(launch);
  const cd_references references = cd_find_references(&params.on);
  CD_PARALLEL_FOR (i, cd_count_references(&references), threads, dynamic) {
    _Alignas(64) cd_group group;
    CD_KNOWING(params.on.patch.is_square, cd_filter_group, &params, &references, (int)i, &group);
  }
}
