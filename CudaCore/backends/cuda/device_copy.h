// A piece whose arrays lie in device memory, where kernels convert them: either the caller's own,
// or a copy of its host arrays. This file alone decides whether a copy from an earlier run still
// serves.
#pragma once

#include "backends/cuda/kernels.h"
#include "backends/cuda/ring.h"

// Zero holds nothing.
typedef struct cd_device_copy {
  // Of this run.
  const cd_piece* piece; // as the engine knows it; NULL if nothing is mirrored
  cd_extrema* range;     // that the exports under way will add to

  // Kept.
  cd_piece on_device;
  int components;
  uint64_t version; // of the input
  int64_t planes;   // of it that are here
  char* memory;
  int64_t bytes;
} cd_device_copy;

// What a mirror works with.
typedef struct cd_copy_context {
  cd_ring* ring;
  cudaStream_t kernels;
  cd_keyed_extrema* extrema; // in device memory
} cd_copy_context;

// 0 if an array is not dense.
int64_t cd_device_copy_bytes(const cd_piece* piece);

cudaError_t cd_open_device_copy(cd_device_copy* device_copy, const cd_piece* piece, bool* filled);
cudaError_t cd_fill_device_copy(cd_device_copy* device_copy, const cd_copy_context* context,
                                int64_t last);
void cd_release_device_copy(cd_device_copy* device_copy);

// For the caller's device arrays.
void cd_adopt_piece(cd_device_copy* device_copy, const cd_piece* piece);

static inline bool cd_is_on_device(const cd_device_copy* device_copy, const cd_view* view) {
  return device_copy->piece && view->piece == device_copy->piece;
}

cudaError_t cd_scan_device_copy(const cd_device_copy* device_copy, const cd_copy_context* context,
                                const cd_view* input, cd_box box, cd_extrema* extrema);

cudaError_t cd_import(cd_device_copy* device_copy, const cd_copy_context* context,
                      const cd_box_copy* copy);

// For whole planes. The last component takes them on to the host.
cudaError_t cd_export(cd_device_copy* device_copy, const cd_copy_context* context,
                      const cd_box_copy* copy);
cudaError_t cd_finish_exports(cd_device_copy* device_copy, const cd_copy_context* context);
