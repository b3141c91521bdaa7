// Every function of the CUDA runtime that the core calls and that can fail. A launch fails through
// the cudaGetLastError that follows it.
#include "Faults.h"

#include <cuda_runtime_api.h>

#include <map>
#include <mutex>

namespace {

// Sets the size of a resource, which is 0 once it is given back.
void weigh(const void* resource, size_t bytes) {
  static std::mutex mutex;
  static std::map<const void*, long> sizes;
  const std::lock_guard<std::mutex> lock(mutex);
  cudaFaults.bytes += long(bytes) - sizes[resource];
  sizes[resource] = long(bytes);
}

} // namespace

#define WRAP_CALL(name, parameters, arguments)                                                     \
  WRAP(name, cudaError_t, parameters) {                                                            \
    return cudaFaults.strikes() ? cudaErrorUnknown : REAL(name) arguments;                         \
  }

// Its first parameter, `a`, receives the resource.
#define WRAP_TAKE(name, parameters, arguments, size)                                               \
  WRAP(name, cudaError_t, parameters) {                                                            \
    const cudaError_t error =                                                                      \
        cudaFaults.strikes() ? cudaErrorMemoryAllocation : REAL(name) arguments;                   \
    cudaFaults.count(error == cudaSuccess);                                                        \
    if (error == cudaSuccess)                                                                      \
      weigh(*a, size);                                                                             \
    return error;                                                                                  \
  }

// It does its work, and may still report a failure.
#define WRAP_GIVE(name, Resource)                                                                  \
  WRAP(name, cudaError_t, (Resource resource)) {                                                   \
    cudaFaults.count(-1);                                                                          \
    weigh(resource, 0);                                                                            \
    const cudaError_t error = REAL(name)(resource);                                                \
    return cudaFaults.strikes() ? cudaErrorUnknown : error;                                        \
  }

// After a wait that fails, nothing of its stream is still to come.
WRAP(cudaStreamSynchronize, cudaError_t, (cudaStream_t stream)) {
  const cudaError_t error = REAL(cudaStreamSynchronize)(stream);
  return cudaFaults.strikes() ? cudaErrorUnknown : error;
}

#if CUDART_VERSION >= 13000
using Location = cudaMemLocation;
#else
using Location = int;
#endif

// clang-format off
WRAP_TAKE(cudaMalloc, (void** a, size_t b), (a, b), b)
WRAP_TAKE(cudaMallocManaged, (void** a, size_t b, unsigned c), (a, b, c), b)
WRAP_TAKE(cudaHostAlloc, (void** a, size_t b, unsigned c), (a, b, c), b)
WRAP_TAKE(cudaStreamCreateWithFlags, (cudaStream_t* a, unsigned b), (a, b), 0)
WRAP_TAKE(cudaStreamCreateWithPriority, (cudaStream_t* a, unsigned b, int c), (a, b, c), 0)
WRAP_TAKE(cudaEventCreateWithFlags, (cudaEvent_t* a, unsigned b), (a, b), 0)
WRAP_GIVE(cudaFree, void*)
WRAP_GIVE(cudaFreeHost, void*)
WRAP_GIVE(cudaStreamDestroy, cudaStream_t)
WRAP_GIVE(cudaEventDestroy, cudaEvent_t)
WRAP_CALL(cudaGetLastError, (), ())
WRAP_CALL(cudaGetDeviceCount, (int* a), (a))
WRAP_CALL(cudaPointerGetAttributes, (cudaPointerAttributes* a, const void* b), (a, b))
WRAP_CALL(cudaMemsetAsync, (void* a, int b, size_t c, cudaStream_t d), (a, b, c, d))
WRAP_CALL(cudaSetDevice, (int a), (a))
WRAP_CALL(cudaGetDeviceProperties, (cudaDeviceProp* a, int b), (a, b))
WRAP_CALL(cudaDeviceGetAttribute, (int* a, cudaDeviceAttr b, int c), (a, b, c))
WRAP_CALL(cudaMemGetInfo, (size_t* a, size_t* b), (a, b))
WRAP_CALL(cudaFuncSetAttribute, (const void* a, cudaFuncAttribute b, int c), (a, b, c))
WRAP_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int* a, const void* b, int c, size_t d), (a, b, c, d))
WRAP_CALL(cudaEventRecord, (cudaEvent_t a, cudaStream_t b), (a, b))
WRAP_CALL(cudaEventSynchronize, (cudaEvent_t a), (a))
WRAP_CALL(cudaStreamWaitEvent, (cudaStream_t a, cudaEvent_t b, unsigned c), (a, b, c))
WRAP_CALL(cudaMemcpyAsync, (void* a, const void* b, size_t c, cudaMemcpyKind d, cudaStream_t e), (a, b, c, d, e))
WRAP_CALL(cudaMemcpy2DAsync, (void* a, size_t b, const void* c, size_t d, size_t e, size_t f, cudaMemcpyKind g, cudaStream_t h), (a, b, c, d, e, f, g, h))
WRAP_CALL(cudaMemAdvise, (const void* a, size_t b, cudaMemoryAdvise c, Location d), (a, b, c, d))
#if CUDART_VERSION >= 13000
WRAP_CALL(cudaMemPrefetchAsync, (const void* a, size_t b, Location c, unsigned d, cudaStream_t e), (a, b, c, d, e))
#else
WRAP_CALL(cudaMemPrefetchAsync, (const void* a, size_t b, Location c, cudaStream_t d), (a, b, c, d))
#endif
