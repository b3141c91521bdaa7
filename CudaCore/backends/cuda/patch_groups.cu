// Groups of patches, one to a block. For the algebra, each thread holds 4 x 4 entries of a matrix
// in registers, so that two wide reads of shared memory feed 16 multiply-adds.
//
//             columns ->
//   rows   [  0 ][  1 ] ... [ 15 ]      by thread
//     |    [ 16 ][ 17 ] ... [ 31 ]
//     v     ...
#include "backends/cuda/indexing.cuh"
#include "kernels/patch_groups.h"

namespace {

constexpr int SIDE = 4, ACROSS = CD_PATCH / SIDE;
static_assert(ACROSS * ACROSS == CD_GROUP_THREADS);

struct alignas(16) Four {
  float at[SIDE];
};

struct Entries {
  Four rows[SIDE];
};

__device__ int row_of_thread() {
  return threadIdx.x / ACROSS;
}

__device__ int column_of_thread() {
  return threadIdx.x % ACROSS;
}

__device__ Four& four_of(float* row, int number) {
  return reinterpret_cast<Four*>(row)[number];
}

__device__ Entries load(cd_matrix matrix) {
  Entries entries;
  CD_UNROLL
  for (int i = 0; i < SIDE; i++)
    entries.rows[i] = four_of(matrix[SIDE * row_of_thread() + i], column_of_thread());
  return entries;
}

// Once no thread reads the matrix any more.
__device__ void store(const Entries& entries, cd_matrix matrix) {
  __syncthreads();
  CD_UNROLL
  for (int i = 0; i < SIDE; i++)
    four_of(matrix[SIDE * row_of_thread() + i], column_of_thread()) = entries.rows[i];
  __syncthreads();
}

__device__ void add_outer_product(Entries& entries, const Four left, const Four right) {
  CD_UNROLL
  for (int i = 0; i < SIDE; i++) {
    CD_UNROLL
    for (int j = 0; j < SIDE; j++)
      entries.rows[i].at[j] = fmaf(left.at[i], right.at[j], entries.rows[i].at[j]);
  }
}

} // namespace

CD_FORMULA void cd_multiply(cd_matrix a, cd_matrix b) {
  __syncthreads();
  Entries product = {};
#pragma unroll 16
  for (int k = 0; k < CD_PATCH; k++)
    add_outer_product(product, four_of(a[k], row_of_thread()), four_of(b[k], column_of_thread()));
  store(product, a);
}

// Gauss-Jordan elimination. Each step publishes the pivot's row and column in places that the step
// before did not use, and so needs one barrier.
CD_FORMULA void cd_solve(cd_matrix a, cd_matrix b) {
  __syncthreads();
  Entries left = load(a), right = load(b);
  Four pivots = {};
  __syncthreads();
#pragma unroll 1
  for (int outer = 0; outer < ACROSS; outer++) {
    const bool has_row = row_of_thread() == outer;
    CD_UNROLL
    for (int inner = 0; inner < SIDE; inner++) {
      float *const left_row = a[inner % 2], *const right_row = a[2 + inner % 2];
      float* const column = a[4 + inner % 2];
      if (has_row) {
        four_of(left_row, column_of_thread()) = left.rows[inner];
        four_of(right_row, column_of_thread()) = right.rows[inner];
      }
      if (column_of_thread() == outer)
        four_of(column, row_of_thread()) = {left.rows[0].at[inner], left.rows[1].at[inner],
                                            left.rows[2].at[inner], left.rows[3].at[inner]};
      __syncthreads();
      const float inverse_pivot = __fdividef(1, left_row[SIDE * outer + inner]);
      Four weights = four_of(column, row_of_thread());
      CD_UNROLL
      for (int i = 0; i < SIDE; i++)
        weights.at[i] *= -inverse_pivot;
      if (has_row) {
        weights.at[inner] = 0;
        pivots.at[inner] = inverse_pivot;
      }
      add_outer_product(left, weights, four_of(left_row, column_of_thread()));
      add_outer_product(right, weights, four_of(right_row, column_of_thread()));
    }
  }
  CD_UNROLL
  for (int i = 0; i < SIDE; i++) {
    CD_UNROLL
    for (int j = 0; j < SIDE; j++)
      right.rows[i].at[j] *= pivots.at[i];
  }
  store(right, b);
}

namespace {

constexpr int BLOCKS = 4; // on a multiprocessor, as many as an H100's shared memory holds

template <bool IS_SQUARE>
__global__ void __launch_bounds__(CD_GROUP_THREADS, BLOCKS)
    filter_groups(const __grid_constant__ cd_tile_params params, const cd_references references) {
  __shared__ alignas(16) cd_group group;
  cd_filter_group(IS_SQUARE, &params, &references, blockIdx.x, &group);
}

} // namespace

extern "C" void CD_REAL_NAME(cd_launch_groups)(const cd_tile_launch* launch, cudaStream_t stream) {
  const cd_references references = cd_find_references(&launch->on);
  const auto kernel = launch->on.patch.is_square ? filter_groups<true> : filter_groups<false>;
  if (const int count = cd_count_references(&references))
    kernel<<<count, CD_GROUP_THREADS, 0, stream>>>(cd_make_tile_params(launch), references);
}
