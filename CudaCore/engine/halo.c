#include "engine/halo.h"

#include <stdlib.h>

// A box that one piece lends another. Both ranks list the same loans in the same order.
typedef struct loan {
  int lender, borrower;
  cd_box box;       // as the borrower sees it
  int64_t shift[3]; // whole periods, from the lender's coordinates to the borrower's
} loan;

typedef struct loans {
  loan* items;
  int count;
  size_t bytes;
} loans;

typedef struct builder {
  cd_halo* halo;
  const cd_problem* problem;
  const cd_plan* plan;
} builder;

static size_t bytes_of(const builder* self, const cd_box* box) {
  return cd_box_samples(box) * cd_type_bytes(self->problem->real_type);
}

// Adds the parts of `whole.box` that the borrower does not hold itself.
static bool add_loans(const builder* self, loans* list, loan whole) {
  cd_region parts = {0};
  bool added = cd_region_add(&parts, whole.box) &&
               cd_region_subtract(&parts, self->problem->pieces[whole.borrower].box);
  if (added && parts.count > 0) {
    loan* items = realloc(list->items, (list->count + parts.count) * sizeof *items);
    added = items != NULL;
    for (int i = 0; added && i < parts.count; i++) {
      whole.box = parts.boxes[i];
      list->items = items;
      list->items[list->count++] = whole;
      list->bytes += bytes_of(self, &whole.box);
    }
  }
  cd_region_free(&parts);
  return added;
}

static bool list_between_pieces(const builder* self, loans* list, int lender, int borrower) {
  const cd_problem* problem = self->problem;
  const cd_box field = cd_field_box(problem, self->plan, problem->pieces[borrower].box);
  cd_box periods; // the copies of the image that the field touches
  for (int axis = 0; axis < 3; axis++) {
    periods.low[axis] = -cd_divide_up(cd_max(0, -field.low[axis]), problem->size[axis]);
    periods.high[axis] = cd_divide_up(field.high[axis], problem->size[axis]);
  }
  const cd_cut copies = cd_cut_by_shape(periods, (int64_t[]){1, 1, 1});
  const cd_region* owned = &problem->pieces[lender].owned;
  for (int64_t copy = 0; copy < copies.count; copy++) {
    loan whole = {.lender = lender, .borrower = borrower};
    int64_t back[3];
    for (int axis = 0; axis < 3; axis++) {
      whole.shift[axis] = cd_cut_part(&copies, copy).low[axis] * problem->size[axis];
      back[axis] = -whole.shift[axis];
    }
    for (int i = 0; i < owned->count; i++) {
      whole.box = cd_box_intersect(cd_box_relative(owned->boxes[i], back), field);
      if (!add_loans(self, list, whole))
        return false;
    }
  }
  return true;
}

static bool list_between_ranks(const builder* self, loans* list, int lending, int borrowing) {
  const int* first = self->problem->first_piece;
  for (int lender = first[lending]; lender < first[lending + 1]; lender++)
    for (int borrower = first[borrowing]; borrower < first[borrowing + 1]; borrower++)
      if (!list_between_pieces(self, list, lender, borrower))
        return false;
  return true;
}

static bool add_view(cd_views* list, cd_box box, void* reals, int64_t stride) {
  cd_view* views = realloc(list->views, (list->count + 1) * sizeof *views);
  if (!views)
    return false;
  views[list->count++] =
      (cd_view){.content = CD_WORKING, .box = box, .reals = reals, .stride = stride};
  list->views = views;
  return true;
}

static bool add_views(const builder* self, const loans* list, bool lending, char* buffer) {
  const int first_local = self->problem->first_piece[self->problem->team.rank];
  for (int i = 0; i < list->count; i++) {
    const loan* item = &list->items[i];
    cd_piece_halo* piece =
        &self->halo->pieces[(lending ? item->lender : item->borrower) - first_local];
    const cd_box box = lending ? cd_box_relative(item->box, item->shift) : item->box;
    if (!add_view(lending ? &piece->lent : &piece->borrowed, box, buffer, 1))
      return false;
    buffer += bytes_of(self, &box);
  }
  return true;
}

