// The CUDA back end. Between runs it keeps its streams and its staging ring, and also its working
// memory and its copy of the input if they are small enough.
#include "backends/cuda/device_copy.h"
#include "backends/cuda/launcher.h"
#include "backends/cuda/unified.h"
#include "platform/list.h"

#include <stdio.h>
#include <stdlib.h>

// On an H100, 512^3 floats cross the bus in 11 ms each way, and a linear step takes 0.12 ms.
static const double transfer_cost = 200;
static const double batch_work_a_multiprocessor = 6e7; // 7 ms there
static const int64_t slab_bytes = 128 * CD_MIB;        // 64 and 256 were slower there

// The fractions of the free memory that are left for rendering and the driver, and that may be kept
// between runs.
enum { MARGIN_DIVISOR = 16, KEEP_DIVISOR = 4 };

// What kernels leave in device memory for the host to read back.
typedef struct kernel_results {
  double sums[CD_SUM_BLOCKS][2];
  cd_keyed_extrema extrema;
  cd_reduction reductions[CD_REDUCTION_BLOCKS];
  unsigned long long of_tiles[CD_MAXIMA]; // the bits of doubles
} kernel_results;

typedef struct cuda_backend {
  cd_backend base;

  // Set for each run.
  cd_setup setup;
  cd_launcher launcher;
  void* callers_context;
  int64_t keep_bytes;
  CD_LIST(void*) blocks; // of working memory, after the first

  // Kept between runs, all on one device.
  cd_device device;    // its index outlasts the rest, and is -1 before the first run
  cudaStream_t stream; // of the kernels; NULL if nothing is kept
  cudaEvent_t marks[CD_MAX_STREAMS + 1];
  kernel_results* found;
  cd_reduction reductions[CD_REDUCTION_BLOCKS]; // the host's copy of those in `found`
  cd_ring ring;
  cd_device_copy device_copy;
  void* memory;
  int64_t bytes;
} cuda_backend;

static cdiff_status check(const cuda_backend* self, cudaError_t error, const char* attempt) {
  return cd_check_cuda(error, attempt, self->setup.message);
}

static bool is_unified(const cuda_backend* self) {
  return self->setup.settings->transfer == CDIFF_UNIFIED && !self->setup.on_device;
}

// ---- What it keeps ------------------------------------------------------------------------------

// Freeing a block waits for the work that uses it.
static void release_blocks(cuda_backend* self, int first) {
  while (self->blocks.count > first)
    if (self->blocks.items[--self->blocks.count])
      cudaFree(self->blocks.items[self->blocks.count]);
  if (first == 0) {
    free(self->blocks.items);
    memset(&self->blocks, 0, sizeof self->blocks);
  }
}

static void release_fields(cuda_backend* self) {
  if (self->memory)
    cudaFree(self->memory);
  self->memory = NULL;
  self->bytes = 0;
}

static void release(cd_backend* base) {
  cuda_backend* self = (cuda_backend*)base;
  if (!self->stream || cd_is_cuda_inherited())
    return;
  void* const context = cd_current_context();
  cudaSetDevice(self->device.index);
  cudaStreamSynchronize(self->stream); // a failed run may have left work under way
  cd_ring_release(&self->ring);
  cudaStreamDestroy(self->stream);
  self->stream = NULL;
  for (int i = 0; i <= CD_MAX_STREAMS; i++) {
    if (self->marks[i])
      cudaEventDestroy(self->marks[i]);
    self->marks[i] = NULL;
  }
  if (self->found)
    cudaFree(self->found);
  self->found = NULL;
  release_blocks(self, 0);
  cd_release_device_copy(&self->device_copy);
  release_fields(self);
  cd_restore_context(context);
}

static cudaError_t open_device(cuda_backend* self, int index) {
  if (self->device.index != index) {
    release(&self->base);
    self->device.index = -1;
    cd_device device;
    CD_TRY_CUDA(cd_describe_device(index, &device));
    self->device = device;
  }
  if (!self->stream) {
    CD_TRY_CUDA(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking));
    for (int i = 0; i <= CD_MAX_STREAMS; i++)
      CD_TRY_CUDA(cudaEventCreateWithFlags(&self->marks[i], cudaEventDisableTiming));
    CD_TRY_CUDA(cudaMalloc((void**)&self->found, sizeof *self->found));
    self->device_copy.ring = &self->ring;
    self->device_copy.extrema = &self->found->extrema;
  }
  return cd_ring_open(&self->ring, index, &self->setup, self->stream);
}

