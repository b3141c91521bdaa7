// A GPU for machines that have none. The core's CUDA back end runs on it unchanged, but for the
// kernels, which are the CPU's loops.
//
// It is as late as CUDA allows: work on a stream is done only when something waits for it, and new
// memory holds NaN. So a missing wait gives a wrong result every time, not once in a while.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace simulated {

struct Gpu {
  size_t totalBytes = size_t(16) << 30, usedBytes = 0;
  int multiprocessors = 132, doubleSlowdown = 2;
  bool busy = false; // another process has it to itself

  bool hasContext = false;
  int64_t launches = 0, uploadedBytes = 0;
};

// Replace them only while no context of the library holds anything.
std::vector<Gpu>& gpus();

// As CUDA_VISIBLE_DEVICES does for a process; -1 shows all.
void showThisThreadOnly(int gpu);

// Of this thread, or -1.
int currentGpu();
void forgetCurrentGpu();

void launch(cudaStream_t stream, std::function<void()> kernel);

// Aborts unless the byte lies in device memory.
void requireOnDevice(const void* byte);

} // namespace simulated
