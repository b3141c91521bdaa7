// The host coarsens level after level, and uploads each. Aggregates stay within a rank until a
// level is small, or shrinks no more for that reason; from there on every rank has the whole of it.
#include "solvers/multigrid/coarsest.h"
#include "solvers/multigrid/first_level.h"
#include "solvers/multigrid/multigrid.h"
#include "solvers/multigrid/pairwise.h"

enum { WHOLE_NODES = 1 << 14 }; // up to which each rank gets all of a level

typedef struct builder {
  cd_multigrid* multigrid;
  cd_levels* levels;
  const cdiff_team* comm;
  int threads;
  cd_graph graphs[CD_MOST_LEVELS]; // on the host
} builder;

static double count_nodes(const builder* self, int level) {
  double count = self->graphs[level].nodes - 1;
  if (!self->multigrid->coarse[level].is_whole)
    cd_allreduce(self->comm, &count, 1, CDIFF_SUM);
  return count;
}

// ---- Gathering a level --------------------------------------------------------------------------

typedef struct node_row {
  double edges, diagonal, marks;
} node_row;

typedef struct edge_row {
  double to, conductance;
} edge_row;

// The graph keeps the children of this rank's nodes alone.
static bool rebuild(cd_graph* graph, const cd_table* nodes, const cd_table* edges) {
  const node_row* const node_rows = nodes->rows;
  const edge_row* const edge_rows = edges->rows;
  cd_graph own = *graph;
  *graph = (cd_graph){.nodes = nodes->count + 1};
  bool succeeded = cd_allocate_host_nodes(graph);
  for (cd_node_id node = 0; succeeded && node < graph->nodes; node++) {
    const node_row row = node > 0 ? node_rows[node - 1] : (node_row){0};
    graph->first_edge[node] = (uint32_t)row.edges;
    graph->diagonal[node] = (float)row.diagonal;
    graph->marks[node] = (uint8_t)row.marks;
  }
  for (cd_node_id node = 0; succeeded && node <= graph->nodes; node++)
    graph->first_child[node] = own.first_child[cd_clamp(node - nodes->first, 0, own.nodes)];
  succeeded = succeeded && cd_sum_prefixes(graph->first_edge, graph->nodes, 0) >= 0 &&
              cd_allocate_host_edges(graph);
  for (int i = 0; succeeded && i < edges->count; i++)
    graph->edges[i] = (cd_edge){(cd_node_id)edge_rows[i].to, (float)edge_rows[i].conductance};
  cd_release_host_graph(&own);
  return succeeded;
}

// Turns each rank's rows into the whole graph.
static void gather(const builder* self, cd_graph* graph, const cd_table* nodes) {
  cd_levels* levels = self->levels;
  cd_table edges;
  levels->status = cd_start_table(&edges, self->comm, (int)graph->first_edge[graph->nodes],
                                  sizeof(edge_row), levels->job->message);
  if (levels->status == CDIFF_OK) {
    for (cd_node_id node = 1; node < graph->nodes; node++)
      ((node_row*)nodes->rows)[nodes->first + node - 1] =
          (node_row){graph->first_edge[node + 1] - graph->first_edge[node], graph->diagonal[node],
                     graph->marks[node]};
    for (uint32_t i = 0; i < graph->first_edge[graph->nodes]; i++)
      ((edge_row*)edges.rows)[edges.first + i] =
          (edge_row){graph->edges[i].to, graph->edges[i].conductance};
    cd_complete_table(nodes, self->comm, sizeof(node_row));
    cd_complete_table(&edges, self->comm, sizeof(edge_row));
    self->multigrid->rhs_of_ranks = calloc(nodes->count + (size_t)1, sizeof(double));
    cd_require_memory(levels, self->multigrid->rhs_of_ranks && rebuild(graph, nodes, &edges));
  }
  free(edges.rows);
}

// ---- One more level -----------------------------------------------------------------------------

