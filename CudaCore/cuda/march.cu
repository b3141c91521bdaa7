// The shapes in which the marching kernel is compiled. They were tuned on an H100, on 512^3 and
// 16384^2; VaryingPlaneShape was not timed.
#include "cuda/march.cuh"

constexpr int RUN = 16 / sizeof(real); // samples in the widest access

// <lanes, cells, rows, steps, threads, blocks, unroll, ahead>
using VolumeShape = Shape<16, RUN, 4, 4, 256, 1, 1, 2>;
using VaryingVolumeShape = Shape<16, RUN, 3, 3, 256, 1, 1, 2>;
using PlaneShape = Shape<32, 2 * RUN, 0, 8, 256, 1, 2, 4>;
using VaryingPlaneShape = Shape<32, RUN, 0, 4, 256, 2, 2, 4>;

template <class Volume, class Plane, cd_law LAW, cd_medium MEDIUM>
static cd_kernel describe(bool planar) {
  return planar ? describe_march<Plane, LAW, MEDIUM>() : describe_march<Volume, LAW, MEDIUM>();
}

// Edge functions in double, or with a diffusivity array, are bound by their arithmetic, and are
// left to the window kernel.
template <cd_law LAW> static cd_kernel find(cd_medium medium, bool planar) {
  if constexpr (LAW == CD_LINEAR)
    if (medium == CD_VARYING)
      return describe<VaryingVolumeShape, VaryingPlaneShape, LAW, CD_VARYING>(planar);
  if constexpr (LAW == CD_LINEAR || CD_REAL_BITS == 32) {
    if (medium == CD_WALLED)
      return describe<VolumeShape, PlaneShape, LAW, CD_WALLED>(planar);
    if (medium == CD_OPEN)
      return describe<VolumeShape, PlaneShape, LAW, CD_OPEN>(planar);
  }
  return {};
}

extern "C" cd_kernel CD_REAL_NAME(cd_find_march)(cd_law law, cd_medium medium, bool planar) {
#define FIND(LAW)                                                                                  \
  case LAW: return find<LAW>(medium, planar);
  switch (law) {
    CD_FACE_LAWS(FIND)
  default: return {};
  }
}
