// Sums and maxima over a warp or a block of CD_BLOCK_THREADS. Their order is fixed, so a sum has
// the same bits in every run.
#pragma once

#include "backends/cuda/indexing.cuh"

static __device__ inline double merge(bool is_sum, double a, double b) {
  return is_sum ? a + b : b > a ? b : a;
}

// The result is in the warp's first lane.
static __device__ inline double reduce_in_warp(bool is_sum, double own) {
  for (int distance = CD_WARP / 2; distance > 0; distance /= 2)
    own = merge(is_sum, own, __shfl_down_sync(~0u, own, distance));
  return own;
}

// `own` holds SUMS terms and then MAXIMA candidates. Thread i calls publish(i, result of entry i).
template <int SUMS, int MAXIMA, class Publish>
__device__ void reduce_in_block(const double* own, Publish publish) {
  __shared__ double of_warps[WARPS][SUMS + MAXIMA];
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  CD_UNROLL
  for (int i = 0; i < SUMS + MAXIMA; i++) {
    const double of_warp = reduce_in_warp(i < SUMS, own[i]);
    if (thread % CD_WARP == 0)
      of_warps[thread / CD_WARP][i] = of_warp;
  }
  __syncthreads();
  if (thread < SUMS + MAXIMA) {
    double result = of_warps[0][thread];
    for (int warp = 1; warp < WARPS; warp++)
      result = merge((int)thread < SUMS, result, of_warps[warp][thread]);
    publish(thread, result);
  }
}
