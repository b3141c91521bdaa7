// A coarse level of the multigrid hierarchy in working memory, with the ghosts that join it to
// other ranks. Once a level is small, every rank has all of it.
#pragma once

#include "runtime/levels.h"

// Zero holds nothing.
typedef struct cd_coarse_level {
  cd_node_data data;
  bool is_whole; // on every rank

  cd_halo halo;            // only its peers, whose buffers lie in the two below
  char *sent, *received;   // with room for a real a node
  cd_numbers sent_nodes;   // for each peer in turn
  cd_node_id* nodes_there; // the same list in working memory,
  void* values_there;      // and a buffer for their values
} cd_coarse_level;

// Makes the ghosts of a level whose nodes are counted. The finer level's halo has just swapped the
// numbers of its parents, and those that it received become the ghosts' numbers.
void cd_link_ghosts(cd_levels* levels, cd_coarse_level* self, const cd_halo* finer);

// Collective: sends the parents of those nodes that other ranks have as ghosts.
void cd_swap_parents(const cd_levels* levels, const cd_coarse_level* self,
                     const cd_node_id* parents);

// The parent of one of the ghosts, after that swap.
cd_node_id cd_received_parent(const cd_levels* levels, const cd_coarse_level* self, int ghost);

// Allocates all but the edges, and clears the vectors.
void cd_allocate_nodes(cd_levels* levels, cd_coarse_level* self, bool has_children);

void cd_release_coarse_level(cd_coarse_level* self);

// A launch on this rank's nodes.
cd_level_launch cd_on_nodes(const cd_coarse_level* self, cd_level_kernel kernel);

// Collective: fills the ghosts of a vector.
void cd_exchange_ghosts(cd_levels* levels, const cd_coarse_level* self, cd_node_vector vector);

// Collective: sums the right-hand side of a whole level over the ranks. The buffer has a double for
// each node.
void cd_sum_over_ranks(cd_levels* levels, const cd_coarse_level* self, double* buffer);
