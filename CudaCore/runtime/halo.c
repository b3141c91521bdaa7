#include "runtime/halo.h"

#include <stdlib.h>

// A box of a part that lies in another subdomain's halo, or in a periodic copy of its own. All
// ranks list them in the same order.
typedef struct message {
  int part, receiver;
  cd_box box;       // as the receiver sees it
  int64_t shift[3]; // whole periods, from the part's coordinates to the receiver's
} message;

typedef struct builder {
  cd_halo* halo;
  const cd_problem* problem;
  cdiff_type real_type;
  bool is_resident;
  CD_LIST(message) messages; // that this rank sends or receives
  cd_numbers found;
} builder;

static const cd_part* part_of(const builder* self, const message* item) {
  return &self->problem->decomposition.parts.items[item->part];
}

static int rank_of(const builder* self, int subdomain) {
  return subdomain == CD_NOBODY ? CD_NOBODY
                                : self->problem->decomposition.subdomains.items[subdomain].rank;
}

static size_t bytes_of(const builder* self, const message* item) {
  return cd_box_samples(&item->box) * cd_type_bytes(self->real_type);
}

// Lists what a field receives from one periodic copy of the image.
static bool list_messages_of_copy(builder* self, int receiver, cd_box field,
                                  const int64_t copy[3]) {
  const cd_problem* problem = self->problem;
  message item = {.receiver = receiver};
  int64_t back[3];
  for (int axis = 0; axis < 3; axis++) {
    item.shift[axis] = copy[axis] * problem->size[axis];
    back[axis] = -item.shift[axis];
  }
  const cd_box sought = cd_box_relative(field, item.shift);
  if (!cd_find_boxes(&problem->decomposition.tree, &sought, &self->found))
    return false;
  for (int i = 0; i < self->found.count; i++) {
    item.part = self->found.items[i];
    const cd_part* part = part_of(self, &item);
    const bool is_its_own = part->subdomain == receiver && !(copy[0] || copy[1] || copy[2]);
    const bool concerns_this_rank = rank_of(self, receiver) == problem->comm.rank ||
                                    rank_of(self, part->subdomain) == problem->comm.rank;
    item.box = cd_box_relative(cd_box_intersect(part->box, sought), back);
    if (!is_its_own && concerns_this_rank && !CD_APPEND(&self->messages, item))
      return false;
  }
  return true;
}

static bool list_messages(builder* self, const cd_padding* padding) {
  const cd_problem* problem = self->problem;
  for (int receiver = 0; receiver < problem->decomposition.subdomains.count; receiver++) {
    const cd_box field =
        cd_padded_box(problem, padding, problem->decomposition.subdomains.items[receiver].box);
    cd_box periods; // the copies of the image that the field touches
    for (int axis = 0; axis < 3; axis++) {
      periods.low[axis] = -cd_divide_up(cd_max(0, -field.low[axis]), problem->size[axis]);
      periods.high[axis] = cd_divide_up(field.high[axis], problem->size[axis]);
    }
    const cd_chunks copies = cd_cut_by_shape(periods, (int64_t[]){1, 1, 1});
    for (int64_t i = 0; i < copies.count; i++) {
      const cd_box copy = cd_chunk_of(&copies, i);
      if (!list_messages_of_copy(self, receiver, field, copy.low))
        return false;
    }
  }
  return true;
}

static cd_view view_at(const builder* self, cd_box box, char* buffer, size_t start) {
  return cd_plain_view(box, cd_dense_array(buffer + start, self->real_type, &box, 1));
}

