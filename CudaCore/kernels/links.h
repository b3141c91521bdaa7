// Links: each sample x exchanges w / 2 times the difference with x + e and with x - e, for each
// term of its tensor.
//
// In working memory the weights come first, a field each. Then each corner of the simplex but the
// last has a field of words, with its offset from the last and whether two of the links are open:
//
//   bit  31 | 30 ... 27                  | 26 ... 18 | 17 ... 9 | 8 ... 0
//           | ahead and behind, for two  | z + 256   | y + 256  | x + 256
#pragma once

#include "kernels/selling.h"
#include "kernels/strip.h"

#include <stdlib.h>

enum {
  CD_OFFSET_BITS = 9,
  CD_OFFSET_BIAS = CDIFF_MAX_REACH + 1,
  CD_FIRST_FLAG = 3 * CD_OFFSET_BITS
};

// The bit of a word that is set if a link is open on a side: 0 ahead, 1 behind.
CD_FORMULA real_bits cd_flag_of(int link, int side) {
  return (real_bits)1 << (CD_FIRST_FLAG + link % 2 * 2 + side);
}

CD_FORMULA bool cd_is_open(const real_bits words[3], int link, int side) {
  return (words[link / 2] & cd_flag_of(link, side)) != 0;
}

CD_FORMULA int cd_corner_along(bool planar, const real_bits words[3], int corner, int axis) {
  if (corner == cd_dimensions(planar) || (planar && axis == 1))
    return CD_OFFSET_BIAS;
  return (int)(words[corner] >> CD_OFFSET_BITS * axis & ((1 << CD_OFFSET_BITS) - 1));
}

CD_FORMULA int cd_link_along(bool planar, const real_bits words[3], int link, int axis) {
  return cd_corner_along(planar, words, cd_edge_start(planar, link), axis) -
         cd_corner_along(planar, words, cd_edge_end(planar, link), axis);
}

// ---- Making links -------------------------------------------------------------------------------

// The simplices of a strip, as a structure of arrays.
typedef struct cd_simplices {
  real weights[6][CD_STRIP], tolerance[CD_STRIP];
  real_bits corners[4][CD_STRIP];
} cd_simplices;

CD_FORMULA cd_simplex cd_get_simplex(bool planar, const cd_simplices* all, int i) {
  cd_simplex simplex = {{0}, {0}};
  CD_UNROLL
  for (int n = 0; n < cd_link_count(planar); n++)
    simplex.weights[n] = all->weights[n][i];
  CD_UNROLL
  for (int n = 0; n <= cd_dimensions(planar); n++)
    simplex.corners[n] = all->corners[n][i];
  return simplex;
}

CD_FORMULA void cd_put_simplex(bool planar, cd_simplices* all, int i, const cd_simplex* simplex) {
  CD_UNROLL
  for (int n = 0; n < cd_link_count(planar); n++)
    all->weights[n][i] = simplex->weights[n];
  CD_UNROLL
  for (int n = 0; n <= cd_dimensions(planar); n++)
    all->corners[n][i] = simplex->corners[n];
}

CD_FORMULA void cd_put_tensor(bool planar, cd_simplices* all, int i, const cd_tensor* t,
                              const real closeness[3]) {
  const cd_simplex simplex = cd_start_simplex(planar, t, closeness);
  cd_put_simplex(planar, all, i, &simplex);
  all->tolerance[i] = cd_tolerance_of(planar, &simplex);
}

CD_FORMULA real_bits cd_flip_one(bool planar, cd_simplices* all, int i) {
  cd_simplex simplex = cd_get_simplex(planar, all, i);
  const bool changed = cd_flip_simplex(planar, &simplex, all->tolerance[i], CDIFF_MAX_REACH);
  cd_put_simplex(planar, all, i, &simplex);
  return changed;
}

