// Perona-Malik and ITK's gradient model with one conductance a face for all components. The face
// ahead of each sample along an axis has a field, which holds a squared slope and then that.
#pragma once

#include "models/strip.h"
#include "models/table.h"

CD_FORMULA void cd_add_squares_at(bool is_itk, bool planar, const cd_strip* strip,
                                  const cd_surroundings* around,
                                  const cd_real_coefficients* coefficients, int i) {
  const cd_operands* on = &strip->action->on;
  cd_sample window[CD_WINDOW];
  cd_fill_window(CD_WALLED, around, cd_reals(strip, on->from) + i * CD_APART, NULL, window);
  CD_FOR_AXES(axis, planar) {
    const real slope =
        cd_difference_ahead(CD_WALLED, window, CD_CENTRE, axis) * coefficients->slope_scale[axis];
    cd_reals(strip, on->to + axis)[i * CD_APART] +=
        is_itk ? cd_itk_square(CD_WALLED, planar, coefficients, window, CD_CENTRE, axis, slope)
               : slope * slope;
  }
}

CD_FORMULA void cd_add_squares_in(bool planar, const cd_strip* strip) {
  const cd_surroundings around = cd_surround(strip);
  const cd_real_coefficients coefficients = cd_coefficients_of(strip);
  if (strip->action->on.law == CD_ITK_GRADIENT) {
    CD_EACH(i, strip) cd_add_squares_at(true, planar, strip, &around, &coefficients, i);
  } else {
    CD_EACH(i, strip) cd_add_squares_at(false, planar, strip, &around, &coefficients, i);
  }
}

// Adds the squared slopes of the component `from` to the faces at `to`.
CD_FORMULA void cd_add_squares(const cd_strip* strip) {
  CD_KNOWING(strip->action->on.grid.planar, cd_add_squares_in, strip);
}

// Turns the squared slopes of the faces `to` into the law's conductances.
CD_FORMULA void cd_damp(const cd_strip* strip) {
  real* const faces = cd_reals(strip, strip->action->on.to);
  const real falloff = strip->action->numbers.step.falloff;
#define CD_DAMP_FACES(LAW, conductance)                                                            \
  case LAW:                                                                                        \
    CD_EACH(i, strip) faces[i * CD_APART] = conductance(real_sqrt(faces[i * CD_APART]));           \
    break;
  switch (strip->action->on.law) {
    CD_FACE_LAWS(CD_DAMP_FACES)
  default: CD_EACH(i, strip) faces[i * CD_APART] = real_decay(falloff, faces[i * CD_APART]);
  }
}

CD_FORMULA real cd_conduct_at(cd_medium medium, bool planar, const cd_strip* strip,
                              const cd_surroundings* around,
                              const cd_real_coefficients* coefficients, int i) {
  const cd_operands* on = &strip->action->on;
  cd_sample window[CD_WINDOW];
  cd_fill_window(medium, around, cd_reals(strip, on->from) + i * CD_APART,
                 cd_reals(strip, on->with + 3) + i * CD_APART, window);
  const cd_sample* centre = &window[CD_CENTRE];
  real sum = centre->u;
  CD_FOR_AXES(axis, planar) {
    const real* const face = cd_reals(strip, on->with + axis) + i * CD_APART;
    const cd_sample before = centre[-cd_window_stride(axis)],
                    after = centre[cd_window_stride(axis)];
    const real behind = cd_difference(medium, before, *centre) * face[around->steps[axis][0]];
    const real ahead = cd_difference(medium, *centre, after) * face[0];
    sum = cd_add_net_flux(sum, coefficients->weight[axis],
                          cd_conduct(medium, before, *centre, behind),
                          cd_conduct(medium, *centre, after, ahead));
  }
  return around->is_held ? centre->u : sum;
}

CD_FORMULA void cd_conduct_in(bool planar, const cd_strip* strip) {
  const cd_surroundings around = cd_surround(strip);
  const cd_real_coefficients coefficients = cd_coefficients_of(strip);
  real* const to = cd_reals(strip, strip->action->on.to);
  if (strip->action->on.medium == CD_VARYING) {
    CD_EACH(i, strip)
    to[i * CD_APART] = cd_conduct_at(CD_VARYING, planar, strip, &around, &coefficients, i);
  } else {
    CD_EACH(i, strip)
    to[i * CD_APART] = cd_conduct_at(CD_WALLED, planar, strip, &around, &coefficients, i);
  }
}

// One step of `from` into `to`, through the three fields of faces at `with`, and in a varying
// medium the resistances after them.
CD_FORMULA void cd_conduct_shared(const cd_strip* strip) {
  CD_KNOWING(strip->action->on.grid.planar, cd_conduct_in, strip);
}
