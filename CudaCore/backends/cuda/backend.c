// The CUDA back end. It keeps its streams, its ring and a modest working memory between runs.
#include "backends/cuda/launcher.h"
#include "backends/cuda/ring.h"
#include "backends/cuda/unified.h"

#include <stdio.h>
#include <stdlib.h>

// On an H100, 512^3 floats cross the bus in 11 ms each way, and a linear step takes 0.12 ms.
static const double move_cost = 200;
static const double batch_work = 8e9;           // 7 ms there
static const int64_t slab_bytes = 128 * CD_MIB; // 64 and 256 were slower there

// Shares of the free memory: left for rendering and the driver, and kept between runs at most.
enum { MARGIN_DIVISOR = 16, KEEP_DIVISOR = 4 };
static const int64_t least_margin = 128 * CD_MIB;

typedef double block_sums[CD_SURVEY_BLOCKS][2];

typedef struct cuda_backend {
  cd_backend base;

  // Of this run.
  cd_setup setup;
  cd_launcher launcher;
  int callers_device; // -1 until this run has made its own current
  int64_t keep_bytes;

  // Kept, all on one device.
  int device; // -1 if there is nothing
  char name[256];
  cudaStream_t stream; // of the kernels
  cudaEvent_t marks[CD_MAX_STREAMS + 1];
  cd_ring ring;
  char* memory; // the fields, and then a block_sums
  int64_t bytes;
} cuda_backend;

static cdiff_status check(const cuda_backend* self, cudaError_t error, const char* action) {
  return cd_check_cuda(error, action, self->setup.message);
}

static bool is_unified(const cuda_backend* self) {
  return self->setup.settings->transfer == CDIFF_UNIFIED;
}

static void release_fields(cuda_backend* self) {
  if (self->memory)
    cudaFree(self->memory);
  self->memory = NULL;
  self->bytes = 0;
}

// CUDA frees a resource whichever device is current.
static void release(cd_backend* base) {
  cuda_backend* self = (cuda_backend*)base;
  if (self->device < 0)
    return;
  cd_ring_release(&self->ring);
  if (self->stream) {
    cudaStreamSynchronize(self->stream);
    cudaStreamDestroy(self->stream);
  }
  for (int i = 0; i <= CD_MAX_STREAMS; i++) {
    if (self->marks[i])
      cudaEventDestroy(self->marks[i]);
    self->marks[i] = NULL;
  }
  release_fields(self);
  self->stream = NULL;
  self->device = -1;
  cudaGetLastError();
}

static cudaError_t open_device(cuda_backend* self, int device) {
  CD_TRY_CUDA(cudaSetDevice(device));
  if (self->device == device)
    return cudaSuccess;
  release(&self->base);
  self->device = device;
  struct cudaDeviceProp properties;
  CD_TRY_CUDA(cudaGetDeviceProperties(&properties, device));
  snprintf(self->name, sizeof self->name, "%s", properties.name);
  CD_TRY_CUDA(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking));
  for (int i = 0; i <= CD_MAX_STREAMS; i++)
    CD_TRY_CUDA(cudaEventCreateWithFlags(&self->marks[i], cudaEventDisableTiming));
  return cudaSuccess;
}

static cdiff_status check_unified(const cuda_backend* self) {
  int can_prefetch = 0;
  CD_TRY(check(
      self, cudaDeviceGetAttribute(&can_prefetch, cudaDevAttrConcurrentManagedAccess, self->device),
      "describe itself"));
  if (can_prefetch)
    return CDIFF_OK;
  return cd_fail(self->setup.message, CDIFF_INVALID,
                 "Transfer = Unified needs concurrent managed access, which this system lacks, as "
                 "Windows and WSL do. Choose Pinned.");
}

static cdiff_status begin(cd_backend* base, const cd_setup* setup, cd_traits* traits,
                          cdiff_report* report) {
  cuda_backend* self = (cuda_backend*)base;
  self->setup = *setup;
  self->callers_device = -1;
  cd_device device;
  CD_TRY(cd_choose_device(setup, &device));
  CD_TRY(check(self, cudaGetDevice(&self->callers_device), "start"));
  CD_TRY(check(self, open_device(self, device.index), "start"));
  CD_TRY(check(self, cd_prepare_launcher(&self->launcher, setup, device.index), "load a kernel"));
  if (is_unified(self))
    CD_TRY(check_unified(self));

  size_t free_bytes = 0, total_bytes = 0;
  CD_TRY(check(self, cudaMemGetInfo(&free_bytes, &total_bytes), "tell its free memory"));
  const int64_t share = (int64_t)free_bytes / device.sharers + self->bytes;
  const int64_t margin = cd_max(share / MARGIN_DIVISOR, least_margin);
  self->keep_bytes = is_unified(self) ? 0 : share / KEEP_DIVISOR;
  *traits = (cd_traits){.free_bytes = cd_max(share - margin, 0),
                        .keep_bytes = self->keep_bytes,
                        .steps_per_launch = self->launcher.steps,
                        .streams = is_unified(self) ? 1 : 3, // up, compute and down
                        .slab_bytes = slab_bytes,
                        .move_cost = move_cost,
                        .batch_work = batch_work,
                        .must_fit = is_unified(self)};
  snprintf(report->device, sizeof report->device, "%s", self->name);
  report->backend = CDIFF_BACKEND_CUDA;
  report->block_size = self->launcher.threads;
  return CDIFF_OK;
}

