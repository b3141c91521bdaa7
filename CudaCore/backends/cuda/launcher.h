// The kernels of one run, fitted to its device and block size.
#pragma once

#include "backends/cuda/device.h"
#include "backends/cuda/kernels.h"

typedef struct cd_launcher {
  cd_kernel kernels[CD_VARYING + 1]; // by medium, all of one shape; the run may come to need any
  int resident_blocks[CD_VARYING + 1];
  int threads;
  int steps;
} cd_launcher;

// For the current device.
cudaError_t cd_prepare_launcher(cd_launcher* launcher, const cd_setup* setup, int device);

cudaError_t cd_launch_sweep(const cd_launcher* launcher, const cd_sweep* sweep,
                            cudaStream_t stream);
