// Perona-Malik and ITK's gradient model with one conductance a face for all components. The face
// ahead of each sample along an axis has a field, which first holds the squared slope there and
// then the conductance.
#pragma once

#include "kernels/strip.h"
#include "kernels/update.h"

CD_FORMULA void cd_add_squares_at(bool is_itk, bool planar, const cd_strip* strip,
                                  const cd_surroundings* around,
                                  const cd_real_coefficients* coefficients, int i) {
  const cd_tile_args* on = &strip->params->on;
  cd_sample window[CD_WINDOW];
  cd_fill_window(CD_WALLED, around, cd_reals(strip, on->from) + CD_AT(i), NULL, window);
  CD_FOR_AXES(axis, planar) {
    const real slope =
        cd_difference_ahead(CD_WALLED, window, CD_CENTRE, axis) * coefficients->slope_scale[axis];
    cd_reals(strip, on->to + axis)[CD_AT(i)] +=
        is_itk ? cd_itk_square(CD_WALLED, planar, coefficients, window, CD_CENTRE, axis, slope)
               : slope * slope;
  }
}

// Adds the squared slopes of the component `from` to the faces at `to`.
CD_FORMULA_BY_DIMENSION(cd_add_squares) {
  const cd_surroundings around = cd_surround(strip);
  const cd_real_coefficients coefficients = cd_coefficients_of(strip);
  // NOLINTNEXTLINE(bugprone-branch-clone): the loops differ
  if (strip->params->on.stencil == CD_ITK_GRADIENT) {
    CD_EACH(i, strip) cd_add_squares_at(true, planar, strip, &around, &coefficients, i);
  } else {
    CD_EACH(i, strip) cd_add_squares_at(false, planar, strip, &around, &coefficients, i);
  }
}

// Turns the squared slopes of the faces `to` into the stencil's conductances.
CD_FORMULA void cd_damp(const cd_strip* strip) {
  real* const faces = cd_reals(strip, strip->params->on.to);
  const real falloff = strip->params->numbers.step.falloff;
#define CD_DAMP_FACES(STENCIL, conductance)                                                        \
  case STENCIL: CD_EACH(i, strip) faces[CD_AT(i)] = conductance(real_sqrt(faces[CD_AT(i)])); break;
  switch (strip->params->on.stencil) {
    CD_FACE_STENCILS(CD_DAMP_FACES) // NOLINT(bugprone-branch-clone): the stencils differ
  default: CD_EACH(i, strip) faces[CD_AT(i)] = real_decay(falloff, faces[CD_AT(i)]);
  }
}

CD_FORMULA real cd_conduct_at(cd_medium medium, bool planar, const cd_strip* strip,
                              const cd_surroundings* around,
                              const cd_real_coefficients* coefficients, int i) {
  const cd_tile_args* on = &strip->params->on;
  cd_sample window[CD_WINDOW];
  cd_fill_window(medium, around, cd_reals(strip, on->from) + CD_AT(i),
                 cd_reals(strip, on->with + CD_SHARED_RESISTANCE) + CD_AT(i), window);
  const cd_sample* centre = &window[CD_CENTRE];
  real sum = centre->u;
  CD_FOR_AXES(axis, planar) {
    const real* const face = cd_reals(strip, on->with + axis) + CD_AT(i);
    const cd_sample before = centre[-cd_window_stride(axis)];
    const cd_sample after = centre[cd_window_stride(axis)];
    const real behind = cd_difference(medium, before, *centre) * face[around->steps[axis][0]];
    const real ahead = cd_difference(medium, *centre, after) * face[0];
    sum = cd_add_net_flux(sum, coefficients->weight[axis],
                          cd_conduct(medium, before, *centre, behind),
                          cd_conduct(medium, *centre, after, ahead));
  }
  return around->is_held ? centre->u : sum;
}

// ITK's curvature model has no faces to share, and takes a whole step at once.
// As cd_conduct_shared, in a varying medium.
CD_FORMULA_BY_DIMENSION(cd_curve) {
  const cd_tile_args* on = &strip->params->on;
  const cd_surroundings around = cd_surround(strip);
  const cd_real_coefficients coefficients = cd_coefficients_of(strip);
  const real* const from = cd_reals(strip, on->from);
  const real* const resistances = cd_reals(strip, on->with + CD_SHARED_RESISTANCE);
  real* const to = cd_reals(strip, on->to);
  const real stays = around.is_held;
  CD_EACH(i, strip) {
    cd_sample window[CD_WINDOW];
    cd_fill_window(CD_VARYING, &around, from + CD_AT(i), resistances + CD_AT(i), window);
    const real next = cd_itk_curvature_update(CD_VARYING, planar, &coefficients, window);
    to[CD_AT(i)] = real_fma(stays, window[CD_CENTRE].u, (1 - stays) * next);
  }
}

// One step of `from` into `to`, through the three fields of faces at `with`, and in a varying
// medium the resistances after them.
CD_FORMULA_BY_DIMENSION(cd_conduct_shared) {
  const cd_surroundings around = cd_surround(strip);
  const cd_real_coefficients coefficients = cd_coefficients_of(strip);
  real* const to = cd_reals(strip, strip->params->on.to);
  // NOLINTNEXTLINE(bugprone-branch-clone): the loops differ
  if (strip->params->on.medium == CD_VARYING) {
    CD_EACH(i, strip)
    to[CD_AT(i)] = cd_conduct_at(CD_VARYING, planar, strip, &around, &coefficients, i);
  } else {
    CD_EACH(i, strip)
    to[CD_AT(i)] = cd_conduct_at(CD_WALLED, planar, strip, &around, &coefficients, i);
  }
}
