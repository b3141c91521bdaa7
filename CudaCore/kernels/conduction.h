// From conductivities to the equations of a steady state, and from its solution to results.
#pragma once

#include "kernels/multigrid.h"

CD_FORMULA cd_share cd_zero(const cd_real_chore* chore, cd_spot at) {
  *cd_own(chore, chore->on.to, at) = 0;
  return cd_no_share();
}

CD_FORMULA cd_share cd_hold(const cd_real_chore* chore, cd_spot at) {
  real* const conductivity = cd_own(chore, CD_CONDUCTIVITY, at);
  *conductivity = -real_abs(*conductivity);
  return cd_no_share();
}

// ---- What is joined to something held -----------------------------------------------------------

// Held samples start as reached. Yields the sum of the conductivities and the count of open
// samples, and the greatest value that is held and minus the least.
CD_FORMULA cd_share cd_mark(const cd_real_chore* chore, cd_spot at) {
  const real k = *cd_own(chore, CD_CONDUCTIVITY, at), u = *cd_own(chore, CD_SOLUTION, at);
  *cd_own(chore, CD_STATE, at) = k < 0 ? CD_REACHED : k > 0 ? CD_UNREACHED : CD_CLOSED;
  return cd_share_of(real_abs(k), k != 0 ? 1 : 0, k < 0 ? u : -INFINITY, k < 0 ? -u : -INFINITY);
}

// Reaches all open samples. Yields their count, and that of those that were reached before.
CD_FORMULA cd_share cd_seed(const cd_real_chore* chore, cd_spot at) {
  real* const state = cd_own(chore, CD_STATE, at);
  const real before = *state;
  *state = before != CD_CLOSED ? CD_REACHED : CD_CLOSED;
  return cd_share_of(before != CD_CLOSED ? 1 : 0, before == CD_REACHED ? 1 : 0, 0, 0);
}

// The words lie at the start of the spare field.
CD_FORMULA uint64_t* cd_word_at(const cd_lattice* lattice, int64_t word, cd_spot at) {
  const cd_box* box = &lattice->box;
  const int64_t row = (at.z - box->low[2]) * cd_box_size(box, 1) + (at.y - box->low[1]);
  return (uint64_t*)((real*)lattice->fields + CD_SPARE * lattice->field_samples) +
         (row * cd_words_a_row(box) + word);
}

// Here x counts words.
CD_FORMULA cd_share cd_pack(const cd_real_chore* chore, cd_spot at) {
  const cd_lattice* lattice = &chore->on.own;
  const cd_spot first = {lattice->box.low[0] + at.x * CD_WORD_BITS, at.y, at.z};
  const real* const states = cd_in(lattice, CD_STATE, first);
  const int count = (int)cd_min(CD_WORD_BITS, lattice->box.high[0] - first.x);
  uint64_t open = 0, reached = 0;
  for (int bit = 0; bit < count; bit++) {
    open |= (uint64_t)(states[bit] != CD_CLOSED) << bit;
    reached |= (uint64_t)(states[bit] == CD_REACHED) << bit;
  }
  uint64_t* const word = cd_word_at(lattice, at.x, at);
  word[0] = open;
  word[cd_count_words(&lattice->box)] = reached;
  return cd_no_share();
}

CD_FORMULA cd_share cd_unpack(const cd_real_chore* chore, cd_spot at) {
  const cd_lattice* lattice = &chore->on.own;
  const uint64_t bit = at.x - lattice->box.low[0];
  const uint64_t reached =
      cd_word_at(lattice, (int64_t)(bit / CD_WORD_BITS), at)[cd_count_words(&lattice->box)];
  real* const state = cd_own(chore, CD_STATE, at);
  *state = real_max(*state, (real)(CD_REACHED * (int)(reached >> bit % CD_WORD_BITS & 1)));
  return cd_no_share();
}

// ---- The equations ------------------------------------------------------------------------------

CD_FORMULA bool cd_is_free(const cd_real_chore* chore, cd_spot at) {
  const real conductivity = *cd_own(chore, CD_CONDUCTIVITY, at);
  const real state = *cd_own(chore, CD_STATE, at);
  return conductivity > 0 && state == CD_REACHED;
}

// Free samples start on a plane: the factor at the origin, with the weights for slopes. The input
// may be noise, and a rough start hides smooth errors.
CD_FORMULA cd_share cd_guess(const cd_real_chore* chore, cd_spot at) {
  real* const solution = cd_own(chore, CD_SOLUTION, at);
  real guess = chore->numbers.factor;
  CD_FOR_AXES(axis, false)
  guess = real_fma(chore->numbers.weight[axis], (real)cd_along(at, axis), guess);
  *solution = *cd_own(chore, CD_CONDUCTIVITY, at) < 0 ? *solution
              : cd_is_free(chore, at)                 ? guess
                                                      : 0;
  return cd_no_share();
}

// What lies across one of a sample's faces: a neighbour, or one of the image's faces that is held.
typedef struct cd_contact {
  real conductance, value;
  bool is_held;
} cd_contact;

