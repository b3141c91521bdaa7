#include "backends/cuda/ring.h"

#include <omp.h>
#include <stdlib.h>

typedef struct lane {
  const cd_ring* ring;
  cd_slot* slots;
  const cd_staging* staging;
  size_t real_bytes;
  const cd_move* downloading[2]; // into each slot
  cd_findings findings;
} lane;

// As few 2D copies as will do. compute-sanitizer's initcheck cannot follow a 3D copy.
static cudaError_t copy_rows(cd_rows to, cd_rows from, const cd_box* box, size_t real_bytes,
                             enum cudaMemcpyKind kind, cudaStream_t stream) {
  const int64_t width = cd_box_size(box, 0);
  int64_t rows = cd_box_size(box, 1), copies = cd_box_size(box, 2);
  if (to.plane == rows * to.pitch && from.plane == rows * from.pitch) { // planes follow on evenly
    rows *= copies;
    copies = 1;
  } else if (rows < copies && cd_max(to.plane, from.plane) * real_bytes <= INT32_MAX) {
    to = (cd_rows){to.data, .pitch = to.plane, .plane = to.pitch}; // y and z trade places
    from = (cd_rows){from.data, .pitch = from.plane, .plane = from.pitch};
    rows = copies;
    copies = cd_box_size(box, 1);
  }
  if (copies == 1 && to.pitch == width && from.pitch == width)
    return cudaMemcpyAsync(to.data, from.data, width * rows * real_bytes, kind, stream);
  for (int64_t i = 0; i < copies; i++)
    CD_TRY_CUDA(cudaMemcpy2DAsync((char*)to.data + i * to.plane * real_bytes, to.pitch * real_bytes,
                                  (char*)from.data + i * from.plane * real_bytes,
                                  from.pitch * real_bytes, width * real_bytes, rows, kind, stream));
  return cudaSuccess;
}

static cudaError_t prepare(const lane* self, cd_slot* slot) {
  if (!slot->copied)
    CD_TRY_CUDA(cudaEventCreateWithFlags(&slot->copied, cudaEventDisableTiming));
  if (slot->memory)
    return cudaSuccess;
  if (!self->ring->pageable)
    return cudaHostAlloc(&slot->memory, CD_MOVE_BYTES, cudaHostAllocDefault);
  slot->memory = malloc(CD_MOVE_BYTES);
  return slot->memory ? cudaSuccess : cudaErrorMemoryAllocation;
}

// Frees a slot for its next move.
static cudaError_t finish(lane* self, int number) {
  const cd_slot* slot = &self->slots[number];
  const cd_move* move = self->downloading[number];
  self->downloading[number] = NULL;
  if (slot->copied)
    CD_TRY_CUDA(cudaEventSynchronize(slot->copied));
  if (move)
    self->staging->scatter(move->view, &move->box, cd_dense_rows(slot->memory, &move->box),
                           &self->findings);
  return cudaSuccess;
}

static cudaError_t start(lane* self, int number, const cd_move* move, bool is_download) {
  cd_slot* slot = &self->slots[number];
  CD_TRY_CUDA(prepare(self, slot));
  const cd_rows staged = cd_dense_rows(slot->memory, &move->box);
  cudaStream_t stream = is_download ? self->ring->down : self->ring->up;
  if (is_download) {
    self->downloading[number] = move;
    CD_TRY_CUDA(copy_rows(staged, move->field, &move->box, self->real_bytes, cudaMemcpyDeviceToHost,
                          stream));
  } else {
    self->staging->gather(move->view, &move->box, staged, &self->findings);
    CD_TRY_CUDA(copy_rows(move->field, staged, &move->box, self->real_bytes, cudaMemcpyHostToDevice,
                          stream));
  }
  return cudaEventRecord(slot->copied, stream);
}

// A lane takes neighbouring moves, so that two threads seldom fault in the same huge page.
static cudaError_t run_lane(lane* self, const cd_traffic* traffic, int index, int lanes) {
  int up = traffic->upload_count * index / lanes, down = traffic->download_count * index / lanes;
  const int last_up = traffic->upload_count * (index + 1) / lanes;
  const int last_down = traffic->download_count * (index + 1) / lanes;
  int slot = 0;
  for (; up < last_up || down < last_down; slot ^= 1) {
    const bool is_download = down < last_down && (slot == 0 || up == last_up);
    CD_TRY_CUDA(finish(self, slot));
    CD_TRY_CUDA(start(self, slot,
                      is_download ? &traffic->downloads[down++] : &traffic->uploads[up++],
                      is_download));
  }
  for (int i = 0; i < 2; i++, slot ^= 1)
    if (self->downloading[slot])
      CD_TRY_CUDA(finish(self, slot));
  return cudaSuccess;
}

cudaError_t cd_ring_move(cd_ring* ring, int device, const cd_setup* setup,
                         const cd_traffic* traffic, cudaStream_t kernels, cd_findings* findings) {
  const bool pageable = setup->settings->transfer == CDIFF_PAGEABLE;
  if (ring->pageable != pageable)
    cd_ring_release(ring);
  ring->pageable = pageable;
  if (!ring->up)
    CD_TRY_CUDA(cudaStreamCreateWithFlags(&ring->up, cudaStreamNonBlocking));
  if (!ring->down)
    CD_TRY_CUDA(cudaStreamCreateWithFlags(&ring->down, cudaStreamNonBlocking));
  if (!ring->uploaded)
    CD_TRY_CUDA(cudaEventCreateWithFlags(&ring->uploaded, cudaEventDisableTiming));

  cudaError_t failure = cudaSuccess;
#pragma omp parallel num_threads(cd_min(cd_traffic_threads(traffic, setup->threads), CD_MAX_LANES))
  {
    lane self = {.ring = ring,
                 .slots = ring->slots[omp_get_thread_num()],
                 .staging = cd_staging_for(setup->real_type),
                 .real_bytes = cd_type_bytes(setup->real_type),
                 .findings = cd_no_findings()};
    cudaError_t error = cudaSetDevice(device);
    if (error == cudaSuccess)
      error = run_lane(&self, traffic, omp_get_thread_num(), omp_get_num_threads());
#pragma omp critical(cd_findings)
    {
      cd_merge_findings(findings, &self.findings);
      failure = failure == cudaSuccess ? error : failure;
    }
  }
  CD_TRY_CUDA(failure);
  CD_TRY_CUDA(cudaEventRecord(ring->uploaded, ring->up));
  return cudaStreamWaitEvent(kernels, ring->uploaded, 0);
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
