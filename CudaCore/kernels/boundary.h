// What a boundary condition adds to the conduction operator, in steady states and in time alike.
#pragma once

#include "grid/boundary.h"
#include "kernels/real.h"

// The flow into a sample of value u is conductance * (value - u).
typedef struct cd_coupling {
  real conductance, value;
} cd_coupling;

// `inner` is the conductance from the sample's centre to the face, and through any film.
CD_FORMULA cd_coupling cd_boundary_coupling(const real face[CD_FACE_NUMBERS], real inner) {
  const cd_coupling coupling = {face[CD_HAS_VALUE] * inner, face[CD_FACE_VALUE]};
  return coupling;
}
