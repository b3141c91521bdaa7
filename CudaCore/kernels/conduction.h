// The flows into a sample, from which its equation, its residual and the results all follow.
#pragma once

#include "kernels/boundary.h"
#include "kernels/surface.h"

// ---- Flows --------------------------------------------------------------------------------------

// The flow into a sample is conductance * rise + given.
typedef struct cd_contact {
  real conductance, rise, given;
  int term; // of the balance
} cd_contact;

CD_FORMULA real cd_flow(cd_contact contact) {
  return real_fma(contact.conductance, contact.rise, contact.given);
}

CD_FORMULA real cd_behind_resistance(real conductance, real resistance) {
  return conductance / real_fma(conductance, resistance, 1);
}

// Of a unit of area, to a face from the sample's centre or from that of its neighbour there.
CD_FORMULA real cd_half_conductance(const cd_level_params* params, cd_index at, int face,
                                    bool of_neighbour) {
  const int axis = face / 2, side = face % 2;
  const int64_t step = of_neighbour ? cd_step_across(params, face) : 0;
  const real conductance =
      params->numbers.inner_weight[axis] * real_abs(cd_conductivity(params, at, step));
  if (params->on.medium.is_plain)
    return 2 * conductance;
  const cd_material* material = &params->on.medium.materials[cd_material_at(params, at, step)];
  const int64_t index = cd_along(at, axis) + (of_neighbour ? 2 * side - 1 : 0);
  return conductance * (real)material->conductivity[axis] /
         cd_half_width(params, axis, index, side != of_neighbour);
}

// Adds what only some media have: films, given flows, the surface, joints and uneven areas.
CD_FORMULA cd_contact cd_add_details(const cd_level_params* params, cd_index at, int face, real own,
                                     cd_contact contact) {
  const cd_medium_data* medium = &params->on.medium;
  const real per_area = params->numbers.per_area[face / 2];
  if (cd_is_at_end(params, at, face)) {
    const real* const condition = params->numbers.faces[face];
    contact.conductance =
        cd_behind_resistance(contact.conductance, condition[CD_FILM_RESISTANCE] / per_area);
    contact.given = cd_conductivity(params, at, 0) != 0 ? condition[CD_FACE_INFLOW] * per_area : 0;
    contact.term = face;
  } else if (params->numbers.surface_coefficient > 0 && cd_meets_wall(params, at, face)) {
    const real share =
        params->on.own.fields[CD_SURFACE_SHARES] ? *cd_own(params, CD_SURFACE_SHARES, at) : 1;
    contact.conductance =
        cd_series_conductance(own, share * params->numbers.surface_coefficient * per_area);
    contact.rise = params->numbers.surface_value - *cd_own(params, CD_SOLUTION, at);
    contact.term = CD_SURFACE_TERM;
  } else if (medium->contacts) {
    const int pair = cd_material_at(params, at, 0) * medium->material_count +
                     cd_material_at(params, at, cd_step_across(params, face));
    contact.conductance =
        cd_behind_resistance(contact.conductance, (real)medium->contacts[pair] / per_area);
  }
  const real area = cd_face_area(params, at, face / 2);
  contact.conductance *= area;
  contact.given *= area;
  return contact;
}

// With what lies across one of a sample's faces: a neighbour, a wall, or a boundary condition.
CD_FORMULA cd_contact cd_contact_at(const cd_level_params* params, cd_index at, int face) {
  const int64_t step = cd_step_across(params, face);
  const real own = cd_half_conductance(params, at, face, false);
  const real other = (step != 0 ? 1 : (real)0) * cd_half_conductance(params, at, face, true);
  const real* const u = cd_own(params, CD_SOLUTION, at);
  const real* const condition = params->numbers.faces[face];
  const cd_coupling boundary = cd_boundary_coupling(condition, own);
  const bool is_at_face = cd_is_at_face(params, at, face);
  const bool is_coupled = is_at_face & (boundary.conductance > 0);
  const real jump = is_at_face ? condition[CD_PERIODIC_JUMP] : 0;
  const int beyond = cd_conductivity(params, at, step) < 0 ? CD_HELD_TERM : CD_NEIGHBOUR_TERM;
  const cd_contact contact = {is_coupled ? boundary.conductance : cd_series_conductance(own, other),
                              is_coupled ? boundary.value - *u : u[step] - *u + jump, 0,
                              is_coupled ? face : beyond};
  return params->on.medium.is_plain ? contact : cd_add_details(params, at, face, own, contact);
}

