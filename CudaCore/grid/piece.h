// The caller's arrays, on the axes of grid.h.
#pragma once

#include "grid/box.h"

enum { CD_COMPONENT_AXIS = 3 };

typedef struct cd_array {
  char* data; // NULL if there is no such array
  cdiff_type type;
  int64_t stride[4]; // in values: along x, y and z, and to the next component
} cd_array;

// The distance in values from the array's first sample, which lies at the corner, to another.
static inline CD_HOST_DEVICE int64_t cd_offset_in(const cd_array* array, const int64_t corner[3],
                                                  const int64_t at[3], int component) {
  return (at[0] - corner[0]) * array->stride[0] + (at[1] - corner[1]) * array->stride[1] +
         (at[2] - corner[2]) * array->stride[2] + component * array->stride[CD_COMPONENT_AXIS];
}

// The same array, with its start moved from the corner to another sample and component.
static inline cd_array cd_array_at(cd_array array, const int64_t corner[3], const int64_t at[3],
                                   int component) {
  array.data += cd_offset_in(&array, corner, at, component) * cd_type_bytes(array.type);
  return array;
}

// Components vary fastest, then x, y and z.
static inline cd_array cd_dense_array(void* data, cdiff_type type, const cd_box* box,
                                      int64_t components) {
  const int64_t row = components * cd_box_size(box, 0);
  const cd_array array = {(char*)data, type, {components, row, row * cd_box_size(box, 1), 1}};
  return array;
}

static inline bool cd_is_dense(const cd_array* array, const cd_box* box, int64_t components) {
  const cd_array dense = cd_dense_array(NULL, array->type, box, components);
  bool is_dense = components == 1 || array->stride[CD_COMPONENT_AXIS] == 1;
  for (int axis = 0; axis < 3; axis++)
    is_dense &= cd_box_size(box, axis) == 1 || array->stride[axis] == dense.stride[axis];
  return is_dense;
}

// The arrays of an image. The optional inputs that users choose come last, from the schema.
typedef enum cd_array_id {
  CD_INPUT,
  CD_OUTPUT,
  CD_FLUX,
  CD_FILLED,
  CD_VALID,
  CD_FLAGS,
#define CD_ARRAY(NAME, ...) CD_##NAME,
#include "generated/arrays.def"
  CD_ARRAY_COUNT
} cd_array_id;

static inline bool cd_is_written(int id) {
  return id >= CD_OUTPUT && id <= CD_FILLED;
}

// Masks and further outputs may be absent from some pieces of an image.
static inline bool cd_may_differ_among_pieces(int id) {
  return cd_is_written(id) || id == CD_MASK || id == CD_VALID || id == CD_FLAGS || id == CD_HOLES;
}

static inline bool cd_is_tensor(int components) {
  return components == 6 || components == 9;
}

static inline int cd_components_of(int id, const cdiff_image* image) {
  if (id == CD_FLUX)
    return 3 * image->components;
  const bool is_tensor = id == CD_DIFFUSIVITY && cd_is_tensor(image->diffusivity_components);
  return id <= CD_OUTPUT ? image->components : is_tensor ? image->diffusivity_components : 1;
}

typedef struct cd_piece {
  cd_box box;
  cd_box interior; // the box without its ghosts
  int rank;

  // These are set only on the piece's own rank.
  cd_array arrays[CD_ARRAY_COUNT]; // each starts at the box's corner
  uint8_t hidden_flags;
  int diffusivity_components;
  const cdiff_image* image;
} cd_piece;

// One of an image's arrays, on the image's own axes.
cd_array cd_array_of(const cdiff_image* image, cd_array_id id);

static inline bool cd_is_empty(const cdiff_image* image) {
  return image->size[0] == 0 || image->size[1] == 0 || image->size[2] == 0;
}

// Tells the caller, if it asked, that the run did not learn the range of a component.
static inline void cd_forget_range(const cdiff_image* image, int component) {
  for (int end = 0; image->range && end < 2; end++)
    image->range[2 * (int64_t)component + end] = NAN;
}
