// Perona and Malik's model: the linear flux, damped by a function of slope / contrast.
#pragma once

#include "models/real.h"

#include "models/model.h"

CD_FORMULA real cd_edge_function(cd_law law, real s) {
  switch (law) {
  case CD_RATIONAL: return real_reciprocal(real_fma(s, s, 1));
  case CD_EXPONENTIAL: return real_decay(1, s * s);
  case CD_HUBER: return real_reciprocal(real_max(real_abs(s), 1));
  default: {
    const real tukey_root = real_max(real_fma(-s, s, 1), 0);
    return tukey_root * tukey_root;
  }
  }
}