// Whether the line from a sample to one at an offset touches the cell of a wall, if only at a
// corner.
CD_FORMULA bool cd_is_blocked(const real* value, const cd_grid* grid, const int offset[3]) {
  // When the line next leaves a cell along each axis, and when it ends, scaled to whole numbers.
  int next[3], period[3], end = 2;
  int64_t step[3];
  CD_FOR_AXES(axis, false) end *= (int)cd_max(abs(offset[axis]), 1);
  CD_FOR_AXES(axis, false) {
    period[axis] = offset[axis] != 0 ? end / abs(offset[axis]) : 2 * end;
    next[axis] = period[axis] / 2;
    step[axis] = offset[axis] < 0 ? -cd_stride_along(grid, axis) : cd_stride_along(grid, axis);
  }
  for (int now; (now = (int)cd_min(next[0], cd_min(next[1], next[2]))) < end;) {
    const int axes = (next[0] == now) | (next[1] == now) << 1 | (next[2] == now) << 2;
    for (int some = axes; some != 0; some = (some - 1) & axes)
      if (isnan(value[(some & 1 ? step[0] : 0) + (some & 2 ? step[1] : 0) +
                      (some & 4 ? step[2] : 0)]))
        return true;
    CD_FOR_AXES(axis, false) {
      value += axes >> axis & 1 ? step[axis] : 0;
      next[axis] += axes >> axis & 1 ? period[axis] : 0;
    }
  }
  return false;
}

CD_FORMULA void cd_get_words(bool planar, const cd_strip* strip, int links, int i,
                             real_bits words[3]) {
  CD_UNROLL
  for (int n = 0; n < cd_dimensions(planar); n++)
    words[n] = cd_words(strip, links + cd_link_count(planar) + n)[CD_AT(i)];
}

CD_FORMULA void cd_put_words(bool planar, const cd_strip* strip, int links, int i,
                             const real_bits words[3]) {
  CD_UNROLL
  for (int n = 0; n < cd_dimensions(planar); n++)
    cd_words(strip, links + cd_link_count(planar) + n)[CD_AT(i)] = words[n];
}

// Scans for walls within reach of a strip. If that would take longer than following the links, it
// answers true.
CD_FORMULA bool cd_may_meet_walls(const cd_strip* strip, const int reach[3]) {
  const int most_looks = CD_APART == 1 ? 400 : 30; // a sample; a CPU vectorises them
  const cd_grid* grid = &strip->params->on.grid;
  int low[3], high[3], looks = 1;
  CD_FOR_AXES(axis, false) {
    const int length = axis == 0 ? (strip->count - 1) * CD_APART + 1 : 1;
    low[axis] = (int)cd_max(-reach[axis], -strip->at[axis]);
    high[axis] = (int)cd_min(length + reach[axis], grid->size[axis] - strip->at[axis]);
    looks *= high[axis] - low[axis];
  }
  int found = looks > most_looks * strip->count;
  for (int z = low[2]; z < high[2] && !found; z++)
    for (int y = low[1]; y < high[1]; y++) {
      const real* const row =
          cd_reals(strip, strip->params->on.with) + (z * grid->plane + (int64_t)y * grid->pitch);
      for (int x = low[0]; x < high[0]; x++)
        found |= isnan(row[x]);
    }
  return found;
}

CD_FORMULA void cd_close_at_walls(bool planar, const cd_strip* strip, int i) {
  const cd_tile_args* on = &strip->params->on;
  const real* const value = cd_reals(strip, on->with) + CD_AT(i);
  real_bits words[3] = {0};
  cd_get_words(planar, strip, on->to, i, words);
  CD_UNROLL
  for (int link = 0; link < cd_link_count(planar); link++)
    for (int side = 0; side < 2; side++) {
      int offset[3];
      CD_FOR_AXES(axis, false)
      offset[axis] = (1 - 2 * side) * cd_link_along(planar, words, link, axis);
      if (cd_is_open(words, link, side) && cd_is_blocked(value, &on->grid, offset))
        words[link / 2] &= ~cd_flag_of(link, side);
    }
  cd_put_words(planar, strip, on->to, i, words);
}

typedef struct cd_extent {
  int reach[3];
  bool is_too_far;
} cd_extent;