// ---- The start and the end of a run -------------------------------------------------------------

static cudaError_t follow_callers_stream(cuda_backend* self) {
  cd_adopt_piece(&self->device_copy, self->setup.on_device);
  CD_TRY_CUDA(cudaEventRecord(self->marks[0], self->setup.on_device->image->stream));
  CD_TRY_CUDA(cudaStreamWaitEvent(self->stream, self->marks[0], 0));
  return cudaStreamWaitEvent(self->ring.down, self->marks[0], 0);
}

static cdiff_status begin(cd_backend* base, const cd_setup* setup, cd_traits* traits,
                          cdiff_report* report) {
  cuda_backend* self = (cuda_backend*)base;
  self->setup = *setup;
  if (cd_is_cuda_inherited())
    return cd_fail(setup->message, CDIFF_NO_DEVICE,
                   "There is no usable CUDA GPU: this process was forked after CUDA had started. "
                   "Spawn it instead, or set Backend to Automatic or CPU.");
  self->callers_context = cd_current_context();
  int index;
  int64_t share;
  CD_TRY(cd_choose_device(setup, self->device.index, self->bytes + self->device_copy.bytes, &index,
                          &share));
  CD_TRY(check(self, open_device(self, index), "start"));
  if (setup->on_device)
    CD_TRY(check(self, follow_callers_stream(self), "follow the image's stream"));
  if (is_unified(self) && !self->device.can_prefetch)
    return cd_fail(
        setup->message, CDIFF_INVALID,
        "Transfer = Unified needs concurrent managed access, which this system lacks, as "
        "Windows and WSL do. Choose Pinned.");

  self->keep_bytes = is_unified(self) ? 0 : share / KEEP_DIVISOR;
  const bool crosses_in_slabs = !is_unified(self) && !setup->on_device;
  *traits =
      (cd_traits){.free_bytes = cd_max(share - cd_max(share / MARGIN_DIVISOR, CD_LEAST_MARGIN), 0),
                  .streams = crosses_in_slabs ? 3 : 1, // up, compute and down
                  .slab_bytes = slab_bytes,
                  .transfer_cost = transfer_cost,
                  .must_fit = !crosses_in_slabs,
                  .has_kept_memory = self->blocks.count > 0};
  snprintf(report->device, sizeof report->device, "%s", self->device.name);
  report->backend = CDIFF_BACKEND_CUDA;
  return CDIFF_OK;
}

static cudaError_t clear_maxima(const cuda_backend* self) {
  return cudaMemsetAsync(self->found->of_tiles, 0, sizeof self->found->of_tiles, self->stream);
}

static cdiff_status load(cd_backend* base, const cd_kernel_set* kernels, cd_traits* traits,
                         cdiff_report* report) {
  cuda_backend* self = (cuda_backend*)base;
  CD_TRY(check(self,
               cd_prepare_launcher(&self->launcher, kernels, self->setup.settings->block_size,
                                   &self->device),
               "load a kernel"));
  traits->depth = self->launcher.depth;
  traits->batch_work = batch_work_a_multiprocessor * self->device.multiprocessors /
                       (kernels->real_type == CDIFF_FLOAT64 ? self->device.double_slowdown : 1);
  report->block_size = self->launcher.threads;
  return kernels->uses_box_kernels ? check(self, clear_maxima(self), "load a kernel") : CDIFF_OK;
}

static cdiff_status allocate(const cuda_backend* self, int64_t bytes, int64_t constant_bytes,
                             void** memory) {
  cudaError_t error = is_unified(self) ? cudaMallocManaged(memory, bytes, cudaMemAttachGlobal)
                                       : cudaMalloc(memory, bytes);
  if (error != cudaSuccess)
    *memory = NULL;
  else if (is_unified(self))
    error = cd_unified_advise(*memory, bytes, constant_bytes, self->device.index);
  return check(self, error, "allocate working memory");
}

static cdiff_status reserve(cd_backend* base, int64_t bytes, int64_t constant_bytes,
                            void** memory) {
  cuda_backend* self = (cuda_backend*)base;
  // The driver takes large memory in such pages. Asking for them lets a new width, whose table has
  // another size, reuse the memory.
  const int64_t page = 2 * CD_MIB;
  bytes = bytes > page ? cd_round_up(bytes + 1, page) : bytes;
  release_blocks(self, 0);
  if (self->bytes != bytes || is_unified(self)) {
    release_fields(self);
    CD_TRY(allocate(self, bytes, constant_bytes, &self->memory));
    self->bytes = bytes;
  }
  *memory = self->memory;
  return CDIFF_OK;
}

