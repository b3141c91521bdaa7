// The kernels of one solver, fitted to the device and the block size.
#pragma once

#include "backends/cuda/device.h"
#include "backends/cuda/kernels.h"

// A kernel for each medium, since components differ in their walls. All have one shape.
typedef struct cd_tiled_kernels {
  cd_kernel kernels[CD_VARYING + 1];
  int resident_blocks[CD_VARYING + 1];
  int threads;
} cd_tiled_kernels;

typedef struct cd_launcher {
  cdiff_type real_type;
  cd_tiled_kernels sweeps, terms;
  int depth;   // steps in a sweep
  int threads; // in a block of the kernel that does most of the work
} cd_launcher;

// Chooses the kernels and their block sizes, for the current device.
cudaError_t cd_prepare_launcher(cd_launcher* launcher, const cd_kernel_set* kernels, int block_size,
                                const cd_device* device);

cudaError_t cd_launch_stage(const cd_launcher* launcher, const cd_stage* stage, const cd_slab* slab,
                            cudaStream_t stream);

// `found` is as in cd_launch_tile.
cudaError_t cd_launch_tile_kernel(const cd_launcher* launcher, const cd_tile_launch* launch,
                                  unsigned long long* found, cudaStream_t stream);
