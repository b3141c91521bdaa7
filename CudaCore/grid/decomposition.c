#include "grid/decomposition.h"

#include <math.h>

typedef CD_LIST(cd_box) boxes;

// ---- Parts --------------------------------------------------------------------------------------

// A cover is another piece's box with a better claim. This moves those that meet the box to the
// front, and counts them.
static int keep_meeting(const cd_box* box, cd_box* covers, int count) {
  int kept = 0;
  for (int i = 0; i < count; i++)
    if (cd_boxes_meet(&covers[i], box)) {
      const cd_box meeting = covers[i];
      covers[i] = covers[kept];
      covers[kept++] = meeting;
    }
  return kept;
}

// Finds the face of a cover that halves the box best. False if a cover holds all of the box.
static bool choose_cut(const cd_box* box, const cd_box* covers, int count, int* axis,
                       int64_t* position) {
  double best = INFINITY;
  for (int i = 0; i < count; i++) {
    bool cuts = false;
    for (int face = 0; face < 6; face++) {
      const int along = face / 2;
      const int64_t at = face % 2 ? covers[i].high[along] : covers[i].low[along];
      if (at <= box->low[along] || at >= box->high[along])
        continue;
      cuts = true;
      const double share = (double)(at - box->low[along]) / (double)cd_box_size(box, along);
      if (fabs(share - 0.5) < best) {
        best = fabs(share - 0.5);
        *axis = along;
        *position = at;
      }
    }
    if (!cuts)
      return false;
  }
  return true;
}

// Adds, as parts of a piece, what the covers leave of a box. It reorders the covers.
// NOLINTNEXTLINE(misc-no-recursion): each level takes about half of them
static bool add_uncovered(cd_decomposition* decomposition, int piece, cd_box box, cd_box* covers,
                          int count) {
  count = keep_meeting(&box, covers, count);
  if (count == 0)
    return cd_box_volume(&box) == 0 ||
           CD_APPEND(&decomposition->parts, (cd_part){box, piece, CD_NOBODY});
  int axis = 0;
  int64_t position = 0;
  if (!choose_cut(&box, covers, count, &axis, &position))
    return true;
  cd_box below = box, above = box;
  below.high[axis] = above.low[axis] = position;
  return add_uncovered(decomposition, piece, below, covers, count) &&
         add_uncovered(decomposition, piece, above, covers, count);
}

// A sample belongs to the first piece in which it is no ghost, or else to the first that holds it.
static bool add_parts_of(cd_decomposition* decomposition, const cd_piece* pieces, int piece,
                         const cd_numbers* neighbours, boxes* covers) {
  const cd_piece* self = &pieces[piece];
  const int first = decomposition->parts.count;
  for (int ghosts = 0; ghosts < 2; ghosts++) {
    covers->count = 0;
    for (int i = 0; i < neighbours->count; i++) {
      const cd_piece* other = &pieces[neighbours->items[i]];
      if ((ghosts || other < self) &&
          !CD_APPEND(covers, ghosts && other < self ? other->box : other->interior))
        return false;
    }
    if (!add_uncovered(decomposition, piece, ghosts ? self->box : self->interior, covers->items,
                       covers->count))
      return false;
  }
  int64_t owned = 0;
  for (int i = first; i < decomposition->parts.count; i++)
    owned += cd_box_samples(&decomposition->parts.items[i].box);
  if (owned > 0 && owned == cd_box_samples(&self->box)) {
    decomposition->parts.items[first].box = self->box;
    decomposition->parts.count = first + 1;
  }
  return true;
}

static bool add_parts(cd_decomposition* decomposition, const cd_piece* pieces, int count,
                      cd_box image) {
  cd_box_tree tree;
  cd_numbers neighbours = {0};
  boxes covers = {0};
  bool added = cd_build_box_tree(&tree, &pieces->box, sizeof *pieces, count);
  for (int i = 0; added && i < count; i++)
    added = cd_find_boxes(&tree, &pieces[i].box, &neighbours) &&
            add_parts_of(decomposition, pieces, i, &neighbours, &covers);
  const int owned_parts = decomposition->parts.count;
  covers.count = 0;
  for (int i = 0; added && i < count; i++)
    added = CD_APPEND(&covers, pieces[i].box);
  added = added && add_uncovered(decomposition, CD_NOBODY, image, covers.items, covers.count);
  decomposition->has_gaps = decomposition->parts.count > owned_parts;
  cd_release_box_tree(&tree);
  free(neighbours.items);
  free(covers.items);
  return added;
}

// ---- Subdomains ---------------------------------------------------------------------------------
// -----------------------------------------------------------------------------------

static cd_subdomain subdomain_of(const cd_decomposition* decomposition, const cd_piece* pieces,
                                 int first, int last, int first_part) {
  cd_subdomain subdomain = {pieces[first].box, pieces[first].rank, first, last,
                            first_part,        first_part,         0};
  for (int i = first; i < last; i++)
    subdomain.box = cd_box_enclose(subdomain.box, pieces[i].box);
  for (; subdomain.last_part < decomposition->parts.count; subdomain.last_part++) {
    const cd_part* part = &decomposition->parts.items[subdomain.last_part];
    if (part->piece == CD_NOBODY || part->piece >= last)
      break;
    subdomain.owned += cd_box_samples(&part->box);
  }
  return subdomain;
}

// Whether pieces nearly fill their bounding box. Halos between them cost more than the excess.
static bool is_compact(const cd_subdomain* subdomain, const cd_piece* pieces) {
  const double allowed_excess = 1.25;
  double held = 0;
  for (int i = subdomain->first_piece; i < subdomain->last_piece; i++)
    held += cd_box_volume(&pieces[i].box);
  return cd_box_volume(&subdomain->box) <= allowed_excess * held;
}

static bool add_subdomains(cd_decomposition* decomposition, const cd_piece* pieces, int count) {
  int part = 0;
  for (int first = 0, last = 0; first < count; first = last) {
    while (last < count && pieces[last].rank == pieces[first].rank)
      last++;
    const cd_subdomain all = subdomain_of(decomposition, pieces, first, last, part);
    const int together = is_compact(&all, pieces) ? last - first : 1;
    for (int piece = first; piece < last; piece += together) {
      const cd_subdomain subdomain =
          subdomain_of(decomposition, pieces, piece, piece + together, part);
      for (; part < subdomain.last_part; part++)
        decomposition->parts.items[part].subdomain = decomposition->subdomains.count;
      if (!CD_APPEND(&decomposition->subdomains, subdomain))
        return false;
    }
  }
  return true;
}

bool cd_decompose(cd_decomposition* decomposition, const cd_piece* pieces, int count,
                  cd_box image) {
  *decomposition = (cd_decomposition){0};
  return add_parts(decomposition, pieces, count, image) &&
         add_subdomains(decomposition, pieces, count) &&
         cd_build_box_tree(&decomposition->tree, &decomposition->parts.items->box, sizeof(cd_part),
                           decomposition->parts.count);
}

void cd_release_decomposition(cd_decomposition* decomposition) {
  free(decomposition->parts.items);
  free(decomposition->subdomains.items);
  cd_release_box_tree(&decomposition->tree);
}
