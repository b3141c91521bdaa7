#include "solvers/multigrid/first_level.h"

#include "platform/memory.h"
#include "solvers/multigrid/pairwise.h"

// The samples' numbers lie in this field, and the blocks' in the first half of the scratch memory.
static const cd_level_field numbers = CD_SCALED_RESIDUAL;

static cd_box blocks_of(const cd_part* part) {
  cd_box blocks = {0};
  for (int axis = 0; axis < 3; axis++)
    blocks.high[axis] = cd_divide_up(cd_box_size(&part->box, axis), CD_BLOCK_SIDE);
  return blocks;
}

// Launches on the blocks or the samples of each part. Returns the count of the blocks.
static int64_t launch_on_parts(cd_levels* levels, cd_level_kernel kernel,
                               const cd_node_data* level) {
  const cd_problem* problem = levels->job->problem;
  int64_t count = 0;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    const cd_box blocks = blocks_of(part);
    char* const first = levels->scratch + count * sizeof(cd_node_id);
    cd_launch_on_box(
        levels, part,
        (cd_level_launch){
            .on = {kernel, .to = numbers, .box = kernel == CD_NUMBER_PARENT ? part->box : blocks,
                   .samples = part->box, .array = cd_dense_array(first, CDIFF_INT32, &blocks, 1),
                   .coarser = *level}},
        NULL);
    count += cd_box_samples(&blocks);
  }
  return count;
}

// As cd_sum_prefixes, for counts in working memory. `here` gets a copy.
static int64_t sum_prefixes(cd_levels* levels, uint32_t* there, uint32_t* here, int64_t count,
                            uint32_t start) {
  cd_copy_bytes(levels, CD_DOWNLOAD, here, there, count * (int64_t)sizeof *here);
  const int64_t total = levels->status == CDIFF_OK ? cd_sum_prefixes(here, count, start) : start;
  if (total < 0)
    levels->status =
        cd_fail(levels->job->message, CDIFF_INVALID,
                "The image is too large for the solver. Spread it over more MPI ranks.");
  cd_copy_bytes(levels, CD_UPLOAD, here, there, (count + (count > 0)) * (int64_t)sizeof *here);
  return total;
}

static void find_parents(cd_levels* levels, cd_coarse_level* level) {
  cd_launch_with_margins(levels, (cd_level_launch){.on = {CD_ZERO, .to = numbers}});
  const int64_t blocks = launch_on_parts(levels, CD_AGGREGATE, &level->data);
  uint32_t* const firsts = cd_host_allocate((blocks + 1) * sizeof *firsts);
  cd_require_memory(levels, firsts);
  level->data.graph.nodes =
      (cd_node_id)sum_prefixes(levels, (uint32_t*)levels->scratch, firsts, blocks, 1);
  cd_host_free(firsts);
  launch_on_parts(levels, CD_NUMBER_PARENT, &level->data);
  cd_send_halos(levels, numbers);
  if (cd_agree_on_levels(levels))
    cd_link_ghosts(levels, level, &levels->halo);
  cd_receive_halos(levels, numbers);
  cd_launch_with_margins(levels, (cd_level_launch){.on = {CD_STORE_PARENT, .to = numbers}});
}

void cd_make_first_level(cd_levels* levels, cd_coarse_level* level, cd_graph* on_host) {
  cd_graph* graph = &level->data.graph;
  find_parents(levels, level);
  cd_allocate_nodes(levels, level, false);
  *on_host = (cd_graph){graph->nodes, .ghosts = graph->ghosts};
  if (!cd_require_memory(levels, levels->status != CDIFF_OK || cd_allocate_host_nodes(on_host)))
    return;
  const int64_t own = graph->nodes - 1;
  on_host->first_edge[0] = 0, on_host->diagonal[0] = 0, on_host->marks[0] = 0;
  launch_on_parts(levels, CD_FIND_EDGES, &level->data);
  const int64_t edges =
      sum_prefixes(levels, graph->first_edge + 1, on_host->first_edge + 1, own, 0);
  graph->edges = (cd_edge*)cd_allocate_on_levels(levels, (edges + 1) * (int64_t)sizeof(cd_edge));
  if (!cd_require_memory(levels, levels->status != CDIFF_OK || cd_allocate_host_edges(on_host)))
    return;
  launch_on_parts(levels, CD_FIND_EDGES, &level->data);
  cd_copy_bytes(levels, CD_DOWNLOAD, on_host->edges, graph->edges,
                edges * (int64_t)sizeof(cd_edge));
  cd_copy_bytes(levels, CD_DOWNLOAD, on_host->diagonal + 1, graph->diagonal + 1,
                own * (int64_t)sizeof(float));
  cd_copy_bytes(levels, CD_DOWNLOAD, on_host->marks + 1, graph->marks + 1, own);
}
