// The links of a diffusivity array that holds tensors. They never change.
#pragma once

#include "operators/links.h"

typedef struct cd_tensor_links {
  cd_links links;
  cd_tile_launch launch;
  cd_field_source sources[1 + 9]; // the values, and the tensors' components
  double scale;                   // of the tensors in working memory
} cd_tensor_links;

// Collective: checks the tensors, and measures their links for one component. Close the tiles
// whether or not this succeeds, and do not move them.
cdiff_status cd_open_tensor_links(cd_tensor_links* self, cd_job* job, int component);
