// How a thread finds its tile and its planes.
#pragma once

#include <cuda_runtime.h>

extern "C" {
#include "backends/cuda/kernels.h"
}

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
