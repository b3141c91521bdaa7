// The kernel of the face laws: several steps on one trip through memory.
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

#include "cuda/tiles.cuh"
#include "models/update.h"

#include <cuda_pipeline_primitives.h>

namespace { // the float and the double build define the same names

// As cd_shape. The registers are held to what BLOCKS blocks on a multiprocessor allow; the march is
// unrolled UNROLL times, and AHEAD planes are on their way from memory.
template <int LANES_, int CELLS_, int ROWS_, int STEPS_, int THREADS_, int BLOCKS_, int UNROLL_,
          int AHEAD_>
struct Shape {
  static constexpr bool PLANAR = ROWS_ == 0;
  static constexpr int LANES = LANES_, CELLS = CELLS_, ROWS = PLANAR ? 1 : ROWS_, STEPS = STEPS_;
  static constexpr int THREADS = THREADS_, BLOCKS = BLOCKS_, UNROLL = UNROLL_, AHEAD = AHEAD_;
};

// A thread's part of a row, aligned so that it moves in the widest accesses.
template <class S> struct alignas(S::CELLS * sizeof(real) < 16 ? 8 : 16) Run { real at[S::CELLS]; };

template <class S> struct Row { cd_sample at[S::CELLS]; };

template <class S> struct Patch { Row<S> row[S::ROWS]; };

template <class S> struct MarchArguments {
  cd_sweep sweep;
  cd_launch launch;
  cd_real_coefficients coefficients;
  real weight[S::STEPS][3]; // 0 in the steps beyond sweep.steps, which then change nothing
  Planes planes;
};

template <cd_medium MEDIUM> constexpr int FIELDS = MEDIUM == CD_VARYING ? 2 : 1;

// A thread's runs in shared memory: the planes on their way in, [plane][row][field], then the rows
// that it shows its neighbours, [even or odd plane][step][first or last row][field].
template <class S, cd_medium MEDIUM>
constexpr int ARRIVING_RUNS = (S::AHEAD * S::ROWS * FIELDS<MEDIUM>);
template <class S, cd_medium MEDIUM>
constexpr int SHARED_RUNS = ARRIVING_RUNS<S, MEDIUM> +
                            (S::PLANAR ? 0 : 2 * S::STEPS * 2 * FIELDS<MEDIUM>);

// A thread's runs lie a warp apart, so that a warp reads and writes consecutive banks.
template <class S, cd_medium MEDIUM> __device__ Run<S>* shared_runs(unsigned thread) {
  extern __shared__ __align__(16) char shared[];
  return (Run<S>*)shared + (thread / CD_WARP * SHARED_RUNS<S, MEDIUM> * CD_WARP + thread % CD_WARP);
}

// ---- Where a thread works -----------------------------------------------------------------------

template <class S> struct Place {
  unsigned row[S::ROWS];               // offsets in a plane, folded into the image
  int x;                               // of the first sample, which may lie outside the image
  bool inside;                         // the thread's runs lie in the image as they are
  unsigned written_rows, held_samples; // one bit each
};

template <class S> __device__ Place<S> place_of(const MarchArguments<S>& a, int tile) {
  const cd_grid& grid = a.sweep.grid;
  const cd_axis_tiles* tiles = a.launch.tiles;
  const cd_span x =
      cd_span_of(&tiles[0], grid.size[0], tile % tiles[0].count, threadIdx.x % S::LANES * S::CELLS);
  const cd_span y = cd_span_of(&tiles[1], grid.size[1], tile / tiles[0].count,
                               S::PLANAR ? 0 : threadIdx.x / S::LANES * S::ROWS);
  Place<S> place = {};
  place.x = x.start;
  place.inside = x.start >= 0 && x.start + S::CELLS <= grid.size[0];
  CD_UNROLL
  for (int r = 0; r < S::ROWS; r++) {
    const int row = y.start + r;
    place.row[r] = S::PLANAR ? 0 : cd_fold(&grid, 1, row) * grid.pitch;
    if (x.start >= x.first && x.start < x.last && row >= y.first && row < y.last)
      place.written_rows |= 1u << r;
    CD_UNROLL
    for (int c = 0; c < S::CELLS; c++)
      if (cd_is_held(&grid, 0, x.start + c) || cd_is_held(&grid, 1, row))
        place.held_samples |= 1u << (r * S::CELLS + c);
  }
  return place;
}

// ---- Moving samples -----------------------------------------------------------------------------

// Starts copying the thread's patch of plane z into shared memory, which takes no registers.
template <class S, cd_medium MEDIUM>
__device__ void request_patch(const MarchArguments<S>& a, const Place<S>& place, int z,
                              Run<S>* runs) {
  const int64_t start = start_of(a.planes, cd_fold(&a.sweep.grid, 2, z));
  CD_UNROLL
  for (int field = 0; field < FIELDS<MEDIUM>; field++) {
    const real* plane = (const real*)(field ? a.sweep.resistance : a.sweep.from) + start;
    Run<S>* to = runs + field * CD_WARP;
    constexpr int ROW = FIELDS<MEDIUM> * CD_WARP, ACCESS = alignof(Run<S>);
    if (place.inside) {
      plane += place.x;
      CD_UNROLL
      for (int r = 0; r < S::ROWS; r++) {
        CD_UNROLL
        for (int c = 0; c < S::CELLS; c += ACCESS / sizeof(real))
          __pipeline_memcpy_async(to[r * ROW].at + c, plane + place.row[r] + c, ACCESS);
      }
    } else {
#pragma unroll 1 // rare, and worth no registers
      for (int c = 0; c < S::CELLS; c++) {
        const real* column = plane + cd_fold(&a.sweep.grid, 0, place.x + c);
        CD_UNROLL
        for (int r = 0; r < S::ROWS; r++)
          __pipeline_memcpy_async(to[r * ROW].at + c, column + place.row[r], sizeof(real));
      }
    }
  }
}

template <class S> __device__ Run<S> run_of(const Row<S>& row, real cd_sample::*member) {
  Run<S> run;
  CD_UNROLL
  for (int c = 0; c < S::CELLS; c++)
    run.at[c] = row.at[c].*member;
  return run;
}

// A run that crosses the end of a row spills into the row's padding.
template <class S>
__device__ void store_patch(const MarchArguments<S>& a, const Place<S>& place, int z,
                            const Patch<S>& patch) {
  real* plane = (real*)a.sweep.to + start_of(a.planes, z) + place.x;
  CD_UNROLL
  for (int r = 0; r < S::ROWS; r++)
    if (place.written_rows >> r & 1)
      *(Run<S>*)(plane + place.row[r]) = run_of(patch.row[r], &cd_sample::u);
}

template <class S, cd_medium MEDIUM> __device__ void share_row(Run<S>* runs, const Row<S>& row) {
  runs[0] = run_of(row, &cd_sample::u);
  if (MEDIUM == CD_VARYING)
    runs[CD_WARP] = run_of(row, &cd_sample::resistance);
}

template <class S, cd_medium MEDIUM> __device__ Row<S> shared_row(const Run<S>* runs) {
  const Run<S> u = runs[0], resistance = runs[(FIELDS<MEDIUM> - 1) * CD_WARP];
  Row<S> row;
  CD_UNROLL
  for (int c = 0; c < S::CELLS; c++)
    row.at[c] = {u.at[c], resistance.at[c]};
  return row;
}

// ---- One step of one plane ----------------------------------------------------------------------

// Each face's flux is found once and serves the samples on both sides; `z_flux` carries it from a
// plane to the next. The sums are cd_update's, in the same order.
template <class S, cd_law LAW, cd_medium MEDIUM>
__device__ Patch<S> step_patch(const cd_real_coefficients* k, const real* weight,
                               const Patch<S>& now, const Patch<S>& next, const Row<S>& before,
                               const Row<S>& after, unsigned held, Run<S> (&z_flux)[S::ROWS]) {
  const int lane = threadIdx.x % S::LANES;
  Patch<S> result = now;
  Run<S> y_flux;
  CD_UNROLL
  for (int c = 0; c < S::CELLS; c++)
    y_flux.at[c] = cd_face_flux(LAW, MEDIUM, k, 1, before.at[c], now.row[0].at[c]);
  CD_UNROLL
  for (int r = 0; r < S::ROWS; r++) {
    const cd_sample* row = now.row[r].at;
    const cd_sample* below = r + 1 < S::ROWS ? now.row[r + 1].at : after.at;
    cd_sample right = {__shfl_down_sync(~0u, row[0].u, 1), 0};
    if (MEDIUM == CD_VARYING)
      right.resistance = __shfl_down_sync(~0u, row[0].resistance, 1);
    // The tile's right edge is closed, and the shuffle hands that 0 round to its left edge.
    const real last_flux =
        lane == S::LANES - 1 ? 0 : cd_face_flux(LAW, MEDIUM, k, 0, row[S::CELLS - 1], right);
    real x_flux = __shfl_sync(~0u, last_flux, lane + S::LANES - 1, S::LANES);
    CD_UNROLL
    for (int c = 0; c < S::CELLS; c++) {
      const real x_ahead =
          c + 1 < S::CELLS ? cd_face_flux(LAW, MEDIUM, k, 0, row[c], row[c + 1]) : last_flux;
      const real y_ahead = cd_face_flux(LAW, MEDIUM, k, 1, row[c], below[c]);
      const real z_ahead = cd_face_flux(LAW, MEDIUM, k, 2, row[c], next.row[r].at[c]);
      real u = cd_add_net_flux(row[c].u, weight[0], x_flux, x_ahead);
      if (!S::PLANAR)
        u = cd_add_net_flux(u, weight[1], y_flux.at[c], y_ahead);
      u = cd_add_net_flux(u, weight[2], z_flux[r].at[c], z_ahead);
      if (MEDIUM == CD_OPEN || !(held >> (r * S::CELLS + c) & 1))
        result.row[r].at[c].u = u;
      x_flux = x_ahead;
      y_flux.at[c] = y_ahead;
      z_flux[r].at[c] = z_ahead;
    }
  }
  return result;
}

// ---- The march ----------------------------------------------------------------------------------

// CD_OPEN holds no samples: a fixed boundary takes the walled kernel.
template <class S, cd_law LAW, cd_medium MEDIUM>
__global__ void __launch_bounds__(S::THREADS, S::BLOCKS)
    march(const __grid_constant__ MarchArguments<S> a) {
  const int thread = threadIdx.x, threads = blockDim.x;
  const int tile = tile_of_thread(S::PLANAR);
  if (S::PLANAR && tile >= a.launch.tiles[0].count)
    return;
  const Place<S> place = place_of(a, tile);
  const int first = a.sweep.first + blockIdx.y * a.launch.depth;
  const int last = min(first + a.launch.depth, a.sweep.last);

  // At the tile's top and bottom a thread takes its own row for the neighbour's, closing that face.
  constexpr int ROW = FIELDS<MEDIUM> * CD_WARP;
  Run<S>* const mine = shared_runs<S, MEDIUM>(thread);
  const Run<S>* const before =
      thread < S::LANES ? mine : shared_runs<S, MEDIUM>(thread - S::LANES) + ROW;
  const Run<S>* const after =
      thread >= threads - S::LANES ? mine + ROW : shared_runs<S, MEDIUM>(thread + S::LANES);

  const int lowest = first - S::STEPS, planes = last - first + 2 * S::STEPS;
#pragma unroll 1
  for (int i = 0; i < S::AHEAD; i++) {
    if (i < planes)
      request_patch<S, MEDIUM>(a, place, lowest + i, mine + i * S::ROWS * ROW);
    __pipeline_commit();
  }

  Patch<S> now[S::STEPS] = {};
  Run<S> z_flux[S::STEPS][S::ROWS] = {};
#pragma unroll S::UNROLL
  for (unsigned i = 0; i < planes; i++) {
    const int z = lowest + i;
    Run<S>* const arrived = mine + i % S::AHEAD * S::ROWS * ROW;
    __pipeline_wait_prior(S::AHEAD - 1);
    Patch<S> next;
    CD_UNROLL
    for (int r = 0; r < S::ROWS; r++)
      next.row[r] = shared_row<S, MEDIUM>(arrived + r * ROW);
    if (i + S::AHEAD < planes)
      request_patch<S, MEDIUM>(a, place, z + S::AHEAD, arrived);
    __pipeline_commit();

    CD_UNROLL
    for (int step = 0; step < S::STEPS; step++) {
      Row<S> row_before = {}, row_after = {};
      if (!S::PLANAR) {
        const int shown = ARRIVING_RUNS<S, MEDIUM> * CD_WARP + step * 2 * ROW;
        const int reading = shown + (i & 1) * S::STEPS * 2 * ROW;
        const int writing = shown + (~i & 1) * S::STEPS * 2 * ROW;
        row_before = shared_row<S, MEDIUM>(before + reading);
        row_after = shared_row<S, MEDIUM>(after + reading);
        share_row<S, MEDIUM>(mine + writing, next.row[0]);
        share_row<S, MEDIUM>(mine + writing + ROW, next.row[S::ROWS - 1]);
      }
      const unsigned held = cd_is_held(&a.sweep.grid, 2, z - 1 - step) ? ~0u : place.held_samples;
      const Patch<S> result =
          step_patch<S, LAW, MEDIUM>(&a.coefficients, a.weight[step], now[step], next, row_before,
                                     row_after, held, z_flux[step]);
      now[step] = next;
      next = result;
      // Never taken. Without a branch here ptxas starts all steps at once, and spills registers.
      if (a.sweep.steps == -1 - step)
        __trap();
    }
    if (z - S::STEPS >= first)
      store_patch(a, place, z - S::STEPS, next);
    if (!S::PLANAR)
      __syncthreads();
  }
}

template <class S, cd_law LAW, cd_medium MEDIUM>
void launch_march(const cd_sweep* sweep, const cd_launch* launch, cudaStream_t stream) {
  MarchArguments<S> a = {*sweep,
                         *launch,
                         cd_narrow(&sweep->coefficients),
                         {},
                         planes_from(&sweep->grid, sweep->first - S::STEPS)};
  for (int step = 0; step < sweep->steps; step++)
    memcpy(a.weight[step], a.coefficients.weight, sizeof a.weight[step]);
  march<S, LAW, MEDIUM><<<dim3(launch->blocks[0], launch->blocks[1]), launch->threads,
                          launch->threads * SHARED_RUNS<S, MEDIUM> * sizeof(Run<S>), stream>>>(a);
}

template <class S, cd_law LAW, cd_medium MEDIUM> cd_kernel describe_march() {
  return {(const void*)march<S, LAW, MEDIUM>,
          {S::LANES, S::CELLS, S::PLANAR ? 0 : S::ROWS, S::STEPS, S::STEPS, S::THREADS,
           SHARED_RUNS<S, MEDIUM> * (int)sizeof(Run<S>)},
          launch_march<S, LAW, MEDIUM>};
}

} // namespace
