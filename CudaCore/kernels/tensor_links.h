// The linear model with a tensor for a diffusivity: checks each tensor, and turns it into links.
#pragma once

#include "kernels/links.h"

// Fractions of a tensor's size: the rounding that a file may leave, and what is added to the
// eigenvalues of a singular tensor that has no short links.
#define CD_NEGLIGIBLE ((real)1e-5)
#define CD_SOFTENING ((real)1e-3)

// A singular tensor along an axis or a diagonal has links of at most this reach.
enum { CD_THIN_REACH = 3 };

// Reads a tensor, checks that it is symmetric, and turns it to the grid's axes.
CD_FORMULA cd_tensor cd_read_tensor(bool planar, const cd_strip* strip, int i) {
  const cd_tile_params* params = strip->params;
  real given[3][3], size = 0, skew = 0;
  CD_UNROLL
  for (int n = 0; n < 9; n++) {
    const int field = params->on.count == 9 ? n : cd_entry_at(false, n / 3, n % 3);
    given[n / 3][n % 3] = cd_reals(strip, params->on.to + field)[CD_AT(i)];
    size = real_max(size, real_abs(given[n / 3][n % 3]));
  }
  cd_tensor in_world, in_grid = {{0}};
  CD_UNROLL
  for (int n = 0; n < 6; n++) {
    const int row = cd_row_of(false, n), column = cd_column_of(false, n);
    in_world.at[n] = (given[row][column] + given[column][row]) / 2;
    skew = real_max(skew, real_abs(given[row][column] - given[column][row]));
  }
  if (skew > CD_NEGLIGIBLE * size)
    cd_note_place(strip, CD_ASYMMETRIC, i);
  CD_UNROLL
  for (int n = 0; n < cd_link_count(planar); n++) {
    real image[3];
    cd_apply(&in_world, params->numbers.link.to_grid[cd_axis_of(planar, cd_row_of(planar, n))],
             image);
    in_grid.at[n] =
        cd_dot(params->numbers.link.to_grid[cd_axis_of(planar, cd_column_of(planar, n))], image);
  }
  return in_grid;
}

// Tries to give a singular tensor short links. If that fails, its exact links would be endless.
CD_FORMULA bool cd_link_thin(bool planar, cd_simplices* all, int i) {
  cd_simplex simplex = cd_get_simplex(planar, all, i);
  all->tolerance[i] *= 2 * CD_NEGLIGIBLE / REAL_LIMIT(EPSILON);
  while (cd_flip_simplex(planar, &simplex, all->tolerance[i], CD_THIN_REACH))
    continue;
  cd_put_simplex(planar, all, i, &simplex);
  return cd_is_obtuse(planar, &simplex, all->tolerance[i]);
}

CD_FORMULA void cd_admit_tensor(bool planar, const cd_strip* strip, cd_simplices* all, int i) {
  const real* closeness = strip->params->numbers.link.closeness;
  const cd_tensor none = {{0}};
  const bool is_wall = isnan(cd_reals(strip, strip->params->on.with)[CD_AT(i)]);
  cd_tensor t = is_wall ? none : cd_read_tensor(planar, strip, i);
  const cd_spectrum spectrum = cd_spectrum_of(planar, t);
  const real least = cd_least_value(planar, &spectrum);
  const real greatest = cd_greatest_value(planar, &spectrum);
  const bool is_indefinite = least < -real_max(CD_NEGLIGIBLE * greatest, REAL_LIMIT(MIN));
  if (is_indefinite)
    cd_note_place(strip, CD_INDEFINITE, i);
  cd_put_tensor(planar, all, i, is_indefinite ? &none : &t, closeness);
  if (least >= CD_NEGLIGIBLE * greatest || cd_link_thin(planar, all, i))
    return;
  cd_note_place(strip, CD_SOFTENED, i);
  CD_UNROLL
  for (int n = 0; n < cd_dimensions(planar); n++)
    t.at[n] = real_fma(CD_SOFTENING, greatest, t.at[n]);
  cd_put_tensor(planar, all, i, &t, closeness);
}

// Turns the `count` components at `to` into links, between the walls of the field `with`.
CD_FORMULA_BY_DIMENSION(cd_link_tensors) {
  cd_simplices all;
  for (int i = 0; i < strip->count; i++)
    cd_admit_tensor(planar, strip, &all, i);
  cd_link(planar, strip, &all);
}
