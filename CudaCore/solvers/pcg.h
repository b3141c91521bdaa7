// Conjugate gradients, with a multigrid cycle for a preconditioner.
#pragma once

#include "solvers/multigrid/multigrid.h"

typedef struct cd_pcg_goal {
  double tolerance;      // of the error, as a share of the solution's range
  double held_range;     // of the held values, which are centred on 0
  bool counts_from_zero; // the range takes in 0
  bool has_flux; // then each sample's flows must also balance, to that share of the greatest

  // The energy is what the flows dissipate, in a problem that has no sources.
  double energy_tolerance; // as a share of it, or 0 if it is not wanted
  double least_energy;     // below this it counts as 0
  double flow_tolerance;   // of the total flows, as a share of the energy, or 0 if not wanted
} cd_pcg_goal;

typedef struct cd_pcg_result {
  bool converged;
  int64_t iterations;
  double error; // estimated, as a share of the solution's range
  double energy;
  double range;     // of the solution, as the tolerance counts it
  double imbalance; // the sum of the residuals
} cd_pcg_result;

// Collective: solves the equations of the finest level, from the guess in its solution. The launch
// is that of CD_FIND_RESIDUAL. It leaves the solution's halos filled.
cd_pcg_result cd_pcg(const cd_multigrid* multigrid, const cd_level_launch* find_residual,
                     const cd_pcg_goal* goal);
