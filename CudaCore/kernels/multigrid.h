// The formulas of conjugate gradients and of the multigrid cycle, for one sample or one node.
//
// The finest level keeps three vectors. Its residual r is stored as the cycle's first Jacobi step
// y, and the cycle's result z goes straight into the direction p.
#pragma once

#include "kernels/level.h"

CD_FORMULA real* cd_vector(const cd_node_data* level, int vector) {
  return (real*)level->vectors[vector];
}

// ---- The finest level ---------------------------------------------------------------------------

// Restricts r - A y. It sums y (2 r - A y), which is r z but for the coarse levels' share, and
// finds the greatest |r|.
CD_FORMULA cd_contribution cd_restrict(const cd_level_params* params, cd_index at) {
  const cd_row row = cd_row_at(params, at);
  const real y = *cd_own(params, CD_SCALED_RESIDUAL, at);
  const real residual = y * cd_matrix_diagonal(&row) * (1 / params->numbers.damping);
  const real rest = residual - cd_apply_to_field(params, &row, CD_SCALED_RESIDUAL, at);
  return cd_contribute(y * (residual + rest), rest, real_abs(residual), 0);
}

// y with the coarse correction, at a distance from the sample.
CD_FORMULA real cd_corrected(const cd_level_params* params, cd_index at, int64_t step) {
  return real_fma(params->numbers.overcorrection,
                  cd_vector(&params->on.coarser, CD_NODE_X)[cd_parent(params, at)[step]],
                  cd_own(params, CD_SCALED_RESIDUAL, at)[step]);
}

// A second Jacobi step gives z, and p = z + factor p. It finds the greatest |z|.
CD_FORMULA cd_contribution cd_update_direction(const cd_level_params* params, cd_index at) {
  const cd_row row = cd_row_at(params, at);
  const real own = cd_corrected(params, at, 0);
  real neighbours[6];
  CD_FOR_FACES(face) neighbours[face] = cd_corrected(params, at, cd_step_across(params, face));
  const real z =
      own + *cd_own(params, CD_SCALED_RESIDUAL, at) -
      cd_jacobi_step(params, cd_matrix_diagonal(&row), cd_apply_row(&row, own, neighbours));
  real* const direction = cd_own(params, CD_DIRECTION, at);
  *direction = real_fma(params->numbers.factor, *direction, z);
  return cd_contribute(0, 0, real_abs(z), 0);
}

// Sums p A p.
CD_FORMULA cd_contribution cd_find_curvature(const cd_level_params* params, cd_index at) {
  const cd_row row = cd_row_at(params, at);
  return cd_contribute(*cd_own(params, CD_DIRECTION, at) *
                           cd_apply_to_field(params, &row, CD_DIRECTION, at),
                       0, 0, 0);
}

// u += factor p, and r -= factor A p. Its maxima are the greatest u and minus the least, without
// the zeros of walls and of samples that are cut off.
CD_FORMULA cd_contribution cd_update_solution(const cd_level_params* params, cd_index at) {
  const cd_row row = cd_row_at(params, at);
  real* const solution = cd_own(params, CD_SOLUTION, at);
  real* const y = cd_own(params, CD_SCALED_RESIDUAL, at);
  const real change = cd_jacobi_step(params, cd_matrix_diagonal(&row),
                                     cd_apply_to_field(params, &row, CD_DIRECTION, at));
  const real next = real_fma(params->numbers.factor, *cd_own(params, CD_DIRECTION, at), *solution);
  *y = real_fma(-params->numbers.factor, change, *y);
  *solution = next;
  return cd_contribute(0, 0, next != 0 ? next : -INFINITY, next != 0 ? -next : -INFINITY);
}

// ---- The coarse levels, where x counts the nodes ------------------------------------------------

CD_FORMULA real* cd_at_node(const cd_level_params* params, int vector, cd_index at) {
  return cd_vector(&params->on.level, vector) + at.x;
}

// On a small level, a GPU waits for the longest chain of loads. So a few lanes share a node's list,
// and each makes several loads at once.
typedef struct cd_lane {
  uint32_t index, count;
} cd_lane;

#ifdef __CUDACC__
enum { CD_EDGES_AT_ONCE = 8 };
#define CD_OWN_LANE                                                                                \
  { threadIdx.x, blockDim.x }
#define CD_FROM_OTHER_LANE(value, distance) __shfl_xor_sync(~0u, value, distance)
#else
enum { CD_EDGES_AT_ONCE = 1 };
#define CD_OWN_LANE                                                                                \
  { 0, 1 }
#define CD_FROM_OTHER_LANE(value, distance) 0
#endif

#define CD_SUM_OVER_LANES(lane, value)                                                             \
  for (uint32_t distance = 1; distance < (lane).count; distance *= 2)                              \
  (value) += CD_FROM_OTHER_LANE(value, distance)

