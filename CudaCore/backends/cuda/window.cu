// The kernel of the window laws, and of any block size: one step a launch, one column a thread.
//
//   32 threads
//   +--------+
//   | warp 0 |   A warp reads and writes whole rows. Tiles do not overlap, because each
//   | warp 1 |   thread loads its own neighbours.
//   |  ...   |
#include "backends/cuda/column.cuh"
#include "models/update.h"

namespace {

struct WindowArguments {
  cd_sweep sweep;
  cd_launch launch;
  cd_real_coefficients coefficients;
  Planes planes;
};

template <cd_law LAW, cd_medium MEDIUM, bool PLANAR>
__global__ void __launch_bounds__(CDIFF_MAX_BLOCK_SIZE)
    step_windows(const __grid_constant__ WindowArguments arguments) {
  const cd_grid& grid = arguments.sweep.grid;
  const cd_axis_tiles* tiles = arguments.launch.tiles;
  const int tile = tile_of_thread(PLANAR);
  const cd_span x =
      cd_span_of(&tiles[0], grid.size[0], tile % tiles[0].count, threadIdx.x % CD_WARP);
  const cd_span y = cd_span_of(&tiles[1], grid.size[1], tile / tiles[0].count,
                               PLANAR ? 0 : threadIdx.x / CD_WARP);
  if ((PLANAR && tile >= tiles[0].count) || x.start < x.first || x.start >= x.last ||
      y.start < y.first || y.start >= y.last)
    return;
  const int first = arguments.sweep.first + blockIdx.y * arguments.launch.depth;
  const int last = min(first + arguments.launch.depth, arguments.sweep.last);
  const bool held = cd_is_held(&grid, 0, x.start) || cd_is_held(&grid, 1, y.start);

  Column column = start_column<MEDIUM>(arguments.sweep.from, arguments.sweep.resistance, grid,
                                       arguments.planes, x.start, y.start, first);
  real* const to = (real*)arguments.sweep.to + column.offset[4];
  // Unrolled where the registers allow, so that a move reuses the faces of the one before.
  constexpr int UNROLL = MEDIUM != CD_VARYING && sizeof(real) == sizeof(float) ? 4 : 1;
#pragma unroll UNROLL
  for (int z = first; z < last; z++) {
    load_ahead<MEDIUM>(column, grid, arguments.planes, z + 1);
    const real next = cd_update(LAW, MEDIUM, PLANAR, &arguments.coefficients, column.window);
    const bool stays = MEDIUM != CD_OPEN && (held || cd_is_held(&grid, 2, z));
    to[start_of(arguments.planes, z)] = stays ? column.window[CD_CENTRE].u : next;
  }
}

template <cd_law LAW, cd_medium MEDIUM, bool PLANAR>
void launch_windows(const cd_sweep* sweep, const cd_launch* launch, cudaStream_t stream) {
  const WindowArguments arguments = {*sweep, *launch, cd_narrow(&sweep->coefficients),
                                     planes_from(&sweep->grid, sweep->first - 1)};
  step_windows<LAW, MEDIUM, PLANAR>
      <<<dim3(launch->blocks[0], launch->blocks[1]), launch->threads, 0, stream>>>(arguments);
}

template <cd_law LAW, cd_medium MEDIUM, bool PLANAR> cd_kernel describe() {
  return {(const void*)step_windows<LAW, MEDIUM, PLANAR>,
          {CD_WARP, 1, PLANAR ? 0 : 1, 1, 0, CDIFF_MAX_BLOCK_SIZE, 0},
          launch_windows<LAW, MEDIUM, PLANAR>};
}

template <cd_law LAW, bool PLANAR> cd_kernel find(cd_medium medium) {
  return medium == CD_OPEN     ? describe<LAW, CD_OPEN, PLANAR>()
         : medium == CD_WALLED ? describe<LAW, CD_WALLED, PLANAR>()
                               : describe<LAW, CD_VARYING, PLANAR>();
}

} // namespace

extern "C" cd_kernel CD_REAL_NAME(cd_find_window)(cd_law law, cd_medium medium, bool planar) {
#define FIND(LAW, formula)                                                                         \
  case LAW: return planar ? find<LAW, true>(medium) : find<LAW, false>(medium);
  switch (law) { CD_LAWS(FIND) }
  return {};
}
