#include "solvers/multigrid/pairwise.h"

#include "platform/memory.h"

#include <omp.h>
#include <stdlib.h>

// Aggregates lie within chunks of consecutive nodes, which threads take one at a time.
enum { LEAST_CHUNK = 1 << 12, MOST_CHUNKS = 48 };

// ---- Memory -------------------------------------------------------------------------------------

bool cd_allocate_host_nodes(cd_graph* graph) {
  const size_t nodes = graph->nodes;
  graph->first_edge = cd_host_allocate((nodes + 1) * sizeof *graph->first_edge);
  graph->diagonal = cd_host_allocate(nodes * sizeof *graph->diagonal);
  graph->marks = cd_host_allocate(nodes * sizeof *graph->marks);
  graph->by_parent = cd_host_allocate(nodes * sizeof *graph->by_parent);
  graph->first_child = cd_host_allocate((nodes + 1) * sizeof *graph->first_child);
  return graph->first_edge && graph->diagonal && graph->marks && graph->by_parent &&
         graph->first_child;
}

bool cd_allocate_host_edges(cd_graph* graph) {
  graph->edges = cd_host_allocate(graph->first_edge[graph->nodes] * sizeof *graph->edges);
  graph->parents = cd_host_allocate(((size_t)graph->nodes + graph->ghosts) * sizeof(cd_node_id));
  return graph->edges && graph->parents;
}

void cd_release_host_graph(cd_graph* graph) {
  void* const arrays[] = {graph->first_edge, graph->edges,     graph->diagonal,   graph->marks,
                          graph->parents,    graph->by_parent, graph->first_child};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    cd_host_free(arrays[i]);
  *graph = (cd_graph){0};
}

int64_t cd_sum_prefixes(uint32_t* counts, int64_t count, uint32_t first) {
  int64_t sum = first;
  for (int64_t i = 0; i < count; i++) {
    const uint32_t own = counts[i];
    counts[i] = (uint32_t)sum;
    sum += own;
  }
  counts[count] = (uint32_t)sum;
  return sum <= INT32_MAX ? sum : -1;
}

// ---- The row of an aggregate --------------------------------------------------------------------

// One thread's sparse accumulator. Only the pages that it uses are ever touched.
typedef struct row {
  cd_node_id* places; // of each aggregate in the two lists, which start at 1
  cd_node_id* neighbours;
  double* conductances;
  cd_node_id end;
} row;

static bool open_row(row* self, size_t columns) {
  *self = (row){calloc(columns, sizeof *self->places), malloc(columns * sizeof *self->neighbours),
                .conductances = malloc(columns * sizeof *self->conductances)};
  return self->places && self->neighbours && self->conductances;
}

static void close_row(const row* self) {
  free(self->places);
  free(self->neighbours);
  free(self->conductances);
}

static inline void clear_row(row* self) {
  for (cd_node_id i = 1; i < self->end; i++)
    self->places[self->neighbours[i]] = 0;
  self->end = 1;
}

// Adds the edges from a child to the nodes in [low, high), by the parents of those.
static inline void add_child(row* self, const cd_graph* graph, cd_node_id child, cd_node_id low,
                             cd_node_id high) {
  const cd_node_id own = graph->parents[child];
  cd_node_id end = self->end;
  for (uint32_t i = graph->first_edge[child]; i < graph->first_edge[child + 1]; i++) {
    const cd_edge edge = graph->edges[i];
    const cd_node_id other = edge.to >= low && edge.to < high ? graph->parents[edge.to] : own;
    if (other == own)
      continue;
    if (!self->places[other]) {
      self->places[other] = end;
      self->neighbours[end] = other;
      self->conductances[end++] = 0;
    }
    self->conductances[self->places[other]] += edge.conductance;
  }
  self->end = end;
}

static int count_chunks(cd_node_id nodes) {
  return (int)cd_clamp(nodes / LEAST_CHUNK, 1, MOST_CHUNKS);
}

static cd_node_id start_of_chunk(cd_node_id nodes, int chunk) {
  return 1 + (cd_node_id)((nodes - (int64_t)1) * chunk / count_chunks(nodes));
}

