// From a collection of blocks to images.
#pragma once

#include "grid/block_geometry.h"
#include "platform/status.h"

// A call's images on this rank. Release them after a failure too.
typedef struct cd_local_images {
  cdiff_image* images;
  cd_block* blocks; // that they came from, if the call has any
  int count;
} cd_local_images;

// Checks the collection, reads the arrays that it names, and has the results made.
cdiff_status cd_open_blocks(const cdiff_collection* collection, const cdiff_settings* settings,
                            cd_local_images* local, cd_message* message);

void cd_release_local_images(cd_local_images* local);

// Explains that the input has points, but no block with the scalars.
cdiff_status cd_refuse_absent_scalars(const cdiff_collection* collection, bool has_images,
                                      cd_message* message);
