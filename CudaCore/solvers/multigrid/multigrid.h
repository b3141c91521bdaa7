// Multigrid by aggregation, as a preconditioner for the finest level's matrix. All is collective.
#pragma once

#include "runtime/coarse_level.h"

enum { CD_MOST_LEVELS = 64 };

// Zero holds nothing.
typedef struct cd_multigrid {
  cd_levels* levels;
  cd_coarse_level* coarse; // from the finest
  int count;
  cd_memory_taken before;     // by the levels, without these
  int visits[CD_MOST_LEVELS]; // of a level, for each of the finer one
  void* inverse;              // of the coarsest level's matrix, in working memory
  double* rhs_of_ranks;       // a buffer for the first whole level
  bool spans[3];              // some joined samples touch both ends of that axis of the domain
} cd_multigrid;

// Makes the coarse levels. Since aggregates hang together, that also finds what is joined, and
// samples that nothing anchors stop being unknowns unless they are to be kept. Release the
// multigrid before the levels, whether or not their status is good.
void cd_set_up_multigrid(cd_multigrid* self, cd_levels* levels, bool keeps_floating);
void cd_release_multigrid(cd_multigrid* self);

// The numbers that the finest level's kernels need.
cd_level_launch cd_on_finest(const cd_multigrid* self, cd_level_kernel kernel);

// Measures of a residual r, and of the correction z that a cycle makes from it.
typedef struct cd_correction {
  double product;  // r . z
  double residual; // the greatest |r|
  double size;     // the greatest |z|
} cd_correction;

// Runs a cycle on the scaled residual. The direction becomes z plus itself times the ratio of the
// new product to the last, as conjugate gradients want it.
cd_correction cd_cycle_into_direction(const cd_multigrid* self, double last_product);
