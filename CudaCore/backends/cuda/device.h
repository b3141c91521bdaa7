// Choosing a GPU, working on it without disturbing the caller, and putting its errors into words.
#pragma once

#include "backends/backend.h"

#include <cuda_runtime_api.h>

typedef struct cd_device {
  int index;
  char name[256];
  int multiprocessors;
  int shared_bytes;    // the most in a block
  int double_slowdown; // against float
  bool can_prefetch;   // managed memory
} cd_device;

// At least this much of the free memory is left for rendering and the driver.
#define CD_LEAST_MARGIN (128 * CD_MIB)

// Makes the run's GPU current, and finds this rank's share of the memory that is free there.
// `holder` is the GPU, if any, on which the back end could free `held_bytes` more.
cdiff_status cd_choose_device(const cd_setup* setup, int holder, int64_t held_bytes, int* index,
                              int64_t* free_bytes);

cudaError_t cd_describe_device(int index, cd_device* device);

// Whether this process was forked after CUDA started. It must then not use the handles that it
// inherited, not even to free them.
bool cd_is_cuda_inherited(void);

// A thread's current CUDA context, which may be none. Going back to it, rather than to a device,
// starts no context and also serves callers of the driver API. It clears this library's last error.
void* cd_current_context(void);
void cd_restore_context(void* context);

// CDIFF_OK for cudaSuccess. `attempt` completes "The GPU failed to ...".
cdiff_status cd_check_cuda(cudaError_t error, const char* attempt, cd_message* message);

// Copies what the stream's kernels wrote to the host, and waits for it.
cudaError_t cd_read_back(void* host, const void* device, size_t bytes, cudaStream_t stream);

// Returns from a function that returns cudaError_t.
#define CD_TRY_CUDA(call)                                                                          \
  do {                                                                                             \
    const cudaError_t cd_error = (call);                                                           \
    if (cd_error != cudaSuccess)                                                                   \
      return cd_error;                                                                             \
  } while (0)
