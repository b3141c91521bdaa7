// The shapes in which the marching kernel is compiled. They were tuned on an H100, on 512^3 and
// 16384^2; VaryingPlaneShape was not timed.
#include "backends/cuda/march.cuh"

namespace {

struct VolumeShape {
  static constexpr bool PLANAR = false;
  static constexpr bool HEATED = false; // it has capacities, sources and values on faces
  // The first five are as in cd_shape.
  static constexpr int LANES = 16, CELLS = WIDEST_RUN, ROWS = 4, STEPS = 4, THREADS = 256;
  static constexpr int BLOCKS = 1; // on a multiprocessor, which sets the limit on registers
  static constexpr int UNROLL = 1; // of the march
  static constexpr int AHEAD = 2;  // planes on their way from memory
};

struct VaryingVolumeShape : VolumeShape {
  static constexpr int ROWS = 3, STEPS = 3;
};

struct PlaneShape : VolumeShape {
  static constexpr bool PLANAR = true;
  static constexpr int LANES = CD_WARP, CELLS = 2 * WIDEST_RUN, ROWS = 1, STEPS = 8, UNROLL = 2,
                       AHEAD = 4;
};

struct VaryingPlaneShape : PlaneShape {
  static constexpr int CELLS = WIDEST_RUN, STEPS = 4, BLOCKS = 2;
};

struct HeatedVolumeShape : VolumeShape {
  static constexpr bool HEATED = true;
  static constexpr int ROWS = 2;
};

struct HeatedPlaneShape : VaryingPlaneShape {
  static constexpr bool HEATED = true;
};

template <class Volume, class Plane, cd_stencil STENCIL, cd_medium MEDIUM>
cd_kernel describe(bool planar) {
  return planar ? describe_march<Plane, STENCIL, MEDIUM>()
                : describe_march<Volume, STENCIL, MEDIUM>();
}

// Edge functions in double, or with a diffusivity array, are bound by their arithmetic, and are
// left to the window kernel.
template <cd_stencil STENCIL> cd_kernel find(cd_medium medium, bool planar) {
  if constexpr (STENCIL == CD_LINEAR)
    if (medium == CD_VARYING)
      return describe<VaryingVolumeShape, VaryingPlaneShape, STENCIL, CD_VARYING>(planar);
  if constexpr (STENCIL == CD_LINEAR || CD_REAL_BITS == 32) {
    if (medium == CD_WALLED)
      return describe<VolumeShape, PlaneShape, STENCIL, CD_WALLED>(planar);
    if (medium == CD_OPEN)
      return describe<VolumeShape, PlaneShape, STENCIL, CD_OPEN>(planar);
  }
  return {};
}

} // namespace

extern "C" cd_kernel CD_REAL_NAME(cd_find_march)(cd_stencil stencil, cd_medium medium,
                                                 bool planar) {
#define FIND(STENCIL, conductance)                                                                 \
  case STENCIL: return find<STENCIL>(medium, planar);
  switch (stencil) {
    CD_FACE_STENCILS(FIND)
  default: return {};
  }
}

extern "C" cd_kernel CD_REAL_NAME(cd_find_conduction_march)(cd_stencil, cd_medium, bool planar) {
  return describe<HeatedVolumeShape, HeatedPlaneShape, CD_LINEAR, CD_VARYING>(planar);
}
