// A tree with no pointers: the root of a run of nodes is its middle one, which holds the bounds of
// the whole run. Its depth is at most 31.
// NOLINTBEGIN(misc-no-recursion)
#include "grid/box_tree.h"

typedef struct cd_box_tree_node {
  cd_keyed id;
  cd_box box, bounds;
} node;

static int64_t twice_centre(const node* self, int axis) {
  return self->box.low[axis] + self->box.high[axis];
}

// Sorts the nodes along the axis on which their centres lie farthest apart, and then each half.
static void arrange(node* nodes, int count) {
  if (count == 0)
    return;
  cd_box bounds = nodes->box,
         centres = {{INT64_MAX, INT64_MAX, INT64_MAX}, {INT64_MIN, INT64_MIN, INT64_MIN}};
  for (int i = 0; i < count; i++) {
    bounds = cd_box_enclose(bounds, nodes[i].box);
    for (int axis = 0; axis < 3; axis++) {
      centres.low[axis] = cd_min(centres.low[axis], twice_centre(&nodes[i], axis));
      centres.high[axis] = cd_max(centres.high[axis], twice_centre(&nodes[i], axis));
    }
  }
  const int axis = cd_longest_axis(&centres), middle = count / 2;
  for (int i = 0; i < count; i++)
    nodes[i].id.key = (double)twice_centre(&nodes[i], axis);
  qsort(nodes, count, sizeof *nodes, cd_compare_keyed);
  nodes[middle].bounds = bounds;
  arrange(nodes, middle);
  arrange(nodes + middle + 1, count - middle - 1);
}

bool cd_build_box_tree(cd_box_tree* tree, const cd_box* first, size_t stride, int count) {
  node* const nodes = calloc(count + 1, sizeof *nodes);
  *tree = (cd_box_tree){nodes, count};
  if (!nodes)
    return false;
  for (int i = 0; i < count; i++)
    nodes[i] = (node){.id.number = i, .box = *(const cd_box*)((const char*)first + i * stride)};
  arrange(nodes, count);
  return true;
}

static bool search(const node* nodes, int count, const cd_box* box, cd_numbers* found) {
  const int middle = count / 2;
  if (count == 0 || !cd_boxes_meet(&nodes[middle].bounds, box))
    return true;
  if (cd_boxes_meet(&nodes[middle].box, box) && !CD_APPEND(found, nodes[middle].id.number))
    return false;
  return search(nodes, middle, box, found) &&
         search(nodes + middle + 1, count - middle - 1, box, found);
}

bool cd_find_boxes(const cd_box_tree* tree, const cd_box* box, cd_numbers* found) {
  found->count = 0;
  return search(tree->nodes, tree->count, box, found);
}
// NOLINTEND(misc-no-recursion)

void cd_release_box_tree(cd_box_tree* tree) {
  free(tree->nodes);
  *tree = (cd_box_tree){0};
}
