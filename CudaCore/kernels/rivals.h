// Blurs the indicator of each label near a square of a plane, and lists the samples where another
// label is about as strong as their own. A label is blurred only in the rows that it reaches, so
// the cost follows how many labels lie near each other, and not how many there are.
//
//            +---------------------+   Each row, with its margins, is blurred through the planes,
//   across ^ |   +-------------+   |   then along x. Last, the rows are blurred across. Every sum
//          | |   | a lane each |   |   has one order, however the image is cut.
//          | |   +-------------+   |
//            +---------------------+   A GPU's warp, or a CPU's thread, takes a square.
//              ---> x
#pragma once

#include "kernels/labels.h"

// A CPU's thread vectorises the loop over all lanes, and a GPU's has one of them. CD_OWN indexes an
// array of the thread's own. A span is as much of a row with its margins as is read at once.
#ifdef __CUDACC__
enum { CD_LANES = 32, CD_OWN_LANES = 1, CD_SPAN = CD_LANES, CD_OWN_SPAN = 1, CD_SQUARE_ROWS = 16 };
#define CD_FIRST_LANE ((int)(threadIdx.x % CD_LANES))
#define CD_EACH_LANE(i) for (int i = CD_FIRST_LANE; i < CD_LANES; i += CD_LANES)
#define CD_EACH_OF_SPAN CD_EACH_LANE
#define CD_OWN(i) 0
#define CD_JOIN_LANES() __syncwarp()
#define CD_SEVERAL_AT_ONCE CD_PRAGMA(unroll 8) // so that their loads overlap
#else
enum {
  CD_LANES = 32,
  CD_OWN_LANES = CD_LANES,
  CD_SPAN = 48,
  CD_OWN_SPAN = CD_SPAN,
  CD_SQUARE_ROWS = 32
};
#define CD_FIRST_LANE 0
#define CD_EACH_LANE(i) CD_VECTOR_LOOP(, i, CD_LANES, CD_LANES)
#define CD_EACH_OF_SPAN(i) CD_VECTOR_LOOP(, i, CD_SPAN, CD_SPAN)
#define CD_OWN(i) (i)
#define CD_JOIN_LANES() ((void)0)
#define CD_SEVERAL_AT_ONCE
#endif

enum { CD_MARGINS = 2 * CD_MOST_LABEL_TAPS };

// What the lanes of a square share. A GPU allocates only the blurred rows that it needs.
typedef struct cd_square_memory {
  real rivals[CD_SQUARE_ROWS][CD_RIVALS][CD_LANES];
  float strengths[CD_SQUARE_ROWS][CD_RIVALS][CD_LANES], own[CD_SQUARE_ROWS][CD_LANES];
  int64_t planes[CD_MARGINS];             // where those within reach start in the field
  real next[CD_SQUARE_ROWS + CD_MARGINS]; // by row, the least label that is still to be blurred
  float line[CD_LANES + CD_MARGINS + CD_SPAN];
  float blurred[CD_SQUARE_ROWS + CD_MARGINS][CD_LANES];
} cd_square_memory;

typedef struct cd_square {
  const cd_tile_params* params;
  cd_square_memory* memory;
  int across, through; // axes
  int x, row, plane;   // of its corner
  int width, height;
  int first_x, last_x; // of a row with its margins, within the grid
} cd_square;

static inline CD_HOST_DEVICE int64_t cd_count_squares(const cd_tile_args* on, int axis) {
  const int side = axis == 0 ? CD_LANES : axis == cd_axis_across(&on->grid, 0) ? CD_SQUARE_ROWS : 1;
  return cd_max(cd_divide_up(cd_box_size(&on->box, axis), side), 1); // no launch is empty
}

static inline int64_t cd_count_all_squares(const cd_tile_args* on) {
  return cd_count_squares(on, 0) * cd_count_squares(on, 1) * cd_count_squares(on, 2);
}

