// The heat equation: the flux across a face is the difference itself.
#pragma once

#include "models/model.h"

#ifdef CD_REAL_BITS
#include "models/real.h"

CD_FORMULA real cd_linear_conductance(real slope) {
  (void)slope;
  return 1;
}

#else

static inline cd_model cd_describe_linear(const cdiff_settings* settings) {
  (void)settings;
  return (cd_model){.law = CD_LINEAR,
                    .time_power = 2,
                    .weight_power = 2,
                    .stiffness = cd_flux_stiffness,
                    .cost = 1};
}

#endif
