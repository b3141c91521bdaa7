// Turns one of the caller's blocks, with its named arrays, into an image with outputs.
#pragma once

#include "grid/block_geometry.h"
#include "platform/status.h"

// VTK's arrays that say which samples count, and their bits.
#define CD_VALID_NAME "vtkValidPointMask"
#define CD_GHOST_NAME "vtkGhostType"
enum { CD_HIDDEN_POINT = 2, CD_HIDDEN_CELL = 32 };

// One block of a collection, while it is opened.
typedef struct cd_reader {
  const cdiff_collection* collection;
  int number; // of the block
  const cdiff_block* block;
  int scalars; // the entry that is diffused
  bool on_cells;
  uint64_t version; // the block's, and which entries were read for what
  cd_message* message;
} cd_reader;

static inline bool cd_is_given(const char* name) {
  return name && *name;
}

static inline size_t cd_entry_bytes(const cdiff_entry* entry, cdiff_type type) {
  return (size_t)entry->tuples * entry->components * cd_type_bytes(type);
}

// The number of an entry, or -1. With no name, the active one.
int cd_find_entry(const cdiff_block* block, bool on_cells, const char* name);

// Finds VTK's valid mask or ghost array, or returns -1 if it is absent or cannot serve as that.
int cd_find_vtk_entry(const cd_reader* self, bool on_cells, const char* name);

double cd_block_samples(const cdiff_block* block, bool on_cells);

// Gives the image its inputs and its geometry.
cdiff_status cd_read_block(cd_reader* self, cd_block* block, cdiff_image* image);

// ---- Outputs, in outputs.c ----------------------------------------------------------------------

// Gives the image the outputs that its filter writes.
cdiff_status cd_create_outputs(const cd_reader* self, const cdiff_settings* settings,
                               cdiff_image* image);

// Has the front add an output array, with as many tuples as the entry that it lies beside.
cdiff_status cd_add_output(const cd_reader* self, int beside, const char* name, cdiff_type type,
                           int components, void** memory);

// Explains that the host has no room for so many bytes.
cdiff_status cd_refuse_output(const cd_reader* self, size_t bytes);

// ---- Filled samples, in filled.c ----------------------------------------------------------------

// If the block has such arrays: gives the output copies of them, and the image a `filled` to free.
cdiff_status cd_prepare_to_fill(const cd_reader* self, cd_block* block, cdiff_image* image);

// After the run: makes the samples that were filled valid, and shows them and their cells.
void cd_show_filled(const cd_block* block, const cdiff_image* image);