typedef struct cd_node_row {
  real matrix_diagonal, residual;
} cd_node_row;

// `x` may be NULL, for zeros.
CD_FORMULA cd_node_row cd_node_row_at(const cd_node_data* level, const real* x, int64_t node,
                                      cd_lane lane) {
  const cd_graph* graph = &level->graph;
  const real own = x ? x[node] : 0, diagonal = graph->diagonal[node];
  const real rest = real_fma(-diagonal, own, cd_vector(level, CD_NODE_RHS)[node]);
  cd_node_row row = {0, 0};
  const uint32_t end = graph->first_edge[node + 1];
  for (uint32_t next = graph->first_edge[node] + lane.index; next < end;) {
    CD_UNROLL
    for (int i = 0; i < CD_EDGES_AT_ONCE; i++, next += lane.count) {
      const cd_edge none = {0, 0}, edge = next < end ? graph->edges[next] : none;
      row.matrix_diagonal += edge.conductance;
      if (x)
        row.residual = real_fma(edge.conductance, x[edge.to] - own, row.residual);
    }
  }
  CD_SUM_OVER_LANES(lane, row.matrix_diagonal);
  CD_SUM_OVER_LANES(lane, row.residual);
  row.matrix_diagonal += diagonal, row.residual += rest;
  return row;
}

CD_FORMULA void cd_zero_node(const cd_level_params* params, cd_index at) {
  *cd_at_node(params, params->on.to, at) = 0;
}

// A Jacobi step into `to`.
CD_FORMULA void cd_step_node(const cd_level_params* params, const real* x, cd_index at) {
  const cd_lane lane = CD_OWN_LANE;
  const cd_node_row row = cd_node_row_at(&params->on.level, x, at.x, lane);
  if (lane.index == 0)
    *cd_at_node(params, params->on.to, at) =
        (x ? x[at.x] : 0) + cd_jacobi_step(params, row.matrix_diagonal, row.residual);
}

CD_FORMULA void cd_start_node(const cd_level_params* params, cd_index at) {
  cd_step_node(params, NULL, at);
}

CD_FORMULA void cd_smooth_node(const cd_level_params* params, cd_index at) {
  cd_step_node(params, cd_vector(&params->on.level, params->on.from), at);
}

// Sums the residuals of a coarser node's children. Here x counts the coarser nodes.
CD_FORMULA void cd_restrict_node(const cd_level_params* params, cd_index at) {
  const cd_node_data *level = &params->on.level, *coarser = &params->on.coarser;
  const cd_lane lane = CD_OWN_LANE, alone = {0, 1};
  const uint32_t* const range = coarser->graph.first_child + at.x;
  real sum = 0;
  for (uint32_t i = range[0] + lane.index; i < range[1]; i += lane.count)
    sum += cd_node_row_at(level, cd_vector(level, CD_NODE_X), level->graph.by_parent[i], alone)
               .residual;
  CD_SUM_OVER_LANES(lane, sum);
  if (lane.index == 0)
    cd_vector(coarser, CD_NODE_RHS)[at.x] = sum;
}

CD_FORMULA void cd_prolong_node(const cd_level_params* params, cd_index at) {
  const cd_node_id parent = params->on.level.graph.parents[at.x];
  real* const x = cd_at_node(params, CD_NODE_X, at);
  *x = real_fma(params->numbers.overcorrection, cd_vector(&params->on.coarser, CD_NODE_X)[parent],
                *x);
}

// The array is the matrix's inverse, in double.
CD_FORMULA void cd_invert_node(const cd_level_params* params, cd_index at) {
  const cd_node_id nodes = params->on.level.graph.nodes;
  const double* const inverse = (const double*)params->on.array.data;
  const cd_lane lane = CD_OWN_LANE;
  double sum = 0;
  for (cd_node_id other = 1 + (int)lane.index; other < nodes; other += (int)lane.count)
    sum += inverse[at.x * nodes + other] * cd_vector(&params->on.level, CD_NODE_RHS)[other];
  CD_SUM_OVER_LANES(lane, sum);
  if (lane.index == 0)
    *cd_at_node(params, CD_NODE_X, at) = (real)sum;
}

// Sums rhs x.
CD_FORMULA cd_contribution cd_multiply_node(const cd_level_params* params, cd_index at) {
  return cd_contribute(*cd_at_node(params, CD_NODE_RHS, at) * *cd_at_node(params, CD_NODE_X, at), 0,
                       0, 0);
}

// Gathers the values that other ranks have as ghosts. The array lists their nodes, and the coarser
// level's right-hand side is the buffer. Here x counts them.
CD_FORMULA void cd_pack_node(const cd_level_params* params, cd_index at) {
  const cd_node_id node = ((const cd_node_id*)params->on.array.data)[at.x];
  cd_vector(&params->on.coarser, CD_NODE_RHS)[at.x] =
      cd_vector(&params->on.level, params->on.from)[node];
}
