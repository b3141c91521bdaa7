// A tree with no pointers: the middle node of a run of nodes is its root, and knows its bounds.
#include "grid/box_tree.h"

typedef struct cd_box_tree_node {
  cd_box box, bounds;
  int number;
  int64_t key;
} node;

typedef struct run {
  int first, last;
} run;

enum { DEEPEST = 64 };

static int middle_of(run nodes) {
  return nodes.first + (nodes.last - nodes.first) / 2;
}

static int compare_keys(const void* first, const void* second) {
  const node *a = first, *b = second;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->number - b->number;
}

// Sorts the nodes along the axis on which their centres lie farthest apart.
static void arrange(node* nodes, run some) {
  cd_box bounds = nodes[some.first].box;
  int64_t widest = -1;
  int chosen = 0;
  for (int axis = 0; axis < 3; axis++) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (int i = some.first; i < some.last; i++) {
      least = cd_min(least, nodes[i].box.low[axis] + nodes[i].box.high[axis]);
      greatest = cd_max(greatest, nodes[i].box.low[axis] + nodes[i].box.high[axis]);
    }
    if (greatest - least > widest) {
      widest = greatest - least;
      chosen = axis;
    }
  }
  for (int i = some.first; i < some.last; i++) {
    nodes[i].key = nodes[i].box.low[chosen] + nodes[i].box.high[chosen];
    bounds = cd_box_enclose(bounds, nodes[i].box);
  }
  qsort(nodes + some.first, some.last - some.first, sizeof *nodes, compare_keys);
  nodes[middle_of(some)].bounds = bounds;
}

bool cd_build_box_tree(cd_box_tree* tree, const cd_box* first, size_t stride, int count) {
  node* const nodes = calloc(count + 1, sizeof *nodes);
  *tree = (cd_box_tree){nodes, count};
  if (!nodes)
    return false;
  for (int i = 0; i < count; i++)
    nodes[i] = (node){.box = *(const cd_box*)((const char*)first + i * stride), .number = i};
  run stack[DEEPEST] = {{0, count}};
  for (int depth = 1; depth > 0;) {
    const run some = stack[--depth];
    if (some.first == some.last)
      continue;
    arrange(nodes, some);
    stack[depth++] = (run){middle_of(some) + 1, some.last};
    stack[depth++] = (run){some.first, middle_of(some)};
  }
  return true;
}

bool cd_find_boxes(const cd_box_tree* tree, const cd_box* box, cd_numbers* found) {
  found->count = 0;
  run stack[DEEPEST] = {{0, tree->count}};
  for (int depth = 1; depth > 0;) {
    const run some = stack[--depth];
    const node* const root = &tree->nodes[middle_of(some)];
    if (some.first == some.last || !cd_boxes_meet(&root->bounds, box))
      continue;
    if (cd_boxes_meet(&root->box, box) && !CD_APPEND(found, root->number))
      return false;
    stack[depth++] = (run){middle_of(some) + 1, some.last};
    stack[depth++] = (run){some.first, middle_of(some)};
  }
  return true;
}

void cd_release_box_tree(cd_box_tree* tree) {
  free(tree->nodes);
  *tree = (cd_box_tree){0};
}
