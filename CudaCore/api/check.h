// What one rank can check of a request by itself.
#pragma once

#include "platform/status.h"

#include <stdbool.h>

cdiff_status cd_check_settings(const cdiff_settings* settings, cd_message* message);
cdiff_status cd_check_image(const cdiff_image* image, cd_message* message);
cdiff_status cd_check_struct_size(const char* name, size_t given, size_t known,
                                  cd_message* message);

static inline bool cd_is_empty(const cdiff_image* image) {
  return image->size[0] == 0 || image->size[1] == 0 || image->size[2] == 0;
}
