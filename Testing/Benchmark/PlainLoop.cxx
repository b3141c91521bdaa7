// The peer of the CPU back end: the loop that anyone would write, built with -O3 -march=native.
#include <cstdint>

void plainStep(const float* __restrict u, float* __restrict v, int64_t n, float rate) {
#pragma omp parallel for
  for (int64_t z = 1; z < n - 1; z++)
    for (int64_t y = 1; y < n - 1; y++)
      for (int64_t x = 1; x < n - 1; x++) {
        const int64_t i = (z * n + y) * n + x;
        v[i] = u[i] + rate * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] +
                              u[i + n * n] - 6 * u[i]);
      }
}
