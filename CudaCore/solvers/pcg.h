// Conjugate gradients, with a V-cycle for a preconditioner.
#pragma once

#include "runtime/levels.h"

typedef struct cd_pcg_goal {
  double tolerance;        // of the error, as a share of the solution's range
  double energy_tolerance; // as a share of the energy, or 0 if that is not wanted
  double held_range;       // of the held values, which are centred on 0
  double slowness;         // 1 / eigenvalue of the slowest mode that may still be hidden
} cd_pcg_goal;

typedef struct cd_pcg_result {
  bool converged;
  int64_t iterations;
  double error;  // estimated, as a share of the solution's range
  double energy; // that the flows dissipate, if that is wanted
} cd_pcg_result;

// Collective: solves the equations of the finest level, from the guess in its solution.
cd_pcg_result cd_pcg(cd_levels* levels, const cd_pcg_goal* goal);
