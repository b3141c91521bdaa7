// From conductivities to the equations of a steady state, and from its solution to results.
#pragma once

#include "kernels/boundary.h"
#include "kernels/multigrid.h"

CD_FORMULA void cd_zero(const cd_level_params* params, cd_index at) {
  *cd_own(params, params->on.to, at) = 0;
}

CD_FORMULA void cd_hold(const cd_level_params* params, cd_index at) {
  real* const conductivity = cd_own(params, CD_CONDUCTIVITY, at);
  *conductivity = -real_abs(*conductivity);
}

// ---- What is joined to something held -----------------------------------------------------------

// Starts the flood fill, with the held samples as reached. It sums the conductivities and the count
// of open samples. Its maxima are the greatest held value and minus the least.
CD_FORMULA cd_contribution cd_mark(const cd_level_params* params, cd_index at) {
  const real k = *cd_own(params, CD_CONDUCTIVITY, at), u = *cd_own(params, CD_SOLUTION, at);
  *cd_own(params, CD_STATE, at) = k < 0 ? CD_REACHED : k > 0 ? CD_UNREACHED : (real)CD_CLOSED;
  return cd_contribute(real_abs(k), k != 0 ? 1 : 0, k < 0 ? u : -INFINITY, k < 0 ? -u : -INFINITY);
}

// Marks all open samples as reached. It counts them, and those that were reached before.
CD_FORMULA cd_contribution cd_seed(const cd_level_params* params, cd_index at) {
  real* const state = cd_own(params, CD_STATE, at);
  const real before = *state;
  *state = before != CD_CLOSED ? CD_REACHED : CD_CLOSED;
  return cd_contribute(before != CD_CLOSED ? 1 : 0, before == CD_REACHED ? 1 : 0, 0, 0);
}

// The flood fill's bits lie at the start of the spare field.
CD_FORMULA uint64_t* cd_word_at(const cd_level_data* data, int64_t word, cd_index at) {
  const cd_box* box = &data->box;
  const int64_t row = (at.z - box->low[2]) * cd_box_size(box, 1) + (at.y - box->low[1]);
  return (uint64_t*)((real*)data->fields + CD_SPARE * data->field_samples) +
         (row * cd_words_a_row(box) + word);
}

// Packs the states into bits. Here x counts words, not samples.
CD_FORMULA void cd_pack(const cd_level_params* params, cd_index at) {
  const cd_level_data* data = &params->on.own;
  const cd_index first = {data->box.low[0] + at.x * CD_WORD_BITS, at.y, at.z};
  const real* const states = cd_in(data, CD_STATE, first);
  const int count = (int)cd_min(CD_WORD_BITS, data->box.high[0] - first.x);
  uint64_t open = 0, reached = 0;
  for (int bit = 0; bit < count; bit++) {
    open |= (uint64_t)(states[bit] != CD_CLOSED) << bit;
    reached |= (uint64_t)(states[bit] == CD_REACHED) << bit;
  }
  uint64_t* const word = cd_word_at(data, at.x, at);
  word[0] = open;
  word[cd_count_words(&data->box)] = reached;
}

CD_FORMULA void cd_unpack(const cd_level_params* params, cd_index at) {
  const cd_level_data* data = &params->on.own;
  const uint64_t bit = at.x - data->box.low[0];
  const uint64_t reached =
      cd_word_at(data, (int64_t)(bit / CD_WORD_BITS), at)[cd_count_words(&data->box)];
  real* const state = cd_own(params, CD_STATE, at);
  *state = real_max(*state, (real)(CD_REACHED * (int)(reached >> bit % CD_WORD_BITS & 1)));
}

// ---- The equations ------------------------------------------------------------------------------

CD_FORMULA bool cd_is_free(const cd_level_params* params, cd_index at) {
  const real conductivity = *cd_own(params, CD_CONDUCTIVITY, at);
  const real state = *cd_own(params, CD_STATE, at);
  return conductivity > 0 && state == CD_REACHED;
}

// The first guess is linear: `factor` at the origin, with `weight` as its slopes. The input may be
// noise, and a rough guess would hide smooth errors.
CD_FORMULA void cd_guess(const cd_level_params* params, cd_index at) {
  real* const solution = cd_own(params, CD_SOLUTION, at);
  real guess = params->numbers.factor;
  CD_FOR_AXES(axis, false)
  guess = real_fma(params->numbers.weight[axis], (real)cd_along(at, axis), guess);
  *solution = *cd_own(params, CD_CONDUCTIVITY, at) < 0 ? *solution
              : cd_is_free(params, at)                 ? guess
                                                       : 0;
}

// What lies across one of a sample's faces: a neighbour, or a boundary condition.
typedef struct cd_contact {
  real conductance, value;
  bool is_held;
} cd_contact;

