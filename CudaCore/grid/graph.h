// A coarse level of the multigrid hierarchy: a network of conductances, in compressed sparse rows.
#pragma once

#include "platform/numbers.h"

// Node 0 stands for none. It has no edges, and its value is always 0.
typedef int32_t cd_node_id;

typedef struct __attribute__((aligned(8))) cd_edge {
  cd_node_id to;
  float conductance;
} cd_edge;

// What a node's samples touch. The six bits below this one are for the faces of the domain.
enum { CD_ANCHORED = 1 << 6 };

// A node's equation is: diagonal * x + the sum over its edges of conductance * (x - neighbour) =
// rhs. Ghosts are other ranks' nodes; they follow the rank's own, and have no rows.
typedef struct cd_graph {
  cd_node_id nodes, ghosts; // the first count includes node 0
  uint32_t* first_edge;     // one for each node, and the end
  cd_edge* edges;
  float* diagonal;
  uint8_t* marks;

  cd_node_id* parents;   // on the next coarser level
  cd_node_id* by_parent; // the nodes that have one, in its order
  uint32_t* first_child; // in that list of the next finer level; one for each node, and the end
} cd_graph;

// Samples or nodes that the cycle would treat as one.
typedef struct cd_aggregate {
  float matrix_diagonal, diagonal; // sums over its members
} cd_aggregate;

static inline CD_HOST_DEVICE float cd_in_series(float a, float b) {
  return 1 / (1 / a + 1 / b);
}

// How much more the smoother resists a difference between two aggregates than the medium does. Once
// they are joined only the smoother corrects it, so this bounds the condition number (Notay, 2010).
static inline CD_HOST_DEVICE float cd_cost_of_joining(cd_aggregate a, cd_aggregate b,
                                                      float conductance) {
  return cd_in_series(a.matrix_diagonal, b.matrix_diagonal) /
         (conductance + cd_in_series(a.diagonal, b.diagonal));
}

static inline CD_HOST_DEVICE cd_aggregate cd_join(cd_aggregate a, cd_aggregate b) {
  const cd_aggregate both = {a.matrix_diagonal + b.matrix_diagonal, a.diagonal + b.diagonal};
  return both;
}
