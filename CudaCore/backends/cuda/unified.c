#include "backends/cuda/unified.h"

// CUDA 13 names a processor by a struct, and CUDA 12 by a number.
#if CUDART_VERSION >= 13000
static struct cudaMemLocation location(int device) {
  return (struct cudaMemLocation){
      device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}
#define PREFETCH(memory, bytes, device, stream)                                                    \
  cudaMemPrefetchAsync(memory, bytes, location(device), 0, stream)
#else
static int location(int device) {
  return device;
}
#define PREFETCH cudaMemPrefetchAsync
#endif

cudaError_t cd_unified_advise(char* memory, size_t bytes, size_t constant_bytes, int device) {
  if (constant_bytes > 0)
    CD_TRY_CUDA(
        cudaMemAdvise(memory, constant_bytes, cudaMemAdviseSetReadMostly, location(device)));
  return cudaMemAdvise(memory + constant_bytes, bytes - constant_bytes,
                       cudaMemAdviseSetPreferredLocation, location(device));
}

static cudaError_t prefetch(const cd_box_copy* copies, int count, int device, cudaStream_t stream) {
  for (const cd_box_copy* copy = copies; copy < copies + count; copy++) {
    const int64_t* high = copy->box.high;
    const int64_t last[3] = {high[0] - 1, high[1] - 1, high[2] - 1};
    const int64_t samples = cd_offset_in(&copy->field, copy->box.low, last, 0) + 1;
    CD_TRY_CUDA(
        PREFETCH(copy->field.data, samples * cd_type_bytes(copy->field.type), device, stream));
  }
  return cudaSuccess;
}

cudaError_t cd_unified_copy(int device, int threads, const cd_copy_batch* batch,
                            cudaStream_t stream) {
  CD_TRY_CUDA(prefetch(batch->uploads, batch->upload_count, cudaCpuDeviceId, stream));
  CD_TRY_CUDA(prefetch(batch->downloads, batch->download_count, cudaCpuDeviceId, stream));
  CD_TRY_CUDA(cudaStreamSynchronize(stream));
  cd_copy_on_host(batch, threads);
  return prefetch(batch->uploads, batch->upload_count, device, stream);
}
