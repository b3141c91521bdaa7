#include "solvers/denoising/dense.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

// Hoare's selection.
double cd_quantile(double* values, int count, double share) {
  const int rank = (int)lround(share * (count - 1));
  for (int low = 0, high = count - 1; low < high;) {
    const double pivot = values[rank];
    int i = low, j = high;
    while (i <= j) {
      while (values[i] < pivot)
        i++;
      while (values[j] > pivot)
        j--;
      if (i <= j) {
        const double kept = values[i];
        values[i++] = values[j];
        values[j--] = kept;
      }
    }
    low = j < rank ? i : low;
    high = rank < i ? j : high;
  }
  return values[rank];
}

// Cholesky's method.
void cd_solve_definite(double* a, double* b, int size) {
  for (int i = 0; i < size; i++) {
    double* const row = a + (ptrdiff_t)i * size;
    for (int j = 0; j <= i; j++) {
      const double* const above = a + (ptrdiff_t)j * size;
      for (int k = 0; k < j; k++)
        row[j] -= row[k] * above[k];
      row[j] = j < i ? row[j] / above[j] : sqrt(row[j]);
      b[i] = j < i ? b[i] - row[j] * b[j] : b[i] / row[j];
    }
  }
  for (int i = size - 1; i >= 0; i--) {
    for (int j = i + 1; j < size; j++)
      b[i] -= a[j * size + i] * b[j];
    b[i] /= a[i * size + i];
  }
}

static void rotate(double* first, double* second, ptrdiff_t step, int count, double angle) {
  const double c = cos(angle), s = sin(angle);
  for (ptrdiff_t i = 0; i < count * step; i += step) {
    const double kept = first[i];
    first[i] = c * kept - s * second[i];
    second[i] = s * kept + c * second[i];
  }
}

// Jacobi's method.
void cd_diagonalize(double* a, double* vectors, int size) {
  enum { MOST_SWEEPS = 30 }; // it takes about 6
  const double negligible = 1e-4;
  for (int i = 0; i < size * size; i++)
    vectors[i] = i % (size + 1) == 0;
  bool has_turned = true;
  for (int sweep = 0; has_turned && sweep < MOST_SWEEPS; sweep++) {
    has_turned = false;
    for (ptrdiff_t p = 0; p < size; p++)
      for (ptrdiff_t q = p + 1; q < size; q++) {
        const double pp = a[p * size + p], qq = a[q * size + q], pq = a[p * size + q];
        if (!(fabs(pq) > negligible * sqrt(fabs(pp * qq))))
          continue;
        const double angle = atan(2 * pq / (qq - pp)) / 2;
        rotate(a + p * size, a + q * size, 1, size, angle);
        rotate(a + p, a + q, size, size, angle);
        rotate(vectors + p * size, vectors + q * size, 1, size, angle);
        has_turned = true;
      }
  }
}