static cudaError_t allocate(cuda_backend* self, int64_t bytes, int64_t constant_bytes) {
  const size_t all = bytes + sizeof(block_sums);
  void* memory = NULL;
  CD_TRY_CUDA(is_unified(self) ? cudaMallocManaged(&memory, all, cudaMemAttachGlobal)
                               : cudaMalloc(&memory, all));
  self->memory = memory;
  self->bytes = bytes;
  return is_unified(self)
             ? cd_unified_advise(memory, all, constant_bytes, sizeof(block_sums), self->device)
             : cudaSuccess;
}

static cdiff_status reserve(cd_backend* base, int64_t bytes, int64_t constant_bytes, void** memory,
                            bool* intact) {
  cuda_backend* self = (cuda_backend*)base;
  *intact = self->bytes == bytes && !is_unified(self);
  if (!*intact) {
    release_fields(self);
    CD_TRY(check(self, allocate(self, bytes, constant_bytes), "allocate working memory"));
  }
  *memory = self->memory;
  return CDIFF_OK;
}

static cdiff_status move(cd_backend* base, const cd_traffic* traffic, cd_findings* findings) {
  cuda_backend* self = (cuda_backend*)base;
  const cd_setup* setup = &self->setup;
  const cudaError_t error =
      is_unified(self)
          ? cd_unified_move(self->device, setup, traffic, self->stream, findings)
          : cd_ring_move(&self->ring, self->device, setup, traffic, self->stream, findings);
  return check(self, error, "copy the image");
}

static cdiff_status sweep(cd_backend* base, const cd_sweep* work) {
  const cuda_backend* self = (cuda_backend*)base;
  return check(self, cd_launch_sweep(&self->launcher, work, self->stream), "launch a kernel");
}

static cudaError_t add_sums(const cuda_backend* self, const cd_survey* work, double sums[2]) {
  double* const on_device = (double*)(self->memory + self->bytes);
  (self->setup.real_type == CDIFF_FLOAT32 ? cd_launch_survey_f32
                                          : cd_launch_survey_f64)(work, on_device, self->stream);
  CD_TRY_CUDA(cudaGetLastError());
  block_sums copy;
  if (!is_unified(self))
    CD_TRY_CUDA(
        cudaMemcpyAsync(copy, on_device, sizeof copy, cudaMemcpyDeviceToHost, self->stream));
  CD_TRY_CUDA(cudaStreamSynchronize(self->stream));
  const double* of_blocks = is_unified(self) ? on_device : (double*)copy;
  for (int i = 0; i < 2 * CD_SURVEY_BLOCKS; i++)
    sums[i % 2] += of_blocks[i];
  return cudaSuccess;
}

static cdiff_status survey(cd_backend* base, const cd_survey* work, double sums[2]) {
  const cuda_backend* self = (cuda_backend*)base;
  return check(self, add_sums(self, work, sums), "sum over the image");
}

static cdiff_status mark(cd_backend* base, int number) {
  const cuda_backend* self = (cuda_backend*)base;
  return check(self, cudaEventRecord(self->marks[number], self->stream), "run a kernel");
}

static cdiff_status wait_for(cd_backend* base, int number) {
  const cuda_backend* self = (cuda_backend*)base;
  return check(self, cudaEventSynchronize(self->marks[number]), "run a kernel");
}

static void end(cd_backend* base, bool succeeded) {
  cuda_backend* self = (cuda_backend*)base;
  if (!succeeded)
    release(base);
  else if (self->bytes > self->keep_bytes)
    release_fields(self);
  // Making a device current starts a context on it. Ranks that share a machine stay on their own,
  // or all would take memory on the first.
  if (self->callers_device >= 0 && self->setup.node_ranks == 1)
    cudaSetDevice(self->callers_device);
}

cd_backend* cd_create_cuda_backend(void) {
  static const cd_backend_operations operations = {.begin = begin,
                                                   .reserve = reserve,
                                                   .move = move,
                                                   .sweep = sweep,
                                                   .survey = survey,
                                                   .mark = mark,
                                                   .wait = wait_for,
                                                   .end = end,
                                                   .release = release};
  cuda_backend* self = calloc(1, sizeof *self);
  if (self) {
    self->base.operations = &operations;
    self->device = -1;
  }
  return (cd_backend*)self;
}