// ---- Aggregation --------------------------------------------------------------------------------

// Until the aggregates are numbered, a node's parent is the first of its siblings.
typedef struct matching {
  const cd_graph* graph;
  float greatest_cost;
  int passes;
  cd_aggregate* aggregates;
  cd_node_id* next_siblings;
  uint8_t* last_passes; // in which each has grown
} matching;

// An aggregate that has a partner already is a second choice, which lets a hub take all its leaves.
// Near ties go to the first, so that a uniform medium gets regular aggregates.
static cd_node_id choose_partner(const matching* self, const row* edges, cd_node_id node,
                                 int pass) {
  const float of_second_choice = 2, near_tie = 0.9F;
  float bound = self->greatest_cost;
  cd_node_id best = 0;
  for (cd_node_id i = 1; i < edges->end; i++) {
    const cd_node_id other = edges->neighbours[i];
    const float cost = (self->last_passes[other] == pass ? of_second_choice : 1) *
                       cd_cost_of_joining(self->aggregates[node], self->aggregates[other],
                                          (float)edges->conductances[i]);
    if (cost < bound)
      best = other, bound = near_tie * cost;
  }
  return best;
}

static void join(const matching* self, cd_node_id node, cd_node_id partner, int pass) {
  cd_node_id *const parents = self->graph->parents, *const next = self->next_siblings;
  cd_node_id last = node;
  for (; parents[last] = partner, next[last];)
    last = next[last];
  next[last] = next[partner];
  next[partner] = node;
  self->aggregates[partner] = cd_join(self->aggregates[partner], self->aggregates[node]);
  self->last_passes[partner] = (uint8_t)pass;
}

// Returns the count of aggregates, and gives that of their members.
static uint32_t match_chunk(const matching* self, row* edges, int chunk, uint32_t* members) {
  const cd_graph* graph = self->graph;
  const cd_node_id low = start_of_chunk(graph->nodes, chunk);
  const cd_node_id high = start_of_chunk(graph->nodes, chunk + 1);
  uint32_t count = 0;
  for (cd_node_id node = low; node < high; node++) {
    cd_aggregate alone = {graph->diagonal[node], graph->diagonal[node]};
    for (uint32_t i = graph->first_edge[node]; i < graph->first_edge[node + 1]; i++)
      alone.matrix_diagonal += graph->edges[i].conductance;
    const bool has_edges = graph->first_edge[node] < graph->first_edge[node + 1];
    self->aggregates[node] = alone;
    self->last_passes[node] = 0;
    graph->parents[node] = has_edges ? node : 0;
    self->next_siblings[node] = 0;
    count += has_edges;
  }
  *members = count;
  for (int pass = 1; pass <= self->passes; pass++)
    for (cd_node_id node = low; node < high; node++) {
      if (graph->parents[node] != node || self->last_passes[node] == pass)
        continue;
      clear_row(edges);
      for (cd_node_id child = node; child; child = self->next_siblings[child])
        add_child(edges, graph, child, low, high);
      const cd_node_id partner = choose_partner(self, edges, node, pass);
      if (partner)
        join(self, node, partner, pass), count--;
    }
  return count;
}

// From the chunk's first parent, and its first place in the list of children.
static void number_chunk(const matching* self, const cd_graph* coarser, int chunk,
                         cd_node_id parent, uint32_t place) {
  const cd_graph* graph = self->graph;
  const cd_node_id first = parent, high = start_of_chunk(graph->nodes, chunk + 1);
  for (cd_node_id node = start_of_chunk(graph->nodes, chunk); node < high; node++)
    if (graph->parents[node] == node) {
      coarser->first_child[parent++] = place;
      for (cd_node_id child = node; child; child = self->next_siblings[child])
        graph->by_parent[place++] = child;
    }
  while (parent-- > first)
    while (place > coarser->first_child[parent])
      graph->parents[graph->by_parent[--place]] = parent;
}

// Three passes make aggregates of about 8 nodes. Along a chain those would be too long.
static int count_passes(const cd_graph* graph) {
  const double edges_of_a_chain = 2.5; // a node, at most
  return graph->first_edge[graph->nodes] > edges_of_a_chain * graph->nodes ? 3 : 2;
}

