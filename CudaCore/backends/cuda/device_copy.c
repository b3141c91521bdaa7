#include "backends/cuda/device_copy.h"

// The bytes of so many planes of an array, or 0 if the piece lacks it.
static int64_t bytes_of(const cd_piece* piece, int id, int64_t planes) {
  const cd_array* array = &piece->arrays[id];
  const int64_t values = cd_box_size(&piece->box, 0) * cd_box_size(&piece->box, 1) * planes *
                         cd_components_of(id, piece->image);
  return array->data ? values * cd_type_bytes(array->type) : 0;
}

static int64_t room_for(const cd_piece* piece, int id) {
  const int64_t alignment = 256;
  return cd_round_up(bytes_of(piece, id, cd_box_size(&piece->box, 2)), alignment);
}

int64_t cd_device_copy_bytes(const cd_piece* piece) {
  int64_t bytes = 0;
  for (int id = 0; id < CD_ARRAY_COUNT; id++) {
    const cd_array* array = &piece->arrays[id];
    if (array->data && !cd_is_dense(array, &piece->box, cd_components_of(id, piece->image)))
      return 0;
    bytes += room_for(piece, id);
  }
  return bytes;
}

static bool holds_input_of(const cd_device_copy* self, const cd_piece* piece) {
  bool same = self->version != 0 && self->planes == piece->box.high[2] &&
              self->version == piece->image->version &&
              self->components == piece->image->components &&
              self->on_device.diffusivity_components == piece->diffusivity_components &&
              memcmp(&self->on_device.box, &piece->box, sizeof piece->box) == 0;
  for (int id = 0; id < CD_ARRAY_COUNT; id++) {
    const cd_array *kept = &self->on_device.arrays[id], *given = &piece->arrays[id];
    same &= !kept->data == !given->data && kept->type == given->type;
  }
  return same;
}

cudaError_t cd_open_device_copy(cd_device_copy* self, const cd_piece* piece, bool* filled) {
  *filled = holds_input_of(self, piece);
  const int64_t bytes = cd_device_copy_bytes(piece);
  if (self->bytes != bytes) {
    cd_release_device_copy(self);
    void* memory = NULL;
    CD_TRY_CUDA(cudaMalloc(&memory, bytes));
    self->memory = memory;
    self->bytes = bytes;
  }
  self->version = piece->image->version;
  self->planes = *filled ? self->planes : 0;
  self->piece = piece;
  self->on_device = *piece;
  self->components = piece->image->components;
  char* next = self->memory;
  for (int id = 0; id < CD_ARRAY_COUNT; id++) {
    if (piece->arrays[id].data)
      self->on_device.arrays[id].data = next;
    next += room_for(piece, id);
  }
  return cudaSuccess;
}

void cd_adopt_piece(cd_device_copy* self, const cd_piece* piece) {
  cd_release_device_copy(self);
  *self = (cd_device_copy){self->ring, self->extrema, .piece = piece, .on_device = *piece,
                           .planes = piece->box.high[2]};
}

void cd_release_device_copy(cd_device_copy* self) {
  if (self->memory)
    cudaFree(self->memory);
  *self = (cd_device_copy){.ring = self->ring, .extrema = self->extrema};
}

static cudaError_t copy_planes(const cd_device_copy* self, int id, int64_t first, int64_t last) {
  const int64_t start = bytes_of(self->piece, id, first);
  return cd_ring_copy_bytes(self->ring, self->piece->arrays[id].data + start,
                            self->on_device.arrays[id].data + start,
                            bytes_of(self->piece, id, last - first), id == CD_OUTPUT);
}

cudaError_t cd_fill_device_copy(cd_device_copy* self, int64_t last) {
  for (int id = 0; id < CD_ARRAY_COUNT && self->planes < last; id++)
    if (id != CD_OUTPUT && self->piece->arrays[id].data)
      CD_TRY_CUDA(copy_planes(self, id, self->planes, last));
  self->planes = cd_max(self->planes, last);
  return cudaSuccess;
}

// Launches a conversion. The image is one piece, so the copy's box counts from that piece's corner.
static cudaError_t convert(const cd_device_copy* self, const cd_box_copy* copy,
                           cd_launch_convert* launch, cudaStream_t stream) {
  const cd_convert_args conversion = {copy->view->content, self->on_device, *copy->view->conversion,
                                      copy->box,           copy->field,     self->extrema};
  launch(&conversion, stream);
  return cudaGetLastError();
}

static cudaError_t clear_extrema(const cd_device_copy* self, cudaStream_t stream) {
  return cudaMemsetAsync(self->extrema, 0, sizeof *self->extrema, stream);
}

static cudaError_t fetch_extrema(const cd_device_copy* self, cudaStream_t stream,
                                 cd_extrema* into) {
  cd_keyed_extrema keyed;
  CD_TRY_CUDA(cd_read_back(&keyed, self->extrema, sizeof keyed, stream));
  for (int i = 0; i < CD_EXTREMA_ENTRIES; i++)
    into->most[i] = fmax(into->most[i], cd_value_of_key(keyed.most[i]));
  return cudaSuccess;
}

cudaError_t cd_scan_device_copy(const cd_device_copy* self, const cd_view* input, cd_box box,
                                cd_extrema* extrema) {
  const cd_box_copy copy = {.view = input, .box = box};
  CD_TRY_CUDA(clear_extrema(self, self->ring->kernels));
  CD_TRY_CUDA(convert(self, &copy, cd_launch_scan_f64, self->ring->kernels));
  return fetch_extrema(self, self->ring->kernels, extrema);
}

cudaError_t cd_import(cd_device_copy* self, const cd_box_copy* copy) {
  CD_TRY_CUDA(cd_fill_device_copy(self, copy->box.high[2]));
  return convert(self, copy, CD_FOR_REAL(copy->field.type, cd_launch_import), self->ring->kernels);
}

cudaError_t cd_export(cd_device_copy* self, const cd_box_copy* copy) {
  cudaStream_t stream = self->ring->down;
  if (!self->range)
    CD_TRY_CUDA(clear_extrema(self, stream));
  self->range = copy->view->range;
  CD_TRY_CUDA(convert(self, copy, CD_FOR_REAL(copy->field.type, cd_launch_export), stream));
  if (self->memory && copy->view->conversion->component == self->components - 1)
    return copy_planes(self, CD_OUTPUT, copy->box.low[2], copy->box.high[2]);
  return cudaSuccess;
}

cudaError_t cd_finish_exports(cd_device_copy* self) {
  cd_extrema* const range = self->range;
  self->range = NULL;
  return range ? fetch_extrema(self, self->ring->down, range) : cudaSuccess;
}
