#include "backends/cuda/device.h"

#include "platform/process.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static _Atomic int64_t starter; // the process in which a run made a context, or 0

bool cd_is_gpu_started(void) {
  return starter == cd_process_id();
}

bool cd_is_cuda_inherited(void) {
  return starter != 0 && !cd_is_gpu_started();
}

// ---- Errors -------------------------------------------------------------------------------------

static cdiff_status fail_without_device(const char* cause, cd_message* message) {
  return cd_fail(message, CDIFF_NO_DEVICE,
                 "There is no usable CUDA GPU: %s. Set Backend to Automatic or CPU.", cause);
}

static const char* describe_absence(cudaError_t error) {
  int driver = 0;
  const bool has_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
  return has_driver ? cudaGetErrorString(error) : "no NVIDIA driver is installed";
}

cdiff_status cd_check_cuda(cudaError_t error, const char* attempt, cd_message* message) {
  if (error == cudaSuccess)
    return CDIFF_OK;
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion ||
      error == cudaErrorDevicesUnavailable || error == cudaErrorInitializationError)
    return fail_without_device(describe_absence(error), message);
  // An error that comes back after it was cleared has poisoned the process's CUDA context.
  cudaGetLastError();
  const char* remedy = "Try again, or set Backend to CPU.";
  if (error == cudaErrorMemoryAllocation)
    remedy = "Set a Memory Limit, or Transfer to Pageable if pinned memory is short.";
  else if (cd_current_context() && cudaDeviceSynchronize() != cudaSuccess)
    remedy = "Restart the program to use the GPU again, or set Backend to CPU.";
  return cd_fail(message, CDIFF_DEVICE_FAILED, "The GPU failed to %s: %s. %s", attempt,
                 cudaGetErrorString(error), remedy);
}

cudaError_t cd_read_back(void* host, const void* device, size_t bytes, cudaStream_t stream) {
  CD_TRY_CUDA(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream));
  return cudaStreamSynchronize(stream);
}

// ---- The caller's context -----------------------------------------------------------------------

// The library does not link the driver, which a machine may lack. `function` is a pointer's
// address.
static bool find_in_driver(const char* name, void* function) {
  void* address = NULL;
#if CUDART_VERSION >= 13000
  cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault, NULL);
#else
  cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, NULL);
#endif
  memcpy(function, &address, sizeof address);
  return address != NULL;
}

void* cd_current_context(void) {
  void* context = NULL;
  int (*get)(void**);
  if (find_in_driver("cuCtxGetCurrent", &get))
    get(&context);
  return context;
}

void cd_restore_context(void* context) {
  int (*set)(void*);
  if (find_in_driver("cuCtxSetCurrent", &set))
    set(context);
  cudaGetLastError();
}

// Waiting on a GPU that has no context would start one.
static bool has_context(int index) {
  int (*get_device)(int*, int), (*get_state)(int, unsigned*, int*);
  int device = 0, is_active = 0;
  unsigned flags;
  if (find_in_driver("cuDeviceGet", &get_device) &&
      find_in_driver("cuDevicePrimaryCtxGetState", &get_state) && get_device(&device, index) == 0)
    get_state(device, &flags, &is_active);
  return is_active;
}

void cd_wait_for_gpus(void) {
  int count = 0;
  if (cd_is_cuda_inherited() || cudaGetDeviceCount(&count) != cudaSuccess)
    return;
  void* const context = cd_current_context();
  if (context) // which need not be a primary one
    cudaDeviceSynchronize();
  for (int index = 0; index < count; index++)
    if (has_context(index) && cudaSetDevice(index) == cudaSuccess)
      cudaDeviceSynchronize();
  cd_restore_context(context);
}

// ---- The choice ---------------------------------------------------------------------------------

cudaError_t cd_describe_device(int index, cd_device* device) {
  struct cudaDeviceProp properties;
  CD_TRY_CUDA(cudaGetDeviceProperties(&properties, index));
  *device = (cd_device){.index = index,
                        .multiprocessors = properties.multiProcessorCount,
                        .shared_bytes = (int)properties.sharedMemPerBlockOptin,
                        .can_prefetch = properties.concurrentManagedAccess};
  snprintf(device->name, sizeof device->name, "%s", properties.name);
  return cudaDeviceGetAttribute(&device->double_slowdown,
                                cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
}

static int first_choice(const cd_execution_settings* settings, int node_rank, int count) {
  return settings->device >= 0 ? settings->device : node_rank % count;
}

double cd_gpu_identity(const cd_execution_settings* settings, int node_rank) {
  if (cd_is_cuda_inherited())
    return 0;
  int count = 0;
  struct cudaDeviceProp properties;
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0 &&
      cudaGetDeviceProperties(&properties, first_choice(settings, node_rank, count)) == cudaSuccess)
    return cd_fingerprint(&properties.uuid, sizeof properties.uuid);
  cudaGetLastError();
  return 0;
}

