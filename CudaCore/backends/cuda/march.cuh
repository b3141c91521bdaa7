// The kernel of the face stencils: several steps on one trip through memory.
//
//           LANES threads
//       +-----+-----+-----+-----+   A block marches a tile along z. Each thread keeps its patch
//  ROWS |patch|     |     |     |   in registers, for one plane of each step. Planes arrive in
//       +=====+=====+=====+=====+   shared memory. Neighbours along x come by shuffle, and along
//       |     |     |     |     |   y (=) through shared memory. Each step spoils one more sample
//       +-----+-----+-----+-----+   at the tile's edge, so tiles overlap by STEPS.
//        CELLS
//
// When plane z arrives, step 1 finishes plane z - 1, with which step 2 finishes plane z - 2, and so
// on. Every step reads rows that were shared a plane earlier, so one barrier a plane is enough.
#pragma once

#include "backends/cuda/patch.cuh"
#include "kernels/update.h"

namespace {

// ---- One step of one plane ----------------------------------------------------------------------

// Each face's flux is found once and serves the samples on both sides; `z_flux` carries it from a
// plane to the next. The sums are cd_update's, in the same order. `length` is 0 in a step that
// is not taken.
template <class Shape, cd_stencil STENCIL, cd_medium MEDIUM>
__device__ Patch<Shape> step_patch(const cd_real_coefficients* coefficients, const real* weight,
                                   real length, const Patch<Shape>& now, const Patch<Shape>& next,
                                   const Row<Shape>& before, const Row<Shape>& after, unsigned held,
                                   Run<Shape> (&z_flux)[Shape::ROWS]) {
  const auto flux = [=](int axis, cd_sample low, cd_sample high) {
    return cd_face_flux(STENCIL, MEDIUM, coefficients, axis, low, high);
  };
  const int lane = threadIdx.x % Shape::LANES;
  Patch<Shape> result = now;
  Run<Shape> y_flux;
  CD_UNROLL
  for (int cell = 0; cell < Shape::CELLS; cell++)
    y_flux.at[cell] = flux(1, before.at[cell], now.rows[0].at[cell]);
  CD_UNROLL
  for (int row = 0; row < Shape::ROWS; row++) {
    const Sample* here = now.rows[row].at;
    const Sample* below = row + 1 < Shape::ROWS ? now.rows[row + 1].at : after.at;
    cd_sample right = {__shfl_down_sync(~0u, here[0].u, 1), 0};
    if (MEDIUM == CD_VARYING)
      right.resistance = __shfl_down_sync(~0u, here[0].resistance, 1);
    // The tile's right edge is closed, and the shuffle hands that 0 round to its left edge.
    const real last_flux = lane == Shape::LANES - 1 ? 0 : flux(0, here[Shape::CELLS - 1], right);
    real x_flux = __shfl_sync(~0u, last_flux, lane + Shape::LANES - 1, Shape::LANES);
    CD_UNROLL
    for (int cell = 0; cell < Shape::CELLS; cell++) {
      const real x_ahead =
          cell + 1 < Shape::CELLS ? flux(0, here[cell], here[cell + 1]) : last_flux;
      const real y_ahead = flux(1, here[cell], below[cell]);
      const real z_ahead = flux(2, here[cell], next.rows[row].at[cell]);
      real u = cd_add_net_flux(Shape::HEATED ? 0 : here[cell].u, weight[0], x_flux, x_ahead);
      if (!Shape::PLANAR)
        u = cd_add_net_flux(u, weight[1], y_flux.at[cell], y_ahead);
      u = cd_add_net_flux(u, weight[2], z_flux[row].at[cell], z_ahead);
      if (Shape::HEATED) // where u is the inflow so far
        u = here[cell].u + real_fma(here[cell].inverse_capacity, u, length * here[cell].heating);
      if (MEDIUM == CD_OPEN || !(held >> (row * Shape::CELLS + cell) & 1))
        result.rows[row].at[cell].u = u;
      x_flux = x_ahead;
      y_flux.at[cell] = y_ahead;
      z_flux[row].at[cell] = z_ahead;
    }
  }
  return result;
}

// ---- The march ----------------------------------------------------------------------------------

// CD_OPEN holds no samples: a fixed boundary takes the walled kernel.
template <class Shape, cd_stencil STENCIL, cd_medium MEDIUM>
__global__ void __launch_bounds__(Shape::THREADS, Shape::BLOCKS)
    march(const __grid_constant__ MarchArguments<Shape> arguments) {
  const int thread = threadIdx.x, threads = blockDim.x;
  const int tile = tile_of_thread(Shape::PLANAR);
  if (Shape::PLANAR && tile >= arguments.launch.tiles[0].count)
    return;
  const Place<Shape> place = place_of(arguments, tile);
  const int first = arguments.slab.first + blockIdx.y * arguments.launch.depth;
  const int last = min(first + arguments.launch.depth, arguments.slab.last);

  // At the tile's top and bottom a thread takes its own row for the neighbour's, closing that face.
  constexpr int ROW = FIELDS<MEDIUM> * CD_WARP;
  constexpr int ARRIVING = ARRIVING_FIELDS<Shape, MEDIUM>, ARRIVING_ROW = ARRIVING * CD_WARP;
  Run<Shape>* const mine = shared_runs<Shape, MEDIUM>(thread);
  const Run<Shape>* const before =
      thread < Shape::LANES ? mine : shared_runs<Shape, MEDIUM>(thread - Shape::LANES) + ROW;
  const Run<Shape>* const after = thread >= threads - Shape::LANES
                                      ? mine + ROW
                                      : shared_runs<Shape, MEDIUM>(thread + Shape::LANES);

  const int lowest = first - Shape::STEPS, planes = last - first + 2 * Shape::STEPS;
#pragma unroll 1
  for (int i = 0; i < Shape::AHEAD; i++) {
    if (i < planes)
      request_patch<Shape, MEDIUM>(arguments, place, lowest + i,
                                   mine + i * Shape::ROWS * ARRIVING_ROW);
    __pipeline_commit();
  }

  Patch<Shape> now[Shape::STEPS] = {};
  Run<Shape> z_flux[Shape::STEPS][Shape::ROWS] = {};
#pragma unroll Shape::UNROLL
  for (unsigned i = 0; i < planes; i++) {
    const int z = lowest + i;
    Run<Shape>* const arrived = mine + i % Shape::AHEAD * Shape::ROWS * ARRIVING_ROW;
    __pipeline_wait_prior(Shape::AHEAD - 1);
    Patch<Shape> next;
    CD_UNROLL
    for (int row = 0; row < Shape::ROWS; row++)
      next.rows[row] = shared_row<Shape, ARRIVING>(arrived + row * ARRIVING_ROW);
    if (i + Shape::AHEAD < planes)
      request_patch<Shape, MEDIUM>(arguments, place, z + Shape::AHEAD, arrived);
    __pipeline_commit();
    if constexpr (Shape::HEATED)
      put_face_values(arguments, place, z, next);

    CD_UNROLL
    for (int step = 0; step < Shape::STEPS; step++) {
      Row<Shape> row_before = {}, row_after = {};
      if (!Shape::PLANAR) {
        const int shown = ARRIVING_RUNS<Shape, MEDIUM> * CD_WARP + step * 2 * ROW;
        const int read_at = shown + (i & 1) * Shape::STEPS * 2 * ROW;
        const int write_at = shown + (~i & 1) * Shape::STEPS * 2 * ROW;
        row_before = shared_row<Shape, FIELDS<MEDIUM>>(before + read_at);
        row_after = shared_row<Shape, FIELDS<MEDIUM>>(after + read_at);
        share_row<Shape, MEDIUM>(mine + write_at, next.rows[0]);
        share_row<Shape, MEDIUM>(mine + write_at + ROW, next.rows[Shape::ROWS - 1]);
      }
      const unsigned held =
          cd_is_held(&arguments.slab.grid, 2, z - 1 - step) ? ~0u : place.held_samples;
      const Patch<Shape> result = step_patch<Shape, STENCIL, MEDIUM>(
          &arguments.coefficients, arguments.weight[step], step < arguments.steps, now[step], next,
          row_before, row_after, held, z_flux[step]);
      now[step] = next;
      next = result;
      // Never taken. Without a branch here ptxas starts all steps at once, and spills registers.
      if (arguments.slab.first == -1 - step)
        __trap();
    }
    if (z - Shape::STEPS >= first)
      store_patch(arguments, place, z - Shape::STEPS, next);
    if (!Shape::PLANAR)
      __syncthreads();
  }
}

template <class Shape, cd_stencil STENCIL, cd_medium MEDIUM>
void launch_march(const cd_stage* stage, const cd_slab* slab, const cd_launch_config* launch,
                  cudaStream_t stream) {
  MarchArguments<Shape> arguments = {*slab,
                                     *launch,
                                     cd_narrow(&stage->coefficients),
                                     {},
                                     planes_from(&slab->grid, slab->first - Shape::STEPS),
                                     {},
                                     stage->steps};
  for (int face = 0; face < 6; face++)
    arguments.face_values[face] =
        stage->faces[face][CD_HAS_VALUE] != 0 ? (real)stage->faces[face][CD_FACE_VALUE] : NAN;
  for (int step = 0; step < Shape::STEPS; step++) {
    const cd_coefficients scaled = cd_coefficients_of_step(stage, step);
    memcpy(arguments.weight[step], cd_narrow(&scaled).weight, sizeof arguments.weight[step]);
  }
  march<Shape, STENCIL, MEDIUM>
      <<<dim3(launch->blocks[0], launch->blocks[1]), launch->threads,
         launch->threads * SHARED_RUNS<Shape, MEDIUM> * sizeof(Run<Shape>), stream>>>(arguments);
}

template <class Shape, cd_stencil STENCIL, cd_medium MEDIUM> cd_kernel describe_march() {
  return {(const void*)march<Shape, STENCIL, MEDIUM>,
          {Shape::LANES, Shape::CELLS, Shape::PLANAR ? 0 : Shape::ROWS, Shape::STEPS, Shape::STEPS,
           Shape::THREADS, SHARED_RUNS<Shape, MEDIUM> * (int)sizeof(Run<Shape>)},
          launch_march<Shape, STENCIL, MEDIUM>};
}

} // namespace
