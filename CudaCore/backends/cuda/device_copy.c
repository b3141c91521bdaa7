#include "backends/cuda/device_copy.h"

// Of planes of an array.
static int64_t bytes_of(const cd_piece* piece, int use, int64_t planes) {
  const cd_array* array = &piece->arrays[use];
  const int64_t values = cd_box_size(&piece->box, 0) * cd_box_size(&piece->box, 1) * planes *
                         cd_components_of(use, piece->image);
  return array->data ? values * cd_type_bytes(array->type) : 0;
}

static int64_t room_for(const cd_piece* piece, int use) {
  const int64_t alignment = 256;
  return cd_round_up(bytes_of(piece, use, cd_box_size(&piece->box, 2)), alignment);
}

int64_t cd_mirror_bytes(const cd_piece* piece) {
  int64_t bytes = 0;
  for (int use = 0; use < CD_USES; use++) {
    const cd_array* array = &piece->arrays[use];
    if (array->data && !cd_is_dense(array, &piece->box, cd_components_of(use, piece->image)))
      return 0;
    bytes += room_for(piece, use);
  }
  return bytes;
}

static bool holds_input_of(const cd_mirror* mirror, const cd_piece* piece) {
  bool same = mirror->version != 0 && mirror->planes == piece->box.high[2] &&
              mirror->version == piece->image->version &&
              mirror->components == piece->image->components &&
              mirror->on_device.diffusivity_components == piece->diffusivity_components &&
              memcmp(&mirror->on_device.box, &piece->box, sizeof piece->box) == 0;
  for (int use = 0; use < CD_USES; use++) {
    const cd_array *kept = &mirror->on_device.arrays[use], *given = &piece->arrays[use];
    same &= !kept->data == !given->data && kept->type == given->type;
  }
  return same;
}

cudaError_t cd_open_mirror(cd_mirror* mirror, const cd_piece* piece, bool* filled) {
  *filled = holds_input_of(mirror, piece);
  const int64_t bytes = cd_mirror_bytes(piece);
  if (mirror->bytes != bytes) {
    cd_release_mirror(mirror);
    void* memory = NULL;
    CD_TRY_CUDA(cudaMalloc(&memory, bytes));
    *mirror = (cd_mirror){.memory = memory, .bytes = bytes};
  }
  mirror->version = piece->image->version;
  mirror->planes = *filled ? mirror->planes : 0;
  mirror->piece = piece;
  mirror->on_device = *piece;
  mirror->components = piece->image->components;
  char* next = mirror->memory;
  for (int use = 0; use < CD_USES; use++) {
    if (piece->arrays[use].data)
      mirror->on_device.arrays[use].data = next;
    next += room_for(piece, use);
  }
  return cudaSuccess;
}

void cd_adopt_piece(cd_mirror* mirror, const cd_piece* piece) {
  cd_release_mirror(mirror);
  *mirror = (cd_mirror){.piece = piece, .on_device = *piece, .planes = piece->box.high[2]};
}

void cd_release_mirror(cd_mirror* mirror) {
  if (mirror->memory)
    cudaFree(mirror->memory);
  *mirror = (cd_mirror){0};
}

static cudaError_t copy_planes(const cd_mirror* mirror, const cd_conduit* conduit, int use,
                               int64_t first, int64_t last) {
  const int64_t start = bytes_of(mirror->piece, use, first);
  return cd_ring_copy(conduit->ring, mirror->piece->arrays[use].data + start,
                      mirror->on_device.arrays[use].data + start,
                      bytes_of(mirror->piece, use, last - first), use == CD_OUTPUT,
                      conduit->kernels);
}

cudaError_t cd_fill_mirror(cd_mirror* mirror, const cd_conduit* conduit, int64_t last) {
  for (int use = 0; use < CD_USES && mirror->planes < last; use++)
    if (use != CD_OUTPUT && mirror->piece->arrays[use].data)
      CD_TRY_CUDA(copy_planes(mirror, conduit, use, mirror->planes, last));
  mirror->planes = cd_max(mirror->planes, last);
  return cudaSuccess;
}

// A lone piece has its corner at 0.
static cudaError_t convert(const cd_mirror* mirror, const cd_conduit* conduit, const cd_move* move,
                           cd_launch_conversion* launch, cudaStream_t stream) {
  const cd_conversion conversion = {move->view->content, mirror->on_device, *move->view->reading,
                                    move->box,           move->field,       conduit->tally};
  launch(&conversion, stream);
  return cudaGetLastError();
}

static cudaError_t clear_tally(const cd_conduit* conduit, cudaStream_t stream) {
  return cudaMemsetAsync(conduit->tally, 0, sizeof *conduit->tally, stream);
}

static cudaError_t fetch_tally(const cd_conduit* conduit, cudaStream_t stream, cd_tally* into) {
  cd_keyed_tally keyed;
  CD_TRY_CUDA(
      cudaMemcpyAsync(&keyed, conduit->tally, sizeof keyed, cudaMemcpyDeviceToHost, stream));
  CD_TRY_CUDA(cudaStreamSynchronize(stream));
  for (int i = 0; i < CD_TALLY_ENTRIES; i++)
    into->most[i] = fmax(into->most[i], cd_value_of_key(keyed.most[i]));
  return cudaSuccess;
}

cudaError_t cd_tally_mirror(const cd_mirror* mirror, const cd_conduit* conduit,
                            const cd_view* input, cd_box box, cd_tally* tally) {
  const cd_move move = {.view = input, .box = box};
  CD_TRY_CUDA(clear_tally(conduit, conduit->kernels));
  CD_TRY_CUDA(convert(mirror, conduit, &move, cd_launch_tally_f64, conduit->kernels));
  return fetch_tally(conduit, conduit->kernels, tally);
}

cudaError_t cd_import(cd_mirror* mirror, const cd_conduit* conduit, const cd_move* move) {
  CD_TRY_CUDA(cd_fill_mirror(mirror, conduit, move->box.high[2]));
  return convert(mirror, conduit, move, CD_FOR_REAL(move->field.type, cd_launch_import),
                 conduit->kernels);
}

cudaError_t cd_export(cd_mirror* mirror, const cd_conduit* conduit, const cd_move* move) {
  cudaStream_t stream = conduit->ring->down;
  if (!mirror->range)
    CD_TRY_CUDA(clear_tally(conduit, stream));
  mirror->range = move->view->range;
  CD_TRY_CUDA(
      convert(mirror, conduit, move, CD_FOR_REAL(move->field.type, cd_launch_export), stream));
  if (mirror->memory && move->view->reading->component == mirror->components - 1)
    return copy_planes(mirror, conduit, CD_OUTPUT, move->box.low[2], move->box.high[2]);
  return cudaSuccess;
}

cudaError_t cd_finish_exports(cd_mirror* mirror, const cd_conduit* conduit) {
  cd_tally* const range = mirror->range;
  mirror->range = NULL;
  return range ? fetch_tally(conduit, conduit->ring->down, range) : cudaSuccess;
}