static bool add_peer(const builder* self, int rank) {
  const int own_rank = self->problem->team.rank;
  loans lent = {0}, borrowed = {0};
  bool added = list_between_ranks(self, &lent, own_rank, rank) &&
               list_between_ranks(self, &borrowed, rank, own_rank);
  if (added && lent.bytes + borrowed.bytes > 0) {
    cd_peer* peer = &self->halo->peers[self->halo->peer_count++];
    *peer = (cd_peer){.rank = rank, .lent_bytes = lent.bytes, .borrowed_bytes = borrowed.bytes};
    // One block holds both; what a rank lends itself goes straight to where it is borrowed from.
    const size_t lent_start = rank == own_rank ? 0 : borrowed.bytes;
    peer->borrowed = malloc(cd_max(1, (int64_t)(lent_start + lent.bytes)));
    peer->lent = peer->borrowed ? peer->borrowed + lent_start : NULL;
    added = peer->borrowed && add_views(self, &lent, true, peer->lent) &&
            add_views(self, &borrowed, false, peer->borrowed);
  }
  free(lent.items);
  free(borrowed.items);
  return added;
}

static bool fill_gaps(const builder* self, int piece) {
  const cd_box box = self->problem->local[piece].box;
  cd_views* borrowed = &self->halo->pieces[piece].borrowed;
  cd_region gaps = {0};
  bool filled = cd_region_add(&gaps, cd_field_box(self->problem, self->plan, box)) &&
                cd_region_subtract(&gaps, box);
  for (int i = 0; filled && i < borrowed->count; i++)
    filled = cd_region_subtract(&gaps, borrowed->views[i].box);
  for (int i = 0; filled && i < gaps.count; i++)
    filled = add_view(borrowed, gaps.boxes[i], &self->halo->filler, 0);
  cd_region_free(&gaps);
  return filled;
}

cdiff_status cd_create_halo(cd_halo* halo, const cd_problem* problem, const cd_plan* plan,
                            double filler, cd_message* message) {
  const cdiff_team* team = &problem->team;
  const builder self = {halo, problem, plan};
  *halo = (cd_halo){.pieces = calloc(problem->local_count + 1, sizeof *halo->pieces),
                    .peers = calloc(team->ranks, sizeof *halo->peers),
                    .filler.as_double = filler};
  if (problem->real_type == CDIFF_FLOAT32)
    halo->filler.as_float = (float)filler;
  bool created = halo->pieces && halo->peers;
  halo->piece_count = created ? problem->local_count : 0;
  // Ranks meet their peers in the order of rank XOR peer. Both of a pair then come to it at the
  // same turn, and the pairs of one turn share no rank, so blocking swaps cannot deadlock.
  for (int turn = 0; created && turn < 2 * team->ranks; turn++)
    if ((team->rank ^ turn) < team->ranks)
      created = add_peer(&self, team->rank ^ turn);
  for (int i = 0; created && i < problem->local_count; i++)
    created = fill_gaps(&self, i);
  return created ? CDIFF_OK : cd_fail_host_memory(message, "the halos");
}

void cd_release_halo(cd_halo* halo) {
  for (int i = 0; i < halo->piece_count; i++) {
    free(halo->pieces[i].lent.views);
    free(halo->pieces[i].borrowed.views);
  }
  for (int i = 0; i < halo->peer_count; i++)
    free(halo->peers[i].borrowed);
  free(halo->pieces);
  free(halo->peers);
}

void cd_lend_from_host(const cd_halo* halo, const cd_problem* problem, int piece,
                       const cd_view* from) {
  const cd_staging* staging = cd_staging_for(problem->real_type);
  const int64_t real_bytes = cd_type_bytes(problem->real_type);
  const cd_views* lent = &halo->pieces[piece].lent;
  for (int i = 0; i < lent->count; i++) {
    const cd_view* to = &lent->views[i];
    const cd_cut cut = cd_cut_by_samples(to->box, CD_MOVE_BYTES / real_bytes);
#pragma omp parallel for num_threads((int)cd_min(problem->threads, cut.count))
    for (int64_t number = 0; number < cut.count; number++) {
      const cd_box part = cd_cut_part(&cut, number);
      const int64_t start = cd_box_index(&to->box, part.low[0], part.low[1], part.low[2]);
      cd_findings found_again_by_the_upload = cd_no_findings();
      staging->gather(from, &part, cd_dense_rows((char*)to->reals + start * real_bytes, &to->box),
                      &found_again_by_the_upload);
    }
  }
}

void cd_swap_halos(const cd_halo* halo, const cdiff_team* team) {
  for (int i = 0; i < halo->peer_count; i++) {
    const cd_peer* peer = &halo->peers[i];
    if (peer->rank != team->rank)
      team->swap(team->user, peer->rank, peer->lent, peer->lent_bytes, peer->borrowed,
                 peer->borrowed_bytes);
  }
}
