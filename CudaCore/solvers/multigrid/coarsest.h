// The coarsest level, which is solved exactly.
#pragma once

#include "grid/graph.h"

enum { CD_COARSEST_NODES = 128 }; // at most

// Returns the inverse of the graph's matrix for the caller to free, or NULL if memory is short.
// Where nothing anchors some joined nodes, one of them is held at 0. It also gives each node the
// marks of all that is joined to it.
double* cd_invert_coarsest(const cd_graph* graph);
