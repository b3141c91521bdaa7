#include "Simulated.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace {

struct Queue {
  int gpu = 0;
  std::deque<std::function<void()>> work;
  size_t done = 0;

  void runUpTo(size_t count) {
    while (done < count) {
      const std::function<void()> next = std::move(work.front());
      work.pop_front();
      done++;
      next();
    }
  }
  size_t end() const { return done + work.size(); }
  void drain() { runUpTo(end()); }
};

struct Allocation {
  size_t bytes;
  cudaMemoryType type;
  int gpu;
};

} // namespace

struct CUstream_st {
  std::shared_ptr<Queue> queue;
};

struct CUevent_st {
  std::shared_ptr<Queue> queue;
  size_t place = 0;

  void wait() const {
    if (queue)
      queue->runUpTo(place);
  }
};

namespace {

std::recursive_mutex mutex;
using Lock = std::lock_guard<std::recursive_mutex>;
std::map<const char*, Allocation> allocations;
std::map<cudaStream_t, std::unique_ptr<CUstream_st>> streams;
thread_local int current = -1, only = -1;
thread_local cudaError_t lastError = cudaSuccess;

cudaError_t fail(cudaError_t error) {
  return lastError = error;
}

[[noreturn]] void crash(const char* cause) {
  std::fprintf(stderr, "The simulated GPU: %s\n", cause);
  std::abort();
}

int visibleCount() {
  return only < 0 ? int(simulated::gpus().size()) : 1;
}

int physical(int index) {
  return only < 0 ? index : only;
}

// As in CUDA, a call that needs a context starts one on the first GPU if none is current.
simulated::Gpu& gpu() {
  if (current < 0)
    current = physical(0);
  simulated::gpus()[current].hasContext = true;
  return simulated::gpus()[current];
}

Queue& queueOf(cudaStream_t stream) {
  gpu();
  if (!stream && !streams[nullptr])
    streams[nullptr] = std::make_unique<CUstream_st>(CUstream_st{std::make_shared<Queue>()});
  if (!streams.count(stream))
    crash("a stream was destroyed before its last use");
  return *streams[stream]->queue;
}

const Allocation* allocationOf(const void* byte, size_t bytes = 1) {
  auto after = allocations.upper_bound(static_cast<const char*>(byte));
  if (after == allocations.begin())
    return nullptr;
  const auto& [start, allocation] = *--after;
  return uintptr_t(byte) + bytes <= uintptr_t(start) + allocation.bytes ? &allocation : nullptr;
}

cudaError_t allocate(void** memory, size_t bytes, cudaMemoryType type) {
  const Lock lock(mutex);
  const size_t onDevice = type == cudaMemoryTypeHost ? 0 : bytes;
  if (gpu().usedBytes + onDevice > gpu().totalBytes)
    return fail(cudaErrorMemoryAllocation);
  gpu().usedBytes += onDevice;
  *memory = std::memset(operator new(bytes, std::align_val_t(256)), 0xFF, bytes);
  allocations[static_cast<char*>(*memory)] = {bytes, type, current};
  return cudaSuccess;
}

int getContext(void** context) {
  *context = current < 0 ? nullptr : &simulated::gpus()[current];
  return 0;
}

int setContext(void* context) {
  current = context ? int(static_cast<simulated::Gpu*>(context) - simulated::gpus().data()) : -1;
  return 0;
}

int getDevice(int* device, int index) {
  *device = physical(index);
  return 0;
}

int getContextState(int device, unsigned* flags, int* isActive) {
  *flags = 0;
  *isActive = simulated::gpus()[device].hasContext;
  return 0;
}

} // namespace

std::vector<simulated::Gpu>& simulated::gpus() {
  static std::vector<Gpu> all(1);
  return all;
}

void simulated::showThisThreadOnly(int gpu) {
  only = gpu;
}

int simulated::currentGpu() {
  return current;
}

void simulated::forgetCurrentGpu() {
  current = -1;
}

void simulated::launch(cudaStream_t stream, std::function<void()> kernel) {
  const Lock lock(mutex);
  if (queueOf(stream).gpu != current) {
    fail(cudaErrorInvalidResourceHandle);
    return;
  }
  gpu().launches++;
  queueOf(stream).work.push_back(std::move(kernel));
}

void simulated::requireOnDevice(const void* byte) {
  const Lock lock(mutex);
  if (!allocationOf(byte) || allocationOf(byte)->type == cudaMemoryTypeHost)
    crash("a kernel was given memory that is not the device's");
}

// ---- Errors and devices -------------------------------------------------------------------------

