#include "grid/box.h"

cd_box cd_box_intersect(cd_box a, cd_box b) {
  for (int axis = 0; axis < 3; axis++) {
    a.low[axis] = cd_max(a.low[axis], b.low[axis]);
    a.high[axis] = cd_min(a.high[axis], b.high[axis]);
  }
  return a;
}

bool cd_boxes_meet(const cd_box* a, const cd_box* b) {
  for (int axis = 0; axis < 3; axis++)
    if (cd_max(a->low[axis], b->low[axis]) >= cd_min(a->high[axis], b->high[axis]))
      return false;
  return true;
}

cd_box cd_box_enclose(cd_box a, cd_box b) {
  for (int axis = 0; axis < 3; axis++) {
    a.low[axis] = cd_min(a.low[axis], b.low[axis]);
    a.high[axis] = cd_max(a.high[axis], b.high[axis]);
  }
  return a;
}

double cd_box_volume(const cd_box* box) {
  return (double)cd_box_size(box, 0) * (double)cd_box_size(box, 1) * (double)cd_box_size(box, 2);
}

cd_box cd_box_relative(cd_box box, const int64_t origin[3]) {
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] -= origin[axis];
    box.high[axis] -= origin[axis];
  }
  return box;
}

cd_box cd_box_planes(cd_box box, int64_t first, int64_t last) {
  box.low[2] = cd_max(box.low[2], first);
  box.high[2] = cd_min(box.high[2], last);
  return box;
}

cd_box cd_box_face(cd_box box, int face) {
  const int axis = face / 2;
  box.low[axis] = face % 2 ? box.high[axis] - 1 : box.low[axis];
  box.high[axis] = box.low[axis] + 1;
  return box;
}

int cd_longest_axis(const cd_box* box) {
  int longest = 0;
  for (int axis = 1; axis < 3; axis++)
    longest = cd_box_size(box, axis) > cd_box_size(box, longest) ? axis : longest;
  return longest;
}

cd_chunks cd_cut_by_shape(cd_box box, const int64_t shape[3]) {
  cd_chunks cut = {.box = box, .count = 1};
  for (int axis = 0; axis < 3; axis++) {
    cut.shape[axis] = cd_max(1, shape[axis]);
    cut.chunks[axis] = cd_divide_up(cd_box_size(&box, axis), cut.shape[axis]);
    cut.count *= cut.chunks[axis];
  }
  return cut;
}

cd_chunks cd_cut_by_samples(cd_box box, int64_t samples) {
  const int64_t rows = samples / cd_max(1, cd_box_size(&box, 0));
  const int64_t planes = rows / cd_max(1, cd_box_size(&box, 1));
  return cd_cut_by_shape(box, (int64_t[]){samples, rows, planes});
}

cd_box cd_chunk_of(const cd_chunks* cut, int64_t index) {
  cd_box chunk = cut->box;
  for (int axis = 0; axis < 3; axis++) {
    chunk.low[axis] += index % cut->chunks[axis] * cut->shape[axis];
    chunk.high[axis] = cd_min(chunk.high[axis], chunk.low[axis] + cut->shape[axis]);
    index /= cut->chunks[axis];
  }
  return chunk;
}
