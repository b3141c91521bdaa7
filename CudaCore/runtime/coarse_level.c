#include "runtime/coarse_level.h"

static int64_t real_bytes(const cd_levels* levels) {
  return cd_type_bytes(levels->layout.real_type);
}

// ---- Ghosts -------------------------------------------------------------------------------------

// In a halo's buffer, a node's number takes the start of a real.
static cd_node_id load_number(const char* slot) {
  cd_node_id number;
  memcpy(&number, slot, sizeof number);
  return number;
}

static int compare_numbers(const void* a, const void* b) {
  return *(const int*)a - *(const int*)b;
}

// Appends the nodes of a buffer to a list, each once and in order. False if memory is short.
static bool list_nodes(cd_numbers* list, const char* buffer, size_t bytes, size_t step) {
  const int first = list->count;
  for (size_t i = 0; i < bytes; i += step)
    if (load_number(buffer + i) && !CD_APPEND(list, load_number(buffer + i)))
      return false;
  if (list->count > first)
    qsort(list->items + first, list->count - first, sizeof *list->items, compare_numbers);
  const int end = list->count;
  list->count = first;
  for (int i = first; i < end; i++)
    if (i == first || list->items[i] != list->items[list->count - 1])
      list->items[list->count++] = list->items[i];
  return true;
}

// What one rank sent is what the other received, so both list the same nodes with no further word.
static bool link_peer(cd_coarse_level* self, cd_numbers* ghosts, const cd_peer* finer,
                      cd_peer* peer, size_t step) {
  const int first_sent = self->sent_nodes.count, first = ghosts->count;
  if (!list_nodes(&self->sent_nodes, finer->sent, finer->sent_bytes, step) ||
      !list_nodes(ghosts, finer->received, finer->received_bytes, step))
    return false;
  peer->sent_bytes = (self->sent_nodes.count - first_sent) * step;
  peer->received_bytes = (ghosts->count - first) * step;
  for (size_t i = 0; i < finer->received_bytes; i += step) {
    cd_node_id number = load_number(finer->received + i);
    if (number && ghosts->items) {
      const int* const found = bsearch(&number, ghosts->items + first, ghosts->count - first,
                                       sizeof number, compare_numbers);
      number = self->data.graph.nodes + (cd_node_id)(found - ghosts->items);
      memcpy(finer->received + i, &number, sizeof number);
    }
  }
  return true;
}

void cd_link_ghosts(cd_levels* levels, cd_coarse_level* self, const cd_halo* finer) {
  const size_t step = real_bytes(levels);
  cd_peer* const peers = self->halo.peers = calloc(finer->peer_count, sizeof *peers);
  cd_numbers ghosts = {0};
  bool linked = peers && levels->status == CDIFF_OK;
  for (int rank = 0; linked && rank < finer->peer_count; rank++)
    linked = link_peer(self, &ghosts, &finer->peers[rank], &peers[rank], step);
  free(ghosts.items);
  self->halo.peer_count = linked ? finer->peer_count : 0;
  self->data.graph.ghosts = ghosts.count;
  char* sent = self->sent = calloc(self->sent_nodes.count + (size_t)1, step);
  char* received = self->received = calloc(ghosts.count + (size_t)1, step);
  if (!cd_require_memory(levels, linked && sent && received))
    return;
  for (cd_peer* peer = peers; peer < peers + self->halo.peer_count; peer++)
    if (peer->sent_bytes + peer->received_bytes > 0) {
      peer->sent = sent, peer->received = received;
      sent += peer->sent_bytes, received += peer->received_bytes;
    }
}

static void swap(const cd_levels* levels, const cd_coarse_level* self) {
  if (!self->is_whole)
    cd_swap_halos(&self->halo, &levels->job->problem->comm);
}

void cd_swap_parents(const cd_levels* levels, const cd_coarse_level* self,
                     const cd_node_id* parents) {
  for (int i = 0; i < self->sent_nodes.count; i++)
    memcpy(self->sent + i * real_bytes(levels), &parents[self->sent_nodes.items[i]],
           sizeof *parents);
  swap(levels, self);
}

cd_node_id cd_received_parent(const cd_levels* levels, const cd_coarse_level* self, int ghost) {
  return load_number(self->received + ghost * real_bytes(levels));
}

