// Choosing a GPU, and putting its errors into words.
#pragma once

#include "backends/backend.h"

#include <cuda_runtime_api.h>

typedef struct cd_device {
  int index;
  int sharers; // ranks of this machine that use it
} cd_device;

cdiff_status cd_choose_device(const cd_setup* setup, cd_device* device);

// CDIFF_OK for cudaSuccess. `action` completes "The GPU failed to ...".
cdiff_status cd_check_cuda(cudaError_t error, const char* action, cd_message* message);

// Returns from a function that returns cudaError_t.
#define CD_TRY_CUDA(call)                                                                          \
  do {                                                                                             \
    const cudaError_t cd_error = (call);                                                           \
    if (cd_error != cudaSuccess)                                                                   \
      return cd_error;                                                                             \
  } while (0)