// Gives the finer level's ghosts their parents, and the new level its equations. If it is gathered,
// `all` is the table for its nodes, whose numbers count those of all ranks.
static void sum_equations(builder* self, int level, const cd_table* all) {
  cd_levels* levels = self->levels;
  cd_coarse_level *own = &self->multigrid->coarse[level], *finer = own - 1;
  cd_graph *graph = &self->graphs[level], *children = graph - 1;
  for (cd_node_id node = 1; all && node < children->nodes; node++)
    children->parents[node] += children->parents[node] ? all->first : 0;
  cd_swap_parents(levels, finer, children->parents);
  own->data.graph.nodes = graph->nodes;
  if (!own->is_whole)
    cd_link_ghosts(levels, own, &finer->halo);
  graph->ghosts = own->data.graph.ghosts;
  for (int ghost = 0; ghost < children->ghosts; ghost++)
    children->parents[children->nodes + ghost] = cd_received_parent(levels, finer, ghost);
  const cd_node_id columns = all ? all->count + 1 : graph->nodes + graph->ghosts;
  if (levels->status == CDIFF_OK)
    cd_require_memory(levels, cd_sum_equations(children, columns, self->threads, graph));
  if (cd_agree_on_levels(levels) && all)
    gather(self, graph, all);
}

static void upload(builder* self, int level) {
  cd_levels* levels = self->levels;
  cd_coarse_level* own = &self->multigrid->coarse[level];
  cd_graph *there = &own->data.graph, *finer_there = &own[-1].data.graph;
  const cd_graph *graph = &self->graphs[level], *finer = graph - 1;
  const int64_t nodes = there->nodes = graph->nodes, edges = graph->first_edge[nodes];
  const int64_t number = sizeof(cd_node_id);
  cd_allocate_nodes(levels, own, true);
  there->edges = (cd_edge*)cd_allocate_on_levels(levels, (edges + 1) * (int64_t)sizeof(cd_edge));
  const struct {
    void *from, *to;
    int64_t bytes;
  } copies[] = {{graph->first_edge, there->first_edge, (nodes + 1) * (int64_t)sizeof(uint32_t)},
                {graph->edges, there->edges, edges * (int64_t)sizeof(cd_edge)},
                {graph->diagonal, there->diagonal, nodes * (int64_t)sizeof(float)},
                {graph->first_child, there->first_child, (nodes + 1) * number},
                {finer->parents, finer_there->parents, finer->nodes * number},
                {finer->by_parent, finer_there->by_parent, finer->nodes * number}};
  for (size_t i = 0; i < sizeof copies / sizeof *copies; i++)
    cd_copy_bytes(levels, CD_UPLOAD, copies[i].from, copies[i].to, copies[i].bytes);
}

// Returns the count of the new level's nodes, on all ranks.
static double add_level(builder* self, double finer_nodes, float greatest_cost) {
  cd_levels* levels = self->levels;
  const int level = self->multigrid->count++;
  cd_coarse_level *own = &self->multigrid->coarse[level], *finer = own - 1;
  cd_graph* graph = &self->graphs[level];
  cd_require_memory(levels, cd_aggregate_nodes(graph - 1, greatest_cost, self->threads, graph));
  if (!cd_agree_on_levels(levels))
    return 0;
  own->is_whole = finer->is_whole;
  const double nodes = count_nodes(self, level);
  const bool is_gathered = !own->is_whole && (nodes <= WHOLE_NODES || 2 * nodes > finer_nodes);
  own->is_whole |= is_gathered;
  cd_table all = {0};
  if (is_gathered)
    levels->status =
        cd_start_table(&all, self->comm, graph->nodes - 1, sizeof(node_row), levels->job->message);
  if (levels->status == CDIFF_OK)
    sum_equations(self, level, is_gathered ? &all : NULL);
  free(all.rows);
  if (levels->status == CDIFF_OK)
    upload(self, level);
  if (levels->status == CDIFF_OK)
    levels->status = cd_report_progress(levels->job);
  return nodes;
}

