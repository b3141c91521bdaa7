// An operator that takes explicit steps on tiles, for one component or for several together.
#pragma once

#include "operators/model.h"
#include "runtime/tiles.h"

typedef struct cd_tile_operator {
  const cd_step* step;
  cd_tile_spec spec;
  int first_result;      // the values from this one on are the components' results
  cd_step_tile* advance; // whose data is this operator
  // Optional and collective: sets the coefficients from sums over the image.
  cdiff_status (*tune)(struct cd_tile_operator* self, cd_tiles* tiles);
  cd_coefficients coefficients;
} cd_tile_operator;

// Completes an operator that has its step, for the components from `component` on. Its spec comes
// with a reach of 1, and with room for a source for each component and for CD_HEAT_FIELDS more.
typedef void cd_define_operator(cd_tile_operator* self, const cd_job* job, int component);

// Linear conduction with capacities, sources, held samples and boundary conditions.
cd_define_operator cd_define_conduction_step;
// The stencils that keep edges, with one map of edges for all components or with held samples.
cd_define_operator cd_define_shared_edges;
cd_define_operator cd_define_threshold;

// In linear steps.
enum {
  CD_CONDUCTION_TERM_COST = CD_FIND_CHANGE_COST + CD_ADD_CHANGE_COST,
  CD_SHARED_EDGES_COST = 20
};