// The flows that act on a sample's volume. What it stores in an implicit step is like a reaction
// towards its previous value.
enum { CD_CONTACTS = 6 + CD_VOLUME_TERMS };

// Faces come first.
CD_FORMULA cd_contact cd_any_contact(const cd_level_params* params, cd_index at, int number) {
  if (number < 6)
    return cd_contact_at(params, at, number);
  const int field = CD_SOURCES + number - 6;
  cd_contact contact = {0, 0, 0, CD_SOURCE_TERM + number - 6};
  if (field != CD_SOURCES && params->on.medium.is_plain)
    return contact;
  const real coefficient = cd_optional(params, field, at), u = *cd_own(params, CD_SOLUTION, at);
  if (field == CD_SOURCES) {
    contact.given = params->numbers.source_factor * coefficient;
  } else if (field == CD_REACTIONS) {
    contact.conductance = coefficient;
    contact.rise = params->numbers.reaction_value - u;
  } else {
    contact.conductance = params->numbers.storage_rate * coefficient;
    contact.rise = cd_optional(params, CD_PREVIOUS, at) - u;
  }
  return contact;
}

#define CD_FOR_CONTACTS(number)                                                                    \
  CD_UNROLL                                                                                        \
  for (int number = 0; number < CD_CONTACTS; number++)

// ---- The equations ------------------------------------------------------------------------------

// Stores the matrix, which the iterations read far more often than the medium. It sums the diagonal
// terms.
CD_FORMULA cd_contribution cd_assemble(const cd_level_params* params, cd_index at) {
  const real is_free = cd_conductivity(params, at, 0) > 0 ? 1 : 0;
  real diagonal = 0;
  CD_FOR_CONTACTS(number) {
    const cd_contact contact = cd_any_contact(params, at, number);
    const bool is_face = contact.term == CD_NEIGHBOUR_TERM;
    diagonal += is_face ? 0 : is_free * contact.conductance;
    if (number < 6 && number % 2)
      *cd_own(params, CD_FACES + number / 2, at) = is_face ? is_free * contact.conductance : 0;
  }
  *cd_own(params, CD_DIAGONAL, at) = diagonal;
  return cd_contribute(diagonal, 0, 0, 0);
}

// The first guess is linear, and `factor` at the origin. The input may be noise, and a rough guess
// would hide smooth errors.
CD_FORMULA void cd_guess(const cd_level_params* params, cd_index at) {
  real* const solution = cd_own(params, CD_SOLUTION, at);
  real guess = params->numbers.factor;
  CD_FOR_AXES(axis, false)
  guess = real_fma(params->numbers.slope[axis], (real)(int)cd_along(at, axis), guess);
  *solution = cd_conductivity(params, at, 0) < 0 ? *solution : *cd_parent(params, at) ? guess : 0;
}

// Counts the unknowns and the samples that are cut off, and finds the greatest given flow into
// those, and whether any meets a wall.
CD_FORMULA cd_contribution cd_count_unknowns(const cd_level_params* params, cd_index at) {
  const bool is_unknown = *cd_parent(params, at) != 0;
  const bool is_cut_off = (cd_conductivity(params, at, 0) > 0) & !is_unknown;
  real given = 0;
  CD_FOR_CONTACTS(number) given += real_abs(cd_any_contact(params, at, number).given);
  bool meets_wall = false;
  if (!params->on.medium.is_plain)
    CD_FOR_FACES(face) meets_wall |= cd_meets_wall(params, at, face);
  return cd_contribute(is_unknown ? 1 : 0, is_cut_off ? 1 : 0, is_cut_off ? given : 0, meets_wall);
}

// The residual is what flows into a sample. It sums the energy that the flows dissipate, whose
// error is the square of the solution's, and the residuals. It finds the greatest flow.
CD_FORMULA cd_contribution cd_find_residual(const cd_level_params* params, cd_index at) {
  real inflow = 0, energy = 0, greatest = 0;
  CD_FOR_CONTACTS(number) {
    const cd_contact contact = cd_any_contact(params, at, number);
    const real flow = cd_flow(contact);
    inflow += flow;
    greatest = real_max(greatest, real_abs(flow));
    energy = real_fma(contact.term == CD_NEIGHBOUR_TERM ? flow / 2 : flow, contact.rise, energy);
  }
  const cd_row row = cd_row_at(params, at);
  const real is_unknown = *cd_parent(params, at) != 0 ? 1 : 0;
  *cd_own(params, CD_SCALED_RESIDUAL, at) =
      cd_jacobi_step(params, cd_matrix_diagonal(&row), is_unknown * inflow);
  return cd_contribute(is_unknown * energy, is_unknown * inflow, is_unknown * greatest, 0);
}

