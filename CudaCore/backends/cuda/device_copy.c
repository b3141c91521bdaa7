#include "backends/cuda/device_copy.h"

// Of planes of an array.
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

static bool holds_input_of(const cd_device_copy* device_copy, const cd_piece* piece) {
  bool same = device_copy->version != 0 && device_copy->planes == piece->box.high[2] &&
              device_copy->version == piece->image->version &&
              device_copy->components == piece->image->components &&
              device_copy->on_device.diffusivity_components == piece->diffusivity_components &&
              memcmp(&device_copy->on_device.box, &piece->box, sizeof piece->box) == 0;
  for (int id = 0; id < CD_ARRAY_COUNT; id++) {
    const cd_array *kept = &device_copy->on_device.arrays[id], *given = &piece->arrays[id];
    same &= !kept->data == !given->data && kept->type == given->type;
  }
  return same;
}

cudaError_t cd_open_device_copy(cd_device_copy* device_copy, const cd_piece* piece, bool* filled) {
  *filled = holds_input_of(device_copy, piece);
  const int64_t bytes = cd_device_copy_bytes(piece);
  if (device_copy->bytes != bytes) {
    cd_release_device_copy(device_copy);
    void* memory = NULL;
    CD_TRY_CUDA(cudaMalloc(&memory, bytes));
    *device_copy = (cd_device_copy){.memory = memory, .bytes = bytes};
  }
  device_copy->version = piece->image->version;
  device_copy->planes = *filled ? device_copy->planes : 0;
  device_copy->piece = piece;
  device_copy->on_device = *piece;
  device_copy->components = piece->image->components;
  char* next = device_copy->memory;
  for (int id = 0; id < CD_ARRAY_COUNT; id++) {
    if (piece->arrays[id].data)
      device_copy->on_device.arrays[id].data = next;
    next += room_for(piece, id);
  }
  return cudaSuccess;
}

void cd_adopt_piece(cd_device_copy* device_copy, const cd_piece* piece) {
  cd_release_device_copy(device_copy);
  *device_copy =
      (cd_device_copy){.piece = piece, .on_device = *piece, .planes = piece->box.high[2]};
}

void cd_release_device_copy(cd_device_copy* device_copy) {
  if (device_copy->memory)
    cudaFree(device_copy->memory);
  *device_copy = (cd_device_copy){0};
}

static cudaError_t copy_planes(const cd_device_copy* device_copy, const cd_copy_context* context,
                               int id, int64_t first, int64_t last) {
  const int64_t start = bytes_of(device_copy->piece, id, first);
  return cd_ring_copy_bytes(context->ring, device_copy->piece->arrays[id].data + start,
                            device_copy->on_device.arrays[id].data + start,
                            bytes_of(device_copy->piece, id, last - first), id == CD_OUTPUT,
                            context->kernels);
}

cudaError_t cd_fill_device_copy(cd_device_copy* device_copy, const cd_copy_context* context,
                                int64_t last) {
  for (int id = 0; id < CD_ARRAY_COUNT && device_copy->planes < last; id++)
    if (id != CD_OUTPUT && device_copy->piece->arrays[id].data)
      CD_TRY_CUDA(copy_planes(device_copy, context, id, device_copy->planes, last));
  device_copy->planes = cd_max(device_copy->planes, last);
  return cudaSuccess;
}

// A lone piece has its corner at 0.
static cudaError_t convert(const cd_device_copy* device_copy, const cd_copy_context* context,
                           const cd_box_copy* copy, cd_launch_convert* launch,
                           cudaStream_t stream) {
  const cd_convert_args conversion = {
      copy->view->content, device_copy->on_device, *copy->view->conversion, copy->box,
      copy->field,         context->extrema};
  launch(&conversion, stream);
  return cudaGetLastError();
}

static cudaError_t clear_extrema(const cd_copy_context* context, cudaStream_t stream) {
  return cudaMemsetAsync(context->extrema, 0, sizeof *context->extrema, stream);
}

static cudaError_t fetch_extrema(const cd_copy_context* context, cudaStream_t stream,
                                 cd_extrema* into) {
  cd_keyed_extrema keyed;
  CD_TRY_CUDA(
      cudaMemcpyAsync(&keyed, context->extrema, sizeof keyed, cudaMemcpyDeviceToHost, stream));
  CD_TRY_CUDA(cudaStreamSynchronize(stream));
  for (int i = 0; i < CD_EXTREMA_ENTRIES; i++)
    into->most[i] = fmax(into->most[i], cd_value_of_key(keyed.most[i]));
  return cudaSuccess;
}

cudaError_t cd_scan_device_copy(const cd_device_copy* device_copy, const cd_copy_context* context,
                                const cd_view* input, cd_box box, cd_extrema* extrema) {
  const cd_box_copy copy = {.view = input, .box = box};
  CD_TRY_CUDA(clear_extrema(context, context->kernels));
  CD_TRY_CUDA(convert(device_copy, context, &copy, cd_launch_scan_f64, context->kernels));
  return fetch_extrema(context, context->kernels, extrema);
}

cudaError_t cd_import(cd_device_copy* device_copy, const cd_copy_context* context,
                      const cd_box_copy* copy) {
  CD_TRY_CUDA(cd_fill_device_copy(device_copy, context, copy->box.high[2]));
  return convert(device_copy, context, copy, CD_FOR_REAL(copy->field.type, cd_launch_import),
                 context->kernels);
}

cudaError_t cd_export(cd_device_copy* device_copy, const cd_copy_context* context,
                      const cd_box_copy* copy) {
  cudaStream_t stream = context->ring->down;
  if (!device_copy->range)
    CD_TRY_CUDA(clear_extrema(context, stream));
  device_copy->range = copy->view->range;
  CD_TRY_CUDA(
      convert(device_copy, context, copy, CD_FOR_REAL(copy->field.type, cd_launch_export), stream));
  if (device_copy->memory && copy->view->conversion->component == device_copy->components - 1)
    return copy_planes(device_copy, context, CD_OUTPUT, copy->box.low[2], copy->box.high[2]);
  return cudaSuccess;
}

cudaError_t cd_finish_exports(cd_device_copy* device_copy, const cd_copy_context* context) {
  cd_extrema* const range = device_copy->range;
  device_copy->range = NULL;
  return range ? fetch_extrema(context, context->ring->down, range) : cudaSuccess;
}
