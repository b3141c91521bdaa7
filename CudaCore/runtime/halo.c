#include "runtime/halo.h"

#include <stdlib.h>

// A box of a part that lies in a subdomain's field. All ranks list them in the same order.
typedef struct loan {
  int part, borrower;
  cd_box box;       // as the borrower sees it
  int64_t shift[3]; // whole periods, from the part's coordinates to the borrower's
} loan;

typedef struct builder {
  cd_halo* halo;
  const cd_problem* problem;
  cdiff_type real_type;
  CD_LIST(loan) loans; // that this rank has a side in
  cd_numbers found;
} builder;

static const cd_part* part_of(const builder* self, const loan* item) {
  return &self->problem->decomposition.parts.items[item->part];
}

static int rank_of(const builder* self, int subdomain) {
  return subdomain == CD_NOBODY ? CD_NOBODY
                                : self->problem->decomposition.subdomains.items[subdomain].rank;
}

static size_t bytes_of(const builder* self, const loan* item) {
  return cd_box_samples(&item->box) * cd_type_bytes(self->real_type);
}

// For one copy of a periodic image.
static bool list_loans_of_copy(builder* self, int borrower, cd_box field, const int64_t copy[3]) {
  const cd_problem* problem = self->problem;
  loan item = {.borrower = borrower};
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
    const bool is_its_own = part->subdomain == borrower && !(copy[0] || copy[1] || copy[2]);
    const bool concerns_this_rank = rank_of(self, borrower) == problem->comm.rank ||
                                    rank_of(self, part->subdomain) == problem->comm.rank;
    item.box = cd_box_relative(cd_box_intersect(part->box, sought), back);
    if (!is_its_own && concerns_this_rank && !CD_APPEND(&self->loans, item))
      return false;
  }
  return true;
}

static bool list_loans(builder* self, const cd_plan* plan) {
  const cd_problem* problem = self->problem;
  for (int borrower = 0; borrower < problem->decomposition.subdomains.count; borrower++) {
    const cd_box field =
        cd_field_box(problem, plan, problem->decomposition.subdomains.items[borrower].box);
    cd_box periods; // the copies of the image that the field touches
    for (int axis = 0; axis < 3; axis++) {
      periods.low[axis] = -cd_divide_up(cd_max(0, -field.low[axis]), problem->size[axis]);
      periods.high[axis] = cd_divide_up(field.high[axis], problem->size[axis]);
    }
    const cd_chunks copies = cd_cut_by_shape(periods, (int64_t[]){1, 1, 1});
    for (int64_t i = 0; i < copies.count; i++) {
      const cd_box copy = cd_chunk_of(&copies, i);
      if (!list_loans_of_copy(self, borrower, field, copy.low))
        return false;
    }
  }
  return true;
}

static cd_view view_at(const builder* self, cd_box box, char* buffer, size_t start) {
  return cd_plain_view(box, cd_dense_array(buffer + start, self->real_type, &box, 1));
}

// Counts the loan's bytes in its peer's buffers, and, once those exist, gives it its views.
static bool place(const builder* self, const loan* item, bool has_buffers) {
  const cd_problem* problem = self->problem;
  cd_halo* halo = self->halo;
  const int own = problem->comm.rank, first = problem->own_subdomains.first;
  const int lender = part_of(self, item)->subdomain;
  const int lending = rank_of(self, lender), borrowing = rank_of(self, item->borrower);
  if (lending == CD_NOBODY) {
    const cd_array filler = {.data = (char*)&halo->filler, .type = self->real_type};
    return !has_buffers || CD_APPEND(&halo->subdomains[item->borrower - first].borrowed,
                                     cd_plain_view(item->box, filler));
  }
  cd_peer* peer = &halo->peers[lending == own ? borrowing : lending];
  bool placed = true;
  if (has_buffers && lending == own) {
    const cd_box box = cd_box_relative(item->box, item->shift);
    cd_subdomain_halo* subdomain = &halo->subdomains[lender - first];
    placed = CD_APPEND(&subdomain->lent, view_at(self, box, peer->lent, peer->lent_bytes)) &&
             CD_APPEND(&subdomain->lenders, item->part - problem->own_parts.first);
  }
  if (has_buffers && borrowing == own)
    placed = placed && CD_APPEND(&halo->subdomains[item->borrower - first].borrowed,
                                 view_at(self, item->box, peer->borrowed, peer->borrowed_bytes));
  peer->lent_bytes += lending == own ? bytes_of(self, item) : 0;
  peer->borrowed_bytes += borrowing == own ? bytes_of(self, item) : 0;
  return placed;
}

static bool place_all(const builder* self, bool has_buffers) {
  for (int i = 0; i < self->loans.count; i++)
    if (!place(self, &self->loans.items[i], has_buffers))
      return false;
  return true;
}

// One block holds both buffers; what a rank lends itself goes straight to where it is borrowed
// from.
static bool allocate_buffers(const cd_halo* halo, int own_rank) {
  for (int rank = 0; rank < halo->peer_count; rank++) {
    cd_peer* peer = &halo->peers[rank];
    const size_t lent_start = rank == own_rank ? 0 : peer->borrowed_bytes;
    if (lent_start + peer->lent_bytes == 0)
      continue;
    char* const block = malloc(lent_start + peer->lent_bytes);
    if (!block)
      return false;
    *peer = (cd_peer){.lent = block + lent_start, .borrowed = block};
  }
  return true;
}

bool cd_create_halo(cd_halo* halo, const cd_problem* problem, const cd_plan* plan,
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
  builder self = {.halo = halo, .problem = problem, .real_type = real_type};
  const bool created = list_loans(&self, plan) && place_all(&self, false) &&
                       allocate_buffers(halo, problem->comm.rank) && place_all(&self, true);
  free(self.loans.items);
  free(self.found.items);
  return created;
}

void cd_release_halo(cd_halo* halo) {
  for (int i = 0; i < halo->subdomain_count; i++) {
    free(halo->subdomains[i].lent.items);
    free(halo->subdomains[i].lenders.items);
    free(halo->subdomains[i].borrowed.items);
  }
  for (int i = 0; i < halo->peer_count; i++)
    free(halo->peers[i].borrowed);
  free(halo->subdomains);
  free(halo->peers);
}

void cd_lend_from_host(const cd_halo* halo, int subdomain, const cd_view* parts, int threads) {
  const cd_subdomain_halo* self = &halo->subdomains[subdomain];
  for (int i = 0; i < self->lent.count; i++)
    cd_copy_view(&parts[self->lenders.items[i]], &self->lent.items[i], threads);
}

// Ranks meet their peers in the order of rank XOR peer. Both of a pair then come to it at the same
// turn, and the pairs of one turn share no rank, so blocking swaps cannot deadlock.
void cd_swap_halos(const cd_halo* halo, const cdiff_team* comm) {
  for (int turn = 1; turn < 2 * comm->ranks; turn++) {
    const int rank = comm->rank ^ turn;
    const cd_peer* peer = rank < comm->ranks ? &halo->peers[rank] : NULL;
    if (peer && peer->borrowed)
      comm->swap(comm->user, rank, peer->lent, peer->lent_bytes, peer->borrowed,
                 peer->borrowed_bytes);
  }
}
