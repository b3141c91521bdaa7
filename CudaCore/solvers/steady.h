// The steady state of the conduction operator, for each component in turn.
#pragma once

#include "operators/conduction.h"

typedef struct cd_steady_spec {
  double tolerance;             // of the error, as a share of the solution's range
  double energy_tolerance;      // as a share of the energy, or 0 if that is not wanted
  double flow_tolerance;        // likewise, of the total flows along all axes
  cdiff_type real_type;         // that the input calls for; the solver may take a wider one
  cd_box domain;                // as the operator has it, or empty for all of the image
  const cd_heat_settings* heat; // or NULL; with them, the report gets the balance
  const char* unanchored;       // the error if nothing is held, or NULL if that is none
  const char* stalled;          // ends the advice of the error if the solver stalls
} cd_steady_spec;

// This describes the last component, except that what is cut off is the most of any component.
typedef struct cd_steady_result {
  cd_conduction_stats found;
  // If they are wanted, and 0 if no path leads along the driven axis.
  double energy;   // that the flows dissipate
  double flows[3]; // the sums over the faces along each axis
} cd_steady_result;

// A rough cost of a sample in linear steps, which only chooses the back end.
enum { CD_STEADY_COST = 2000 };

// The ratio of the best face conductance to the worst. Walls can force a path along the weakest
// axis, so with them the spacings count too.
double cd_contrast_of(const cd_materials* materials, const cd_problem* problem, bool has_walls);

// Fails if the arithmetic cannot resolve it.
cdiff_status cd_check_contrast(const cd_materials* materials, const cd_job* job);

cdiff_type cd_real_type_of_steady(cdiff_type of_input, double contrast, double tolerance);

// Collective, on a job with its statistics: writes the outputs, and adds the iterations to the
// report.
cdiff_status cd_solve_steady(cd_job* job, const cd_steady_spec* spec, cd_steady_result* result);
