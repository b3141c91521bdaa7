// The simulated GPU's kernels: the CPU's loops, queued on a stream.
#include "Simulated.h"

#include <cmath>

extern "C" {
#include "backends/cpu/kernels.h"
#include "backends/cuda/kernels.h"
#include "backends/staging/copy_batch.h"
}

#include <algorithm>
#include <cstring>

namespace {

// One serves all, since the simulation runs one kernel at a time.
char* scratch() {
  alignas(64) static char memory[CD_SCRATCH_BYTES];
  return memory;
}

void queueStage(cdiff_type type, cd_stencil stencil, cd_stage stage, cd_slab slab,
                cudaStream_t stream) {
  simulated::launch(stream, [=] {
    simulated::requireOnDevice(slab.from);
    cd_find_cpu_stage(stage.operation, type)(stencil, &stage, &slab, 1, scratch());
  });
}

template <cdiff_type TYPE, cd_stencil STENCIL = 0>
cd_kernel describe(cd_stencil stencil, cd_shape shape) {
  if constexpr (STENCIL + 1 < CD_STENCIL_COUNT)
    if (stencil != STENCIL)
      return describe<TYPE, STENCIL + 1>(stencil, shape);
  return {stencil == STENCIL ? scratch() : nullptr, shape,
          [](const cd_stage* stage, const cd_slab* slab, const cd_launch_config*,
             cudaStream_t stream) { queueStage(TYPE, STENCIL, *stage, *slab, stream); }};
}

// Any shapes will do, as long as one takes several steps and the other any block.
template <cdiff_type TYPE> cd_kernel findDeep(cd_stencil stencil, bool planar) {
  const int steps = planar ? 8 : 4;
  return cd_is_face_stencil(stencil)
             ? describe<TYPE>(stencil, {16, 4, planar ? 0 : 4, steps, steps, 256, 384})
             : cd_kernel{};
}

template <cdiff_type TYPE> cd_kernel findShallow(cd_stencil stencil, bool planar) {
  return describe<TYPE>(stencil, {CD_WARP, 1, planar ? 0 : 1, 1, 0, CDIFF_MAX_BLOCK_SIZE, 0});
}

void queueConvolution(cdiff_type type, cd_convolution work, cd_slab slab, cudaStream_t stream) {
  cd_stage stage{};
  stage.operation = CD_CONVOLUTION;
  stage.convolution = work;
  queueStage(type, 0, stage, slab, stream);
}

void queueSum(cdiff_type type, cd_sum_launch sum, double* sums, cudaStream_t stream) {
  simulated::launch(stream, [=] {
    std::fill_n(sums, 2 * CD_SUM_BLOCKS, 0.0);
    CD_BEST_VARIANT(cd_cpu_sum, type)(&sum, 1, scratch(), sums);
  });
}

void queueTileLaunch(cdiff_type type, cd_tile_launch params, unsigned long long* found,
                     cudaStream_t stream) {
  simulated::launch(stream, [=] {
    simulated::requireOnDevice(params.on.fields);
    double most[CD_MAXIMA];
    std::memcpy(most, found, sizeof most);
    CD_BEST_VARIANT(cd_cpu_tile_launch, type)(&params, 1, most);
    std::memcpy(found, most, sizeof most);
  });
}

int queueLevelLaunch(cdiff_type type, cd_level_launch params, cd_reduction* reductions,
                     cudaStream_t stream) {
  simulated::launch(stream, [=] {
    for (const void* memory : {params.on.own.fields[0], params.on.level.vectors[0],
                               params.on.coarser.vectors[0], (void*)params.on.array.data})
      if (memory)
        simulated::requireOnDevice(memory);
    *reductions = cd_empty_reduction();
    CD_BEST_VARIANT(cd_cpu_level_launch, type)(&params, 1, reductions);
  });
  return 1;
}

// Calls convert(view), and adds what it puts into the view's range to the conversion's extrema.
template <class Convert>
void queueConversion(const cd_convert_args* given, cudaStream_t stream, Convert convert) {
  simulated::launch(stream, [work = *given, convert] {
    for (const cd_array& array : work.piece.arrays)
      if (array.data)
        simulated::requireOnDevice(array.data);
    cd_extrema found = cd_empty_extrema();
    convert(work, cd_view{work.content, work.box, &work.piece, &work.conversion, &found, {}});
    for (int i = 0; i < CD_EXTREMA_ENTRIES; i++)
      if (found.most[i] != -HUGE_VAL)
        work.extrema->most[i] = std::max(work.extrema->most[i], cd_key_of(found.most[i]));
  });
}

} // namespace

#define DEFINE_KERNELS(suffix, TYPE)                                                               \
  cd_kernel cd_find_march_##suffix(cd_stencil stencil, cd_medium, bool planar) {                   \
    return findDeep<TYPE>(stencil, planar);                                                        \
  }                                                                                                \
  cd_kernel cd_find_conduction_march_##suffix(cd_stencil, cd_medium, bool) {                       \
    return {};                                                                                     \
  }                                                                                                \
  cd_kernel cd_find_thick_window_##suffix(cd_stencil, cd_medium, bool) {                           \
    return {};                                                                                     \
  }                                                                                                \
  cd_kernel cd_find_window_##suffix(cd_stencil stencil, cd_medium, bool planar) {                  \
    return findShallow<TYPE>(stencil, planar);                                                     \
  }                                                                                                \
  cd_kernel cd_find_term_##suffix(cd_stencil stencil, cd_medium, bool planar) {                    \
    return findShallow<TYPE>(stencil, planar);                                                     \
  }                                                                                                \
  void cd_launch_convolution_##suffix(const cd_convolution* work, const cd_slab* slab,             \
                                      cudaStream_t stream) {                                       \
    queueConvolution(TYPE, *work, *slab, stream);                                                  \
  }                                                                                                \
  void cd_launch_tile_##suffix(const cd_tile_launch* params, unsigned long long* found,            \
                               cudaStream_t stream) {                                              \
    queueTileLaunch(TYPE, *params, found, stream);                                                 \
  }                                                                                                \
  int cd_launch_level_##suffix(const cd_level_launch* params, cd_reduction* reductions,            \
                               cudaStream_t stream) {                                              \
    return queueLevelLaunch(TYPE, *params, reductions, stream);                                    \
  }                                                                                                \
  void cd_launch_sum_##suffix(const cd_sum_launch* sum, double* sums, cudaStream_t stream) {       \
    queueSum(TYPE, *sum, sums, stream);                                                            \
  }                                                                                                \
  void cd_launch_import_##suffix(const cd_convert_args* given, cudaStream_t stream) {              \
    queueConversion(given, stream, [](const cd_convert_args& work, const cd_view& view) {          \
      cd_copier_for(TYPE)->gather(&view, &work.box, &work.field);                                  \
    });                                                                                            \
  }                                                                                                \
  void cd_launch_export_##suffix(const cd_convert_args* given, cudaStream_t stream) {              \
    queueConversion(given, stream, [](const cd_convert_args& work, const cd_view& view) {          \
      cd_copier_for(TYPE)->scatter(&view, &work.box, &work.field);                                 \
    });                                                                                            \
  }

DEFINE_KERNELS(f32, CDIFF_FLOAT32)
DEFINE_KERNELS(f64, CDIFF_FLOAT64)

void cd_launch_scan_f64(const cd_convert_args* given, cudaStream_t stream) {
  queueConversion(given, stream, [](const cd_convert_args& work, const cd_view& view) {
    cd_copier_for(CDIFF_FLOAT64)->scan(&view, &work.box, view.range);
  });
}
