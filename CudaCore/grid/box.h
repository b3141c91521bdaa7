// Boxes of samples.
#pragma once

#include "platform/numbers.h"

typedef struct cd_box {
  int64_t low[3];
  int64_t high[3]; // one past the last sample
} cd_box;

static inline CD_HOST_DEVICE int64_t cd_box_size(const cd_box* box, int axis) {
  return cd_max(0, box->high[axis] - box->low[axis]);
}

static inline CD_HOST_DEVICE int64_t cd_box_samples(const cd_box* box) {
  return cd_box_size(box, 0) * cd_box_size(box, 1) * cd_box_size(box, 2);
}

cd_box cd_box_intersect(cd_box a, cd_box b);

// Whether they have a sample in common.
bool cd_boxes_meet(const cd_box* a, const cd_box* b);

// The least box that holds both.
cd_box cd_box_enclose(cd_box a, cd_box b);

// The count of samples as a double, for a box around sparse pieces that could overflow an integer.
double cd_box_volume(const cd_box* box);

// The box in coordinates that start at the origin.
cd_box cd_box_relative(cd_box box, const int64_t origin[3]);

// The part of the box in planes [first, last).
cd_box cd_box_planes(cd_box box, int64_t first, int64_t last);

// The layer of samples at one of its faces: x low, x high, y low and so on.
cd_box cd_box_face(cd_box box, int face);

int cd_longest_axis(const cd_box* box);

static inline char cd_axis_name(int axis) {
  return "xyz"[axis];
}

// A box cut into chunks of at most a given shape, numbered with x fastest.
typedef struct cd_chunks {
  cd_box box;
  int64_t shape[3];
  int64_t chunks[3]; // along each axis
  int64_t count;
} cd_chunks;

cd_chunks cd_cut_by_shape(cd_box box, const int64_t shape[3]);

// Cuts into whole planes, whole rows or parts of a row, each of at most that many samples.
cd_chunks cd_cut_by_samples(cd_box box, int64_t samples);

cd_box cd_chunk_of(const cd_chunks* cut, int64_t index);
