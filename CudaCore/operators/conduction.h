// The conduction operator of one component, on the finest level. Samples are joined by the
// conductances of their faces, and each has a diagonal term, which takes in the boundary conditions
// and the held samples beside it.
//
// Conductivities are fractions of the greatest, and lengths are in finest spacings. All is
// collective.
#pragma once

#include "runtime/levels.h"

// A sample is anchored if it is joined to a held sample or to a face's value.
typedef struct cd_conduction_stats {
  double open;              // the count of the samples that conduct
  double conductivity;      // and the sum of theirs
  int64_t unknown, cut_off; // free samples that are anchored, and those that are not
  bool has_held;
  bool has_stray_source; // in a sample that is cut off
} cd_conduction_stats;

typedef struct cd_conduction {
  cd_levels levels;
  cd_field_source values, conductivities;
  double held[2]; // the least and the greatest value of the held samples and the faces
  cd_conduction_stats found;
} cd_conduction;

// Loads the medium and assembles its matrix. All that lies outside the domain must be a wall. Close
// the levels whether or not this succeeds.
cdiff_status cd_open_conduction(cd_conduction* self, cd_job* job, int component, cd_box domain,
                                cdiff_type real_type);

// Adds to a launch the boundary conditions, and the rotation to the world's axes.
cd_level_launch cd_in_medium(const cd_conduction* self, cd_level_launch launch);

// Puts a first guess into the solution, once the unknowns are known.
void cd_guess_solution(cd_conduction* self);

// The sum of the flows through the faces along an axis, for a drop of 1 in the input's units.
double cd_total_flow(cd_conduction* self, int axis);

// Writes the output, and any flux and marks of filling.
void cd_store_solution(cd_conduction* self);
