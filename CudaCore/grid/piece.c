#include "grid/piece.h"

#include <string.h>

cd_array cd_array_of(const cdiff_image* image, cd_array_id id) {
  const cdiff_strides* strides = &image->strides;
  const struct {
    cdiff_array array;
    const int64_t* strides;
  } given[] = {
      [CD_INPUT] = {image->input, strides->input},
      [CD_OUTPUT] = {{image->output, image->output_type}, strides->output},
      [CD_FLUX] = {{image->flux, image->flux_type}, strides->flux},
      [CD_FILLED] = {{image->filled, CDIFF_UINT8}, strides->filled},
      [CD_VALID] = {image->valid, strides->valid},
      [CD_FLAGS] = {{image->flags, CDIFF_UINT8}, strides->flags},
#define CD_ARRAY(NAME, field, ...) [CD_##NAME] = {image->field, strides->field},
#include "generated/arrays.def"
  };
  if (!given[id].array.data)
    return (cd_array){0};
  const cd_box box = {.high = {image->size[0], image->size[1], image->size[2]}};
  cd_array array = cd_dense_array((void*)given[id].array.data, given[id].array.type, &box,
                                  cd_components_of(id, image));
  if (given[id].strides)
    memcpy(array.stride, given[id].strides, sizeof array.stride);
  return array;
}