bool cd_aggregate_nodes(const cd_graph* graph, float greatest_cost, int threads,
                        cd_graph* coarser) {
  const int chunks = count_chunks(graph->nodes);
  const matching self = {graph,
                         greatest_cost,
                         count_passes(graph),
                         cd_host_allocate(graph->nodes * sizeof *self.aggregates),
                         cd_host_allocate(graph->nodes * sizeof *self.next_siblings),
                         cd_host_allocate(graph->nodes)};
  uint32_t parents[MOST_CHUNKS + 1] = {0}, children[MOST_CHUNKS + 1] = {0};
  bool succeeded = self.aggregates && self.next_siblings && self.last_passes;
  const bool can_start = succeeded;
  graph->parents[0] = 0;
#pragma omp parallel num_threads((int)cd_min(threads, chunks)) reduction(&& : succeeded)
  {
    row edges;
    succeeded = open_row(&edges, graph->nodes) && can_start;
#pragma omp for schedule(dynamic)
    for (int chunk = 0; chunk < chunks; chunk++)
      if (succeeded)
        parents[chunk] = match_chunk(&self, &edges, chunk, &children[chunk]);
    close_row(&edges);
  }
  cd_host_free(self.aggregates);
  cd_host_free(self.last_passes);
  *coarser = (cd_graph){.nodes = (cd_node_id)cd_sum_prefixes(parents, chunks, 1)};
  succeeded = succeeded && cd_allocate_host_nodes(coarser);
  if (succeeded) {
    coarser->first_child[0] = 0;
    coarser->first_child[coarser->nodes] = (uint32_t)cd_sum_prefixes(children, chunks, 0);
#pragma omp parallel for num_threads((int)cd_min(threads, chunks))
    for (int chunk = 0; chunk < chunks; chunk++)
      number_chunk(&self, coarser, chunk, (cd_node_id)parents[chunk], children[chunk]);
  }
  cd_host_free(self.next_siblings);
  return succeeded;
}

// ---- The coarser equations ----------------------------------------------------------------------

static void store_row(const row* edges, const cd_graph* graph, const cd_graph* coarser,
                      cd_node_id node) {
  for (cd_node_id i = 1; i < edges->end; i++)
    coarser->edges[coarser->first_edge[node] + i - 1] =
        (cd_edge){edges->neighbours[i], (float)edges->conductances[i]};
  double diagonal = 0;
  coarser->marks[node] = 0;
  for (uint32_t i = coarser->first_child[node]; i < coarser->first_child[node + 1]; i++) {
    diagonal += graph->diagonal[graph->by_parent[i]];
    coarser->marks[node] |= graph->marks[graph->by_parent[i]];
  }
  coarser->diagonal[node] = (float)diagonal;
}

// While the coarser graph has no edges, `first_edge` gets their counts.
static bool sum_rows(const cd_graph* graph, cd_node_id columns, int threads,
                     const cd_graph* coarser) {
  bool succeeded = true;
#pragma omp parallel num_threads((int)cd_min(threads, count_chunks(graph->nodes)))                 \
    reduction(&& : succeeded)
  {
    row edges;
    succeeded = open_row(&edges, columns);
#pragma omp for schedule(static)
    for (cd_node_id node = 0; node < coarser->nodes; node++) {
      if (!succeeded)
        continue;
      clear_row(&edges);
      for (uint32_t i = coarser->first_child[node]; i < coarser->first_child[node + 1]; i++)
        add_child(&edges, graph, graph->by_parent[i], 0, INT32_MAX);
      if (coarser->edges)
        store_row(&edges, graph, coarser, node);
      else
        coarser->first_edge[node] = edges.end - 1;
    }
    close_row(&edges);
  }
  return succeeded;
}

bool cd_sum_equations(const cd_graph* graph, cd_node_id columns, int threads, cd_graph* coarser) {
  return sum_rows(graph, columns, threads, coarser) &&
         cd_sum_prefixes(coarser->first_edge, coarser->nodes, 0) >= 0 &&
         cd_allocate_host_edges(coarser) && sum_rows(graph, columns, threads, coarser);
}
