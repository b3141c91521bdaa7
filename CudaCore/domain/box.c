#include "domain/box.h"

#include <stdlib.h>

cd_box cd_box_intersect(cd_box a, cd_box b) {
  for (int axis = 0; axis < 3; axis++) {
    a.low[axis] = cd_max(a.low[axis], b.low[axis]);
    a.high[axis] = cd_min(a.high[axis], b.high[axis]);
  }
  return a;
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

cd_cut cd_cut_by_shape(cd_box box, const int64_t shape[3]) {
  cd_cut cut = {.box = box, .count = 1};
  for (int axis = 0; axis < 3; axis++) {
    cut.shape[axis] = cd_max(1, shape[axis]);
    cut.parts[axis] = cd_divide_up(cd_box_size(&box, axis), cut.shape[axis]);
    cut.count *= cut.parts[axis];
  }
  return cut;
}

cd_cut cd_cut_by_samples(cd_box box, int64_t samples) {
  const int64_t rows = samples / cd_max(1, cd_box_size(&box, 0));
  const int64_t planes = rows / cd_max(1, cd_box_size(&box, 1));
  return cd_cut_by_shape(box, (int64_t[]){samples, rows, planes});
}

cd_box cd_cut_part(const cd_cut* cut, int64_t index) {
  cd_box part = cut->box;
  for (int axis = 0; axis < 3; axis++) {
    part.low[axis] += index % cut->parts[axis] * cut->shape[axis];
    part.high[axis] = cd_min(part.high[axis], part.low[axis] + cut->shape[axis]);
    index /= cut->parts[axis];
  }
  return part;
}

bool cd_region_add(cd_region* region, cd_box box) {
  if (cd_box_samples(&box) == 0)
    return true;
  cd_box* boxes = realloc(region->boxes, (region->count + 1) * sizeof *boxes);
  if (!boxes)
    return false;
  boxes[region->count++] = box;
  region->boxes = boxes;
  return true;
}

bool cd_region_subtract(cd_region* region, cd_box box) {
  // Downwards, so that the boxes added on the way are not met again.
  for (int i = region->count - 1; i >= 0; i--) {
    cd_box rest = region->boxes[i];
    const cd_box common = cd_box_intersect(rest, box);
    if (cd_box_samples(&common) == 0)
      continue;
    region->boxes[i] = region->boxes[--region->count];
    for (int axis = 2; axis >= 0; axis--) {
      cd_box below = rest, above = rest;
      below.high[axis] = rest.low[axis] = common.low[axis];
      above.low[axis] = rest.high[axis] = common.high[axis];
      if (!cd_region_add(region, below) || !cd_region_add(region, above))
        return false;
    }
  }
  return true;
}

void cd_region_free(cd_region* region) {
  free(region->boxes);
  *region = (cd_region){0};
}