// Those that follow each other lie in neighbouring planes, and so read mostly the same labels.
CD_FORMULA cd_square cd_square_of(const cd_tile_params* params, int number,
                                  cd_square_memory* memory) {
  const cd_tile_args* on = &params->on;
  const int across = cd_axis_across(&on->grid, 0), through = 3 - across;
  const int planes = (int)cd_count_squares(on, through), columns = (int)cd_count_squares(on, 0);
  const int x = (int)on->box.low[0] + number / planes % columns * CD_LANES;
  const int row = (int)on->box.low[across] + number / planes / columns * CD_SQUARE_ROWS;
  const int width = (int)cd_min(CD_LANES, on->box.high[0] - x);
  const cd_square square = {params,
                            memory,
                            across,
                            through,
                            x,
                            row,
                            (int)on->box.low[through] + number % planes,
                            width,
                            (int)cd_min(CD_SQUARE_ROWS, on->box.high[across] - row),
                            (int)cd_max(x - on->reach[0], 0),
                            (int)cd_min(x + width + on->reach[0], on->grid.size[0])};
  return square;
}

// In any plane, the start of a row that is counted from the square's corner. The grid's ends are
// mirrors. Lanes may read past a row's end, into the next row or the gap after the field.
CD_FORMULA const real* cd_row_of_labels(const cd_square* self, int row) {
  const cd_tile_args* on = &self->params->on;
  return cd_field_of_labels(on, CD_LABELS_FIELD) +
         cd_fold(&on->grid, self->across, self->row + row) *
             cd_stride_along(&on->grid, self->across);
}

// Counted from the square's.
CD_FORMULA int64_t cd_start_of_plane(const cd_square* self, int plane) {
  return self->memory->planes[CD_MARGINS / 2 + plane];
}

CD_FORMULA float cd_label_tap(const cd_square* self, int axis, int distance) {
  return (float)self->params->numbers.label_taps[axis][distance < 0 ? -distance : distance];
}

CD_FORMULA real cd_least_of_span(const real own[CD_OWN_SPAN]) {
  real least = INFINITY;
  CD_VECTOR_LOOP(reduction(min : least), i, CD_OWN_SPAN, CD_OWN_SPAN)
  least = real_min(own[i], least);
#ifdef __CUDACC__
  for (int distance = CD_LANES / 2; distance > 0; distance /= 2)
    least = real_min(least, __shfl_xor_sync(~0u, least, distance));
#endif
  return least;
}

CD_FORMULA void cd_find_planes(const cd_square* self) {
  const cd_tile_args* on = &self->params->on;
  const int axis = self->through, reach = on->reach[axis];
  for (int plane = CD_FIRST_LANE - reach; plane <= reach; plane += CD_LANES / CD_OWN_LANES)
    self->memory->planes[CD_MARGINS / 2 + plane] =
        cd_fold(&on->grid, axis, self->plane + plane) * cd_stride_along(&on->grid, axis);
  CD_JOIN_LANES();
}

// ---- Blurring -----------------------------------------------------------------------------------

// Finds each row's least label in some planes. Returns the greatest label of all.
CD_FORMULA real cd_scan_planes(const cd_square* self, int first, int last, real* least_of_rows) {
  const int margin = self->params->on.reach[self->across];
  real minus_greatest[CD_OWN_SPAN];
  CD_EACH_OF_SPAN(i) minus_greatest[CD_OWN(i)] = INFINITY;
  for (int row = 0; row < self->height + 2 * margin; row++) {
    real least[CD_OWN_SPAN];
    CD_EACH_OF_SPAN(i) least[CD_OWN(i)] = INFINITY;
    const real* const start = cd_row_of_labels(self, row - margin);
    for (int x = self->first_x; x < self->last_x; x += CD_SPAN) {
      CD_SEVERAL_AT_ONCE
      for (int plane = first; plane <= last; plane++) {
        const real* const labels = start + cd_start_of_plane(self, plane) + x;
        CD_EACH_OF_SPAN(i) {
          const real label = labels[i] + (x + i < self->last_x ? 0 : NAN);
          least[CD_OWN(i)] = real_min(label, least[CD_OWN(i)]);
          minus_greatest[CD_OWN(i)] = real_min(-label, minus_greatest[CD_OWN(i)]);
        }
      }
    }
    const real of_row = cd_least_of_span(least);
    if (CD_FIRST_LANE == 0)
      least_of_rows[row] = of_row;
  }
  CD_JOIN_LANES();
  return -cd_least_of_span(minus_greatest);
}

