// The simulated GPU's kernels: the CPU's loops, queued on a stream.
#include "Simulated.h"

#include <cmath>

extern "C" {
#include "backends/cpu/kernels.h"
#include "backends/cuda/kernels.h"
#include "backends/staging/copy.h"
}

#include <algorithm>
#include <cstring>

namespace {

// One serves all, since the simulation runs one kernel at a time.
char* scratch() {
  alignas(64) static char memory[CD_SCRATCH_BYTES];
  return memory;
}

void queueStage(cdiff_type type, cd_law law, cd_stage stage, cd_slab slab, cudaStream_t stream) {
  simulated::launch(stream, [=] {
    simulated::requireOnDevice(slab.from);
    cd_find_cpu_stage(stage.operation, type)(law, &stage, &slab, 1, scratch());
  });
}

template <cdiff_type TYPE, cd_law LAW = 0> cd_kernel describe(cd_law law, cd_shape shape) {
  if constexpr (LAW + 1 < CD_LAW_COUNT)
    if (law != LAW)
      return describe<TYPE, LAW + 1>(law, shape);
  return {law == LAW ? scratch() : nullptr, shape,
          [](const cd_stage* stage, const cd_slab* slab, const cd_launch*, cudaStream_t stream) {
            queueStage(TYPE, LAW, *stage, *slab, stream);
          }};
}

// Any shapes will do, as long as one takes several steps and the other any block.
template <cdiff_type TYPE> cd_kernel findDeep(cd_law law, bool planar) {
  const int steps = planar ? 8 : 4;
  return cd_is_face_law(law) ? describe<TYPE>(law, {16, 4, planar ? 0 : 4, steps, steps, 256, 384})
                             : cd_kernel{};
}

template <cdiff_type TYPE> cd_kernel findShallow(cd_law law, bool planar) {
  return describe<TYPE>(law, {CD_WARP, 1, planar ? 0 : 1, 1, 0, CDIFF_MAX_BLOCK_SIZE, 0});
}

void queueConvolution(cdiff_type type, cd_convolution work, cd_slab slab, cudaStream_t stream) {
  cd_stage stage{};
  stage.operation = CD_CONVOLUTION;
  stage.convolution = work;
  queueStage(type, 0, stage, slab, stream);
}

void queueSurvey(cdiff_type type, cd_survey survey, double* sums, cudaStream_t stream) {
  simulated::launch(stream, [=] {
    std::fill_n(sums, 2 * CD_SURVEY_BLOCKS, 0.0);
    cd_find_cpu_survey(type)(&survey, 1, scratch(), sums);
  });
}

void queueAction(cdiff_type type, cd_action action, unsigned long long* found,
                 cudaStream_t stream) {
  simulated::launch(stream, [=] {
    simulated::requireOnDevice(action.on.fields);
    double most[CD_FINDINGS];
    std::memcpy(most, found, sizeof most);
    cd_find_cpu_act(type)(&action, 1, most);
    std::memcpy(found, most, sizeof most);
  });
}

int queueChore(cdiff_type type, cd_chore chore, cd_yield* yields, cudaStream_t stream) {
  simulated::launch(stream, [=] {
    simulated::requireOnDevice(chore.on.own.fields);
    *yields = cd_no_yield();
    cd_find_cpu_chore(type)(&chore, 1, yields);
  });
  return 1;
}

// Calls convert(view), and adds what it puts into the view's range to the conversion's tally.
template <class Convert>
void queueConversion(const cd_conversion* given, cudaStream_t stream, Convert convert) {
  simulated::launch(stream, [work = *given, convert] {
    for (const cd_array& array : work.piece.arrays)
      if (array.data)
        simulated::requireOnDevice(array.data);
    cd_tally found = cd_empty_tally();
    convert(work, cd_view{work.content, work.box, &work.piece, &work.reading, &found, {}});
    for (int i = 0; i < CD_TALLY_ENTRIES; i++)
      if (found.most[i] != -HUGE_VAL)
        work.tally->most[i] = std::max(work.tally->most[i], cd_key_of(found.most[i]));
  });
}

} // namespace

#define DEFINE_KERNELS(suffix, TYPE)                                                               \
  cd_kernel cd_find_march_##suffix(cd_law law, cd_medium, bool planar) {                           \
    return findDeep<TYPE>(law, planar);                                                            \
  }                                                                                                \
  cd_kernel cd_find_thick_window_##suffix(cd_law, cd_medium, bool) {                               \
    return {};                                                                                     \
  }                                                                                                \
  cd_kernel cd_find_window_##suffix(cd_law law, cd_medium, bool planar) {                          \
    return findShallow<TYPE>(law, planar);                                                         \
  }                                                                                                \
  cd_kernel cd_find_term_##suffix(cd_law law, cd_medium, bool planar) {                            \
    return findShallow<TYPE>(law, planar);                                                         \
  }                                                                                                \
  void cd_launch_convolution_##suffix(const cd_convolution* work, const cd_slab* slab,             \
                                      cudaStream_t stream) {                                       \
    queueConvolution(TYPE, *work, *slab, stream);                                                  \
  }                                                                                                \
  void cd_launch_action_##suffix(const cd_action* action, unsigned long long* found,               \
                                 cudaStream_t stream) {                                            \
    queueAction(TYPE, *action, found, stream);                                                     \
  }                                                                                                \
  int cd_launch_chore_##suffix(const cd_chore* chore, cd_yield* yields, cudaStream_t stream) {     \
    return queueChore(TYPE, *chore, yields, stream);                                               \
  }                                                                                                \
  void cd_launch_survey_##suffix(const cd_survey* survey, double* sums, cudaStream_t stream) {     \
    queueSurvey(TYPE, *survey, sums, stream);                                                      \
  }                                                                                                \
  void cd_launch_import_##suffix(const cd_conversion* given, cudaStream_t stream) {                \
    queueConversion(given, stream, [](const cd_conversion& work, const cd_view& view) {            \
      cd_copier_for(TYPE)->gather(&view, &work.box, &work.field);                                  \
    });                                                                                            \
  }                                                                                                \
  void cd_launch_export_##suffix(const cd_conversion* given, cudaStream_t stream) {                \
    queueConversion(given, stream, [](const cd_conversion& work, const cd_view& view) {            \
      cd_copier_for(TYPE)->scatter(&view, &work.box, &work.field);                                 \
    });                                                                                            \
  }

DEFINE_KERNELS(f32, CDIFF_FLOAT32)
DEFINE_KERNELS(f64, CDIFF_FLOAT64)

void cd_launch_tally_f64(const cd_conversion* given, cudaStream_t stream) {
  queueConversion(given, stream, [](const cd_conversion& work, const cd_view& view) {
    cd_copier_for(CDIFF_FLOAT64)->tally(&view, &work.box, view.range);
  });
}
