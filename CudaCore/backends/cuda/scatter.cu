// Adds to both ends of each link. A block takes a tile, and keeps the values and the sums of it and
// of a rim around it in shared memory, where nearly all links end. Longer ones go to global memory.
//
//   +-------------------+
//   |  +-------------+  |    x ---> in shared memory, with atomics on whole numbers
//   |  |  x--->      |  |
//   |  |          x--+--+--> in global memory
//   |  +-------------+  |
//   +------- rim -------+    At the end the sums of both are added to the field.
#include "backends/cuda/indexing.cuh"
#include "kernels/links.h"

namespace {

template <bool PLANAR> struct Tile {
  static constexpr int RIM = PLANAR ? 4 : 1; // in a volume, 2 was a sixth slower on an H100
  static constexpr int X = CD_WARP, Y = PLANAR ? 1 : WARPS;
  static constexpr int Z = (PLANAR ? 64 : 8) * 32 / CD_REAL_BITS;
  static constexpr int RIM_Y = PLANAR ? 0 : RIM;
  static constexpr int WIDTH = X + 2 * RIM, HEIGHT = Y + 2 * RIM_Y, DEPTH = Z + 2 * RIM;
  static constexpr int SAMPLES = WIDTH * HEIGHT * DEPTH;
};

__device__ void add_atomically(real_bits* sum, real_bits amount) {
  using Word = std::conditional_t<sizeof(real_bits) == 4, unsigned, unsigned long long>;
  atomicAdd((Word*)sum, amount);
}

// Calls visit(place in the tile, place in a field) on the thread's share of the tile and its rim.
template <bool PLANAR, class Visit>
__device__ void walk_tile(const cd_grid& grid, const int corner[3], Visit visit) {
  using T = Tile<PLANAR>;
  CD_UNROLL
  for (int first = 0; first < T::SAMPLES; first += CD_BLOCK_THREADS) {
    const unsigned n = first + threadIdx.y * CD_WARP + threadIdx.x;
    const unsigned x = corner[0] - T::RIM + n % T::WIDTH;
    const unsigned y = corner[1] - T::RIM_Y + n / T::WIDTH % T::HEIGHT;
    const unsigned z = corner[2] - T::RIM + n / (T::WIDTH * T::HEIGHT);
    if (n < T::SAMPLES && x < grid.size[0] && y < grid.size[1] && z < grid.size[2])
      visit(n, z * grid.plane + (y * grid.pitch + x));
  }
}

template <bool IS_FLOW, bool PLANAR>
__device__ void spread_from(const cd_strip& strip, const real* values, real_bits* sums) {
  using T = Tile<PLANAR>;
  const cd_tile_args& on = strip.params->on;
  real_bits words[3] = {}, own = 0;
  real rates[6];
  cd_get_words(PLANAR, &strip, on.with, 0, words);
  CD_UNROLL
  for (int link = 0; link < cd_link_count(PLANAR); link++)
    rates[link] = __ldcs(cd_reals(&strip, on.with + link)) * strip.params->numbers.factor;
  const real value = IS_FLOW ? *values : 0;
  const auto exchange = [&](int link, const real* ends, real_bits* end_sums, auto offset) {
    CD_UNROLL
    for (int side = 0; side < 2; side++, offset = -offset)
      if (cd_is_open(words, link, side)) {
        const real_bits amount =
            IS_FLOW ? cd_flow(rates[link], value, ends[offset]) : cd_rounded_weight(rates[link]);
        own += amount;
        add_atomically(end_sums + offset, IS_FLOW ? -amount : amount);
      }
  };
  CD_UNROLL
  for (int link = 0; link < cd_link_count(PLANAR); link++) {
    const int x = cd_link_along(PLANAR, words, link, 0), y = cd_link_along(PLANAR, words, link, 1);
    const int z = cd_link_along(PLANAR, words, link, 2);
    if (max(abs(x), max(abs(y), abs(z))) <= T::RIM)
      exchange(link, values, sums, x + T::WIDTH * (y + T::HEIGHT * z));
    else
      exchange(link, cd_reals(&strip, on.from), cd_words(&strip, on.to),
               z * on.grid.plane + ((int64_t)y * on.grid.pitch + x));
  }
  add_atomically(sums, own);
}

template <bool IS_FLOW, bool PLANAR>
__global__ void __launch_bounds__(CD_BLOCK_THREADS)
    scatter(const __grid_constant__ cd_tile_params params, const uint2 tiles) {
  using T = Tile<PLANAR>;
  __shared__ real values[IS_FLOW ? T::SAMPLES : 1];
  __shared__ real_bits sums[T::SAMPLES];
  const cd_tile_args& on = params.on;
  const int corner[3] = {int(on.box.low[0] + blockIdx.x % tiles.x * T::X),
                         int(on.box.low[1] + blockIdx.x / tiles.x % tiles.y * T::Y),
                         int(on.box.low[2] + blockIdx.x / tiles.x / tiles.y * T::Z)};
  const cd_strip origin = cd_make_strip(&params, 0, 0, 0, 1, nullptr);
  walk_tile<PLANAR>(on.grid, corner, [&](int n, int64_t at) {
    sums[n] = 0;
    if constexpr (IS_FLOW)
      values[n] = __ldg(cd_reals(&origin, on.from) + at);
  });
  __syncthreads();

  const int x = threadIdx.x, y = PLANAR ? 0 : threadIdx.y;
  const int depth = min(T::Z, (int)on.box.high[2] - corner[2]);
  if (corner[0] + x < on.box.high[0] && corner[1] + y < on.box.high[1])
    for (int z = PLANAR ? threadIdx.y : 0; z < depth; z += PLANAR ? WARPS : 1) {
      const int n = x + T::RIM + T::WIDTH * (y + T::RIM_Y + T::HEIGHT * (z + T::RIM));
      spread_from<IS_FLOW, PLANAR>(
          cd_make_strip(&params, corner[0] + x, corner[1] + y, corner[2] + z, 1, nullptr),
          values + (IS_FLOW ? n : 0), sums + n);
    }
  __syncthreads();

  walk_tile<PLANAR>(on.grid, corner, [&](int n, int64_t at) {
    if (sums[n] != 0)
      add_atomically(cd_words(&origin, on.to) + at, sums[n]);
  });
}

template <bool PLANAR> void launch(const cd_tile_launch* params, cudaStream_t stream) {
  using T = Tile<PLANAR>;
  const cd_box& box = params->on.box;
  const uint2 tiles = {(unsigned)cd_divide_up(cd_box_size(&box, 0), T::X),
                       (unsigned)cd_divide_up(cd_box_size(&box, 1), T::Y)};
  const unsigned blocks = tiles.x * tiles.y * cd_divide_up(cd_box_size(&box, 2), T::Z);
  const auto kernel =
      params->on.kernel == CD_SCATTER_FLOWS ? scatter<true, PLANAR> : scatter<false, PLANAR>;
  kernel<<<blocks, dim3(CD_WARP, WARPS), 0, stream>>>(cd_make_tile_params(params), tiles);
}

} // namespace

extern "C" void CD_REAL_NAME(cd_launch_scatter)(const cd_tile_launch* params, cudaStream_t stream) {
  params->on.grid.planar ? launch<true>(params, stream) : launch<false>(params, stream);
}
