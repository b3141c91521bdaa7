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

cudaError_t cd_unified_advise(char* memory, size_t bytes, size_t constant_bytes, size_t sums_bytes,
                              int device) {
  const size_t field_bytes = bytes - constant_bytes - sums_bytes;
  if (constant_bytes > 0)
    CD_TRY_CUDA(
        cudaMemAdvise(memory, constant_bytes, cudaMemAdviseSetReadMostly, location(device)));
  CD_TRY_CUDA(cudaMemAdvise(memory + constant_bytes, field_bytes, cudaMemAdviseSetPreferredLocation,
                            location(device)));
  return cudaMemAdvise(memory + bytes - sums_bytes, sums_bytes, cudaMemAdviseSetAccessedBy,
                       location(cudaCpuDeviceId));
}

static cudaError_t prefetch(const cd_move* moves, int count, int64_t real_bytes, int device,
                            cudaStream_t stream) {
  for (const cd_move* move = moves; move < moves + count; move++) {
    const int64_t samples = (cd_box_size(&move->box, 2) - 1) * move->field.plane +
                            (cd_box_size(&move->box, 1) - 1) * move->field.pitch +
                            cd_box_size(&move->box, 0);
    CD_TRY_CUDA(PREFETCH(move->field.data, samples * real_bytes, device, stream));
  }
  return cudaSuccess;
}

cudaError_t cd_unified_move(int device, const cd_setup* setup, const cd_traffic* traffic,
                            cudaStream_t stream, cd_findings* findings) {
  const int64_t bytes = cd_type_bytes(setup->real_type);
  CD_TRY_CUDA(prefetch(traffic->uploads, traffic->upload_count, bytes, cudaCpuDeviceId, stream));
  CD_TRY_CUDA(
      prefetch(traffic->downloads, traffic->download_count, bytes, cudaCpuDeviceId, stream));
  CD_TRY_CUDA(cudaStreamSynchronize(stream));
  cd_move_directly(cd_staging_for(setup->real_type), traffic, setup->threads, findings);
  return prefetch(traffic->uploads, traffic->upload_count, bytes, device, stream);
}
