#include "grid/grouping.h"

#include "grid/box_tree.h"

// A block by its number. Those with equal keys are tried together.
typedef cd_keyed candidate;

typedef struct grouper {
  const cd_block_geometry* blocks;
  cd_membership* members;
  bool same_places;
  bool out_of_memory;
  cd_box* boxes; // of the candidates that are being tried
  int* roots;    // of the union-find forest that clusters them
  cd_numbers* found;
} grouper;

// A block's cells (`overhang` 0) or points (1).
static cd_box box_of(const cd_block_geometry* block, const int64_t shift[3], int overhang) {
  cd_box box;
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = (int64_t)block->low[axis] + shift[axis];
    box.high[axis] = cd_max((int64_t)block->high[axis] + overhang + shift[axis], box.low[axis] + 1);
  }
  return box;
}

// Whether the boxes fill their bounding box, each sample once.
static bool tile(grouper* self, const candidate* some, int count, int overhang, bool trimmed) {
  double volume = 0;
  cd_box whole = {0};
  for (int i = 0; i < count; i++) {
    cd_block_geometry block = self->blocks[some[i].number];
    for (int axis = 0; trimmed && axis < 3; axis++) {
      block.low[axis] += block.ghost_points[axis][0];
      block.high[axis] -= block.ghost_points[axis][1];
    }
    self->boxes[i] = box_of(&block, self->members[some[i].number].shift, overhang);
    whole = i == 0 ? self->boxes[i] : cd_box_enclose(whole, self->boxes[i]);
    volume += cd_box_volume(&self->boxes[i]);
  }
  if (volume != cd_box_volume(&whole))
    return false;
  cd_box_tree tree;
  bool searched = cd_build_box_tree(&tree, self->boxes, sizeof(cd_box), count), apart = true;
  for (int i = 0; searched && apart && i < count; i++) {
    searched = cd_find_boxes(&tree, &self->boxes[i], self->found);
    apart = self->found->count == 1;
  }
  cd_release_box_tree(&tree);
  self->out_of_memory |= !searched;
  return searched && apart;
}

// Tries cells and points, each with and without ghost points, since VTK's sources differ on whether
// a point that two pieces share is a ghost in one.
static bool tile_somehow(grouper* self, const candidate* some, int count, bool on_cells) {
  for (int way = 0; way < (on_cells ? 1 : 4); way++)
    if (tile(self, some, count, way % 2, way / 2))
      return true;
  return false;
}

// Makes the blocks one image if they tile a grid. `as_split` also asks that they have one origin
// and different ranks, as when a source splits one image.
static bool join(grouper* self, const candidate* some, int count, bool as_split) {
  const cd_block_geometry* first = &self->blocks[some[0].number];
  bool joins = count > 1 || first->role == CDIFF_WHOLE;
  for (int i = 0; joins && i < count; i++) {
    const cd_block_geometry* block = &self->blocks[some[i].number];
    int64_t* shift = self->members[some[i].number].shift;
    joins = cd_offset_on_grid(block, first, shift) || count == 1;
    if (as_split)
      joins &= !(shift[0] || shift[1] || shift[2]) &&
               (i == 0 || block->rank != self->blocks[some[i - 1].number].rank);
  }
  joins = joins &&
          (first->role == CDIFF_WHOLE || tile_somehow(self, some, count, first->on_cells != 0));
  for (int i = 0; i < count; i++) {
    cd_membership* member = &self->members[some[i].number];
    *member = joins ? *member : (cd_membership){0};
    member->group = joins ? some[0].number : CD_ALONE;
  }
  return joins;
}

// Joins each run of equal keys, moves the blocks that stay alone to the front, and counts those.
static int join_splits(grouper* self, candidate* some, int count) {
  qsort(some, count, sizeof *some, cd_compare_keyed);
  int alone = 0;
  for (int first = 0, last; first < count; first = last) {
    last = cd_end_of_run(some, first, count);
    if (!join(self, some + first, last - first, true))
      for (int i = first; i < last; i++)
        some[alone++] = some[i];
  }
  return alone;
}

static int root_of(int* roots, int i) {
  while (roots[i] != i)
    i = roots[i] = roots[roots[i]];
  return i;
}

// Gives one key to the blocks that have one origin and touch, directly or through others.
static void key_by_cluster(grouper* self, candidate* some, int count) {
  int64_t shift[3] = {0};
  for (int i = 0; i < count; i++) {
    self->boxes[i] = box_of(&self->blocks[some[i].number], shift, 1);
    self->roots[i] = i;
  }
  cd_box_tree tree;
  bool searched = cd_build_box_tree(&tree, self->boxes, sizeof(cd_box), count);
  for (int i = 0; searched && i < count; i++) {
    const cd_block_geometry* block = &self->blocks[some[i].number];
    const cd_box reach = box_of(block, (int64_t[3]){0}, 2);
    searched = cd_find_boxes(&tree, &reach, self->found);
    for (int hit = 0; searched && hit < self->found->count; hit++) {
      const int other = self->found->items[hit];
      if (cd_offset_on_grid(&self->blocks[some[other].number], block, shift) &&
          !(shift[0] || shift[1] || shift[2]))
        self->roots[root_of(self->roots, other)] = root_of(self->roots, i);
    }
  }
  cd_release_box_tree(&tree);
  self->out_of_memory |= !searched;
  for (int i = 0; i < count; i++)
    some[i].key = root_of(self->roots, i);
}

static void group_place(grouper* self, candidate* some, int count) {
  const cd_block_geometry* first = &self->blocks[some[0].number];
  if (first->role == CDIFF_BLOCK) {
    if (self->same_places)
      join(self, some, count, true);
    return;
  }
  const bool one_rank = first->rank == self->blocks[some[count - 1].number].rank;
  if (join(self, some, count, false) || first->role == CDIFF_WHOLE || one_rank)
    return;
  // Several images as partitions, each of which its source may have split among the ranks. A rank
  // that has no piece of one numbers the others differently, so positions come before numbers.
  key_by_cluster(self, some, count);
  count = join_splits(self, some, count);
  for (int i = 0; i < count; i++)
    some[i].key = self->blocks[some[i].number].partition;
  join_splits(self, some, count);
}

bool cd_form_groups(const cd_block_geometry* blocks, int count, bool ranks_have_same_places,
                    cd_membership* members) {
  candidate* all = calloc(count + 1, sizeof *all);
  cd_numbers found = {0};
  grouper self = {.blocks = blocks,
                  .found = &found,
                  .members = members,
                  .same_places = ranks_have_same_places,
                  .boxes = calloc(count + 1, sizeof(cd_box)),
                  .roots = calloc(count + 1, sizeof(int))};
  self.out_of_memory = !all || !self.boxes || !self.roots;
  if (all && self.boxes && self.roots) {
    for (int i = 0; i < count; i++) {
      all[i] = (candidate){blocks[i].place, i};
      members[i] = (cd_membership){.group = CD_ALONE};
    }
    qsort(all, count, sizeof *all, cd_compare_keyed);
    for (int first = 0, last; first < count; first = last) {
      last = cd_end_of_run(all, first, count);
      group_place(&self, all + first, last - first);
    }
  }
  free(all);
  free(self.boxes);
  free(self.roots);
  free(found.items);
  return !self.out_of_memory;
}
