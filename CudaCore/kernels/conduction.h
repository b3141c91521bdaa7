// From conductivities to the equations of a steady state, and from its solution to results.
#pragma once

#include "kernels/boundary.h"
#include "kernels/level.h"

// ---- The medium ---------------------------------------------------------------------------------

// In a form that has the same bits from either side.
CD_FORMULA real cd_harmonic_mean(real a, real b) {
  const real lesser = real_min(a, b), greater = real_max(a, b);
  return lesser > 0 ? 2 * lesser * (greater / (lesser + greater)) : 0;
}

CD_FORMULA real cd_conductivity_of_label(const cd_level_params* params, int label) {
  return ((const real*)params->on.pairs)[label * (params->on.label_count + 1)];
}

// At a distance from the sample.
CD_FORMULA real cd_conductivity(const cd_level_params* params, cd_index at, int64_t step) {
  if (params->on.label_count == 0)
    return cd_own(params, CD_CONDUCTIVITY, at)[step];
  const int label = params->on.own.labels[cd_place(params, at) + step];
  return params->on.label_count == CD_PORE_LABELS ? (real)(label & 1)
                                                  : cd_conductivity_of_label(params, label);
}

// Fills the table of pairs from the array, which has each label's conductivity in double. A face is
// half as far away as a neighbour.
CD_FORMULA void cd_tabulate(const cd_level_params* params, cd_index at) {
  const double* const of_labels = (const double*)params->on.array.data;
  const real own = (real)of_labels[at.y];
  ((real*)params->on.pairs)[at.y * params->on.label_count + at.x] =
      at.x == params->on.label_count - 1 ? 2 * own : cd_harmonic_mean(own, (real)of_labels[at.x]);
}

// Finds the label of the conductivity in `from`.
CD_FORMULA void cd_encode(const cd_level_params* params, cd_index at) {
  const real conductivity = *cd_own(params, params->on.from, at);
  int label = 0;
  for (int other = 1; other < params->on.label_count - 1; other++)
    label = cd_conductivity_of_label(params, other) == conductivity ? other : label;
  params->on.own.labels[cd_place(params, at)] = (uint8_t)label;
}

CD_FORMULA void cd_label_face(const cd_level_params* params, cd_index at) {
  params->on.own.labels[cd_place(params, at)] = (uint8_t)(params->on.label_count - 1);
}

CD_FORMULA void cd_hold(const cd_level_params* params, cd_index at) {
  real* const conductivity = cd_own(params, CD_CONDUCTIVITY, at);
  *conductivity = -real_abs(*conductivity);
}

// Sums the conductivities and the count of open samples. Its maxima are the greatest held value and
// minus the least.
CD_FORMULA cd_contribution cd_survey(const cd_level_params* params, cd_index at) {
  const real k = cd_conductivity(params, at, 0), u = *cd_own(params, CD_SOLUTION, at);
  return cd_contribute(real_abs(k), k != 0 ? 1 : 0, k < 0 ? u : -INFINITY, k < 0 ? -u : -INFINITY);
}

CD_FORMULA real cd_source(const cd_level_params* params, cd_index at) {
  return params->on.own.fields[CD_SOURCES] ? *cd_own(params, CD_SOURCES, at) : 0;
}

// ---- The equations ------------------------------------------------------------------------------

// What lies across one of a sample's faces: a neighbour, or a boundary condition.
typedef struct cd_contact {
  real conductance, rise; // from the sample's value to that one
  bool is_held;
} cd_contact;

CD_FORMULA cd_contact cd_contact_at(const cd_level_params* params, cd_index at, int face) {
  const int64_t step = cd_step_across(params, face);
  const real own = real_abs(cd_conductivity(params, at, 0)),
             other = cd_conductivity(params, at, step);
  const real weight = params->numbers.weight[face / 2];
  const real* const u = cd_own(params, CD_SOLUTION, at);
  const real* const condition = params->numbers.faces[face];
  const cd_coupling boundary = cd_boundary_coupling(condition, 2 * weight * own);
  const bool is_at_face = cd_is_at_face(params, at, face);
  const bool is_coupled = is_at_face & (boundary.conductance > 0);
  const real jump = is_at_face ? condition[CD_PERIODIC_JUMP] : 0;
  const cd_contact contact = {
      is_coupled ? boundary.conductance : weight * cd_harmonic_mean(own, real_abs(other)),
      is_coupled ? boundary.value - *u : u[step] - *u + jump, is_coupled || other < 0};
  return contact;
}

