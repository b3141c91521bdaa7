// Selling's decomposition of a tensor into w e e^T, with weights w >= 0 and offsets e of whole
// samples (Fehrenbach and Mirebeau, 2014).
//
// The offsets are the edges of a triangle or a tetrahedron on the grid. While an edge has a
// negative weight, one of its corners flips to the other side. That keeps the sum, and takes only
// additions.
#pragma once

#include "kernels/symmetric.h"

// An offset is x + 2^10 y + 2^20 z, so that one addition serves all three.
enum { CD_LANE = 10, CD_EVERY_LANE = 1 + (1 << CD_LANE) + (1 << 2 * CD_LANE) };

typedef struct cd_simplex {
  real weights[6];
  real_bits corners[4];
} cd_simplex;

// The edges from each corner to the last come first, and then those of a tensor's other entries.
CD_FORMULA int cd_edge_start(bool planar, int edge) {
  return cd_row_of(planar, edge);
}

CD_FORMULA int cd_edge_end(bool planar, int edge) {
  return edge < cd_dimensions(planar) ? cd_dimensions(planar) : cd_column_of(planar, edge);
}

CD_FORMULA int cd_edge_between(bool planar, int a, int b) {
  const int last = cd_dimensions(planar);
  return a == last ? b : b == last ? a : cd_entry_at(planar, a, b);
}

// The simplex of the grid's own axes, for a tensor in units of the finest spacing.
CD_FORMULA cd_simplex cd_start_simplex(bool planar, const cd_tensor* t, const real closeness[3]) {
  cd_simplex simplex = {{0}, {0}};
  CD_UNROLL
  for (int n = 0; n < cd_link_count(planar); n++) {
    const int row = cd_row_of(planar, n), column = cd_column_of(planar, n);
    const real entry =
        t->at[n] * (closeness[cd_axis_of(planar, row)] * closeness[cd_axis_of(planar, column)]);
    simplex.weights[row] += entry;
    if (row == column) {
      simplex.corners[row] = (real_bits)1 << CD_LANE * cd_axis_of(planar, row);
    } else {
      simplex.weights[column] += entry;
      simplex.weights[n] = -entry;
    }
  }
  return simplex;
}

// Whether each coordinate of an offset is within `reach`, which is one less than a power of two.
// The coordinates must be at most 511 either way.
CD_FORMULA bool cd_is_within(real_bits offset, int reach) {
  const real_bits bias = (real_bits)(reach + 1) * CD_EVERY_LANE;
  return (((bias + offset) | (bias - offset)) & ~(2 * bias - CD_EVERY_LANE)) == 0;
}

// Flips at each edge in turn whose weight is below -tolerance, unless that would pass the reach.
// Returns whether it changed anything.
CD_FORMULA bool cd_flip_simplex(bool planar, cd_simplex* simplex, real tolerance, int reach) {
  real* const w = simplex->weights;
  real_bits* const corners = simplex->corners;
  bool changed = false;
  CD_UNROLL
  for (int edge = 0; edge < cd_link_count(planar); edge++) {
    // The other corners are k and l, which in a plane are one.
    const int i = cd_edge_start(planar, edge), j = cd_edge_end(planar, edge);
    const int k = i > 0 ? 0 : j > 1 ? 1 : 2, l = planar ? k : 6 - i - j - k;
    const real_bits flipped = corners[k] + corners[l] - corners[i];
    const bool flips = (w[edge] < -tolerance) & cd_is_within(flipped - corners[j], reach);
    const real deficit = flips ? w[edge] : 0;
    const int ik = cd_edge_between(planar, i, k), il = cd_edge_between(planar, i, l);
    const real was_ik = w[ik], was_il = w[il];
    w[ik] = flips ? was_il : was_ik;
    w[il] = flips ? was_ik : was_il;
    w[ik] += deficit;
    w[il] += deficit;
    w[cd_edge_between(planar, j, k)] += deficit;
    w[cd_edge_between(planar, j, l)] += deficit;
    if (!planar)
      w[cd_edge_between(planar, k, l)] -= deficit;
    w[edge] -= 2 * deficit;
    corners[i] = flips ? flipped : corners[i];
    changed |= flips;
  }
  return changed;
}

// Below this, a negative weight is rounding, and could flip for ever.
CD_FORMULA real cd_tolerance_of(bool planar, const cd_simplex* simplex) {
  real sum = REAL_LIMIT(MIN) / REAL_LIMIT(EPSILON);
  CD_UNROLL
  for (int edge = 0; edge < cd_link_count(planar); edge++)
    sum += real_abs(simplex->weights[edge]);
  return sum * (REAL_LIMIT(EPSILON) / 2);
}

CD_FORMULA bool cd_is_obtuse(bool planar, const cd_simplex* simplex, real tolerance) {
  bool is_obtuse = true;
  CD_UNROLL
  for (int edge = 0; edge < cd_link_count(planar); edge++)
    is_obtuse &= simplex->weights[edge] >= -tolerance;
  return is_obtuse;
}