// Opens the links that have a weight and stay in the grid.
CD_FORMULA cd_extent cd_store_links(bool planar, const cd_strip* strip, const cd_simplices* all,
                                    int i) {
  const cd_tile_args* on = &strip->params->on;
  const cd_simplex simplex = cd_get_simplex(planar, all, i);
  cd_extent extent = {{0}, !cd_is_obtuse(planar, &simplex, all->tolerance[i])};
  real_bits words[3] = {0};
  CD_UNROLL
  for (int n = 0; n < cd_dimensions(planar); n++) {
    const real_bits lanes = simplex.corners[n] - simplex.corners[cd_dimensions(planar)] +
                            (real_bits)CD_OFFSET_BIAS * CD_EVERY_LANE;
    CD_FOR_AXES(axis, false)
    words[n] |= (lanes >> CD_LANE * axis & ((1 << CD_OFFSET_BITS) - 1)) << CD_OFFSET_BITS * axis;
  }
  CD_UNROLL
  for (int link = 0; link < cd_link_count(planar); link++) {
    const bool counts = simplex.weights[link] > 0;
    bool ahead = counts, behind = counts;
    CD_FOR_AXES(axis, planar) {
      const int along = counts ? cd_link_along(planar, words, link, axis) : 0;
      const int at = strip->at[axis] + (axis == 0 ? CD_AT(i) : 0);
      ahead &= (unsigned)(at + along) < (unsigned)on->grid.size[axis];
      behind &= (unsigned)(at - along) < (unsigned)on->grid.size[axis];
      extent.reach[axis] = abs(along) > extent.reach[axis] ? abs(along) : extent.reach[axis];
    }
    words[link / 2] |= (ahead ? cd_flag_of(link, 0) : 0) | (behind ? cd_flag_of(link, 1) : 0);
    cd_reals(strip, on->to + link)[CD_AT(i)] = simplex.weights[link];
  }
  cd_put_words(planar, strip, on->to, i, words);
  return extent;
}

// Makes the links at `to`, between the walls of the field `with`. A wall's own tensor must be 0.
CD_FORMULA void cd_link(bool planar, const cd_strip* strip, cd_simplices* all) {
  for (real_bits changed = 1; changed != 0;) {
    changed = 0;
    CD_EACH_REDUCING(reduction(| : changed), i, strip) changed |= cd_flip_one(planar, all, i);
  }
  int x = 0, y = 0, z = 0, too_far = 0;
  CD_EACH_REDUCING(reduction(max : x, y, z, too_far), i, strip) {
    const cd_extent extent = cd_store_links(planar, strip, all, i);
    x = extent.reach[0] > x ? extent.reach[0] : x;
    y = extent.reach[1] > y ? extent.reach[1] : y;
    z = extent.reach[2] > z ? extent.reach[2] : z;
    const int from_the_end = extent.is_too_far ? CD_STRIP - i : 0;
    too_far = from_the_end > too_far ? from_the_end : too_far;
  }
  cd_note(strip, CD_REACH, x);
  cd_note(strip, CD_REACH + 1, y);
  cd_note(strip, CD_REACH + 2, z);
  if (too_far != 0)
    cd_note_place(strip, CD_TOO_FAR, CD_STRIP - too_far);
  const int reach[3] = {x, y, z};
  if (strip->params->on.walls && cd_may_meet_walls(strip, reach))
    for (int i = 0; i < strip->count; i++)
      cd_close_at_walls(planar, strip, i);
}

// ---- Using links --------------------------------------------------------------------------------
//
// CD_SCATTER_FLOWS and CD_SCATTER_WEIGHTS take the links at `with` and the values `from`, and add
// to the whole numbers in `to`. The factor turns a weight, or a flow, into whole numbers.

// The flow from a link's end to its start. It is rounded toward 0, so it makes no new extreme.
CD_FORMULA real_bits cd_flow(real rate, real start, real end) {
  const real flow = rate * (end - start);
  return (real_bits)(real_signed_bits)(isnan(flow) ? 0 : flow);
}

// A link's weight, for both of its ends. It is rounded up, so no step comes out too long.
CD_FORMULA real_bits cd_rounded_weight(real rate) {
  const real_signed_bits whole = (real_signed_bits)rate;
  return (real_bits)(whole + ((real)whole < rate));
}

// Finds the greatest of the sums of weights in `from`.
CD_FORMULA void cd_max_weight_sum(const cd_strip* strip) {
  const real_bits* const from = cd_words(strip, strip->params->on.from);
  real_bits most = 0;
  CD_EACH_REDUCING(reduction(max : most), i, strip)
  most = from[CD_AT(i)] > most ? from[CD_AT(i)] : most;
  cd_note(strip, CD_MOST, (double)most);
}

// Adds the flows in `from`, times the factor, to the values `to`, and clears them.
CD_FORMULA void cd_apply_flows(const cd_strip* strip) {
  real_bits* const flows = cd_words(strip, strip->params->on.from);
  real* const values = cd_reals(strip, strip->params->on.to);
  const real quantum = strip->params->numbers.factor;
  real settled[CD_STRIP];
  CD_EACH(i, strip)
  settled[i] = real_fma((real)(real_signed_bits)flows[CD_AT(i)], quantum, values[CD_AT(i)]);
  CD_EACH(i, strip) {
    values[CD_AT(i)] = settled[i];
    flows[CD_AT(i)] = 0;
  }
}
