// Finds, among many boxes, those that meet another, in a time that grows with their logarithm.
#pragma once

#include "grid/box.h"
#include "platform/list.h"

typedef CD_LIST(int) cd_numbers;

// Zero holds no boxes.
typedef struct cd_box_tree {
  struct cd_box_tree_node* nodes;
  int count;
} cd_box_tree;

// Box i lies `i * stride` bytes past the first. These return false if memory is short.
bool cd_build_box_tree(cd_box_tree* tree, const cd_box* first, size_t stride, int count);

// Replaces the list with the numbers of the boxes, in an order that depends on the boxes alone.
bool cd_find_boxes(const cd_box_tree* tree, const cd_box* box, cd_numbers* found);

void cd_release_box_tree(cd_box_tree* tree);
