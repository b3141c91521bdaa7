#include "api/collection.h"

#include "api/check.h"
#include "api/entries.h"
#include "filters/filter.h"

#include <stdlib.h>

cdiff_status cd_open_blocks(const cdiff_collection* collection, const cdiff_settings* settings,
                            cd_local_images* local, cd_message* message) {
  CD_TRY(cd_check_collection(collection, message));
  local->images = calloc(collection->count + (size_t)1, sizeof *local->images);
  local->blocks = calloc(collection->count + (size_t)1, sizeof *local->blocks);
  if (!local->images || !local->blocks)
    return cd_fail_host_memory(message, "the list of blocks");
  for (int i = 0; i < collection->count; i++) {
    const cdiff_block* block = &collection->blocks[i];
    const int scalars = cdiff_find_scalars(block, collection->scalars, collection->prefers_cells);
    if (scalars < 0 || cd_block_samples(block, false) == 0)
      continue;
    const bool on_cells = block->entries[scalars].on_cells != 0;
    cd_reader self = {collection, i, block, scalars, on_cells, block->version, message};
    cdiff_image* const image = &local->images[local->count];
    cd_block* const read = &local->blocks[local->count++];
    image->struct_size = sizeof *image;
    CD_TRY(cd_read_block(&self, read, image));
    CD_TRY(cd_create_outputs(&self, settings, image));
    if (cd_filter_of(settings)->role == CD_FIELD_WITH_HOLES)
      CD_TRY(cd_prepare_to_fill(&self, read, image));
  }
  return CDIFF_OK;
}

void cd_release_local_images(cd_local_images* local) {
  for (int i = 0; local->blocks && i < local->count; i++)
    free(local->images[i].filled);
  free(local->images);
  free(local->blocks);
}

cdiff_status cd_refuse_absent_scalars(const cdiff_collection* collection, bool has_images,
                                      cd_message* message) {
  const char* const remedy = "Set Scalars to one of its arrays.";
  if (!has_images)
    return cd_fail(message, CDIFF_INVALID,
                   "The input holds no image data. Convert it with Resample To Image.");
  if (!cd_is_given(collection->scalars))
    return cd_fail(message, CDIFF_INVALID, "The input has no active scalars. %s", remedy);
  return cd_fail(message, CDIFF_INVALID, "The input has no point or cell array named \"%s\". %s",
                 collection->scalars, remedy);
}
