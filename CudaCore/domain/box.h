// Boxes of samples, and sets of them.
#pragma once

#include "platform/numbers.h"

typedef struct cd_box {
  int64_t low[3];
  int64_t high[3]; // one past the last sample
} cd_box;

static inline int64_t cd_box_size(const cd_box* box, int axis) {
  return cd_max(0, box->high[axis] - box->low[axis]);
}

static inline int64_t cd_box_samples(const cd_box* box) {
  return cd_box_size(box, 0) * cd_box_size(box, 1) * cd_box_size(box, 2);
}

// The place of a sample in a dense array over the box.
static inline int64_t cd_box_index(const cd_box* box, int64_t x, int64_t y, int64_t z) {
  return ((z - box->low[2]) * cd_box_size(box, 1) + y - box->low[1]) * cd_box_size(box, 0) + x -
         box->low[0];
}

cd_box cd_box_intersect(cd_box a, cd_box b);

// The box in coordinates that start at the origin.
cd_box cd_box_relative(cd_box box, const int64_t origin[3]);

// The part of the box in planes [first, last).
cd_box cd_box_planes(cd_box box, int64_t first, int64_t last);

// A box cut into parts of at most a given shape, numbered with x fastest.
typedef struct cd_cut {
  cd_box box;
  int64_t shape[3];
  int64_t parts[3];
  int64_t count;
} cd_cut;

cd_cut cd_cut_by_shape(cd_box box, const int64_t shape[3]);

// Into whole planes, whole rows or parts of a row, of at most that many samples.
cd_cut cd_cut_by_samples(cd_box box, int64_t samples);

cd_box cd_cut_part(const cd_cut* cut, int64_t index);

// Disjoint boxes. Zero is the empty region; functions return false if memory is short.
typedef struct cd_region {
  cd_box* boxes;
  int count;
} cd_region;

bool cd_region_add(cd_region* region, cd_box box);
bool cd_region_subtract(cd_region* region, cd_box box);
void cd_region_free(cd_region* region);
