// A piece whose arrays lie in device memory, where kernels convert them: either the caller's own,
// or a copy of its host arrays. This file alone decides whether a copy from an earlier run still
// serves.
#pragma once

#include "backends/cuda/kernels.h"
#include "backends/cuda/ring.h"

typedef struct cd_device_copy {
  // The back end sets these, and they outlast a release.
  cd_ring* ring;
  cd_keyed_extrema* extrema; // in device memory

  // Set for each run.
  const cd_piece* piece; // as the runtime knows it; NULL if nothing is on the device
  cd_extrema* range;     // that the exports under way will add to

  // Kept between runs.
  cd_piece on_device;
  int components;
  uint64_t version; // of the input
  int64_t planes;   // of the input that have been uploaded
  char* memory;
  int64_t bytes;
} cd_device_copy;

// The bytes that a copy would take, or 0 if an array is not dense.
int64_t cd_device_copy_bytes(const cd_piece* piece);

cudaError_t cd_open_device_copy(cd_device_copy* self, const cd_piece* piece, bool* filled);
cudaError_t cd_fill_device_copy(cd_device_copy* self, int64_t last);
void cd_release_device_copy(cd_device_copy* self);

// Uses the caller's own device arrays in place of a copy.
void cd_adopt_piece(cd_device_copy* self, const cd_piece* piece);

static inline bool cd_is_on_device(const cd_device_copy* self, const cd_view* view) {
  return self->piece && view->piece == self->piece;
}

cudaError_t cd_scan_device_copy(const cd_device_copy* self, const cd_view* input, cd_box box,
                                cd_extrema* extrema);

cudaError_t cd_import(cd_device_copy* self, const cd_box_copy* copy);

// Converts whole planes into the output. After the last component it sends them to the host.
cudaError_t cd_export(cd_device_copy* self, const cd_box_copy* copy);
cudaError_t cd_finish_exports(cd_device_copy* self);