// Blurs a label's indicator into the line, and returns the row's next greater label.
CD_FORMULA real cd_blur_through(const cd_square* self, int row, real label) {
  const cd_tile_args* on = &self->params->on;
  const int reach = on->reach[self->through], start = self->x - on->reach[0];
  const real* const in_any_plane = cd_row_of_labels(self, row);
  float* const line = self->memory->line;
  real next[CD_OWN_SPAN];
  CD_EACH_OF_SPAN(i) next[CD_OWN(i)] = INFINITY;
  for (int x = self->first_x; x < self->last_x; x += CD_SPAN) {
    float sums[CD_OWN_SPAN];
    real above[CD_OWN_SPAN];
    CD_EACH_OF_SPAN(i) sums[CD_OWN(i)] = 0, above[CD_OWN(i)] = INFINITY;
    CD_SEVERAL_AT_ONCE
    for (int plane = -reach; plane <= reach; plane++) {
      const real* const labels = in_any_plane + cd_start_of_plane(self, plane) + x;
      const float tap = cd_label_tap(self, self->through, plane);
      CD_EACH_OF_SPAN(i) {
        sums[CD_OWN(i)] += labels[i] == label ? tap : 0;
        above[CD_OWN(i)] = real_min(labels[i] + (labels[i] > label ? 0 : NAN), above[CD_OWN(i)]);
      }
    }
    CD_EACH_OF_SPAN(i) {
      line[x - start + i] = sums[CD_OWN(i)];
      next[CD_OWN(i)] =
          real_min(x + i < self->last_x ? above[CD_OWN(i)] : INFINITY, next[CD_OWN(i)]);
    }
  }
  CD_JOIN_LANES();
  const int length = self->width + 2 * on->reach[0];
  if (self->last_x - self->first_x < length)
    for (int at = CD_FIRST_LANE; at < length; at += CD_LANES / CD_OWN_LANES)
      if (start + at < self->first_x || start + at >= self->last_x)
        line[at] = line[cd_fold(&on->grid, 0, start + at) - start];
  CD_JOIN_LANES();
  return cd_least_of_span(next);
}

// `to` gets the sum of the taps from `first` to `last`, each times the values so many steps from
// the centre.
CD_FORMULA void cd_sum_taps(const cd_square* self, int axis, int first, int last,
                            const float* centre, int64_t step, float to[CD_OWN_LANES]) {
  CD_EACH_LANE(i) to[CD_OWN(i)] = 0;
  for (int distance = first; distance <= last; distance++) {
    const float tap = cd_label_tap(self, axis, distance);
    CD_EACH_LANE(i) to[CD_OWN(i)] = cd_fmaf(tap, centre[distance * step + i], to[CD_OWN(i)]);
  }
}

// Labels come in ascending order, so the least wins a tie.
CD_FORMULA void cd_offer_label(const cd_square* self, int row, real label,
                               const float blurred[CD_OWN_LANES]) {
  const real* const labels = cd_row_of_labels(self, row) + cd_start_of_plane(self, 0) + self->x;
  float* const own = self->memory->own[row];
  float(*const strengths)[CD_LANES] = self->memory->strengths[row];
  real(*const rivals)[CD_LANES] = self->memory->rivals[row];
  CD_EACH_LANE(i) {
    const float strength = labels[i] == label ? 0 : blurred[CD_OWN(i)];
    const float first = strengths[0][i], second = strengths[1][i];
    const real first_rival = rivals[0][i], second_rival = rivals[1][i];
    own[i] += blurred[CD_OWN(i)] - strength;
    strengths[0][i] = strength > first ? strength : first;
    strengths[1][i] = strength > first ? first : strength > second ? strength : second;
    rivals[0][i] = strength > first ? label : first_rival;
    rivals[1][i] = strength > first ? first_rival : strength > second ? label : second_rival;
  }
}