CD_FORMULA cd_contact cd_contact_at(const cd_level_params* params, cd_index at, int axis, int end) {
  const int64_t step = end ? params->on.own.step[axis] : -params->on.own.step[axis];
  const real* const k = cd_own(params, CD_CONDUCTIVITY, at);
  const real own = real_abs(*k), other = real_abs(k[step]);
  const real weight = 2 * params->numbers.weight[axis];
  const cd_box* domain = &params->on.domain;
  const cd_coupling boundary =
      cd_boundary_coupling(params->numbers.faces[2 * axis + end], weight * own);
  const bool is_face = (boundary.conductance > 0) &
                       (cd_along(at, axis) == (end ? domain->high[axis] - 1 : domain->low[axis]));
  // The harmonic mean, in a form that has the same bits from either side.
  const real lesser = real_min(own, other), greater = real_max(own, other);
  const real share = lesser > 0 ? lesser * (greater / (lesser + greater)) : 0;
  const cd_contact contact = {is_face ? boundary.conductance : weight * share,
                              is_face ? boundary.value : cd_own(params, CD_SOLUTION, at)[step],
                              is_face || k[step] < 0};
  return contact;
}

// The right-hand side starts as the source. It counts the free samples and those that are cut off,
// and finds the greatest |source| among the latter.
CD_FORMULA cd_contribution cd_assemble(const cd_level_params* params, cd_index at) {
  const bool is_free = cd_is_free(params, at);
  const bool is_cut_off = *cd_own(params, CD_STATE, at) == CD_UNREACHED;
  const real source = *cd_own(params, CD_RHS, at);
  real diagonal = 0, rhs = source, ahead[3];
  CD_FOR_AXES(axis, false) {
    CD_UNROLL
    for (int end = 0; end < 2; end++) {
      const cd_contact contact = cd_contact_at(params, at, axis, end);
      diagonal += contact.is_held ? contact.conductance : 0;
      rhs += contact.is_held ? contact.conductance * contact.value : 0;
      ahead[axis] = contact.is_held ? 0 : contact.conductance;
    }
  }
  CD_FOR_AXES(axis, false) * cd_own(params, CD_FACES + axis, at) = is_free ? ahead[axis] : 0;
  *cd_own(params, CD_DIAGONAL, at) = is_free ? diagonal : 0;
  *cd_own(params, CD_RHS, at) = is_free ? rhs : 0;
  return cd_contribute(is_free ? 1 : 0, is_cut_off ? 1 : 0, is_cut_off ? real_abs(source) : 0, 0);
}

// ---- The results --------------------------------------------------------------------------------

// Sums the energy that the flows dissipate, given that each diagonal term leads to a single held
// value. Its error is the square of the solution's.
CD_FORMULA cd_contribution cd_find_energy(const cd_level_params* params, cd_index at) {
  const real* const u = cd_own(params, CD_SOLUTION, at);
  const real diagonal = *cd_own(params, CD_DIAGONAL, at);
  const real inflow = real_fma(-diagonal, *u, *cd_own(params, CD_RHS, at));
  real sum = inflow * inflow / real_max(diagonal, REAL_LIMIT(MIN));
  CD_FOR_AXES(axis, false) {
    const real rise = u[params->on.own.step[axis]] - *u;
    sum = real_fma(*cd_own(params, CD_FACES + axis, at) * rise, rise, sum);
  }
  return cd_contribute(sum, 0, 0, 0);
}

// The spare field gets the solution, or NaN where a sample took no part, and `to` gets 1 or 0.
CD_FORMULA void cd_find_result(const cd_level_params* params, cd_index at) {
  const bool took_part = cd_matrix_diagonal(params, at) > 0;
  *cd_own(params, CD_SPARE, at) = *cd_own(params, CD_SOLUTION, at) + (took_part ? 0 : NAN);
  *cd_own(params, params->on.to, at) = took_part ? 1 : 0;
}

// Which face best tells a held sample's flux: one that leads to a free sample, then any open one.
CD_FORMULA int cd_priority_of(cd_contact contact) {
  return contact.conductance > 0 ? 2 - contact.is_held : 0;
}

// The mean of the fluxes through a sample's two faces, in the world's axes, in place of the faces.
// A held sample supplies what leaves it, so there the flux is that of the better face alone.
CD_FORMULA void cd_find_flux(const cd_level_params* params, cd_index at) {
  const real u = *cd_own(params, CD_SOLUTION, at);
  const int is_held = *cd_own(params, CD_CONDUCTIVITY, at) < 0;
  real flux[3] = {0, 0, 0};
  CD_FOR_AXES(axis, false) {
    const cd_contact behind = cd_contact_at(params, at, axis, 0);
    const cd_contact ahead = cd_contact_at(params, at, axis, 1);
    const int lead = is_held * (cd_priority_of(ahead) - cd_priority_of(behind));
    const real share_ahead = lead > 0 ? 1 : lead < 0 ? 0 : (real)0.5;
    const real mean = (1 - share_ahead) * behind.conductance * (behind.value - u) +
                      share_ahead * ahead.conductance * (u - ahead.value);
    CD_FOR_AXES(world, false)
    flux[world] = real_fma(params->numbers.to_world[world][axis], mean, flux[world]);
  }
  CD_FOR_AXES(world, false) * cd_own(params, CD_FACES + world, at) = flux[world];
}
