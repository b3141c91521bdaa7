#include "api/entries.h"

#include "api/check.h"
#include "domain/piece.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// VTK's names and bits.
static const char valid_name[] = "vtkValidPointMask", ghost_name[] = "vtkGhostType";
enum { HIDDEN_POINT = 2, HIDDEN_CELL = 32 };

// ---- Finding ------------------------------------------------------------------------------------

static bool is_given(const char* name) {
  return name && *name;
}

static bool is_named(const cdiff_entry* entry, const char* name) {
  return entry->name && strcmp(entry->name, name) == 0;
}

// With no name, the active one.
static int find(const cdiff_block* block, bool on_cells, const char* name) {
  for (int i = 0; i < block->count; i++) {
    const cdiff_entry* entry = &block->entries[i];
    if ((entry->on_cells != 0) == on_cells &&
        (is_given(name) ? is_named(entry, name) : entry->is_active))
      return i;
  }
  return -1;
}

static int find_only_data(const cdiff_block* block) {
  int found = -1, count = 0;
  for (int i = 0; i < block->count; i++) {
    const cdiff_entry* entry = &block->entries[i];
    if (entry->name && !entry->content && !is_named(entry, valid_name) &&
        !is_named(entry, ghost_name)) {
      found = i;
      count++;
    }
  }
  return count == 1 ? found : -1;
}

int cdiff_find_scalars(const cdiff_block* block, const char* name, int prefers_cells) {
  if (!block || !block->entries)
    return -1;
  const int preferred = find(block, prefers_cells != 0, name);
  const int found = preferred >= 0 ? preferred : find(block, !prefers_cells, name);
  return found >= 0 || is_given(name) ? found : find_only_data(block);
}

cdiff_status cd_refuse_absent_scalars(const cdiff_collection* collection, bool has_images,
                                      cd_message* message) {
  const char* const remedy = "Set Scalars to one of its arrays.";
  if (!has_images)
    return cd_fail(message, CDIFF_INVALID,
                   "The input holds no image data. Convert it with Resample To Image.");
  if (!is_given(collection->scalars))
    return cd_fail(message, CDIFF_INVALID, "The input has no active scalars. %s", remedy);
  return cd_fail(message, CDIFF_INVALID, "The input has no point or cell array named \"%s\". %s",
                 collection->scalars, remedy);
}

// ---- Reading ------------------------------------------------------------------------------------

typedef struct reader {
  const cdiff_collection* collection;
  int number; // of the block
  const cdiff_block* block;
  int scalars;
  bool on_cells;
  uint64_t version; // the block's, and which entries were read for what
  cd_message* message;
} reader;

static int64_t size_along(const cdiff_block* block, bool on_cells, size_t axis) {
  const int64_t points = (int64_t)block->extent[2 * axis + 1] - block->extent[2 * axis] + 1;
  return on_cells && points > 1 ? points - 1 : cd_max(points, 0);
}

static double samples_of(const cdiff_block* block, bool on_cells) {
  return (double)size_along(block, on_cells, 0) * (double)size_along(block, on_cells, 1) *
         (double)size_along(block, on_cells, 2);
}

static size_t bytes_of(const cdiff_entry* entry, cdiff_type type) {
  return (size_t)entry->tuples * entry->components * cd_type_bytes(type);
}

// An entry of -1 leaves the array absent.
static cdiff_status read_entry(reader* self, int number, cdiff_array* array) {
  self->version = self->version * 65599 + (uint64_t)(number + 1);
  if (number < 0)
    return CDIFF_OK;
  const cdiff_entry* entry = &self->block->entries[number];
  const double samples = samples_of(self->block, entry->on_cells);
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
                   quoted, bytes_of(entry, entry->type) / CD_MIB);
  return CDIFF_OK;
}

