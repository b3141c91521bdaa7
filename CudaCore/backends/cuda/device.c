#include "backends/cuda/device.h"

static cdiff_status fail_without_device(cudaError_t error, cd_message* message) {
  cudaGetLastError();
  int driver = 0;
  const bool has_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
  return cd_fail(message, CDIFF_NO_DEVICE,
                 "There is no usable CUDA GPU: %s. Set Backend to Automatic or CPU.",
                 has_driver ? cudaGetErrorString(error) : "no NVIDIA driver is installed");
}

cdiff_status cd_choose_device(const cd_setup* setup, cd_device* device) {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error != cudaSuccess || count == 0)
    return fail_without_device(error == cudaSuccess ? cudaErrorNoDevice : error, setup->message);
  const int wanted = setup->settings->device;
  if (wanted >= count)
    return cd_fail(setup->message, CDIFF_INVALID,
                   "Device is %d; this machine's GPUs are 0 to %d, and -1 chooses one.", wanted,
                   count - 1);
  device->index = wanted >= 0 ? wanted : setup->node_rank % count;
  device->sharers = wanted >= 0 ? setup->node_ranks : (int)cd_divide_up(setup->node_ranks, count);
  return CDIFF_OK;
}

cdiff_status cd_check_cuda(cudaError_t error, const char* action, cd_message* message) {
  if (error == cudaSuccess)
    return CDIFF_OK;
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion ||
      error == cudaErrorDevicesUnavailable)
    return fail_without_device(error, message);
  // An error that comes back after it was cleared has poisoned the process's CUDA context.
  cudaGetLastError();
  const char* remedy = "Try again, or set Backend to CPU.";
  if (error == cudaErrorMemoryAllocation)
    remedy = "Set a Memory Limit, or Transfer to Pageable if pinned memory is short.";
  else if (cudaDeviceSynchronize() != cudaSuccess)
    remedy = "Restart the program to use the GPU again, or set Backend to CPU.";
  return cd_fail(message, CDIFF_DEVICE_FAILED, "The GPU failed to %s: %s. %s", action,
                 cudaGetErrorString(error), remedy);
}
