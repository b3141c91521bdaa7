// How a thread finds its tile, its planes and its part of a row.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

extern "C" {
#include "backends/cuda/kernels.h"
}

#include "kernels/real.h"

namespace { // the float and the double build define the same names

constexpr int WIDEST_RUN = 16 / sizeof(real); // samples in one access
constexpr int WARPS = CD_BLOCK_THREADS / CD_WARP;

// A thread's part of a row, aligned so that it moves in the widest accesses.
template <class Shape>
struct alignas(sizeof(real) * (Shape::CELLS < WIDEST_RUN ? Shape::CELLS : WIDEST_RUN)) Run {
  real at[Shape::CELLS];
};

// Loads through the read-only cache.
template <class Shape> __device__ Run<Shape> load_run(const real* start) {
  using Bits = std::conditional_t<Shape::CELLS == 1, real, int4>;
  static_assert(sizeof(Bits) == sizeof(Run<Shape>));
  const Bits bits = __ldg((const Bits*)start);
  Run<Shape> run;
  memcpy(&run, &bits, sizeof run);
  return run;
}

} // namespace

// In a planar image each warp has a tile of its own, and a block's last warps may have none.
static __device__ inline int tile_of_thread(bool planar) {
  return planar ? blockIdx.x * (blockDim.x / CD_WARP) + threadIdx.x / CD_WARP : blockIdx.x;
}

// cd_plane_start without its division: a launch reads less than one full turn of the ring.
struct Planes {
  unsigned turn; // the multiple of the capacity at or below the lowest plane
  unsigned capacity, samples;
};

static inline Planes planes_from(const cd_grid* grid, int lowest) {
  const unsigned first = cd_max(lowest, 0), capacity = grid->capacity;
  return {first - first % capacity, capacity, (unsigned)grid->plane};
}

static __device__ inline uint64_t start_of(const Planes& planes, int z) {
  const unsigned place = z - planes.turn;
  return (uint64_t)min(place, place - planes.capacity) * planes.samples;
}
