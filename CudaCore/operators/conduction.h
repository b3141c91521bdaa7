// The conduction operator of one component, assembled on the finest level. Samples are joined by
// the conductances of their faces, and each has a diagonal term and a right-hand side, which take
// in the boundary conditions, the held samples beside it, and its source.
//
// Conductivities are fractions of the greatest, and lengths are in finest spacings. All is
// collective.
#pragma once

#include "runtime/levels.h"

// What assembling finds. A sample is anchored if it is joined to a held sample or to a face's
// value.
typedef struct cd_conduction_stats {
  double open;              // the count of the samples that conduct
  double conductivity;      // and the sum of theirs
  int64_t unknown, cut_off; // free samples that are anchored, and those that are not
  bool has_anchor;
  bool has_stray_source; // in a sample that is cut off
  bool has_path;         // from the low face of an axis to its high one, if that is asked for
} cd_conduction_stats;

typedef struct cd_conduction {
  cd_box domain; // whose faces are the boundary; all that lies outside it is a wall
  bool seeks_path;
  cd_levels levels;

  // Assembling fills these in.
  cd_field_source values, conductivities;
  double held[2]; // the least and the greatest value of the held samples and the faces
  cd_conduction_stats found;
} cd_conduction;

// Assembles on levels that are already open, and puts a first guess into the solution.
void cd_assemble_conduction(cd_conduction* self, int component);

// Writes the output, and any flux and marks of filling. It overwrites the operator.
void cd_store_solution(cd_conduction* self);
