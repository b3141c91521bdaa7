// The kernel of the window stencils, and of any block size: one step a launch, one column a thread.
// column.cuh has the sketch.
#include "backends/cuda/column.cuh"
#include "kernels/update.h"

namespace {

// A plane reuses the fluxes of the one before only where the loop along z is unrolled.
template <cd_medium MEDIUM> struct ThinShape : ThinColumn {
  static constexpr int UNROLL = MEDIUM != CD_VARYING && sizeof(real) == sizeof(float) ? 4 : 1;
};

// The shape for window stencils on a volume of floats, tuned on an H100, on 512^3 without walls.
template <cd_stencil STENCIL, cd_medium MEDIUM> struct ThickShape {
  static constexpr int LANES = 16, CELLS = WIDEST_RUN, ROWS = 2, THREADS = 128, AHEAD = 2;
  static constexpr int BLOCKS = MEDIUM == CD_OPEN ? 3 : 2;
  static constexpr int UNROLL = STENCIL == CD_ITK_GRADIENT ? 3 : 1;
};

template <class Shape, cd_stencil STENCIL, cd_medium MEDIUM, bool PLANAR>
__global__ void __launch_bounds__(Shape::THREADS, Shape::BLOCKS)
    step_windows(const __grid_constant__ ColumnArguments arguments) {
  walk_column<Shape, MEDIUM, PLANAR, Shape::UNROLL>(
      arguments, [&](const cd_sample* window, uint64_t, bool held) {
        const real next = cd_update(STENCIL, MEDIUM, PLANAR, &arguments.coefficients, window);
        return held ? window[CD_CENTRE].u : next;
      });
}

template <class Shape, cd_stencil STENCIL, cd_medium MEDIUM, bool PLANAR>
void launch_windows(const cd_stage* stage, const cd_slab* slab, const cd_launch_config* launch,
                    cudaStream_t stream) {
  step_windows<Shape, STENCIL, MEDIUM, PLANAR>
      <<<dim3(launch->blocks[0], launch->blocks[1]), launch->threads, 0, stream>>>(
          column_arguments(cd_coefficients_of_step(stage, 0), slab, launch));
}

template <class Shape, cd_stencil STENCIL, cd_medium MEDIUM, bool PLANAR> cd_kernel describe() {
  return {(const void*)step_windows<Shape, STENCIL, MEDIUM, PLANAR>, column_shape<Shape>(PLANAR),
          launch_windows<Shape, STENCIL, MEDIUM, PLANAR>};
}

template <cd_stencil STENCIL, bool PLANAR> cd_kernel find(cd_medium medium) {
  return medium == CD_OPEN     ? describe<ThinShape<CD_OPEN>, STENCIL, CD_OPEN, PLANAR>()
         : medium == CD_WALLED ? describe<ThinShape<CD_WALLED>, STENCIL, CD_WALLED, PLANAR>()
                               : describe<ThinShape<CD_VARYING>, STENCIL, CD_VARYING, PLANAR>();
}

template <cd_stencil STENCIL> cd_kernel find_thick(cd_medium medium, bool planar) {
  if constexpr (CD_REAL_BITS == 32)
    if (!planar && medium != CD_VARYING)
      return medium == CD_OPEN
                 ? describe<ThickShape<STENCIL, CD_OPEN>, STENCIL, CD_OPEN, false>()
                 : describe<ThickShape<STENCIL, CD_WALLED>, STENCIL, CD_WALLED, false>();
  return {};
}

} // namespace

extern "C" cd_kernel CD_REAL_NAME(cd_find_thick_window)(cd_stencil stencil, cd_medium medium,
                                                        bool planar) {
#define FIND_THICK(STENCIL, formula)                                                               \
  case STENCIL: return find_thick<STENCIL>(medium, planar);
  switch (stencil) { CD_WINDOW_STENCILS(FIND_THICK) }
  return {};
}

extern "C" cd_kernel CD_REAL_NAME(cd_find_window)(cd_stencil stencil, cd_medium medium,
                                                  bool planar) {
#define FIND(STENCIL, formula)                                                                     \
  case STENCIL: return planar ? find<STENCIL, true>(medium) : find<STENCIL, false>(medium);
  switch (stencil) { CD_STENCILS(FIND) }
  return {};
}