// A level is visited twice once the nodes have fallen to a third, so the work of a cycle stays
// proportional to the image. Where few nodes are cheap to join, dearer ones are joined next.
static void add_levels(builder* self) {
  cd_multigrid* multigrid = self->multigrid;
  float greatest_cost = 10;
  double nodes = count_nodes(self, 0), at_last_doubling = nodes;
  multigrid->visits[0] = 2;
  while (cd_agree_on_levels(self->levels) && multigrid->count < CD_MOST_LEVELS &&
         (nodes >= CD_COARSEST_NODES || !multigrid->coarse[multigrid->count - 1].is_whole)) {
    const double finer_nodes = nodes;
    nodes = add_level(self, finer_nodes, greatest_cost);
    greatest_cost *= 2 * nodes > finer_nodes ? 2 : 1;
    const bool is_doubled = 3 * nodes <= at_last_doubling;
    multigrid->visits[multigrid->count - 1] = is_doubled ? 2 : 1;
    at_last_doubling = is_doubled ? nodes : at_last_doubling;
  }
}

// ---- What is joined -----------------------------------------------------------------------------

static void invert_coarsest(const builder* self) {
  const cd_graph* graph = &self->graphs[self->multigrid->count - 1];
  const int64_t bytes = (int64_t)sizeof(double) * graph->nodes * graph->nodes;
  double* const inverse = graph->nodes <= CD_COARSEST_NODES ? cd_invert_coarsest(graph) : NULL;
  cd_require_memory(self->levels, inverse);
  self->multigrid->inverse = cd_allocate_on_levels(self->levels, bytes);
  cd_copy_bytes(self->levels, CD_UPLOAD, inverse, self->multigrid->inverse, bytes);
  free(inverse);
}

// Marks were merged on the way up. On the way down each node gets its parent's.
static void spread_marks(const builder* self) {
  double spans[3] = {0};
  for (int level = self->multigrid->count - 1; level >= 0; level--) {
    const cd_graph* graph = &self->graphs[level];
    const bool is_coarsest = level + 1 == self->multigrid->count;
    for (cd_node_id node = 1; node < graph->nodes; node++)
      if (!is_coarsest && graph->parents[node])
        graph->marks[node] = graph[1].marks[graph->parents[node]];
      else
        for (int axis = 0; axis < 3; axis++)
          spans[axis] += (graph->marks[node] >> 2 * axis & 3) == 3;
  }
  cd_allreduce(self->comm, spans, 3, CDIFF_MAX);
  for (int axis = 0; axis < 3; axis++)
    self->multigrid->spans[axis] = spans[axis] > 0;
}

void cd_set_up_multigrid(cd_multigrid* self, cd_levels* levels, bool keeps_floating) {
  const cd_job* job = levels->job;
  *self =
      (cd_multigrid){levels, calloc(CD_MOST_LEVELS, sizeof *self->coarse), .before = levels->taken};
  builder build = {self, levels, &job->problem->comm, .threads = job->node->threads};
  cd_require_memory(levels, self->coarse);
  if (!cd_agree_on_levels(levels) || !self->coarse)
    return;
  self->coarse[self->count++].is_whole = build.comm->ranks == 1;
  cd_make_first_level(levels, self->coarse, build.graphs);
  if (cd_agree_on_levels(levels))
    add_levels(&build);
  if (cd_agree_on_levels(levels))
    invert_coarsest(&build);
  if (cd_agree_on_levels(levels)) {
    spread_marks(&build);
    cd_copy_bytes(levels, CD_UPLOAD, build.graphs->marks, self->coarse->data.graph.marks,
                  build.graphs->nodes);
    if (!keeps_floating)
      cd_launch_on_samples(levels, cd_on_finest(self, CD_DROP_CUT_OFF));
    cd_clear_scratch(levels);
  }
  for (int level = 0; level < self->count; level++)
    cd_release_host_graph(&build.graphs[level]);
}

void cd_release_multigrid(cd_multigrid* self) {
  for (int level = 0; level < self->count; level++)
    cd_release_coarse_level(&self->coarse[level]);
  free(self->coarse);
  free(self->rhs_of_ranks);
  if (self->levels)
    self->levels->taken = self->before;
  *self = (cd_multigrid){0};
}
