// Coarsens a graph on the host, by Notay's pairwise aggregation. Nothing here is collective, and no
// result depends on the number of threads.
#pragma once

#include "grid/graph.h"

// Allocate the arrays that a graph has for each node, and its edges. False if memory is short.
bool cd_allocate_host_nodes(cd_graph* graph);
bool cd_allocate_host_edges(cd_graph* graph);
void cd_release_host_graph(cd_graph* graph);

// Turns counts into the sums of those before each, and sets one more entry to the total. Returns
// that, or -1 if it is too large for a graph.
int64_t cd_sum_prefixes(uint32_t* counts, int64_t count, uint32_t first);

// Gives the nodes their parents, and the coarser graph its nodes and their children. A
// node without edges gets no parent. False if memory is short.
bool cd_aggregate_nodes(const cd_graph* graph, float greatest_cost, int threads, cd_graph* coarser);

// Sums the children's equations and marks. By now the ghosts have parents too, and `columns` is
// above any parent's number. False if memory is short.
bool cd_sum_equations(const cd_graph* graph, cd_node_id columns, int threads, cd_graph* coarser);