// ---- Steps in time ------------------------------------------------------------------------------

// Walls were loaded as NaN. Its maxima are the greatest value and minus the least.
CD_FORMULA cd_contribution cd_start_in_time(const cd_level_params* params, cd_index at) {
  real* const u = cd_own(params, CD_SOLUTION, at);
  const bool is_open = cd_conductivity(params, at, 0) != 0;
  *u = *cd_own(params, CD_PREVIOUS, at) = is_open ? *u : 0;
  return cd_contribute(0, 0, is_open ? *u : -INFINITY, is_open ? -*u : -INFINITY);
}

// The solution and the previous one both move past the solution, by two multiples of the last
// change.
CD_FORMULA void cd_extrapolate(const cd_level_params* params, cd_index at) {
  real *const u = cd_own(params, CD_SOLUTION, at), *const previous =
                                                       cd_own(params, CD_PREVIOUS, at);
  const real now = *u, change = now - *previous;
  *previous = real_fma(params->numbers.slope[0], change, now);
  *u = real_fma(params->numbers.slope[1], change, now);
}

// ---- The results --------------------------------------------------------------------------------

CD_FORMULA void cd_shift(const cd_level_params* params, cd_index at) {
  *cd_own(params, CD_SOLUTION, at) += *cd_parent(params, at) ? params->numbers.factor : 0;
}

// Sums the terms `from` and `to` of the balance. Its maxima are the greatest value that is solved
// for or held, and minus the least.
CD_FORMULA cd_contribution cd_sum_terms(const cd_level_params* params, cd_index at) {
  const bool is_unknown = *cd_parent(params, at) != 0;
  const bool counts = is_unknown | (cd_conductivity(params, at, 0) < 0);
  const real u = *cd_own(params, CD_SOLUTION, at);
  real sums[2] = {0, 0};
  CD_FOR_CONTACTS(number) {
    const cd_contact contact = cd_any_contact(params, at, number);
    const real flow = is_unknown ? cd_flow(contact) : 0;
    sums[0] += contact.term == params->on.from ? flow : 0;
    sums[1] += contact.term == params->on.to ? flow : 0;
  }
  return cd_contribute(sums[0], sums[1], counts ? u : -INFINITY, counts ? -u : -INFINITY);
}

// Sums what flows ahead along the launch's axis, times how far it flows.
CD_FORMULA cd_contribution cd_sum_flows(const cd_level_params* params, cd_index at) {
  real sum = 0;
  CD_FOR_AXES(axis, false) {
    const real length = cd_half_width(params, axis, cd_along(at, axis), 1) +
                        cd_half_width(params, axis, cd_along(at, axis) + 1, 0);
    sum -= axis == params->on.axis ? length * cd_flow(cd_contact_at(params, at, 2 * axis + 1)) : 0;
  }
  return cd_contribute(sum, 0, 0, 0);
}

// The direction gets the solution, or NaN where a sample is no unknown, and `to` gets 1 or 0.
CD_FORMULA void cd_find_result(const cd_level_params* params, cd_index at) {
  const bool is_unknown = *cd_parent(params, at) != 0;
  *cd_own(params, CD_DIRECTION, at) = *cd_own(params, CD_SOLUTION, at) + (is_unknown ? 0 : NAN);
  *cd_own(params, params->on.to, at) = is_unknown ? 1 : 0;
}

// Which face best tells a held sample's flux: one that leads to a free sample, then any open one.
CD_FORMULA int cd_priority_of(cd_contact contact) {
  return contact.conductance > 0 ? 1 + (contact.term == CD_NEIGHBOUR_TERM) : 0;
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
    const real mean = ((1 - share_ahead) * cd_flow(behind) - share_ahead * cd_flow(ahead)) *
                      (params->numbers.spacing[axis] / cd_face_area(params, at, axis));
    CD_FOR_AXES(world, false)
    flux[world] = real_fma(params->numbers.to_world[world][axis], mean, flux[world]);
  }
  CD_FOR_AXES(world, false) * cd_in_array(params, at, world) = flux[world];
}
