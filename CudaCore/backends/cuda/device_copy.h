// A piece whose arrays lie in device memory, where kernels convert them: either the caller's own,
// or a copy of its host arrays. This file alone decides whether a copy from an earlier run still
// serves.
#pragma once

#include "backends/cuda/kernels.h"
#include "backends/cuda/ring.h"

// Zero holds nothing.
typedef struct cd_mirror {
  // Of this run.
  const cd_piece* piece; // as the engine knows it; NULL if nothing is mirrored
  cd_tally* range;       // that the exports under way will add to

  // Kept.
  cd_piece on_device;
  int components;
  uint64_t version; // of the input
  int64_t planes;   // of it that are here
  char* memory;
  int64_t bytes;
} cd_mirror;

// What a mirror works with.
typedef struct cd_conduit {
  cd_ring* ring;
  cudaStream_t kernels;
  cd_keyed_tally* tally; // in device memory
} cd_conduit;

// 0 if an array is not dense.
int64_t cd_mirror_bytes(const cd_piece* piece);

cudaError_t cd_open_mirror(cd_mirror* mirror, const cd_piece* piece, bool* filled);
cudaError_t cd_fill_mirror(cd_mirror* mirror, const cd_conduit* conduit, int64_t last);
void cd_release_mirror(cd_mirror* mirror);

// For the caller's device arrays.
void cd_adopt_piece(cd_mirror* mirror, const cd_piece* piece);

static inline bool cd_is_mirrored(const cd_mirror* mirror, const cd_view* view) {
  return mirror->piece && view->piece == mirror->piece;
}

cudaError_t cd_tally_mirror(const cd_mirror* mirror, const cd_conduit* conduit,
                            const cd_view* input, cd_box box, cd_tally* tally);

cudaError_t cd_import(cd_mirror* mirror, const cd_conduit* conduit, const cd_move* move);

// For whole planes. The last component takes them on to the host.
cudaError_t cd_export(cd_mirror* mirror, const cd_conduit* conduit, const cd_move* move);
cudaError_t cd_finish_exports(cd_mirror* mirror, const cd_conduit* conduit);
