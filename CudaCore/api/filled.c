// A sample that was filled is no longer invalid or hidden, and VTK's arrays must say so.
#include "api/entries.h"

#include <stdlib.h>

// Copies one of VTK's arrays to the output as bytes. A wider type becomes 0 or 1.
static cdiff_status copy_vtk_entry(const cd_reader* self, bool on_cells, const char* name,
                                   const void* given, uint8_t** copy) {
  if (!given)
    return CDIFF_OK;
  const int number = cd_find_vtk_entry(self, on_cells, name);
  const cdiff_entry* entry = &self->block->entries[number];
  const int64_t bytes = cd_type_bytes(entry->type);
  void* memory = NULL;
  CD_TRY(cd_add_output(self, number, name, bytes == 1 ? entry->type : CDIFF_UINT8, 1, &memory));
  *copy = memory;
  for (int64_t i = 0; memory && i < entry->tuples; i++)
    (*copy)[i] = bytes == 1 ? ((const uint8_t*)given)[i]
                            : memcmp((const char*)given + i * bytes, &(int64_t){0}, bytes) != 0;
  return CDIFF_OK;
}

cdiff_status cd_prepare_to_fill(const cd_reader* self, cd_block* block, cdiff_image* image) {
  if (!image->valid.data && !image->flags)
    return CDIFF_OK;
  const size_t samples = self->block->entries[self->scalars].tuples;
  if (!(image->filled = malloc(samples)))
    return cd_refuse_output(self, samples);
  CD_TRY(copy_vtk_entry(self, self->on_cells, CD_VALID_NAME, image->valid.data, &block->new_valid));
  CD_TRY(copy_vtk_entry(self, true, CD_GHOST_NAME, block->cell_ghosts, &block->new_ghosts[true]));
  return copy_vtk_entry(self, false, CD_GHOST_NAME, block->point_ghosts, &block->new_ghosts[false]);
}

// A cell is shown if one of its points was filled, and none is still invalid or hidden.
static void show_cells(const cd_block* block, const cdiff_image* image) {
  const int64_t* size = image->size;
  const int64_t cells[3] = {cd_max(size[0] - 1, 1), cd_max(size[1] - 1, 1), cd_max(size[2] - 1, 1)};
  for (int64_t cell = 0; cell < cells[0] * cells[1] * cells[2]; cell++) {
    const int64_t at[3] = {cell % cells[0], cell / cells[0] % cells[1], cell / cells[0] / cells[1]};
    bool was_filled = false, is_whole = true;
    for (int corner = 0; corner < 8 && block->cell_ghosts[cell] & CD_HIDDEN_CELL; corner++) {
      int64_t point = 0;
      for (int axis = 2; axis >= 0; axis--)
        point = point * size[axis] + cd_min(at[axis] + (corner >> axis & 1), size[axis] - 1);
      was_filled |= image->filled[point];
      is_whole &= (!block->new_valid || block->new_valid[point]) &&
                  !(block->new_ghosts[false] && block->new_ghosts[false][point] & CD_HIDDEN_POINT);
    }
    if (was_filled && is_whole)
      block->new_ghosts[true][cell] &= ~CD_HIDDEN_CELL;
  }
}

void cd_show_filled(const cd_block* block, const cdiff_image* image) {
  uint8_t* const flags = block->new_ghosts[block->on_cells];
  for (int64_t i = 0; i < image->size[0] * image->size[1] * image->size[2]; i++) {
    if (image->filled[i] && block->new_valid)
      block->new_valid[i] = 1;
    if (image->filled[i] && flags)
      flags[i] &= ~image->hidden_flags;
  }
  if (!block->on_cells && block->new_ghosts[true])
    show_cells(block, image);
}
