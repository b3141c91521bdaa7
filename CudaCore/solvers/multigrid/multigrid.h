// Multigrid by aggregation, as a preconditioner for the finest level's matrix. All is collective.
#pragma once

#include "runtime/coarse_level.h"

enum { CD_MOST_LEVELS = 64 };

// Zero holds nothing.
typedef struct cd_multigrid {
  cd_levels* levels;
  cd_coarse_level* coarse; // from the finest
  int count;
  int visits[CD_MOST_LEVELS]; // of a level, for each of the finer one
  cd_graph coarsest;          // on the host
  void* inverse;              // of the coarsest level's matrix, in working memory
  double* rhs_of_ranks;       // a buffer for the first whole level
  bool spans[3];              // some joined samples touch both ends of that axis of the domain
} cd_multigrid;

// Makes the coarse levels. Since aggregates hang together, that also finds what is joined, and
// samples that nothing anchors stop being unknowns unless they are to be kept. Release the
// multigrid whether or not the levels' status is good.
void cd_set_up_multigrid(cd_multigrid* self, cd_levels* levels, bool keeps_floating);
void cd_release_multigrid(cd_multigrid* self);

// Brings the coarse levels up to date, after the finest level's diagonal terms have changed.
void cd_update_diagonals(cd_multigrid* self);

// Inverts the coarsest level's matrix. It is not collective.
void cd_upload_inverse(cd_multigrid* self);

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
