// The conduction operator of one component, on the finest level. Samples are joined by the
// conductances of their faces, and each has a diagonal term, which takes in the boundary
// conditions, the held samples beside it, the surface, reactions, and what it stores in an implicit
// step.
//
// Conductivities are fractions of the greatest, and lengths are in finest spacings. All is
// collective.
#pragma once

#include "operators/materials.h"
#include "runtime/levels.h"

// A sample is anchored if it is joined to a diagonal term.
typedef struct cd_conduction_stats {
  double open;              // the volume of the samples that conduct, in spacings
  double conductivity;      // and the integral of theirs
  int64_t unknown, cut_off; // free samples that are anchored, and those that are not
  bool has_held;
  bool has_stray_source; // in a sample that is cut off
} cd_conduction_stats;

// What changes with time.
typedef struct cd_loads {
  double on_sources, on_values; // factors
  double storage_rate;          // what a sample of the greatest capacity adds to its diagonal term
} cd_loads;

typedef struct cd_conduction {
  cd_levels levels;
  const cd_materials* materials;
  cd_loads loads;
  cd_field_source values;
  double held[2];  // the least and the greatest value that is held, or that anything draws towards
  double diagonal; // the sum of the diagonal terms, if the matrix is stored
  cd_conduction_stats found;
} cd_conduction;

// Loads the medium and assembles its matrix. If it stores heat, that waits for a step, and the
// solution starts as the input. All that lies outside the domain must be a wall. Close the levels
// whether or not this succeeds.
cdiff_status cd_open_conduction(cd_conduction* self, cd_job* job, const cd_materials* materials,
                                int component, cd_box domain, cdiff_type real_type);

// Stores the matrix for the present loads.
void cd_assemble_matrix(cd_conduction* self);

// Adds to a launch the numbers of the medium, of its boundary conditions and of the loads.
cd_level_launch cd_in_medium(const cd_conduction* self, cd_level_launch launch);

// These two need the unknowns to be known. The first also finds what is cut off.
void cd_count_samples(cd_conduction* self);
void cd_guess_solution(cd_conduction* self);

// The flow into a unit of volume that a difference of 1 drives through a conductance of 1.
double cd_unit_of_flow(const cd_materials* materials, const cd_problem* problem);

// Whether anything but neighbours and held values acts on a sample.
bool cd_has_weak_anchors(const cd_materials* materials, const cd_problem* problem);

// ---- Results, from a solution whose halos are filled --------------------------------------------

// Adds to all unknowns the constant that cancels the sum of the residuals, so that the flows
// balance.
void cd_cancel_imbalance(cd_conduction* self, double imbalance);

// The integral of the flow along an axis, for a drop of 1 in the input's units.
double cd_total_flow(cd_conduction* self, int axis);

void cd_report_balance(cd_conduction* self);

// Writes the output, and any flux and marks of filling. It overwrites the scratch memory.
void cd_store_solution(cd_conduction* self);
