// Between the caller's types and working memory, on the device. A thread takes one place in the xy
// plane and lines along z, so that a warp reads neighbours and each thread has many loads under
// way.
//
//          z ^  | | | | | | | |   a line of CD_LINE samples each, and then the line that lies
//            |  | | | | | | | |   gridDim.y further on
//            +---> THREADS places of the box's plane, row after row
#include "backends/cuda/reduce.cuh"
#include "backends/staging/convert.h"

namespace {

// Each kernel has a general form, and one for an image without walls that takes half the registers.
constexpr int THREADS = 256;
template <bool GENERAL> constexpr int BLOCKS = GENERAL ? 2 : 4;

// Calls visit(line, its first sample in the field) on each of the thread's lines.
template <bool GENERAL, class Visit>
__device__ void walk_lines(const cd_convert_args& conversion, Visit visit) {
  const cd_box& box = conversion.box;
  const unsigned width = cd_box_size(&box, 0), place = blockIdx.x * THREADS + threadIdx.x;
  if (place >= width * cd_box_size(&box, 1))
    return;
  cd_line line = {{box.low[0] + place % width, box.low[1] + place / width}, 2};
  for (line.at[2] = box.low[2] + blockIdx.y * CD_LINE; line.at[2] < box.high[2];
       line.at[2] += gridDim.y * CD_LINE) {
    real* const samples =
        (real*)conversion.field.data + cd_offset_in(&conversion.field, box.low, line.at, 0);
    line.count = (int)cd_min(CD_LINE, box.high[2] - line.at[2]);
    if (!GENERAL && line.count == CD_LINE) // a copy of the code with no test of the count
      visit(cd_line{{line.at[0], line.at[1], line.at[2]}, 2, CD_LINE}, samples);
    else
      visit(line, samples);
  }
}

template <int ENTRIES> __device__ void publish(const cd_extrema& own, cd_keyed_extrema* extrema) {
  CD_UNROLL
  for (int i = 0; i < ENTRIES; i++) {
    const double most = reduce_in_warp(false, own.most[i]);
    // Most warps find nothing new, and looking costs less than an atomic.
    if (threadIdx.x % CD_WARP == 0 && cd_key_of(most) > __ldcg(&extrema->most[i]))
      atomicMax(&extrema->most[i], cd_key_of(most));
  }
}

template <bool GENERAL>
__global__ void __launch_bounds__(THREADS, BLOCKS<GENERAL>)
    import_lines(const __grid_constant__ cd_convert_args args) {
  walk_lines<GENERAL>(args, [&](const cd_line& line, real* samples) {
    cd_import_line(GENERAL ? args.content : CD_INPUT_VALUES, GENERAL, &args.piece, &args.conversion,
                   &line, samples, args.field.stride[2]);
  });
}

template <bool GENERAL>
__global__ void __launch_bounds__(THREADS, BLOCKS<GENERAL>)
    export_lines(const __grid_constant__ cd_convert_args args) {
  cd_extrema range = cd_empty_extrema();
  walk_lines<GENERAL>(args, [&](const cd_line& line, const real* samples) {
    cd_export_line(GENERAL ? args.content : CD_RESULT, GENERAL && args.conversion.walls,
                   &args.piece, &args.conversion, &line, samples, args.field.stride[2], &range);
  });
  publish<CD_RANGE_ENTRIES>(range, args.extrema);
}

template <bool GENERAL>
__global__ void __launch_bounds__(THREADS, BLOCKS<GENERAL>)
    scan_lines(const __grid_constant__ cd_convert_args args) {
  cd_extrema own = cd_empty_extrema();
  walk_lines<GENERAL>(args, [&](const cd_line& line, real*) {
    cd_scan_line(GENERAL, &args.piece, &args.conversion, &line, &own);
  });
  publish<GENERAL ? CD_EXTREMA_ENTRIES : CD_ANY_WALL + 1>(own, args.extrema);
}

void launch(void (*kernel)(cd_convert_args), const cd_convert_args* args, cudaStream_t stream) {
  const int64_t ample_blocks = 4096; // fill any GPU, and leave each thread several lines
  const int64_t across =
      cd_divide_up(cd_box_size(&args->box, 0) * cd_box_size(&args->box, 1), THREADS);
  const int64_t layers =
      cd_min(cd_divide_up(cd_box_size(&args->box, 2), CD_LINE), cd_divide_up(ample_blocks, across));
  kernel<<<dim3(across, layers), THREADS, 0, stream>>>(*args);
}

} // namespace

extern "C" void CD_REAL_NAME(cd_launch_import)(const cd_convert_args* args, cudaStream_t stream) {
  const bool general = args->conversion.walls || args->content != CD_INPUT_VALUES;
  launch(general ? import_lines<true> : import_lines<false>, args, stream);
}

extern "C" void CD_REAL_NAME(cd_launch_export)(const cd_convert_args* args, cudaStream_t stream) {
  const bool general = args->conversion.walls || args->content != CD_RESULT;
  launch(general ? export_lines<true> : export_lines<false>, args, stream);
}

#if CD_REAL_BITS == 64
extern "C" void cd_launch_scan_f64(const cd_convert_args* args, cudaStream_t stream) {
  bool general =
      args->conversion.no_data.count > 0 || cd_has_coefficients(&args->piece, &args->conversion);
  for (int id = CD_VALID; id < CD_ARRAY_COUNT; id++)
    general |= args->piece.arrays[id].data != nullptr;
  launch(general ? scan_lines<true> : scan_lines<false>, args, stream);
}
#endif
