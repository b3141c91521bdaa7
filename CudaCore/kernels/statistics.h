// One sample's share of the sums in cd_statistic, in double, where squares cannot overflow.
#pragma once

#include "kernels/faces.h"

typedef struct cd_terms {
  double first;
  double second;
} cd_terms;

CD_FORMULA cd_terms cd_statistic_terms(cd_statistic statistic, cd_medium medium,
                                       const double closeness[3], const cd_sample* window) {
  cd_terms terms = {0, 0};
  if (statistic == CD_ROOT_SIZES) {
    terms.first = real_sqrt(window[CD_CENTRE].u);
    terms.second = real_sqrt((real)terms.first);
    return terms;
  }
  CD_FOR_AXES(axis, false) {
    if (statistic == CD_SLOPE_SIZES) {
      const real size =
          real_abs(cd_difference_ahead(medium, window, CD_CENTRE, axis)) * (real)closeness[axis];
      terms.first += size;
      terms.second += real_sqrt(size);
    } else {
      const double slope =
          cd_difference_across(medium, window, CD_CENTRE, axis) * (closeness[axis] / 2);
      terms.first += slope * slope;
    }
  }
  if (statistic == CD_GRADIENT_ENERGY)
    terms.second = medium != CD_OPEN && isnan(window[CD_CENTRE].u) ? (real)0 : (real)1;
  return terms;
}
