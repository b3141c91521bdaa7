// A multigrid V-cycle, which turns a residual into an estimate of the error. All is collective.
#pragma once

#include "runtime/levels.h"

// Derives the equations of all levels from those of the finest.
void cd_set_up_vcycle(cd_levels* levels);

// Two measures of the correction z that a cycle made from the residual r.
typedef struct cd_correction {
  double product; // r . z
  double size;    // the greatest |z|
} cd_correction;

// Runs a cycle, from the finest level's CD_RESIDUAL to its CD_CORRECTION.
cd_correction cd_vcycle(cd_levels* levels);
