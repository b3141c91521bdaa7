// The rivals of labels, a square to a thread at a time.
#include "kernels/rivals.h"

#include "backends/cpu/parallel.h"

// What cd_scan_planes found in each of the planes within reach, in a ring.
typedef struct scans {
  real least[CD_MARGINS][CD_SQUARE_ROWS + CD_MARGINS], greatest[CD_MARGINS];
} scans;

// The rows are too short for the processor to foresee.
static void prefetch_plane(const cd_square* square, int plane) {
  const cd_tile_args* on = &square->params->on;
  const int margin = on->reach[square->across], of_line = 64 / sizeof(real);
  const int64_t start =
      cd_fold(&on->grid, square->through, plane) * cd_stride_along(&on->grid, square->through);
  for (int row = -margin; row < square->height + margin; row++)
    for (int x = square->first_x; x < square->last_x + of_line; x += of_line)
      __builtin_prefetch(cd_row_of_labels(square, row) + start + x, 0, 2); // for reading, to L2
}

// A square that follows one in the plane before has one new plane to scan.
static void find_rivals(const cd_square* square, scans* ring, bool follows) {
  const int* reach = square->params->on.reach;
  const int last = reach[square->through], rows = square->height + 2 * reach[square->across];
  cd_find_planes(square);
  for (int plane = follows ? last : -last; plane <= last; plane++) {
    const int slot = (square->plane + last + plane) % (2 * last + 1);
    ring->greatest[slot] = cd_scan_planes(square, plane, plane, ring->least[slot]);
  }
  prefetch_plane(square, square->plane + last + 2);
  real *const least = square->memory->next, greatest = ring->greatest[0];
  memcpy(least, ring->least[0], rows * sizeof *least);
  for (int slot = 1; slot <= 2 * last; slot++) {
    greatest = real_max(ring->greatest[slot], greatest);
    for (int row = 0; row < rows; row++)
      least[row] = real_min(ring->least[slot][row], least[row]);
  }
  cd_find_rivals(square, greatest);
}

void CD_VARIANT_NAME(cd_cpu_find_rivals)(const cd_tile_launch* launch, int threads) {
  enum { TOGETHER = 64 }; // squares, which then find most of their labels in the cache
  const cd_tile_params params = cd_make_tile_params(launch);
  const int64_t count = cd_count_all_squares(&params.on);
  CD_PARALLEL_FOR (group, cd_divide_up(count, TOGETHER), threads, dynamic) {
    _Alignas(64) cd_square_memory memory;
    memset(memory.line, 0, sizeof memory.line); // lanes past the square's width read it too
    scans ring;
    for (int64_t i = group * TOGETHER; i < cd_min(count, (group + 1) * TOGETHER); i++) {
      const cd_square square = cd_square_of(&params, (int)i, &memory);
      find_rivals(&square, &ring,
                  i % TOGETHER > 0 && square.plane > params.on.box.low[square.through]);
    }
  }
}
