// The staging ring between host arrays and device memory.
//
// One thread cannot fill a PCIe link, so several lanes share the copies. Each has two slots: while
// the copy engines work on one, its thread fills or empties the other. Uploads and downloads have a
// stream each, so both directions run at once, beside the kernels.
#pragma once

#include "backends/cuda/device.h"

enum { CD_MAX_LANES = 16 }; // enough to fill a PCIe 5 link both ways

typedef struct cd_slot {
  void* memory; // allocated on first use
  cudaEvent_t copied;
} cd_slot;

// A zeroed ring is empty.
typedef struct cd_ring {
  int device, threads;
  bool pageable;
  cudaStream_t up, down; // a kernel on `down` goes before those that wait on other streams
  cudaStream_t kernels;  // the back end's, which is made to wait for uploads
  cudaEvent_t uploaded;
  cd_slot slots[CD_MAX_LANES][2];
} cd_ring;

// Starts a run on the current device.
cudaError_t cd_ring_open(cd_ring* ring, int device, const cd_setup* setup, cudaStream_t kernels);

// The last uploads may still be under way when this returns; `kernels` is made to wait for them.
cudaError_t cd_ring_copy(cd_ring* ring, const cd_copy_batch* batch);

// Copies bytes unconverted. Those in pinned memory need no slot, and a download into it may still
// be under way on `down`.
cudaError_t cd_ring_copy_bytes(cd_ring* ring, char* host, char* device, int64_t bytes,
                               bool is_download);

void cd_ring_release(cd_ring* ring);