// An array that the user chose, beside the scalars. It has one component, or may be a tensor if
// there is a place for their count.
static cdiff_status read_companion(reader* self, const char* label, const char* name,
                                   cdiff_array* array, int* tensor_components) {
  if (!is_given(name))
    return read_entry(self, -1, array);
  const int number = find(self->block, self->on_cells, name);
  if (number < 0 && find(self->block, !self->on_cells, name) >= 0)
    return cd_fail(
        self->message, CDIFF_INVALID, "The %s \"%s\" is on the %s.", label, name,
        self->on_cells
            ? "points, and Scalars on the cells. Convert it with Point Data to Cell Data"
            : "cells, and Scalars on the points. Convert it with Cell Data to Point Data");
  if (number < 0)
    return cd_fail(self->message, CDIFF_INVALID,
                   "The %s \"%s\" is not in the input. Choose another, or None.", label, name);
  const int components = self->block->entries[number].components;
  if (tensor_components && cd_is_tensor(components))
    *tensor_components = components;
  else if (components != 1)
    return cd_fail(self->message, CDIFF_INVALID,
                   "The %s \"%s\" has %d components, and must have one%s. Make one with Extract "
                   "Component or Calculator.",
                   label, name, components, tensor_components ? ", or a tensor's 6 or 9" : "");
  return read_entry(self, number, array);
}

// One of VTK's arrays that say which samples count, or -1.
static int find_marker(const reader* self, bool on_cells, const char* name) {
  const int number = find(self->block, on_cells, name);
  const cdiff_entry* entry = &self->block->entries[cd_max(number, 0)];
  return number != self->scalars && !entry->content && entry->components == 1 ? number : -1;
}

static cdiff_status read_ghosts(reader* self, bool on_cells, const uint8_t** ghosts) {
  const int number = find_marker(self, on_cells, ghost_name);
  const cdiff_entry* entry = &self->block->entries[cd_max(number, 0)];
  const bool counts =
      entry->type == CDIFF_UINT8 &&
      (on_cells == self->on_cells || (double)entry->tuples == samples_of(self->block, on_cells));
  cdiff_array array = {0};
  CD_TRY(read_entry(self, counts ? number : -1, &array));
  *ghosts = array.data;
  return CDIFF_OK;
}

static cdiff_status read_block(reader* self, cd_block* block, cdiff_image* image) {
  const cdiff_collection* collection = self->collection;
  *block = (cd_block){.given = self->block, .on_cells = self->on_cells};
  CD_TRY(read_entry(self, self->scalars, &image->input));
  CD_TRY(read_companion(self, "Mask Array", collection->mask, &image->mask, NULL));
  CD_TRY(read_companion(self, "Diffusivity Array", collection->diffusivity, &image->diffusivity,
                        &image->diffusivity_components));
  CD_TRY(read_companion(self, "Held Array", collection->held, &image->held, NULL));
  CD_TRY(read_companion(self, "Source Array", collection->source, &image->source, NULL));
  CD_TRY(read_companion(self, "Capacity Array", collection->capacity, &image->capacity, NULL));
  CD_TRY(read_companion(self, "Hole Array", collection->holes, &image->holes, NULL));
  CD_TRY(read_entry(self, find_marker(self, self->on_cells, valid_name), &image->valid));
  CD_TRY(read_ghosts(self, false, &block->point_ghosts));
  CD_TRY(read_ghosts(self, true, &block->cell_ghosts));
  image->flags = self->on_cells ? block->cell_ghosts : block->point_ghosts;
  image->hidden_flags = self->on_cells ? HIDDEN_CELL : HIDDEN_POINT;
  image->version = self->block->version != 0 ? self->version : 0;
  for (size_t axis = 0; axis < 3; axis++) {
    image->size[axis] = size_along(self->block, self->on_cells, axis);
    image->start[axis] = self->block->extent[2 * axis];
    const double spacing = self->block->spacing[axis];
    image->spacing[axis] = !collection->ignores_spacing ? spacing : spacing < 0 ? -1 : 1;
  }
  memcpy(image->direction, self->block->direction, sizeof image->direction);
  return CDIFF_OK;
}

