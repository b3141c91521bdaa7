#include "api/entries.h"

#include "grid/piece.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// ---- Finding ------------------------------------------------------------------------------------

static bool is_named(const cdiff_entry* entry, const char* name) {
  return entry->name && strcmp(entry->name, name) == 0;
}

int cd_find_entry(const cdiff_block* block, bool on_cells, const char* name) {
  for (int i = 0; i < block->count; i++) {
    const cdiff_entry* entry = &block->entries[i];
    if ((entry->on_cells != 0) == on_cells &&
        (cd_is_given(name) ? is_named(entry, name) : entry->is_active))
      return i;
  }
  return -1;
}

static int find_only_data(const cdiff_block* block) {
  int found = -1, count = 0;
  for (int i = 0; i < block->count; i++) {
    const cdiff_entry* entry = &block->entries[i];
    if (entry->name && !entry->content && !is_named(entry, CD_VALID_NAME) &&
        !is_named(entry, CD_GHOST_NAME)) {
      found = i;
      count++;
    }
  }
  return count == 1 ? found : -1;
}

int cdiff_find_scalars(const cdiff_block* block, const char* name, int prefers_cells) {
  if (!block || !block->entries)
    return -1;
  const int preferred = cd_find_entry(block, prefers_cells != 0, name);
  const int found = preferred >= 0 ? preferred : cd_find_entry(block, !prefers_cells, name);
  return found >= 0 || cd_is_given(name) ? found : find_only_data(block);
}

// ---- Reading ------------------------------------------------------------------------------------

static int64_t size_along(const cdiff_block* block, bool on_cells, size_t axis) {
  const int64_t points = (int64_t)block->extent[2 * axis + 1] - block->extent[2 * axis] + 1;
  return on_cells && points > 1 ? points - 1 : cd_max(points, 0);
}

double cd_block_samples(const cdiff_block* block, bool on_cells) {
  return (double)size_along(block, on_cells, 0) * (double)size_along(block, on_cells, 1) *
         (double)size_along(block, on_cells, 2);
}

// An entry of -1 leaves the array absent.
static cdiff_status read_entry(cd_reader* self, int number, cdiff_array* array) {
  self->version = self->version * 65599 + (uint64_t)(number + 1);
  if (number < 0)
    return CDIFF_OK;
  const cdiff_entry* entry = &self->block->entries[number];
  const double samples = cd_block_samples(self->block, entry->on_cells);
  char quoted[256] = "with no name";
  if (entry->name)
    snprintf(quoted, sizeof quoted, "\"%s\"", entry->name);
  if (entry->content)
    return cd_fail(self->message, CDIFF_INVALID,
                   "The array %s holds %s values. Choose a numeric array.", quoted, entry->content);
  if ((double)entry->tuples != samples)
    return cd_fail(self->message, CDIFF_INVALID,
                   "The array %s has %" PRId64
                   " tuples, and the image has %.0f samples. Check the source's extent.",
                   quoted, entry->tuples, samples);
  *array = (cdiff_array){self->collection->read(self->collection->user, self->number, number),
                         entry->type};
  if (!array->data)
    return cd_fail(self->message, CDIFF_OUT_OF_MEMORY,
                   "The host has no memory left for a plain copy of the array %s, of %zu MiB. Free "
                   "some.",
                   quoted, cd_entry_bytes(entry, entry->type) / CD_MIB);
  return CDIFF_OK;
}

// An array that the user chose, beside the scalars. It has one component, but the diffusivity may
// be a tensor.
static cdiff_status read_companion(cd_reader* self, const char* label, const char* name,
                                   cdiff_array* array, cdiff_image* image) {
  if (!cd_is_given(name))
    return read_entry(self, -1, array);
  const int number = cd_find_entry(self->block, self->on_cells, name);
  if (number < 0 && cd_find_entry(self->block, !self->on_cells, name) >= 0)
    return cd_fail(
        self->message, CDIFF_INVALID, "The %s \"%s\" is on the %s.", label, name,
        self->on_cells
            ? "points, and Scalars on the cells. Convert it with Point Data to Cell Data"
            : "cells, and Scalars on the points. Convert it with Cell Data to Point Data");
  if (number < 0)
    return cd_fail(self->message, CDIFF_INVALID,
                   "The %s \"%s\" is not in the input. Choose another, or None.", label, name);
  const int components = self->block->entries[number].components;
  const bool takes_tensors = array == &image->diffusivity;
  if (takes_tensors && cd_is_tensor(components))
    image->diffusivity_components = components;
  else if (components != 1)
    return cd_fail(self->message, CDIFF_INVALID,
                   "The %s \"%s\" has %d components, and must have one%s. Make one with Extract "
                   "Component or Calculator.",
                   label, name, components, takes_tensors ? ", or a tensor's 6 or 9" : "");
  return read_entry(self, number, array);
}

int cd_find_vtk_entry(const cd_reader* self, bool on_cells, const char* name) {
  const int number = cd_find_entry(self->block, on_cells, name);
  const cdiff_entry* entry = &self->block->entries[cd_max(number, 0)];
  return number != self->scalars && !entry->content && entry->components == 1 ? number : -1;
}

static cdiff_status read_ghosts(cd_reader* self, bool on_cells, const uint8_t** ghosts) {
  const int number = cd_find_vtk_entry(self, on_cells, CD_GHOST_NAME);
  const cdiff_entry* entry = &self->block->entries[cd_max(number, 0)];
  const bool counts = entry->type == CDIFF_UINT8 &&
                      (on_cells == self->on_cells ||
                       (double)entry->tuples == cd_block_samples(self->block, on_cells));
  cdiff_array array = {0};
  CD_TRY(read_entry(self, counts ? number : -1, &array));
  *ghosts = array.data;
  return CDIFF_OK;
}

cdiff_status cd_read_block(cd_reader* self, cd_block* block, cdiff_image* image) {
  const cdiff_collection* collection = self->collection;
  *block = (cd_block){.given = self->block, .on_cells = self->on_cells};
  CD_TRY(read_entry(self, self->scalars, &image->input));
#define CD_ARRAY(NAME, field, label, filters)                                                      \
  CD_TRY(read_companion(self, label, collection->field, &image->field, image));
#include "generated/arrays.def"
  CD_TRY(read_entry(self, cd_find_vtk_entry(self, self->on_cells, CD_VALID_NAME), &image->valid));
  CD_TRY(read_ghosts(self, false, &block->point_ghosts));
  CD_TRY(read_ghosts(self, true, &block->cell_ghosts));
  image->flags = self->on_cells ? block->cell_ghosts : block->point_ghosts;
  image->hidden_flags = self->on_cells ? CD_HIDDEN_CELL : CD_HIDDEN_POINT;
  image->version = self->block->version != 0 ? self->version : 0;
  for (size_t axis = 0; axis < 3; axis++) {
    image->size[axis] = size_along(self->block, self->on_cells, axis);
    image->start[axis] = self->block->extent[2 * axis];
    const double spacing = self->block->spacing[axis];
    image->spacing[axis] = !collection->ignores_spacing ? spacing : spacing < 0 ? -1 : 1;
    const bool is_flat = self->block->extent[2 * axis] == self->block->extent[2 * axis + 1];
    const bool has_own = !collection->ignores_spacing && !(is_flat && self->on_cells);
    image->coordinates[axis] = has_own ? self->block->coordinates[axis] : NULL;
  }
  image->has_edges = self->on_cells;
  memcpy(image->direction, self->block->direction, sizeof image->direction);
  return CDIFF_OK;
}
