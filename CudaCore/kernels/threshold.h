// The model of vtkImageAnisotropicDiffusion3D and 2D: a sample moves toward those of its 26 or 8
// neighbours that differ little from it.
#pragma once

#include "kernels/strip.h"

typedef struct cd_thresholds {
  real closeness[3], weight[8], limit[8], greatest_square;
  real ends[3][3]; // NaN for the side of an axis that lies past an end of the image, or else 0
} cd_thresholds;

CD_FORMULA real cd_step_at(bool by_gradient, bool planar, const cd_surroundings* around,
                           const cd_thresholds* with, const real* value) {
  cd_sample window[CD_WINDOW];
  cd_fill_window(CD_WALLED, around, value, NULL, window);
  const real u = window[CD_CENTRE].u;

  // The rise to a neighbour is NaN past an end, or if the line to it touches a wall. A diagonal
  // line touches the neighbours that are one axis nearer, so it takes on their NaNs.
  real rises[CD_WINDOW], change = 0, square = 0;
  CD_UNROLL
  for (int order = 1; order < CD_WINDOW; order++) { // nearer ones first
    const int sides[3] = {(order + 1) % 3, (order / 3 + 1) % 3, (order / 9 + 1) % 3};
    const int n = sides[0] + 3 * sides[1] + 9 * sides[2];
    const int axes = (sides[0] != 1) | (sides[1] != 1) << 1 | (sides[2] != 1) << 2;
    if (planar && axes & 2)
      continue;
    real rise = window[n].u - u;
    CD_FOR_AXES(axis, planar) {
      if (axes == 1 << axis)
        rise += with->ends[axis][sides[axis]];
      else if (axes >> axis & 1)
        rise = real_fma(0, rises[n - (sides[axis] - 1) * cd_window_stride(axis)], rise);
    }
    rises[n] = rise;
    const bool counts = by_gradient ? !isnan(rise) : real_abs(rise) < with->limit[axes];
    change = real_fma(with->weight[axes], counts ? rise : 0, change);
  }
  CD_FOR_AXES(axis, planar) {
    const real slope =
        cd_difference_across(CD_WALLED, window, CD_CENTRE, axis) * with->closeness[axis];
    square = real_fma(slope, slope, square);
  }
  return by_gradient && square > with->greatest_square ? u : u + change;
}

// One step of `from` into `to`.
CD_FORMULA_BY_DIMENSION(cd_step_below_threshold) {
  const cd_tile_args* on = &strip->params->on;
  const cd_surroundings around = cd_surround(strip);
  cd_thresholds with;
  memcpy(&with, &strip->params->numbers.threshold, sizeof strip->params->numbers.threshold);
  CD_FOR_AXES(axis, false) {
    with.ends[axis][0] = around.steps[axis][0] == 0 ? NAN : 0;
    with.ends[axis][2] = around.steps[axis][2] == 0 ? NAN : 0;
  }
  if (around.is_held)
    memset(with.weight, 0, sizeof with.weight);
  const real* const from = cd_reals(strip, on->from);
  real* const to = cd_reals(strip, on->to);
  // NOLINTNEXTLINE(bugprone-branch-clone): the loops differ
  if (on->by_gradient) {
    CD_EACH(i, strip)
    to[CD_AT(i)] = cd_step_at(true, planar, &around, &with, from + CD_AT(i));
  } else {
    CD_EACH(i, strip)
    to[CD_AT(i)] = cd_step_at(false, planar, &around, &with, from + CD_AT(i));
  }
}