// Counts the message's bytes in its peer's buffers, and, once those exist, gives it its views.
static bool place(const builder* self, const message* item, bool has_buffers) {
  const cd_problem* problem = self->problem;
  cd_halo* halo = self->halo;
  const int own = problem->comm.rank, first = problem->own_subdomains.first;
  const int sender = part_of(self, item)->subdomain;
  const int sending = rank_of(self, sender), receiving = rank_of(self, item->receiver);
  if (self->is_resident && (sending == receiving || sending == CD_NOBODY)) {
    cd_halo_copy copy = {sender, item->receiver, .box = item->box};
    memcpy(copy.from, cd_box_relative(item->box, item->shift).low, sizeof copy.from);
    return !has_buffers || sending == CD_NOBODY || CD_APPEND(&halo->copies, copy);
  }
  if (sending == CD_NOBODY) {
    const cd_array filler = {.data = (char*)&halo->filler, .type = self->real_type};
    return !has_buffers || CD_APPEND(&halo->subdomains[item->receiver - first].received,
                                     cd_plain_view(item->box, filler));
  }
  cd_peer* peer = &halo->peers[sending == own ? receiving : sending];
  bool placed = true;
  if (has_buffers && sending == own) {
    const cd_box box = cd_box_relative(item->box, item->shift);
    cd_subdomain_halo* subdomain = &halo->subdomains[sender - first];
    placed = CD_APPEND(&subdomain->sent, view_at(self, box, peer->sent, peer->sent_bytes)) &&
             CD_APPEND(&subdomain->sent_parts, item->part - problem->own_parts.first);
  }
  if (has_buffers && receiving == own)
    placed = placed && CD_APPEND(&halo->subdomains[item->receiver - first].received,
                                 view_at(self, item->box, peer->received, peer->received_bytes));
  peer->sent_bytes += sending == own ? bytes_of(self, item) : 0;
  peer->received_bytes += receiving == own ? bytes_of(self, item) : 0;
  return placed;
}

static bool place_all(const builder* self, bool has_buffers) {
  for (int i = 0; i < self->messages.count; i++)
    if (!place(self, &self->messages.items[i], has_buffers))
      return false;
  return true;
}

// One block holds both buffers. What a rank sends to itself goes straight to its receive buffer.
static bool allocate_buffers(const cd_halo* halo, int own_rank) {
  for (int rank = 0; rank < halo->peer_count; rank++) {
    cd_peer* peer = &halo->peers[rank];
    const size_t sent_start = rank == own_rank ? 0 : peer->received_bytes;
    if (sent_start + peer->sent_bytes == 0)
      continue;
    char* const block = malloc(sent_start + peer->sent_bytes);
    if (!block)
      return false;
    *peer = (cd_peer){.sent = block + sent_start, .received = block};
  }
  return true;
}

bool cd_create_halo(cd_halo* halo, const cd_problem* problem, const cd_padding* padding,
                    cdiff_type real_type, double filler) {
  *halo =
      (cd_halo){.subdomains = calloc(problem->own_subdomains.count + 1, sizeof *halo->subdomains),
                .peers = calloc(problem->comm.ranks, sizeof *halo->peers),
                .filler.as_double = filler};
  if (!halo->subdomains || !halo->peers)
    return false;
  halo->subdomain_count = problem->own_subdomains.count;
  halo->peer_count = problem->comm.ranks;
  if (real_type == CDIFF_FLOAT32)
    halo->filler.as_float = (float)filler;
  builder self = {halo, problem, real_type, .is_resident = padding->is_resident};
  const bool created = list_messages(&self, padding) && place_all(&self, false) &&
                       allocate_buffers(halo, problem->comm.rank) && place_all(&self, true);
  free(self.messages.items);
  free(self.found.items);
  return created;
}

void cd_release_halo(cd_halo* halo) {
  for (int i = 0; i < halo->subdomain_count; i++) {
    free(halo->subdomains[i].sent.items);
    free(halo->subdomains[i].sent_parts.items);
    free(halo->subdomains[i].received.items);
  }
  for (int i = 0; i < halo->peer_count; i++)
    free(halo->peers[i].received);
  free(halo->subdomains);
  free(halo->peers);
  free(halo->copies.items);
}

void cd_exchange_from_host(const cd_halo* halo, const cd_job* job, const cd_host_fields* fields,
                           int field) {
  const cd_view* parts = fields->views + (size_t)field * job->problem->own_parts.count;
  for (int number = 0; number < halo->subdomain_count; number++) {
    const cd_subdomain_halo* own = &halo->subdomains[number];
    for (int i = 0; i < own->sent.count; i++)
      cd_copy_view(&parts[own->sent_parts.items[i]], &own->sent.items[i], job->node->threads);
  }
  cd_swap_halos(halo, &job->problem->comm);
}

// Ranks meet their peers in the order of rank XOR peer. Both of a pair then come to it at the same
// turn, and the pairs of one turn share no rank, so blocking swaps cannot deadlock.
void cd_swap_halos(const cd_halo* halo, const cdiff_team* comm) {
  for (int turn = 1; turn < 2 * comm->ranks; turn++) {
    const int rank = comm->rank ^ turn;
    const cd_peer* peer = rank < comm->ranks ? &halo->peers[rank] : NULL;
    if (peer && peer->received)
      comm->swap(comm->user, rank, peer->sent, peer->sent_bytes, peer->received,
                 peer->received_bytes);
  }
}
