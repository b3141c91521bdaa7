// A field in working memory, and its boundaries.
//
// Axes here are the image's without its flat ones: a 2D image is x and z, a 1D image is x. So x is
// always contiguous, and z is the axis that kernels march along and slabs are cut from.
#pragma once

#include "grid/box.h"

enum {
  CD_ROW_ALIGNMENT = 8,   // samples; lets a GPU thread move its part of a row in one access
  CD_FIELD_GAP = 352,     // samples; fields a power of two apart would share a cache's sets
  CD_NOT_HELD = INT32_MIN // an index that no sample has
};

// The layout of a field in a back end's memory.
typedef struct cd_grid {
  int size[3];
  bool planar;    // the whole image has no y axis
  int pitch;      // samples from a row to the next
  int64_t plane;  // and from a plane to the next
  int capacity;   // planes in memory: plane z is in place z % capacity
  bool wraps[3];  // past an end lies the other end, rather than a mirror image
  int held[3][2]; // the index of the layer that each end holds, or CD_NOT_HELD
} cd_grid;

// Maps any index into the grid, by wrapping or by reflection. Reflection makes an end insulated
// with no test in the inner loop: the reflected image evolves as the image does, so the difference
// across the end stays 0.
static inline CD_HOST_DEVICE int cd_fold(const cd_grid* grid, int axis, int index) {
  const int size = grid->size[axis];
  if ((unsigned)index < (unsigned)size)
    return index;
  const int period = grid->wraps[axis] ? size : 2 * size;
  while (index < 0) // indices are within a period or two, so this beats a division
    index += period;
  while (index >= period)
    index -= period;
  return index < size ? index : period - 1 - index;
}

// The offset in memory of plane z, after cd_fold.
static inline CD_HOST_DEVICE int64_t cd_plane_start(const cd_grid* grid, int z) {
  return cd_fold(grid, 2, z) % grid->capacity * grid->plane;
}

// The offset in memory that an index along one axis contributes, after cd_fold.
static inline CD_HOST_DEVICE int64_t cd_offset_along(const cd_grid* grid, int axis, int index) {
  return axis == 2 ? cd_plane_start(grid, index)
                   : (int64_t)cd_fold(grid, axis, index) * (axis == 1 ? grid->pitch : 1);
}

// Of the other axes, the one whose samples lie closer together.
static inline CD_HOST_DEVICE int cd_axis_across(const cd_grid* grid, int axis) {
  return axis > 0 ? 0 : grid->planar ? 2 : 1;
}

static inline CD_HOST_DEVICE bool cd_is_held(const cd_grid* grid, int axis, int index) {
  return index == grid->held[axis][0] || index == grid->held[axis][1];
}

static inline bool cd_holds_any(const cd_grid* grid) {
  bool any = false;
  for (int axis = 0; axis < 3; axis++)
    any = any || grid->held[axis][0] != CD_NOT_HELD || grid->held[axis][1] != CD_NOT_HELD;
  return any;
}