// Stores the matrix, which the iterations read far more often than the medium.
CD_FORMULA void cd_assemble(const cd_level_params* params, cd_index at) {
  const real is_free = cd_conductivity(params, at, 0) > 0 ? 1 : 0;
  real diagonal = 0;
  CD_FOR_FACES(face) {
    const cd_contact contact = cd_contact_at(params, at, face);
    diagonal += contact.is_held ? contact.conductance : 0;
    if (face % 2)
      *cd_own(params, CD_FACES + face / 2, at) =
          contact.is_held ? 0 : is_free * contact.conductance;
  }
  *cd_own(params, CD_DIAGONAL, at) = is_free * diagonal;
}

// The first guess is linear, and `factor` at the origin. The input may be noise, and a rough guess
// would hide smooth errors. It counts the unknowns and the samples that are cut off, and finds the
// greatest |source| among the latter.
CD_FORMULA cd_contribution cd_guess(const cd_level_params* params, cd_index at) {
  const real conductivity = cd_conductivity(params, at, 0);
  const bool is_unknown = *cd_parent(params, at) != 0, is_cut_off = conductivity > 0 && !is_unknown;
  real* const solution = cd_own(params, CD_SOLUTION, at);
  real guess = params->numbers.factor;
  CD_FOR_AXES(axis, false)
  guess = real_fma(params->numbers.slope[axis], (real)(int)cd_along(at, axis), guess);
  *solution = conductivity < 0 ? *solution : is_unknown ? guess : 0;
  return cd_contribute(is_unknown ? 1 : 0, is_cut_off ? 1 : 0,
                       is_cut_off ? real_abs(cd_source(params, at)) : 0, 0);
}

// The residual is what flows into a sample. It sums the energy that the flows dissipate, whose
// error is the square of the solution's, and finds the greatest flow.
CD_FORMULA cd_contribution cd_find_residual(const cd_level_params* params, cd_index at) {
  real inflow = cd_source(params, at), energy = 0, greatest = 0;
  CD_FOR_FACES(face) {
    const cd_contact contact = cd_contact_at(params, at, face);
    const real flow = contact.conductance * contact.rise;
    inflow += flow;
    greatest = real_max(greatest, real_abs(flow));
    energy = real_fma(contact.is_held ? flow : flow / 2, contact.rise, energy);
  }
  const cd_row row = cd_row_at(params, at);
  const bool is_unknown = *cd_parent(params, at) != 0; // a wall's source may be NaN
  *cd_own(params, CD_SCALED_RESIDUAL, at) =
      cd_jacobi_step(params, cd_matrix_diagonal(&row), is_unknown ? inflow : 0);
  return cd_contribute(is_unknown ? energy : 0, 0, greatest, 0);
}

// ---- The results --------------------------------------------------------------------------------

// Sums what flows ahead along the axis `from`.
CD_FORMULA cd_contribution cd_sum_flows(const cd_level_params* params, cd_index at) {
  real flow = 0;
  CD_FOR_AXES(axis, false) {
    const cd_contact ahead = cd_contact_at(params, at, 2 * axis + 1);
    flow -= axis == params->on.from ? ahead.conductance * ahead.rise : 0;
  }
  return cd_contribute(flow, 0, 0, 0);
}

// The direction gets the solution, or NaN where a sample is no unknown, and `to` gets 1 or 0.
CD_FORMULA void cd_find_result(const cd_level_params* params, cd_index at) {
  const bool is_unknown = *cd_parent(params, at) != 0;
  *cd_own(params, CD_DIRECTION, at) = *cd_own(params, CD_SOLUTION, at) + (is_unknown ? 0 : NAN);
  *cd_own(params, params->on.to, at) = is_unknown ? 1 : 0;
}

// Which face best tells a held sample's flux: one that leads to a free sample, then any open one.
CD_FORMULA int cd_priority_of(cd_contact contact) {
  return contact.conductance > 0 ? 2 - contact.is_held : 0;
}

// The array gets the mean of the fluxes through a sample's two faces, in the world's axes. A held
// sample supplies what leaves it, so there the flux is that of the better face alone.
CD_FORMULA void cd_find_flux(const cd_level_params* params, cd_index at) {
  const int is_held = cd_conductivity(params, at, 0) < 0;
  real flux[3] = {0, 0, 0};
  CD_FOR_AXES(axis, false) {
    const cd_contact behind = cd_contact_at(params, at, 2 * axis);
    const cd_contact ahead = cd_contact_at(params, at, 2 * axis + 1);
    const int lead = is_held * (cd_priority_of(ahead) - cd_priority_of(behind));
    const real share_ahead = lead > 0 ? 1 : lead < 0 ? 0 : (real)0.5;
    const real mean = (1 - share_ahead) * behind.conductance * behind.rise -
                      share_ahead * ahead.conductance * ahead.rise;
    CD_FOR_AXES(world, false)
    flux[world] = real_fma(params->numbers.to_world[world][axis], mean, flux[world]);
  }
  CD_FOR_AXES(world, false) * cd_in_array(params, at, world) = flux[world];
}
