// A convolution along one axis, as a product of a band matrix and a panel of lines.
//
//              LINES, a few to a lane
//            +------------------------+
//   RUN      | warp 0                 |   A block's sums stay in registers while its inputs pass
//   outputs  | warp 1                 |   through shared memory, OUTPUTS positions at a time, with
//   a warp   | ...                    |   the lines side by side whichever axis they run along.
//            +------------------------+
//
// Each output adds its taps in the order of their positions. The zeros that pad the taps add
// nothing, so the bits do not depend on where a panel lies.
#include "backends/cuda/indexing.cuh"

#include <cuda_pipeline_primitives.h>

namespace {

constexpr int THREADS = CD_CONVOLUTION_THREADS, RUN = 16, OUTPUTS = RUN * THREADS / CD_WARP;
constexpr int OWN_LINES = WIDEST_RUN, LINES = OWN_LINES * CD_WARP;
constexpr int BLOCKS = CD_REAL_BITS == 32 ? 4 : 3; // on a multiprocessor, which limits registers
static_assert(2 * RUN - 1 <= CD_TAP_PADDING, "a run reads this far past the taps");

struct Arguments {
  cd_grid grid;
  const real *from, *taps;
  real* to;
  int radius;
  int axes[3];       // the convolution's, the one across it, and the last
  int low[3];        // of the slab, along those
  int length, width; // along the first two
  int64_t lines;
  unsigned panels_along;
};

struct Panel {
  real samples[OUTPUTS][LINES + 1]; // padded, so that a column lies in all banks
  int64_t line_start[LINES], offset[OUTPUTS];
};

// Calls visit(position, line) on all of a panel, with a warp on neighbours in memory.
template <bool ALONG_X, class Visit> __device__ void share_out(Visit visit) {
  constexpr int NEIGHBOURS = ALONG_X ? OUTPUTS : LINES, AT_ONCE = THREADS / NEIGHBOURS;
  const int near = threadIdx.x % NEIGHBOURS;
#pragma unroll 16
  for (int i = 0; i < OUTPUTS * LINES / THREADS; i++) {
    const int far = i * AT_ONCE + (AT_ONCE > 1 ? threadIdx.x / NEIGHBOURS : 0);
    visit(ALONG_X ? near : far, ALONG_X ? far : near);
  }
}

// Positions from `end` on may hold anything, so the one before stands in. They meet zeros alone.
__device__ void find_offsets(const Arguments& arguments, Panel& panel, int first, int end) {
  if (threadIdx.x < OUTPUTS)
    panel.offset[threadIdx.x] =
        cd_offset_along(&arguments.grid, arguments.axes[0], min(first + (int)threadIdx.x, end - 1));
  __syncthreads();
}

// `taps` points at the one that joins the run's first input and its first output.
__device__ void add_run(const real* taps, const real (*inputs)[LINES + 1],
                        real (&sums)[RUN][OWN_LINES]) {
  real tap[2 * RUN - 1];
  CD_UNROLL
  for (int i = 0; i < 2 * RUN - 1; i++)
    tap[i] = __ldg(taps + i - (RUN - 1));
  CD_UNROLL
  for (int k = 0; k < RUN; k++) {
    CD_UNROLL
    for (int line = 0; line < OWN_LINES; line++) {
      const real input = inputs[k][line * CD_WARP + threadIdx.x % CD_WARP];
      CD_UNROLL
      for (int output = 0; output < RUN; output++)
        sums[output][line] = real_fma(tap[RUN - 1 + k - output], input, sums[output][line]);
    }
  }
}

template <bool ALONG_X>
__global__ void __launch_bounds__(THREADS, BLOCKS)
    convolve(const __grid_constant__ Arguments arguments) {
  __shared__ Panel panel;
  const int before = blockIdx.x % arguments.panels_along * OUTPUTS;
  const int first = arguments.low[0] + before, count = min(OUTPUTS, arguments.length - before);
  const int64_t first_line = (int64_t)(blockIdx.x / arguments.panels_along) * LINES;
  const int lines = (int)cd_min(LINES, arguments.lines - first_line);
  if (threadIdx.x < LINES) {
    const int64_t line = first_line + min((int)threadIdx.x, lines - 1);
    panel.line_start[threadIdx.x] = cd_offset_along(&arguments.grid, arguments.axes[1],
                                                    arguments.low[1] + line % arguments.width) +
                                    cd_offset_along(&arguments.grid, arguments.axes[2],
                                                    arguments.low[2] + line / arguments.width);
  }

  const int own = threadIdx.x / CD_WARP * RUN, span = 2 * arguments.radius;
  real sums[RUN][OWN_LINES] = {};
  for (int start = 0; start < count + span; start += OUTPUTS) {
    find_offsets(arguments, panel, first - arguments.radius + start,
                 first + count + arguments.radius);
    share_out<ALONG_X>([&](int k, int line) {
      __pipeline_memcpy_async(&panel.samples[k][line],
                              arguments.from + panel.line_start[line] + panel.offset[k],
                              sizeof(real));
    });
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    const int end = own < count ? min(OUTPUTS, own + RUN + span - start) : 0;
#pragma unroll 1
    for (int k = max(0, own - start); k < end; k += RUN)
      add_run(arguments.taps + (start + k - own), panel.samples + k, sums);
  }

  find_offsets(arguments, panel, first, first + count);
  CD_UNROLL
  for (int i = 0; i < RUN * OWN_LINES; i++)
    panel.samples[own + i % RUN][i / RUN * CD_WARP + threadIdx.x % CD_WARP] =
        sums[i % RUN][i / RUN];
  __syncthreads();
  share_out<ALONG_X>([&](int k, int line) {
    if (k < count && line < lines)
      arguments.to[panel.line_start[line] + panel.offset[k]] = panel.samples[k][line];
  });
}

} // namespace

extern "C" void CD_REAL_NAME(cd_launch_convolution)(const cd_convolution* convolution,
                                                    const cd_slab* slab, cudaStream_t stream) {
  const cd_box box = cd_slab_box(slab);
  const int axis = convolution->axis, across = cd_axis_across(&slab->grid, axis);
  const int last = 3 - axis - across;
  const Arguments arguments = {slab->grid,
                               (const real*)slab->from,
                               (const real*)slab->table + convolution->first_tap,
                               (real*)slab->to,
                               convolution->radius,
                               {axis, across, last},
                               {(int)box.low[axis], (int)box.low[across], (int)box.low[last]},
                               (int)cd_box_size(&box, axis),
                               (int)cd_box_size(&box, across),
                               cd_box_size(&box, across) * cd_box_size(&box, last),
                               (unsigned)cd_divide_up(cd_box_size(&box, axis), OUTPUTS)};
  // Panels that share inputs follow each other, and so meet in the L2 cache.
  const unsigned blocks = arguments.panels_along * cd_divide_up(arguments.lines, LINES);
  (axis == 0 ? convolve<true> : convolve<false>)<<<blocks, THREADS, 0, stream>>>(arguments);
}
