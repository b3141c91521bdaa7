// A Chebyshev series of the linear step, written on differences, so that a constant stays exact.
//
// X is a step whose weights are scaled to give it a spectrum within [-1, 1]. The values are T(k),
// the k-th Chebyshev polynomial of X times the input, and the change is d(k) = T(k) - T(k - 1):
//
//   d(1) = (X - 1) T(0)      d(k + 1) = d(k) + 2 (X - 1) T(k)      sum = T(0) + Σ share(k) d(k)
#pragma once

#include "kernels/update.h"

enum { CD_CHANGE, CD_SUM }; // the side fields

typedef struct cd_series_sample {
  real value, change, sum;
} cd_series_sample;

// The weights are those of 2 (X - 1). `change` and `sum` are ignored in the first term, and `sum`
// in a term that does not add.
CD_FORMULA cd_series_sample cd_add_term(cd_medium medium, bool planar,
                                        const cd_real_coefficients* coefficients, bool first,
                                        const real shares[2], const cd_sample* window, bool held,
                                        real change, real sum) {
  const real value = window[CD_CENTRE].u, before = first ? 0 : change;
  const real whole = cd_add_face_fluxes(CD_LINEAR, medium, planar, coefficients, window, before);
  const real after = held ? 0 : first ? whole / 2 : whole;
  const cd_series_sample next = {
      value + after, after, (first ? value : sum) + real_fma(shares[0], before, shares[1] * after)};
  return next;
}
