// The conduction operator in time, by implicit steps, for each component in turn.
#pragma once

#include "operators/conduction.h"
#include "solvers/curve.h"

typedef struct cd_transient_spec {
  double time;                  // of the output
  double tolerance;             // of its error, as a share of the range that the solution has had
  const cd_heat_settings* heat; // or NULL
  cd_curve on_sources, on_values;
  uint64_t key; // of all but the time, if a later run may go on from this one; or else 0
} cd_transient_spec;

// A rough cost of a sample in linear steps, which only chooses the back end.
enum { CD_TRANSIENT_COST = 10000 };

// Collective: opens the input if it needs to, and writes the outputs and the report.
cdiff_status cd_solve_transient(cd_job* job, const cd_transient_spec* spec);