void cd_exchange_ghosts(cd_levels* levels, const cd_coarse_level* self, cd_node_vector vector) {
  const cd_graph* graph = &self->data.graph;
  const int64_t bytes = real_bytes(levels), sent = self->sent_nodes.count;
  if (sent + graph->ghosts == 0)
    return;
  cd_level_launch pack = {.on = {CD_PACK_NODE, vector, .box.high = {sent, 1, 1},
                                 .array.data = (char*)self->nodes_there, .level = self->data}};
  pack.on.coarser.vectors[CD_NODE_RHS] = self->values_there;
  cd_launch_on_box(levels, NULL, pack, NULL);
  cd_copy_bytes(levels, CD_DOWNLOAD, self->sent, self->values_there, sent * bytes);
  swap(levels, self);
  cd_copy_bytes(levels, CD_UPLOAD, self->received,
                (char*)self->data.vectors[vector] + graph->nodes * bytes, graph->ghosts * bytes);
}

// Floats are widened in place from the end, and narrowed from the start.
void cd_sum_over_ranks(cd_levels* levels, const cd_coarse_level* self, double* buffer) {
  const cd_node_id nodes = self->data.graph.nodes;
  const bool is_float = levels->layout.real_type == CDIFF_FLOAT32;
  void* const rhs = self->data.vectors[CD_NODE_RHS];
  float narrow;
  cd_copy_bytes(levels, CD_DOWNLOAD, buffer, rhs, nodes * real_bytes(levels));
  for (cd_node_id i = nodes - 1; is_float && i >= 0; i--) {
    memcpy(&narrow, (char*)buffer + i * sizeof narrow, sizeof narrow);
    buffer[i] = narrow;
  }
  cd_allreduce(&levels->job->problem->comm, buffer, nodes, CDIFF_SUM);
  for (cd_node_id i = 0; is_float && i < nodes; i++) {
    narrow = (float)buffer[i];
    memcpy((char*)buffer + i * sizeof narrow, &narrow, sizeof narrow);
  }
  cd_copy_bytes(levels, CD_UPLOAD, buffer, rhs, nodes * real_bytes(levels));
}

// ---- Memory -------------------------------------------------------------------------------------

// Gives out the next bytes of a memory, which is NULL while they are only counted.
static void* take(char* memory, int64_t* taken, int64_t count, int64_t bytes) {
  const int64_t alignment = 128;
  void* const start = memory ? memory + *taken : NULL;
  *taken += cd_round_up(count * bytes, alignment);
  return start;
}

static int64_t place_arrays(cd_coarse_level* self, char* memory, int64_t real, bool has_children) {
  cd_graph* graph = &self->data.graph;
  const int64_t nodes = graph->nodes, number = sizeof(cd_node_id);
  int64_t bytes = 0;
  for (cd_node_vector vector = 0; vector < CD_NODE_VECTORS; vector++)
    self->data.vectors[vector] = take(memory, &bytes, nodes + graph->ghosts, real);
  graph->first_edge = take(memory, &bytes, nodes + 1, sizeof *graph->first_edge);
  graph->diagonal = take(memory, &bytes, nodes, sizeof *graph->diagonal);
  graph->marks = take(memory, &bytes, nodes, sizeof *graph->marks);
  graph->parents = take(memory, &bytes, nodes, number);
  graph->by_parent = take(memory, &bytes, nodes, number);
  graph->first_child = take(memory, &bytes, has_children ? nodes + 1 : 0, number);
  self->nodes_there = take(memory, &bytes, self->sent_nodes.count, number);
  self->values_there = take(memory, &bytes, self->sent_nodes.count, real);
  return bytes;
}

void cd_allocate_nodes(cd_levels* levels, cd_coarse_level* self, bool has_children) {
  const int64_t bytes = place_arrays(self, NULL, real_bytes(levels), has_children);
  place_arrays(self, cd_allocate_on_levels(levels, bytes), real_bytes(levels), has_children);
  cd_copy_bytes(levels, CD_UPLOAD, self->sent_nodes.items, self->nodes_there,
                self->sent_nodes.count * (int64_t)sizeof(cd_node_id));
  cd_level_launch clear = cd_on_nodes(self, CD_ZERO_NODE);
  clear.on.box.low[0] = 0;
  for (clear.on.to = 0; clear.on.to < CD_NODE_VECTORS; clear.on.to++)
    cd_launch_on_box(levels, NULL, clear, NULL);
}

void cd_release_coarse_level(cd_coarse_level* self) {
  free(self->halo.peers);
  free(self->sent);
  free(self->received);
  free(self->sent_nodes.items);
}

cd_level_launch cd_on_nodes(const cd_coarse_level* self, cd_level_kernel kernel) {
  return (cd_level_launch){
      .on = {kernel, .box = {{1, 0, 0}, {self->data.graph.nodes, 1, 1}}, .level = self->data}};
}