// ---- Results ------------------------------------------------------------------------------------

static cdiff_status refuse_result(const reader* self, size_t bytes) {
  return cd_fail(self->message, CDIFF_OUT_OF_MEMORY,
                 "The host has no memory left for a result of %zu MiB. Free some, or choose a "
                 "smaller Output Type.",
                 bytes / CD_MIB);
}

static cdiff_status add_result(const reader* self, int beside, const char* name, cdiff_type type,
                               int components, void** memory) {
  const cdiff_collection* collection = self->collection;
  if (!collection->add)
    return cd_fail(self->message, CDIFF_INVALID,
                   "This filter needs the collection's callback `add`.");
  *memory = collection->add(collection->user, self->number, beside, name, type, components);
  return *memory ? CDIFF_OK
                 : refuse_result(self, self->block->entries[beside].tuples * components *
                                           cd_type_bytes(type));
}

static cdiff_status add_concentrations(const reader* self, const cdiff_settings* settings,
                                       cdiff_image* image) {
  static const char* const names[][2] = {{"Concentration", "Flux"},
                                         {"ConcentrationX", "FluxX"},
                                         {"ConcentrationY", "FluxY"},
                                         {"ConcentrationZ", "FluxZ"}};
  const int solves = cd_count_solves(settings);
  for (int axis = 0; axis < solves; axis++) {
    const char* const* its = names[solves > 1 ? axis + 1 : 0];
    CD_TRY(add_result(self, self->scalars, its[0], image->output_type, 1,
                      axis > 0 ? &image->further[axis - 1].output : &image->output));
    CD_TRY(add_result(self, self->scalars, its[1], image->flux_type, 3,
                      axis > 0 ? &image->further[axis - 1].flux : &image->flux));
  }
  return CDIFF_OK;
}

// With one byte a sample, which is 0 if the original's is, or else has that one's bits if it too is
// a byte.
static cdiff_status copy_marker(const reader* self, bool on_cells, const char* name,
                                const void* given, uint8_t** copy) {
  if (!given)
    return CDIFF_OK;
  const int number = find_marker(self, on_cells, name);
  const cdiff_entry* entry = &self->block->entries[number];
  const int64_t bytes = cd_type_bytes(entry->type);
  void* memory = NULL;
  CD_TRY(add_result(self, number, name, bytes == 1 ? entry->type : CDIFF_UINT8, 1, &memory));
  *copy = memory;
  for (int64_t i = 0; memory && i < entry->tuples; i++)
    (*copy)[i] = bytes == 1 ? ((const uint8_t*)given)[i]
                            : memcmp((const char*)given + i * bytes, &(int64_t){0}, bytes) != 0;
  return CDIFF_OK;
}

static cdiff_status prepare_to_fill(const reader* self, cd_block* block, cdiff_image* image) {
  if (!image->valid.data && !image->flags)
    return CDIFF_OK;
  const size_t samples = self->block->entries[self->scalars].tuples;
  if (!(image->filled = malloc(samples)))
    return refuse_result(self, samples);
  CD_TRY(copy_marker(self, self->on_cells, valid_name, image->valid.data, &block->new_valid));
  CD_TRY(copy_marker(self, true, ghost_name, block->cell_ghosts, &block->new_ghosts[true]));
  return copy_marker(self, false, ghost_name, block->point_ghosts, &block->new_ghosts[false]);
}

