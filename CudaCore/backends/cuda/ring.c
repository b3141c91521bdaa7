#include "backends/cuda/ring.h"

#include <omp.h>
#include <stdlib.h>

typedef struct lane {
  const cd_ring* ring;
  cd_slot* slots;
  const cd_box_copy* downloading[2]; // into each slot
} lane;

// Copies a box in as few 2D copies as will do. compute-sanitizer's initcheck cannot follow a 3D
// copy.
static cudaError_t copy_box(cd_array to, cd_array from, const cd_box* box, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const int64_t bytes = cd_type_bytes(to.type), width = cd_box_size(box, 0);
  int64_t rows = cd_box_size(box, 1), copies = cd_box_size(box, 2);
  int within = 1; // the axis that a copy covers besides x
  if (to.stride[2] == rows * to.stride[1] && from.stride[2] == rows * from.stride[1]) {
    rows *= copies; // the planes follow on evenly
    copies = 1;
  } else if (rows < copies && cd_max(to.stride[2], from.stride[2]) * bytes <= INT32_MAX) {
    within = 2;
    rows = copies;
    copies = cd_box_size(box, 1);
  }
  if (copies == 1 && (rows == 1 || (to.stride[within] == width && from.stride[within] == width)))
    return cudaMemcpyAsync(to.data, from.data, width * rows * bytes, kind, stream);
  for (int64_t i = 0; i < copies; i++)
    CD_TRY_CUDA(cudaMemcpy2DAsync(to.data + i * to.stride[3 - within] * bytes,
                                  to.stride[within] * bytes,
                                  from.data + i * from.stride[3 - within] * bytes,
                                  from.stride[within] * bytes, width * bytes, rows, kind, stream));
  return cudaSuccess;
}

