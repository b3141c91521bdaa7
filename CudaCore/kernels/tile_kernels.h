// Includes the formulas of all tile kernels, and defines those that every model uses.
#pragma once

#include "kernels/conduction_step.h"
#include "kernels/enhancing.h"
#include "kernels/labels.h"
#include "kernels/noise.h"
#include "kernels/patch_threshold.h"
#include "kernels/shared_edges.h"
#include "kernels/structure_tensor.h"
#include "kernels/tensor_links.h"
#include "kernels/threshold.h"

// Sets `to` to 0.
CD_FORMULA void cd_clear(const cd_strip* strip) {
  real_bits* const to = cd_words(strip, strip->params->on.to);
  CD_EACH(i, strip) to[CD_AT(i)] = 0;
}

// Makes a wall in any of the `count` fields from `to` on a wall in all.
CD_FORMULA void cd_join_walls(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  real* const first = cd_reals(strip, on->to);
  for (int scatters = 0; scatters < 2; scatters++)
    for (int field = 1; field < on->count; field++) {
      real* const other = cd_reals(strip, on->to + field);
      real *const from = scatters ? first : other, *const to = scatters ? other : first;
      CD_EACH(i, strip) to[CD_AT(i)] = isnan(from[CD_AT(i)]) ? NAN : to[CD_AT(i)];
    }
}

// Undoes a step in held samples, where `with` is 0, by copying `from` to `to`.
CD_FORMULA void cd_keep_held(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real* const before = cd_reals(strip, on->from);
  const real* const inverse_capacities = cd_reals(strip, on->with);
  real* const after = cd_reals(strip, on->to);
  CD_EACH(i, strip)
  after[CD_AT(i)] = inverse_capacities[CD_AT(i)] == 0 ? before[CD_AT(i)] : after[CD_AT(i)];
}

// Clears the flows in `to` in held samples, where `with` is 0.
CD_FORMULA void cd_stop_held(const cd_strip* strip) {
  const real* const inverse_capacities = cd_reals(strip, strip->params->on.with);
  real_bits* const flows = cd_words(strip, strip->params->on.to);
  CD_EACH(i, strip) flows[CD_AT(i)] = inverse_capacities[CD_AT(i)] == 0 ? 0 : flows[CD_AT(i)];
}
