// Perona and Malik's model: the linear flux, damped by a function of the slope. Slopes are in units
// of the contrast.
#pragma once

#include "kernels/real.h"

CD_FORMULA real cd_rational_conductance(real slope) {
  return real_reciprocal(real_fma(slope, slope, 1));
}

CD_FORMULA real cd_exponential_conductance(real slope) {
  return real_decay(1, slope * slope);
}

CD_FORMULA real cd_tukey_conductance(real slope) {
  const real root = real_max(real_fma(-slope, slope, 1), 0);
  return root * root;
}

CD_FORMULA real cd_huber_conductance(real slope) {
  return real_reciprocal(real_max(real_abs(slope), 1));
}