CD_FORMULA cd_contact cd_contact_at(const cd_real_chore* chore, cd_spot at, int axis, int end) {
  const int64_t step = end ? chore->on.own.step[axis] : -chore->on.own.step[axis];
  const real* const k = cd_own(chore, CD_CONDUCTIVITY, at);
  const real face = chore->numbers.ends[axis][end], own = real_abs(*k), other = real_abs(k[step]);
  const cd_box* domain = &chore->on.domain;
  const bool is_face =
      !isnan(face) && cd_along(at, axis) == (end ? domain->high[axis] - 1 : domain->low[axis]);
  // The harmonic mean, in a form that has the same bits from either side.
  const real lesser = real_min(own, other), greater = real_max(own, other);
  const real share = lesser > 0 ? lesser * (greater / (lesser + greater)) : 0;
  const cd_contact contact = {2 * chore->numbers.weight[axis] * (is_face ? own : share),
                              is_face ? face : cd_own(chore, CD_SOLUTION, at)[step],
                              is_face || k[step] < 0};
  return contact;
}

// The load starts as the source. Yields the counts of the samples that are free and cut off, and
// the greatest size of a source among the latter.
CD_FORMULA cd_share cd_assemble(const cd_real_chore* chore, cd_spot at) {
  const bool is_free = cd_is_free(chore, at);
  const bool is_cut_off = *cd_own(chore, CD_STATE, at) == CD_UNREACHED;
  const real source = *cd_own(chore, CD_LOAD, at);
  real ground = 0, load = source, ahead[3];
  CD_FOR_AXES(axis, false) {
    CD_UNROLL
    for (int end = 0; end < 2; end++) {
      const cd_contact contact = cd_contact_at(chore, at, axis, end);
      ground += contact.is_held ? contact.conductance : 0;
      load += contact.is_held ? contact.conductance * contact.value : 0;
      ahead[axis] = contact.is_held ? 0 : contact.conductance;
    }
  }
  CD_FOR_AXES(axis, false) * cd_own(chore, CD_FACES + axis, at) = is_free ? ahead[axis] : 0;
  *cd_own(chore, CD_GROUND, at) = is_free ? ground : 0;
  *cd_own(chore, CD_LOAD, at) = is_free ? load : 0;
  return cd_share_of(is_free ? 1 : 0, is_cut_off ? 1 : 0, is_cut_off ? real_abs(source) : 0, 0);
}

// ---- The results --------------------------------------------------------------------------------

// Yields what the flows dissipate, if each ground leads to one value. Its error is the square of
// the solution's.
CD_FORMULA cd_share cd_find_energy(const cd_real_chore* chore, cd_spot at) {
  const real* const u = cd_own(chore, CD_SOLUTION, at);
  const real ground = *cd_own(chore, CD_GROUND, at);
  const real inflow = real_fma(-ground, *u, *cd_own(chore, CD_LOAD, at));
  real sum = inflow * inflow / real_max(ground, REAL_LIMIT(MIN));
  CD_FOR_AXES(axis, false) {
    const real rise = u[chore->on.own.step[axis]] - *u;
    sum = real_fma(*cd_own(chore, CD_FACES + axis, at) * rise, rise, sum);
  }
  return cd_share_of(sum, 0, 0, 0);
}

// The spare field gets the solution, or NaN where a sample took no part, and `to` gets 1 or 0.
CD_FORMULA cd_share cd_find_result(const cd_real_chore* chore, cd_spot at) {
  const bool took_part = cd_diagonal(chore, at) > 0;
  *cd_own(chore, CD_SPARE, at) = *cd_own(chore, CD_SOLUTION, at) + (took_part ? 0 : NAN);
  *cd_own(chore, chore->on.to, at) = took_part ? 1 : 0;
  return cd_no_share();
}

// How well a face tells the flux in a held sample: not at all if it is closed, and best if it leads
// to a free sample.
CD_FORMULA int cd_rank_of(cd_contact contact) {
  return contact.conductance > 0 ? 2 - contact.is_held : 0;
}

// The mean of the fluxes through a sample's two faces, in the world's axes, in place of the faces.
// A held sample supplies what leaves it, so there the flux is that of the better face alone.
CD_FORMULA cd_share cd_find_flux(const cd_real_chore* chore, cd_spot at) {
  const real u = *cd_own(chore, CD_SOLUTION, at);
  const int is_held = *cd_own(chore, CD_CONDUCTIVITY, at) < 0;
  real flux[3] = {0, 0, 0};
  CD_FOR_AXES(axis, false) {
    const cd_contact behind = cd_contact_at(chore, at, axis, 0);
    const cd_contact ahead = cd_contact_at(chore, at, axis, 1);
    const int lead = is_held * (cd_rank_of(ahead) - cd_rank_of(behind));
    const real share_ahead = lead > 0 ? 1 : lead < 0 ? 0 : (real)0.5;
    const real mean = (1 - share_ahead) * behind.conductance * (behind.value - u) +
                      share_ahead * ahead.conductance * (u - ahead.value);
    CD_FOR_AXES(world, false)
    flux[world] = real_fma(chore->numbers.turn[world][axis], mean, flux[world]);
  }
  CD_FOR_AXES(world, false) * cd_own(chore, CD_FACES + world, at) = flux[world];
  return cd_no_share();
}