static cudaError_t prepare(const lane* self, cd_slot* slot) {
  if (!slot->copied)
    CD_TRY_CUDA(cudaEventCreateWithFlags(&slot->copied, cudaEventDisableTiming));
  if (slot->memory)
    return cudaSuccess;
  if (!self->ring->pageable)
    return cudaHostAlloc(&slot->memory, CD_COPY_BYTES, cudaHostAllocDefault);
  slot->memory = malloc(CD_COPY_BYTES);
  return slot->memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

static cd_array staged(const cd_slot* slot, const cd_box_copy* copy) {
  return cd_dense_array(slot->memory, copy->field.type, &copy->box, 1);
}

// Frees a slot for its next copy.
static cudaError_t finish(lane* self, int number) {
  const cd_slot* slot = &self->slots[number];
  const cd_box_copy* copy = self->downloading[number];
  self->downloading[number] = NULL;
  if (slot->copied)
    CD_TRY_CUDA(cudaEventSynchronize(slot->copied));
  if (copy) {
    const cd_array from = staged(slot, copy);
    cd_copier_for(from.type)->scatter(copy->view, &copy->box, &from);
  }
  return cudaSuccess;
}

static cudaError_t start(lane* self, int number, const cd_box_copy* copy, bool is_download) {
  cd_slot* slot = &self->slots[number];
  CD_TRY_CUDA(prepare(self, slot));
  const cd_array on_host = staged(slot, copy);
  cudaStream_t stream = is_download ? self->ring->down : self->ring->up;
  if (is_download) {
    self->downloading[number] = copy;
    CD_TRY_CUDA(copy_box(on_host, copy->field, &copy->box, cudaMemcpyDeviceToHost, stream));
  } else {
    cd_copier_for(on_host.type)->gather(copy->view, &copy->box, &on_host);
    CD_TRY_CUDA(copy_box(copy->field, on_host, &copy->box, cudaMemcpyHostToDevice, stream));
  }
  return cudaEventRecord(slot->copied, stream);
}

// A lane takes neighbouring copies, so that two threads seldom fault in the same huge page.
static cudaError_t run_lane(lane* self, const cd_copy_batch* batch, int index, int lanes) {
  int up = batch->upload_count * index / lanes, down = batch->download_count * index / lanes;
  const int last_up = batch->upload_count * (index + 1) / lanes;
  const int last_down = batch->download_count * (index + 1) / lanes;
  int slot = 0;
  for (; up < last_up || down < last_down; slot ^= 1) {
    const bool is_download = down < last_down && (slot == 0 || up == last_up);
    CD_TRY_CUDA(finish(self, slot));
    CD_TRY_CUDA(start(self, slot, is_download ? &batch->downloads[down++] : &batch->uploads[up++],
                      is_download));
  }
  for (int i = 0; i < 2; i++, slot ^= 1)
    if (self->downloading[slot])
      CD_TRY_CUDA(finish(self, slot));
  return cudaSuccess;
}

static cudaError_t wait_for_uploads(const cd_ring* ring) {
  CD_TRY_CUDA(cudaEventRecord(ring->uploaded, ring->up));
  return cudaStreamWaitEvent(ring->kernels, ring->uploaded, 0);
}

cudaError_t cd_ring_copy(cd_ring* ring, const cd_copy_batch* batch) {
  cudaError_t failure = cudaSuccess;
#pragma omp parallel num_threads(cd_batch_threads(batch, ring->threads))
  {
    lane self = {.ring = ring, .slots = ring->slots[omp_get_thread_num()]};
    void* const context = cd_current_context(); // these threads also run the caller's loops
    cudaError_t error = cudaSetDevice(ring->device);
    if (error == cudaSuccess)
      error = run_lane(&self, batch, omp_get_thread_num(), omp_get_num_threads());
    cd_restore_context(context);
#pragma omp critical(cd_ring)
    failure = failure == cudaSuccess ? error : failure;
  }
  CD_TRY_CUDA(failure);
  return wait_for_uploads(ring);
}

static cudaError_t is_pinned(const char* byte, bool* pinned) {
  struct cudaPointerAttributes where;
  CD_TRY_CUDA(cudaPointerGetAttributes(&where, byte));
  *pinned = where.type == cudaMemoryTypeHost;
  return cudaSuccess;
}

cudaError_t cd_ring_copy_bytes(cd_ring* ring, char* host, char* device, int64_t bytes,
                               bool is_download) {
  bool starts_pinned = false, ends_pinned = false;
  CD_TRY_CUDA(is_pinned(host, &starts_pinned));
  CD_TRY_CUDA(is_pinned(host + bytes - 1, &ends_pinned));
  if (starts_pinned && ends_pinned) {
    if (is_download)
      return cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, ring->down);
    CD_TRY_CUDA(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, ring->up));
    return wait_for_uploads(ring);
  }

  const cd_box all = {.high = {bytes, 1, 1}};
  const cd_view view = cd_plain_view(all, cd_dense_array(host, CDIFF_UINT8, &all, 1));
  const cd_array there = cd_dense_array(device, CDIFF_UINT8, &all, 1);
  // A small array is cut finer, so that every slot takes part.
  const cd_chunks cut = cd_cut_by_samples(
      all, cd_clamp(cd_round_up(bytes / (2 * (int64_t)ring->threads), CD_COPY_BYTES / 8),
                    CD_COPY_BYTES / 8, CD_COPY_BYTES));
  cd_box_copy copies[CD_MOST_COPIES];
  for (int64_t next = 0; next < cut.count;) {
    int count = 0;
    for (; count < CD_MOST_COPIES && next < cut.count; count++) {
      const cd_box chunk = cd_chunk_of(&cut, next++);
      copies[count] = (cd_box_copy){&view, chunk, cd_array_at(there, all.low, chunk.low, 0)};
    }
    const cd_copy_batch batch = {copies, is_download ? 0 : count, copies, is_download ? count : 0};
    CD_TRY_CUDA(cd_ring_copy(ring, &batch));
  }
  return cudaSuccess;
}

cudaError_t cd_ring_open(cd_ring* ring, int device, const cd_setup* setup, cudaStream_t kernels) {
  const bool pageable = setup->settings->transfer == CDIFF_PAGEABLE;
  if (ring->pageable != pageable)
    cd_ring_release(ring);
  ring->device = device;
  ring->kernels = kernels;
  ring->threads = (int)cd_min(setup->node->threads, CD_MAX_LANES);
  ring->pageable = pageable;
  if (ring->uploaded)
    return cudaSuccess;
  const int highest_priority = INT16_MIN; // CUDA clamps it
  CD_TRY_CUDA(cudaStreamCreateWithFlags(&ring->up, cudaStreamNonBlocking));
  CD_TRY_CUDA(cudaStreamCreateWithPriority(&ring->down, cudaStreamNonBlocking, highest_priority));
  return cudaEventCreateWithFlags(&ring->uploaded, cudaEventDisableTiming);
}

void cd_ring_release(cd_ring* ring) {
  const cudaStream_t streams[] = {ring->up, ring->down};
  for (int i = 0; i < 2; i++)
    if (streams[i]) {
      cudaStreamSynchronize(streams[i]); // a failed run may have left copies under way
      cudaStreamDestroy(streams[i]);
    }
  if (ring->uploaded)
    cudaEventDestroy(ring->uploaded);
  for (int i = 0; i < 2 * CD_MAX_LANES; i++) {
    const cd_slot* slot = &ring->slots[i / 2][i % 2];
    if (slot->copied)
      cudaEventDestroy(slot->copied);
    if (ring->pageable)
      free(slot->memory);
    else if (slot->memory)
      cudaFreeHost(slot->memory);
  }
  *ring = (cd_ring){0};
}
