// The heat equation: the flux across a face is the difference itself.
#pragma once

#include "kernels/real.h"

CD_FORMULA real cd_linear_conductance(real slope) {
  (void)slope;
  return 1;
}
