// The formulas of all verbs, for both back ends. Those here serve every model.
#pragma once

#include "models/enhancing.h"
#include "models/heat.h"
#include "models/sharing.h"
#include "models/structure.h"
#include "models/tensors.h"
#include "models/threshold.h"

// Sets `to` to 0.
CD_FORMULA void cd_clear(const cd_strip* strip) {
  real_bits* const to = cd_words(strip, strip->action->on.to);
  CD_EACH(i, strip) to[CD_AT(i)] = 0;
}

// Makes a wall in any of the `count` fields from `to` on a wall in all.
CD_FORMULA void cd_join_walls(const cd_strip* strip) {
  const cd_operands* on = &strip->action->on;
  real* const first = cd_reals(strip, on->to);
  for (int spreads = 0; spreads < 2; spreads++)
    for (int field = 1; field < on->count; field++) {
      real* const other = cd_reals(strip, on->to + field);
      real *const from = spreads ? first : other, *const to = spreads ? other : first;
      CD_EACH(i, strip) to[CD_AT(i)] = isnan(from[CD_AT(i)]) ? NAN : to[CD_AT(i)];
    }
}
