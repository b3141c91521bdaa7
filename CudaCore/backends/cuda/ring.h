// The staging ring between host arrays and device memory.
//
// One thread cannot fill a PCIe link, so several lanes share the moves. Each has two slots: while
// the copy engines work on one, its thread converts the other. Uploads and downloads have a stream
// each, so both directions run at once, beside the kernels.
#pragma once

#include "backends/cuda/device.h"

enum { CD_MAX_LANES = 16 }; // fill a PCIe 5 link both ways

typedef struct cd_slot {
  void* memory; // allocated on first use
  cudaEvent_t copied;
} cd_slot;

// Zero is the empty ring.
typedef struct cd_ring {
  bool pageable;
  cudaStream_t up, down;
  cudaEvent_t uploaded;
  cd_slot slots[CD_MAX_LANES][2];
} cd_ring;

// The last uploads may still be under way when this returns; `kernels` is made to wait for them.
cudaError_t cd_ring_move(cd_ring* ring, int device, const cd_setup* setup,
                         const cd_traffic* traffic, cudaStream_t kernels, cd_findings* findings);

void cd_ring_release(cd_ring* ring);
