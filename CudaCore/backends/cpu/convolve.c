// A convolution along one axis, as a product of a band matrix and a panel of lines.
//
// A thread copies its panel into scratch memory with the lines side by side, whichever axis they
// run along. Each output adds its taps in the order of their positions. The zeros that pad the taps
// add nothing, so the bits do not depend on where a panel lies.
#include "backends/cpu/parallel.h"

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX2__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif
// This file alone is compiled with contraction, since a vector has no other fused multiply-add.
typedef real vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

enum {
  ROWS = 6, // outputs of the inner loop, whose sums of two vectors each fill the registers
  BLOCK = 2 * VECTOR_BYTES / (int)sizeof(real),
  LINES = 256 / (int)sizeof(real),
  PITCH = LINES + 64 / (int)sizeof(real), // odd in cache lines, so that positions use every set
  OUTPUTS = 86 * ROWS,
  INPUTS = 1024
};

typedef real position[PITCH];

typedef struct panel {
  const cd_slab* slab;
  int axis, lines;
  int64_t line_start[LINES];
  bool side_by_side; // in the field too
} panel;

static void add_block(const real* taps, const real* input, int count, real* sums) {
  vector sum[ROWS][2];
  CD_UNROLL
  for (int i = 0; i < 2 * ROWS; i++)
    sum[i / 2][i % 2] = ((vector*)(sums + (int64_t)(i / 2) * PITCH))[i % 2];
  for (int k = 0; k < count; k++, input += PITCH) {
    const vector left = ((const vector*)input)[0], right = ((const vector*)input)[1];
    CD_UNROLL
    for (int row = 0; row < ROWS; row++) {
      sum[row][0] += taps[k - row] * left;
      sum[row][1] += taps[k - row] * right;
    }
  }
  CD_UNROLL
  for (int i = 0; i < 2 * ROWS; i++)
    ((vector*)(sums + (int64_t)(i / 2) * PITCH))[i % 2] = sum[i / 2][i % 2];
}

// Along x and y an index past an end is folded; along z it also finds its place in the ring.
static void find_offsets(const panel* self, int first, int count, int64_t* offsets) {
  for (int k = 0; k < count; k++)
    offsets[k] = cd_offset_along(&self->slab->grid, self->axis, first + k);
}

static void load(const panel* self, int first, int count, position* to) {
  const real* from = self->slab->from;
  const int64_t ahead = 8; // positions; the hardware does not prefetch across pages
  int64_t offsets[INPUTS];
  find_offsets(self, first, count, offsets);
  if (self->side_by_side)
    for (int k = 0; k < count; k++) {
      const real* const later = from + self->line_start[0] + offsets[cd_min(k + ahead, count - 1)];
      for (int line = 0; line < self->lines; line += 64 / sizeof(real))
        __builtin_prefetch(later + line);
      memcpy(to[k], from + self->line_start[0] + offsets[k], self->lines * sizeof(real));
    }
  else
    for (int line = 0; line < self->lines; line++)
      for (int k = 0; k < count; k++)
        to[k][line] = from[self->line_start[line] + offsets[k]];
}

static void store(const panel* self, int first, int count, position* from) {
  real* to = self->slab->to;
  int64_t offsets[OUTPUTS];
  find_offsets(self, first, count, offsets);
  if (self->side_by_side)
    for (int k = 0; k < count; k++)
      memcpy(to + self->line_start[0] + offsets[k], from[k], self->lines * sizeof(real));
  else
    for (int line = 0; line < self->lines; line++)
      for (int k = 0; k < count; k++)
        to[self->line_start[line] + offsets[k]] = from[k][line];
}

static void convolve_panel(const panel* self, const cd_convolution* convolution, int first,
                           int count, position* scratch) {
  const int radius = convolution->radius, end = first + count + radius;
  const real* const centre = (const real*)self->slab->table + convolution->first_tap + radius;
  position *const sums = scratch, *const input = scratch + OUTPUTS;
  memset(sums, 0, cd_round_up(count, ROWS) * sizeof *sums);
  for (int start = first - radius; start < end; start += INPUTS) {
    const int stop = (int)cd_min(start + INPUTS, end);
    load(self, start, stop - start, input);
    for (int line = 0; line < self->lines; line += BLOCK)
      for (int output = first; output < first + count; output += ROWS) {
        const int low = (int)cd_max(start, output - radius);
        const int high = (int)cd_min(stop, output + ROWS + radius);
        if (low < high)
          add_block(centre + (low - output), &input[low - start][line], high - low,
                    &sums[output - first][line]);
      }
  }
  store(self, first, count, sums);
}

void CD_VARIANT_NAME(cd_cpu_convolve)(cd_stencil stencil, const cd_stage* stage,
                                      const cd_slab* slab, int threads, char* scratch) {
  (void)stencil;
  _Static_assert((OUTPUTS + INPUTS) * sizeof(position) <= CD_SCRATCH_BYTES, "a panel must fit");
  const int axis = stage->convolution.axis, across = cd_axis_across(&slab->grid, axis);
  int64_t shape[3] = {1, 1, 1};
  shape[axis] = OUTPUTS;
  shape[across] = LINES;
  const cd_chunks panels = cd_cut_by_shape(cd_slab_box(slab), shape);
  CD_PARALLEL_FOR (i, panels.count, threads, guided) {
    const cd_box box = cd_chunk_of(&panels, i);
    const int other = 3 - axis - across;
    panel self = {slab, axis, (int)cd_box_size(&box, across), .side_by_side = across == 0};
    for (int line = 0; line < self.lines; line++)
      self.line_start[line] = cd_offset_along(&slab->grid, across, (int)box.low[across] + line) +
                              cd_offset_along(&slab->grid, other, (int)box.low[other]);
    convolve_panel(&self, &stage->convolution, (int)box.low[axis], (int)cd_box_size(&box, axis),
                   (position*)cd_scratch_of_thread(scratch));
  }
}