cudaError_t cudaGetLastError() {
  const cudaError_t error = lastError;
  lastError = cudaSuccess;
  return error;
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation     ? "out of memory"
         : error == cudaErrorDevicesUnavailable ? "busy or unavailable"
                                                : "a simulated error";
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                             unsigned long long, void*) {
  const std::map<std::string, void*> functions = {
      {"cuCtxGetCurrent", reinterpret_cast<void*>(getContext)},
      {"cuCtxSetCurrent", reinterpret_cast<void*>(setContext)},
      {"cuDeviceGet", reinterpret_cast<void*>(getDevice)},
      {"cuDevicePrimaryCtxGetState", reinterpret_cast<void*>(getContextState)}};
  *function = functions.at(name);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = visibleCount();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int index) {
  const Lock lock(mutex);
  if (index < 0 || index >= visibleCount())
    return fail(cudaErrorInvalidDevice);
  if (simulated::gpus()[physical(index)].busy)
    return fail(cudaErrorDevicesUnavailable);
  current = physical(index);
  gpu();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index) {
  if (index < 0 || index >= visibleCount())
    return fail(cudaErrorInvalidDevice);
  *properties = {"",
                 {char(1 + physical(index))},
                 simulated::gpus()[physical(index)].multiprocessors,
                 1,
                 size_t(227) << 10};
  std::snprintf(properties->name, sizeof properties->name, "Simulated GPU %d", physical(index));
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int index) {
  if (index < 0 || index >= visibleCount())
    return fail(cudaErrorInvalidDevice);
  const simulated::Gpu& asked = simulated::gpus()[physical(index)];
  *value =
      attribute == cudaDevAttrMultiProcessorCount ? asked.multiprocessors : asked.doubleSlowdown;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  const Lock lock(mutex);
  gpu();
  for (const auto& [handle, stream] : streams)
    stream->queue->drain();
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) {
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int, size_t) {
  *blocks = 1;
  return cudaSuccess;
}

// ---- Streams and events -------------------------------------------------------------------------

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
  const Lock lock(mutex);
  gpu();
  auto made = std::make_unique<CUstream_st>(CUstream_st{std::make_shared<Queue>()});
  made->queue->gpu = current;
  *stream = made.get();
  streams[*stream] = std::move(made);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const Lock lock(mutex);
  queueOf(stream).drain();
  streams.erase(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const Lock lock(mutex);
  queueOf(stream).drain();
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  const Lock lock(mutex);
  queueOf(stream).work.emplace_back([recorded = *event] { recorded.wait(); });
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void*), void* user) {
  const Lock lock(mutex);
  queueOf(stream).work.emplace_back([=] { function(user); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const Lock lock(mutex);
  event->place = queueOf(stream).end();
  event->queue = streams[stream]->queue;
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const Lock lock(mutex);
  event->wait();
  return cudaSuccess;
}

// ---- Memory -------------------------------------------------------------------------------------

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  const Lock lock(mutex);
  *total_bytes = gpu().totalBytes;
  *free_bytes = gpu().totalBytes - gpu().usedBytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return allocate(memory, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocManaged(void** memory, size_t bytes, unsigned) {
  return allocate(memory, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) {
  return allocate(memory, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaFree(void* memory) {
  const Lock lock(mutex);
  cudaDeviceSynchronize();
  const Allocation freed = allocations.at(static_cast<char*>(memory));
  allocations.erase(static_cast<char*>(memory));
  simulated::gpus()[freed.gpu].usedBytes -= freed.type == cudaMemoryTypeHost ? 0 : freed.bytes;
  operator delete(memory, std::align_val_t(256));
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  return cudaFree(memory);
}

cudaError_t cudaHostRegister(void* memory, size_t bytes, unsigned) {
  const Lock lock(mutex);
  gpu();
  allocations[static_cast<char*>(memory)] = {bytes, cudaMemoryTypeHost, current};
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* memory) {
  const Lock lock(mutex);
  gpu();
  return allocations.erase(static_cast<char*>(memory)) ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* where, const void* memory) {
  const Lock lock(mutex);
  const Allocation* found = allocationOf(memory);
  *where = {found ? found->type : cudaMemoryTypeUnregistered, found && only < 0 ? found->gpu : 0};
  return cudaSuccess;
}

cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise, cudaMemLocation) {
  const Lock lock(mutex);
  const Allocation* found = allocationOf(memory, bytes);
  return found && found->type == cudaMemoryTypeManaged ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, cudaMemLocation location,
                                 unsigned, cudaStream_t) {
  return cudaMemAdvise(memory, bytes, cudaMemAdviseSetPreferredLocation, location);
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  const Lock lock(mutex);
  simulated::requireOnDevice(memory);
  queueOf(stream).work.emplace_back([=] { std::memset(memory, value, bytes); });
  return cudaSuccess;
}

// Pageable memory is read, or written, before the call returns.
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  const Lock lock(mutex);
  const size_t toBytes = (rows - 1) * to_pitch + width, fromBytes = (rows - 1) * from_pitch + width;
  const Allocation *target = allocationOf(to, toBytes), *source = allocationOf(from, fromBytes);
  if (width > to_pitch || width > from_pitch || (kind != cudaMemcpyDeviceToHost && !target) ||
      (kind != cudaMemcpyHostToDevice && !source))
    return fail(cudaErrorInvalidValue);
  const auto* first = static_cast<const char*>(from);
  queueOf(stream).work.emplace_back(
      [=, staged = source ? std::vector<char>() : std::vector<char>(first, first + fromBytes)] {
        for (size_t row = 0; row < rows; row++)
          std::memcpy(static_cast<char*>(to) + row * to_pitch,
                      (staged.empty() ? first : staged.data()) + row * from_pitch, width);
      });
  gpu().uploadedBytes += kind == cudaMemcpyHostToDevice ? int64_t(width * rows) : 0;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
