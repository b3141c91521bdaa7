#include "grid/decomposition.h"

#include <math.h>

typedef CD_LIST(cd_box) boxes;

// ---- Parts --------------------------------------------------------------------------------------

// Moves the covers that meet the box to the front, and counts them.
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
static bool add_uncovered(cd_layout* layout, int piece, cd_box box, cd_box* covers, int count) {
  count = keep_meeting(&box, covers, count);
  if (count == 0)
    return cd_box_volume(&box) == 0 || CD_APPEND(&layout->parts, (cd_part){box, piece, CD_NOBODY});
  int axis = 0;
  int64_t position = 0;
  if (!choose_cut(&box, covers, count, &axis, &position))
    return true;
  cd_box below = box, above = box;
  below.high[axis] = above.low[axis] = position;
  return add_uncovered(layout, piece, below, covers, count) &&
         add_uncovered(layout, piece, above, covers, count);
}

// A sample belongs to the first piece that trusts it, or failing that to the first that holds it.
static bool add_parts_of(cd_layout* layout, const cd_piece* pieces, int piece,
                         const cd_numbers* neighbours, boxes* covers) {
  const cd_piece* self = &pieces[piece];
  const int first = layout->parts.count;
  for (int ghosts = 0; ghosts < 2; ghosts++) {
    covers->count = 0;
    for (int i = 0; i < neighbours->count; i++) {
      const cd_piece* other = &pieces[neighbours->items[i]];
      if ((ghosts || other < self) &&
          !CD_APPEND(covers, ghosts && other < self ? other->box : other->trusted))
        return false;
    }
    if (!add_uncovered(layout, piece, ghosts ? self->box : self->trusted, covers->items,
                       covers->count))
      return false;
  }
  int64_t owned = 0;
  for (int i = first; i < layout->parts.count; i++)
    owned += cd_box_samples(&layout->parts.items[i].box);
  if (owned > 0 && owned == cd_box_samples(&self->box)) {
    layout->parts.items[first].box = self->box;
    layout->parts.count = first + 1;
  }
  return true;
}

static bool add_parts(cd_layout* layout, const cd_piece* pieces, int count, cd_box image) {
  cd_finder finder;
  cd_numbers neighbours = {0};
  boxes covers = {0};
  bool added = cd_build_finder(&finder, &pieces->box, sizeof *pieces, count);
  for (int i = 0; added && i < count; i++)
    added = cd_find(&finder, &pieces[i].box, &neighbours) &&
            add_parts_of(layout, pieces, i, &neighbours, &covers);
  const int owned_parts = layout->parts.count;
  covers.count = 0;
  for (int i = 0; added && i < count; i++)
    added = CD_APPEND(&covers, pieces[i].box);
  added = added && add_uncovered(layout, CD_NOBODY, image, covers.items, covers.count);
  layout->has_gaps = layout->parts.count > owned_parts;
  cd_release_finder(&finder);
  free(neighbours.items);
  free(covers.items);
  return added;
}

// ---- Sections -----------------------------------------------------------------------------------

static cd_section section_of(const cd_layout* layout, const cd_piece* pieces, int first, int last,
                             int first_part) {
  cd_section section = {pieces[first].box, pieces[first].rank, first, last,
                        first_part,        first_part,         0};
  for (int i = first; i < last; i++)
    section.box = cd_box_enclose(section.box, pieces[i].box);
  for (; section.last_part < layout->parts.count; section.last_part++) {
    const cd_part* part = &layout->parts.items[section.last_part];
    if (part->piece == CD_NOBODY || part->piece >= last)
      break;
    section.owned += cd_box_samples(&part->box);
  }
  return section;
}

// Halos between pieces cost more than computing a little that is not wanted.
static bool is_compact(const cd_section* section, const cd_piece* pieces) {
  const double allowed_excess = 1.25;
  double held = 0;
  for (int i = section->first_piece; i < section->last_piece; i++)
    held += cd_box_volume(&pieces[i].box);
  return cd_box_volume(&section->box) <= allowed_excess * held;
}

static bool add_sections(cd_layout* layout, const cd_piece* pieces, int count) {
  int part = 0;
  for (int first = 0, last = 0; first < count; first = last) {
    while (last < count && pieces[last].rank == pieces[first].rank)
      last++;
    const cd_section all = section_of(layout, pieces, first, last, part);
    const int together = is_compact(&all, pieces) ? last - first : 1;
    for (int piece = first; piece < last; piece += together) {
      const cd_section section = section_of(layout, pieces, piece, piece + together, part);
      for (; part < section.last_part; part++)
        layout->parts.items[part].section = layout->sections.count;
      if (!CD_APPEND(&layout->sections, section))
        return false;
    }
  }
  return true;
}

bool cd_lay_out(cd_layout* layout, const cd_piece* pieces, int count, cd_box image) {
  *layout = (cd_layout){0};
  return add_parts(layout, pieces, count, image) && add_sections(layout, pieces, count) &&
         cd_build_finder(&layout->finder, &layout->parts.items->box, sizeof(cd_part),
                         layout->parts.count);
}

void cd_release_layout(cd_layout* layout) {
  free(layout->parts.items);
  free(layout->sections.items);
  cd_release_finder(&layout->finder);
}
