// The heat equation with capacities, sources, and samples and faces that are held. One pair of
// verbs serves steps and the recurrence of series.h:
//
//   change = memory * change + mobility * inflow + gain * source      value += change      sum +=
//   share
//   * change
//
// The fields are the change, the value and the sum, and at `with` the resistance, the mobility and
// the source.
#pragma once

#include "models/strip.h"
#include "models/update.h"

enum { CD_HEAT_CHANGE, CD_HEAT_VALUE, CD_HEAT_SUM };

CD_FORMULA void cd_find_change_in(bool planar, const cd_strip* strip) {
  const cd_real_action* action = strip->action;
  const cd_surroundings around = cd_surround(strip);
  const real moves = around.is_held ? 0 : 1, memory = action->numbers.heat.memory,
             gain = action->numbers.heat.gain;
  cd_real_coefficients coefficients;
  real weights[3], targets[3]; // of the face that the strip lies at along each axis
  CD_FOR_AXES(axis, planar) {
    const bool is_low = strip->at[axis] == 0,
               is_high = strip->at[axis] == action->on.grid.size[axis] - 1;
    const real *weight = action->numbers.heat.face_weight[axis],
               *value = action->numbers.heat.face_value[axis];
    coefficients.weight[axis] = action->numbers.heat.weight[axis];
    coefficients.slope_scale[axis] = 0;
    weights[axis] = is_low ? weight[0] : is_high ? weight[1] : 0;
    targets[axis] = is_low ? value[0] : value[1];
  }
  real* const changes = cd_reals(strip, CD_HEAT_CHANGE);
  const real *const values = cd_reals(strip, CD_HEAT_VALUE), *const resistances =
                                                                 cd_reals(strip, action->on.with);
  const real *const mobilities = cd_reals(strip, action->on.with + 1), *const sources = cd_reals(
                                                                           strip,
                                                                           action->on.with + 2);
  CD_EACH(i, strip) {
    const int at = CD_AT(i);
    cd_sample window[CD_WINDOW];
    cd_fill_window(CD_VARYING, &around, values + at, resistances + at, window);
    real outer = 0; // a face is half a sample away, and so has this one's resistance alone
    CD_FOR_AXES(axis, planar) outer = real_fma(weights[axis], targets[axis] - values[at], outer);
    const real inflow = cd_add_face_fluxes(CD_LINEAR, CD_VARYING, planar, &coefficients, window,
                                           outer * real_reciprocal(resistances[at]));
    changes[at] =
        moves * real_fma(mobilities[at], inflow, real_fma(gain, sources[at], memory * changes[at]));
  }
}

CD_FORMULA void cd_find_change(const cd_strip* strip) {
  CD_KNOWING(strip->action->on.grid.planar, cd_find_change_in, strip);
}

// The factor is its share in the sum.
CD_FORMULA void cd_add_change(const cd_strip* strip) {
  const real share = strip->action->numbers.factor, *const changes =
                                                        cd_reals(strip, CD_HEAT_CHANGE);
  real *const values = cd_reals(strip, CD_HEAT_VALUE), *const sums = cd_reals(strip, CD_HEAT_SUM);
  real value[CD_STRIP], sum[CD_STRIP];
  CD_EACH(i, strip) {
    value[i] = values[CD_AT(i)] + changes[CD_AT(i)];
    sum[i] = real_fma(share, changes[CD_AT(i)], sums[CD_AT(i)]);
  }
  CD_EACH(i, strip) {
    values[CD_AT(i)] = value[i];
    sums[CD_AT(i)] = sum[i];
  }
}

// Takes a step of any model back, from `to` to `from`, where the mobility in `with` is 0.
CD_FORMULA void cd_keep_held(const cd_strip* strip) {
  const cd_operands* on = &strip->action->on;
  const real *const before = cd_reals(strip, on->from), *const mobilities =
                                                            cd_reals(strip, on->with);
  real* const after = cd_reals(strip, on->to);
  CD_EACH(i, strip)
  after[CD_AT(i)] = mobilities[CD_AT(i)] == 0 ? before[CD_AT(i)] : after[CD_AT(i)];
}