// Double halves the rate where memory is the limit. On an H100, whose float-to-double ratio is 2, a
// step in double uses about a quarter of the peak arithmetic, so from a ratio of 8 on arithmetic is
// the limit.
double cd_gpu_speed(const cd_execution_settings* settings, int node_rank, cdiff_type real_type) {
  const double multiprocessors_of_h100 = 132;
  int count = 0, multiprocessors = 0, ratio = 2;
  if (!cd_is_cuda_inherited() && cudaGetDeviceCount(&count) == cudaSuccess && count > 0) {
    const int index = first_choice(settings, node_rank, count) % count; // the run refuses a bad one
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, index);
    cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
    cudaGetLastError();
  }
  return multiprocessors / multiprocessors_of_h100 /
         (real_type == CDIFF_FLOAT64 ? fmax(2, ratio / 4.0) : 1);
}

static cdiff_status find_arrays(const cd_setup* setup, int* index) {
  *index = setup->settings->device;
  for (int id = 0; id < CD_ARRAY_COUNT; id++) {
    const void* data = setup->on_device->arrays[id].data;
    struct cudaPointerAttributes where;
    if (!data)
      continue;
    CD_TRY(cd_check_cuda(cudaPointerGetAttributes(&where, data), "find an array", setup->message));
    if (where.type != cudaMemoryTypeDevice && where.type != cudaMemoryTypeManaged)
      return cd_fail(setup->message, CDIFF_INVALID,
                     "The image is said to lie in device memory, but one of its arrays does not.");
    if (*index >= 0 && *index != where.device)
      return cd_fail(setup->message, CDIFF_INVALID,
                     "An array lies on GPU %d, but Device or another array chose GPU %d.",
                     where.device, *index);
    *index = where.device;
  }
  return CDIFF_OK;
}

typedef struct room {
  int index;
  int64_t free_bytes, total_bytes;
} room;

static cudaError_t enter(int index, int sharers, room* found) {
  size_t free_bytes = 0, total_bytes = 0;
  CD_TRY_CUDA(cudaSetDevice(index));
  starter = cd_process_id();
  CD_TRY_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
  *found = (room){index, (int64_t)free_bytes / sharers, (int64_t)total_bytes / sharers};
  return cudaSuccess;
}

cdiff_status cd_choose_device(const cd_setup* setup, int holder, int64_t held_bytes, int* index,
                              int64_t* free_bytes) {
  int count = 0;
  cudaError_t error = cudaGetDeviceCount(&count);
  if (error != cudaSuccess || count == 0)
    return fail_without_device(describe_absence(error ? error : cudaErrorNoDevice), setup->message);
  if (setup->settings->device >= count)
    return cd_fail(setup->message, CDIFF_INVALID,
                   "Device is %d; this machine's GPUs are 0 to %d, and -1 chooses one.",
                   setup->settings->device, count - 1);
  int first = first_choice(setup->settings, setup->node->rank, count);
  if (setup->on_device)
    CD_TRY(find_arrays(setup, &first));

  // Asking a GPU for its memory starts a context on it, so the first with fair room is taken.
  const int tries = setup->on_device || setup->settings->device >= 0 ? 1 : count, fair_divisor = 8;
  room best = {.index = -1, .free_bytes = -1};
  for (int i = 0; i < tries; i++) {
    room found;
    error = enter((first + i) % count, setup->node->gpu_sharers, &found);
    if (error != cudaSuccess)
      continue;
    found.free_bytes += found.index == holder ? held_bytes : 0;
    best = found.free_bytes > best.free_bytes ? found : best;
    if (found.free_bytes >=
        cd_min(setup->wanted_bytes + CD_LEAST_MARGIN, found.total_bytes / fair_divisor))
      break;
  }
  cudaGetLastError();
  *index = best.index;
  *free_bytes = best.free_bytes;
  return cd_check_cuda(best.index < 0 ? error : cudaSetDevice(best.index), "start", setup->message);
}