static cdiff_status reserve_more(cd_backend* base, int number, int64_t bytes, void** memory) {
  cuda_backend* self = (cuda_backend*)base;
  release_blocks(self, number);
  if (!CD_APPEND(&self->blocks, NULL))
    return cd_fail_host_memory(self->setup.message, "a list of the working memory");
  CD_TRY(allocate(self, bytes, 0, &self->blocks.items[self->blocks.count - 1]));
  *memory = self->blocks.items[self->blocks.count - 1];
  return CDIFF_OK;
}

static void end(cd_backend* base, bool succeeded, bool keeps_memory) {
  cuda_backend* self = (cuda_backend*)base;
  if (cd_is_cuda_inherited())
    return;
  self->device_copy.piece = NULL;
  if (!keeps_memory)
    release_blocks(self, 0);
  if (!succeeded)
    release(base);
  if (!keeps_memory && self->device_copy.bytes + self->bytes > self->keep_bytes)
    release_fields(self);
  if (self->device_copy.bytes > self->keep_bytes)
    cd_release_device_copy(&self->device_copy);
  cd_restore_context(self->callers_context);
}

// ---- Copies -------------------------------------------------------------------------------------

static int64_t measure_device_copy(cd_backend* base, const cd_piece* piece) {
  return is_unified((cuda_backend*)base) ? 0 : cd_device_copy_bytes(piece);
}

static cdiff_status open_device_copy(cd_backend* base, const cd_piece* piece, bool* filled) {
  cuda_backend* self = (cuda_backend*)base;
  // The last run's fields were counted as free memory.
  if (self->device_copy.bytes < cd_device_copy_bytes(piece))
    release_fields(self);
  return check(self, cd_open_device_copy(&self->device_copy, piece, filled),
               "allocate a copy of the image");
}

static cdiff_status fill_device_copy(cd_backend* base, int64_t last) {
  cuda_backend* self = (cuda_backend*)base;
  return check(self, cd_fill_device_copy(&self->device_copy, last), "copy the image");
}

static void close_device_copy(cd_backend* base) {
  cd_release_device_copy(&((cuda_backend*)base)->device_copy);
}

static cdiff_status scan(cd_backend* base, const cd_view* input, cd_box box, cd_extrema* into) {
  cuda_backend* self = (cuda_backend*)base;
  if (cd_is_on_device(&self->device_copy, input))
    return check(self, cd_scan_device_copy(&self->device_copy, input, box, into), "scan the image");
  cd_scan_on_host(input, box, self->setup.node->threads, into);
  return CDIFF_OK;
}

static cudaError_t copy_on_device(cuda_backend* self, const cd_copy_batch* batch) {
  for (int i = 0; i < batch->download_count; i++)
    CD_TRY_CUDA(cd_export(&self->device_copy, &batch->downloads[i]));
  for (int i = 0; i < batch->upload_count; i++)
    CD_TRY_CUDA(cd_import(&self->device_copy, &batch->uploads[i]));
  return cudaSuccess;
}

static cdiff_status copy_batch(cd_backend* base, const cd_copy_batch* batch) {
  cuda_backend* self = (cuda_backend*)base;
  const cd_box_copy* any = batch->upload_count > 0 ? batch->uploads : batch->downloads;
  const cudaError_t error =
      cd_is_on_device(&self->device_copy, any->view) ? copy_on_device(self, batch)
      : is_unified(self)
          ? cd_unified_copy(self->device.index, self->setup.node->threads, batch, self->stream)
          : cd_ring_copy(&self->ring, batch);
  return check(self, error, "copy the image");
}

static cdiff_status finish(cd_backend* base) {
  cuda_backend* self = (cuda_backend*)base;
  return check(self, cd_finish_exports(&self->device_copy), "copy the image");
}

// ---- Kernels ------------------------------------------------------------------------------------

static cdiff_status compute(cd_backend* base, const cd_stage* stage, const cd_slab* slab) {
  const cuda_backend* self = (cuda_backend*)base;
  return check(self, cd_launch_stage(&self->launcher, stage, slab, self->stream),
               "launch a kernel");
}

static cdiff_status check_launch(const cuda_backend* self) {
  return check(self, cudaGetLastError(), "launch a kernel");
}

