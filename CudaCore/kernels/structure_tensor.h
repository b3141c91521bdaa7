// The structure tensor: the gradient at one scale times its transpose, blurred at another.
#pragma once

#include "kernels/strip.h"
#include "kernels/symmetric.h"

// Takes a line of taps one sample further. At a wall or an end it stays at the last open sample,
// and with walls it also remembers that it has stopped.
CD_FORMULA void cd_extend(bool walls, bool is_inside, const real* next, real* last, real* stopped) {
  const real value = is_inside ? *next : *last;
  if (walls)
    *stopped = isnan(value) ? 1 : *stopped;
  *last = walls && *stopped != 0 ? *last : value;
}

CD_FORMULA real cd_add_taps(real tap, real sign, real before, real after, real sum) {
  return real_fma(tap, real_fma(sign, before, after), sum);
}

CD_FORMULA void cd_blur_to_ends(bool walls, const cd_strip* strip, const real* from, real* sums) {
  const cd_tile_args* on = &strip->params->on;
  const int64_t stride = cd_stride_along(&on->grid, on->axis);
  const int first = on->axis == 0 ? strip->at[0] : on->axis == 1 ? strip->at[1] : strip->at[2];
  const int apart = on->axis == 0 ? CD_APART : 0, size = on->grid.size[on->axis];
  const real sign = on->is_derivative ? -1 : 1;
  real last[2][CD_STRIP], stopped[2][CD_STRIP];
  CD_EACH(i, strip) {
    last[0][i] = last[1][i] = from[CD_AT(i)];
    stopped[0][i] = stopped[1][i] = 0;
  }
  for (int k = 1; k < on->count; k++) {
    const real tap = strip->params->numbers.taps[k];
    CD_EACH(i, strip) {
      const int at = first + i * apart;
      cd_extend(walls, at >= k, from + (CD_AT(i) - k * stride), &last[0][i], &stopped[0][i]);
      cd_extend(walls, at + k < size, from + (CD_AT(i) + k * stride), &last[1][i], &stopped[1][i]);
      sums[i] = cd_add_taps(tap, sign, last[0][i], last[1][i], sums[i]);
    }
  }
}

// cd_blur_to_ends with no walls and along y or z, where all of a strip meets an end at once.
CD_FORMULA void cd_blur_across_rows(const cd_strip* strip, const real* from, real* sums) {
  const cd_tile_args* on = &strip->params->on;
  const int64_t stride = cd_stride_along(&on->grid, on->axis);
  const int at = on->axis == 1 ? strip->at[1] : strip->at[2], last = on->grid.size[on->axis] - 1;
  const real sign = on->is_derivative ? -1 : 1;
  const real *before = from, *after = from;
  for (int k = 1; k < on->count; k++) {
    const real tap = strip->params->numbers.taps[k];
    before -= k <= at ? stride : 0;
    after += k <= last - at ? stride : 0;
    CD_EACH(i, strip)
    sums[i] = cd_add_taps(tap, sign, before[CD_AT(i)], after[CD_AT(i)], sums[i]);
  }
}

// Convolves `from` along an axis into `to`, with taps that are even, or odd for a derivative. Past
// a wall or an end, the last open sample repeats. A wall stays one. It may add to what `to` holds.
CD_FORMULA void cd_blur(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real* const from = cd_reals(strip, on->from);
  real* const to = cd_reals(strip, on->to);
  const real centre = strip->params->numbers.taps[0];
  real sums[CD_STRIP];
  CD_EACH(i, strip) sums[i] = centre * from[CD_AT(i)];
  if (!on->walls && on->axis != 0)
    cd_blur_across_rows(strip, from, sums);
  else
    CD_KNOWING(on->walls, cd_blur_to_ends, strip, from, sums);
  if (on->adds) {
    CD_EACH(i, strip) sums[i] += to[CD_AT(i)];
  }
  CD_EACH(i, strip) to[CD_AT(i)] = sums[i];
}

// Adds the gradient in the fields at `from` times its transpose to those at `to`, or sets them.
// With a `count` of 1, the gradient is first multiplied by the field `with`.
CD_FORMULA_BY_DIMENSION(cd_add_products) {
  const cd_tile_args* on = &strip->params->on;
  const bool adds = on->adds;
  real gradient[3][CD_STRIP];
  CD_UNROLL
  for (int n = 0; n < cd_dimensions(planar); n++) {
    const real* const from = cd_reals(strip, on->from + n);
    CD_EACH(i, strip) gradient[n][i] = from[CD_AT(i)];
    if (on->count > 0) {
      CD_EACH(i, strip) gradient[n][i] *= cd_reals(strip, on->with)[CD_AT(i)];
    }
  }
  CD_UNROLL
  for (int n = 0; n < cd_link_count(planar); n++) {
    real* const to = cd_reals(strip, on->to + n);
    const real *row = gradient[cd_row_of(planar, n)], *column = gradient[cd_column_of(planar, n)];
    CD_EACH(i, strip)
    to[CD_AT(i)] = real_fma(row[i], column[i], adds ? to[CD_AT(i)] : 0);
  }
}

// Finds the greatest trace of the tensors at `from`.
CD_FORMULA void cd_find_trace(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real *const first = cd_reals(strip, on->from), *const second = first + on->field_samples;
  const real* const third = second + on->field_samples;
  const real has_third = on->grid.planar ? 0 : 1;
  real most = 0;
  CD_EACH_REDUCING(reduction(max : most), i, strip) {
    const real trace = first[CD_AT(i)] + second[CD_AT(i)] + has_third * third[CD_AT(i)];
    most = trace > most ? trace : most; // which passes over a wall's NaN
  }
  cd_note(strip, CD_MOST, most);
}