// Returns the next greater label.
CD_FORMULA real cd_blur_label(const cd_square* self, real label) {
  cd_square_memory* memory = self->memory;
  const int along = self->params->on.reach[0], margin = self->params->on.reach[self->across];
  int first = INT32_MAX, last = 0; // of the rows that hold it
  real following = INFINITY;
  float sums[CD_OWN_LANES];
  for (int row = 0; row < self->height + 2 * margin; row++) {
    real next = memory->next[row];
    CD_EACH_LANE(i) sums[CD_OWN(i)] = 0;
    if (next == label) {
      first = row < first ? row : first, last = row;
      next = cd_blur_through(self, row - margin, label);
      cd_sum_taps(self, 0, -along, along, memory->line + along, 1, sums);
      if (CD_FIRST_LANE == 0)
        memory->next[row] = next;
      CD_JOIN_LANES();
    }
    CD_EACH_LANE(i) memory->blurred[row][i] = sums[CD_OWN(i)];
    following = real_min(next, following);
  }
  for (int row = (int)cd_max(first - 2 * margin, 0); row <= last && row < self->height; row++) {
    const int centre = row + margin;
    cd_sum_taps(self, self->across, (int)cd_max(first - centre, -margin),
                (int)cd_min(last - centre, margin),
                (const float*)memory->blurred + centre * (int64_t)CD_LANES, CD_LANES, sums);
    cd_offer_label(self, row, label, sums);
  }
  return following;
}

// ---- Listing ------------------------------------------------------------------------------------

// A wall has no strength of its own.
CD_FORMULA bool cd_has_rival(const cd_square* self, int row, int lane, float least_ratio) {
  const float own = self->memory->own[row][lane];
  return (lane < self->width) & (own > 0) &
         (self->memory->strengths[row][0][lane] > least_ratio * own);
}

CD_FORMULA void cd_list_rivalries(const cd_square* self, float least_ratio) {
  const cd_tile_args* on = &self->params->on;
  const cd_square_memory* memory = self->memory;
  unsigned count = 0;
  for (int row = 0; row < self->height; row++)
    for (int lane = CD_FIRST_LANE; lane < CD_FIRST_LANE + CD_OWN_LANES; lane++)
      count += cd_has_rival(self, row, lane, least_ratio);
  if (count == 0)
    return;
  cd_rivalry* next = (cd_rivalry*)cd_records(on) + cd_add_records(on, count);
  for (int row = 0; row < self->height; row++)
    for (int lane = CD_FIRST_LANE; lane < CD_FIRST_LANE + CD_OWN_LANES; lane++) {
      if (!cd_has_rival(self, row, lane, least_ratio))
        continue;
      const real* const label =
          cd_row_of_labels(self, row) + cd_start_of_plane(self, 0) + self->x + lane;
      next->place = label - cd_field_of_labels(on, CD_LABELS_FIELD);
      next->label = *label;
      for (int rank = 0; rank < CD_RIVALS; rank++) {
        const float ratio = memory->strengths[row][rank][lane] / memory->own[row][lane];
        next->rivals[rank] = ratio > 0 ? memory->rivals[row][rank][lane] : next->label;
        next->leads[rank] = ratio > 0 ? logf(ratio) : -FLT_MAX;
      }
      next++;
    }
}

// The memory's `next` must hold each row's least label, over all planes within reach. With `adds`,
// it also lists rivals that are weaker than a sample's own label.
CD_FORMULA void cd_find_rivals(const cd_square* self, real greatest) {
  const float within_reach = 0.1F; // of a bias: weaker rivals seldom win
  const cd_tile_args* on = &self->params->on;
  cd_square_memory* memory = self->memory;
  real label = greatest;
  for (int row = 0; row < self->height + 2 * on->reach[self->across]; row++)
    label = real_min(memory->next[row], label);
  if (label == greatest)
    return;
  for (int row = 0; row < self->height; row++)
    CD_EACH_LANE(i) {
      memory->own[row][i] = memory->strengths[row][0][i] = memory->strengths[row][1][i] = 0;
      memory->rivals[row][0][i] = memory->rivals[row][1][i] = 0;
    }
  while (label < INFINITY)
    label = cd_blur_label(self, label);
  cd_list_rivalries(self, on->adds ? within_reach : 1);
}