static cdiff_status read_back(const cuda_backend* self, void* to, const void* from, size_t bytes) {
  return check(self, cd_read_back(to, from, bytes, self->stream), "run a kernel");
}

static cdiff_status sum(cd_backend* base, const cd_sum_launch* args, double sums[2]) {
  const cuda_backend* self = (cuda_backend*)base;
  double of_blocks[CD_SUM_BLOCKS][2];
  CD_FOR_REAL(self->launcher.real_type, cd_launch_sum)(args, self->found->sums[0], self->stream);
  CD_TRY(check_launch(self));
  CD_TRY(read_back(self, of_blocks, self->found->sums, sizeof of_blocks));
  for (int i = 0; i < 2 * CD_SUM_BLOCKS; i++)
    sums[i % 2] += of_blocks[i / 2][i % 2];
  return CDIFF_OK;
}

static cdiff_status launch_on_tile(cd_backend* base, const cd_tile_launch* params) {
  const cuda_backend* self = (cuda_backend*)base;
  return check(self,
               cd_launch_tile_kernel(&self->launcher, params, self->found->of_tiles, self->stream),
               "launch a kernel");
}

static cdiff_status collect(cd_backend* base, double found[CD_MAXIMA]) {
  const cuda_backend* self = (cuda_backend*)base;
  double fresh[CD_MAXIMA];
  CD_TRY(read_back(self, fresh, self->found->of_tiles, sizeof fresh));
  for (int i = 0; i < CD_MAXIMA; i++)
    found[i] = fmax(found[i], fresh[i]);
  return check(self, clear_maxima(self), "run a kernel");
}

static cdiff_status launch_on_level(cd_backend* base, const cd_level_launch* params,
                                    cd_reduction* reduction) {
  cuda_backend* self = (cuda_backend*)base;
  const int count = CD_FOR_REAL(self->launcher.real_type,
                                cd_launch_level)(params, self->found->reductions, self->stream);
  CD_TRY(check_launch(self));
  if (!reduction)
    return CDIFF_OK;
  CD_TRY(read_back(self, self->reductions, self->found->reductions, count * sizeof *reduction));
  for (int i = 0; i < count; i++)
    cd_merge_reduction(reduction, &self->reductions[i]);
  return CDIFF_OK;
}

static cdiff_status mark(cd_backend* base, int number) {
  const cuda_backend* self = (cuda_backend*)base;
  return check(self, cudaEventRecord(self->marks[number], self->stream), "run a kernel");
}

static cdiff_status wait_for(cd_backend* base, int number) {
  const cuda_backend* self = (cuda_backend*)base;
  return check(self, cudaEventSynchronize(self->marks[number]), "run a kernel");
}

cd_backend* cd_create_cuda_backend(void) {
  static const cd_device_copy_operations device_copy = {measure_device_copy, open_device_copy,
                                                        fill_device_copy, close_device_copy};
  static const cd_backend_operations operations = {.begin = begin,
                                                   .load = load,
                                                   .reserve = reserve,
                                                   .reserve_more = reserve_more,
                                                   .scan = scan,
                                                   .copy = copy_batch,
                                                   .finish = finish,
                                                   .compute = compute,
                                                   .sum = sum,
                                                   .launch_on_tile = launch_on_tile,
                                                   .collect = collect,
                                                   .launch_on_level = launch_on_level,
                                                   .mark = mark,
                                                   .wait = wait_for,
                                                   .end = end,
                                                   .release = release,
                                                   .device_copy = &device_copy};
  cuda_backend* self = calloc(1, sizeof *self);
  if (self) {
    self->base.operations = &operations;
    self->device.index = -1;
  }
  return (cd_backend*)self;
}

// ---- Pinning ------------------------------------------------------------------------------------

// It makes the run's GPU current, or else CUDA would start a context on the first one.
bool cd_set_pinned(const cd_backend* cuda, void* memory, size_t bytes) {
  const int index = ((const cuda_backend*)cuda)->device.index;
  if (index < 0 || cd_is_cuda_inherited())
    return false;
  void* const context = cd_current_context();
  const bool entered = cudaSetDevice(index) == cudaSuccess;
  const bool done =
      bytes == 0
          ? cudaHostUnregister(memory) == cudaSuccess
          : entered && cudaHostRegister(memory, bytes, cudaHostRegisterPortable) == cudaSuccess;
  cd_restore_context(context);
  return done;
}
