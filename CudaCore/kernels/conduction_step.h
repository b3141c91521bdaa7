// The heat equation with capacities, sources, and held samples and boundary conditions:
//
//   a step    value += inflow / capacity + heating
//   a term    change += inflow / capacity + length * heating
//             value += change
//             sum += share * change
//
// A term is one of the recurrence of chebyshev.h, and its length also scales the weights of the
// inflow. The heating is what the source adds in a step.
#pragma once

#include "kernels/boundary.h"
#include "kernels/strip.h"
#include "kernels/update.h"

// `to` gets the next value of `from`, or in a series the next change.
CD_FORMULA void cd_conduct_heat(bool planar, bool is_series, const cd_strip* strip) {
  const cd_tile_params* params = strip->params;
  const cd_surroundings around = cd_surround(strip);
  const real unless_held = around.is_held ? 0 : 1;
  const real length = params->numbers.heat.length;
  cd_real_coefficients coefficients;
  real faces[3][CD_FACE_NUMBERS]; // the condition that the strip touches on each axis
  CD_FOR_AXES(axis, planar) {
    const bool is_low = strip->at[axis] == 0;
    const bool is_high = strip->at[axis] == params->on.grid.size[axis] - 1;
    coefficients.weight[axis] = params->numbers.heat.weight[axis];
    coefficients.slope_scale[axis] = 0;
    CD_UNROLL
    for (int n = 0; n < CD_FACE_NUMBERS; n++)
      faces[axis][n] = is_low    ? params->numbers.heat.faces[2 * (ptrdiff_t)axis][n]
                       : is_high ? params->numbers.heat.faces[2 * axis + 1][n]
                                 : 0;
  }
  real* const to = cd_reals(strip, params->on.to);
  const real* const values = cd_reals(strip, params->on.from);
  const real* const resistances = cd_reals(strip, params->on.with + CD_HEAT_RESISTANCE);
  const real* const inverse_capacities =
      cd_reals(strip, params->on.with + CD_HEAT_INVERSE_CAPACITY);
  const real* const heating_rates = cd_reals(strip, params->on.with + CD_HEAT_HEATING_RATE);
  CD_EACH(i, strip) {
    const int at = CD_AT(i);
    cd_sample window[CD_WINDOW];
    cd_fill_window(CD_VARYING, &around, values + at, resistances + at, window);
    const real half = real_reciprocal(resistances[at]); // the conductance of half of the sample
    real outer = 0;
    CD_FOR_AXES(axis, planar) {
      const cd_coupling face = cd_boundary_coupling(faces[axis], coefficients.weight[axis] * half);
      outer = real_fma(face.conductance, face.value - values[at], outer);
    }
    const real inflow =
        cd_add_face_fluxes(CD_LINEAR, CD_VARYING, planar, &coefficients, window, outer);
    const real rest = real_fma(length, heating_rates[at], is_series ? to[at] : 0);
    const real change = unless_held * real_fma(inverse_capacities[at], inflow, rest);
    to[at] = is_series ? change : values[at] + change;
  }
}

CD_FORMULA void cd_step_conduction(const cd_strip* strip) {
  CD_KNOWING(strip->params->on.grid.planar, cd_conduct_heat, false, strip);
}

CD_FORMULA void cd_find_change(const cd_strip* strip) {
  CD_KNOWING(strip->params->on.grid.planar, cd_conduct_heat, true, strip);
}

// Adds the change to the value, and `factor` times the change to the sum.
CD_FORMULA void cd_add_change(const cd_strip* strip) {
  const real share = strip->params->numbers.factor;
  const real* const changes = cd_reals(strip, CD_HEAT_CHANGE);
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