// A cell is shown if one of its points was filled, and none is still invalid or hidden.
static void show_cells(const cd_block* block, const cdiff_image* image) {
  const int64_t* size = image->size;
  const int64_t cells[3] = {cd_max(size[0] - 1, 1), cd_max(size[1] - 1, 1), cd_max(size[2] - 1, 1)};
  for (int64_t cell = 0; cell < cells[0] * cells[1] * cells[2]; cell++) {
    const int64_t at[3] = {cell % cells[0], cell / cells[0] % cells[1], cell / cells[0] / cells[1]};
    bool was_filled = false, is_whole = true;
    for (int corner = 0; corner < 8 && block->cell_ghosts[cell] & HIDDEN_CELL; corner++) {
      int64_t point = 0;
      for (int axis = 2; axis >= 0; axis--)
        point = point * size[axis] + cd_min(at[axis] + (corner >> axis & 1), size[axis] - 1);
      was_filled |= image->filled[point];
      is_whole &= (!block->new_valid || block->new_valid[point]) &&
                  !(block->new_ghosts[false] && block->new_ghosts[false][point] & HIDDEN_POINT);
    }
    if (was_filled && is_whole)
      block->new_ghosts[true][cell] &= ~HIDDEN_CELL;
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

static cdiff_status create_result(const reader* self, const cdiff_settings* settings,
                                  cdiff_image* image) {
  const char* const name = self->collection->result;
  const int namesake = is_given(name) ? find(self->block, self->on_cells, name) : -1;
  if (namesake >= 0 && namesake != self->scalars)
    return cd_fail(self->message, CDIFF_INVALID,
                   "The input already has an array named \"%s\". Choose another Result Array Name.",
                   name);
  const cdiff_entry* entry = &self->block->entries[self->scalars];
  CD_TRY(
      cd_check_whole("The number of components", entry->components, 1, INT32_MAX, self->message));
  image->components = entry->components;
  image->output_type = cdiff_result_type(settings, entry->type, entry->components);
  image->flux_type = image->output_type >= CDIFF_FLOAT32 ? image->output_type : CDIFF_FLOAT32;
  if (settings->filter == CDIFF_FILTER_TORTUOSITY) {
    CD_TRY(cd_check_labels(entry->components, self->message));
    return add_concentrations(self, settings, image);
  }
  const size_t bytes = bytes_of(entry, image->output_type);
  self->collection->create(self->collection->user, self->number, self->scalars, bytes, image);
  if (!image->output)
    return refuse_result(self, bytes);
  if (settings->filter != CDIFF_FILTER_STEADY_STATE || !settings->compute_flux)
    return CDIFF_OK;
  if (is_given(name) ? strcmp(name, "Flux") == 0 : is_named(entry, "Flux"))
    return cd_fail(
        self->message, CDIFF_INVALID,
        "The result would be named \"Flux\", as its flux is. Choose another Result Array Name.");
  return add_result(self, self->scalars, "Flux", image->flux_type, 3 * entry->components,
                    &image->flux);
}

cdiff_status cd_open_blocks(const cdiff_collection* collection, const cdiff_settings* settings,
                            cd_opened* opened, cd_message* message) {
  CD_TRY(cd_check_collection(collection, message));
  opened->images = calloc(collection->count + (size_t)1, sizeof *opened->images);
  opened->blocks = calloc(collection->count + (size_t)1, sizeof *opened->blocks);
  if (!opened->images || !opened->blocks)
    return cd_fail_host_memory(message, "the list of blocks");
  for (int i = 0; i < collection->count; i++) {
    const cdiff_block* block = &collection->blocks[i];
    const int scalars = cdiff_find_scalars(block, collection->scalars, collection->prefers_cells);
    if (scalars < 0 || samples_of(block, false) == 0)
      continue;
    reader self = {collection,     i,      block, scalars, block->entries[scalars].on_cells != 0,
                   block->version, message};
    cdiff_image* const image = &opened->images[opened->count];
    image->struct_size = sizeof *image;
    CD_TRY(read_block(&self, &opened->blocks[opened->count++], image));
    CD_TRY(create_result(&self, settings, image));
    if (settings->filter == CDIFF_FILTER_FILL_HOLES)
      CD_TRY(prepare_to_fill(&self, &opened->blocks[opened->count - 1], image));
  }
  return CDIFF_OK;
}

void cd_release_opened(cd_opened* opened) {
  for (int i = 0; opened->blocks && i < opened->count; i++)
    free(opened->images[i].filled);
  free(opened->images);
  free(opened->blocks);
}
