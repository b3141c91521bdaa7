// The area of the body that the samples stand for. A face between a sample and a wall counts by the
// component of the surface's normal along its axis, so that a staircase has the area of its slope.
// The normal is the gradient of the blurred body. A face in a flat patch of 5 by 5 counts in full,
// which keeps the edges of a box. So does one in a smaller patch that ends in sharp edges.
//
// Each pass goes along the launch's axis, from one field to another. A set of faces is a whole
// number with a bit for each.
#pragma once

#include "kernels/medium.h"

CD_FORMULA bool cd_is_at_end(const cd_level_params* params, cd_index at, int face) {
  return cd_is_at_face(params, at, face) && params->numbers.faces[face][CD_IS_PERIODIC] == 0;
}

// As cd_step_across, but at an end of the image it leads to the sample itself.
CD_FORMULA int64_t cd_step_within(const cd_level_params* params, cd_index at, int face) {
  return cd_is_at_end(params, at, face) ? 0 : cd_step_across(params, face);
}

CD_FORMULA bool cd_meets_wall(const cd_level_params* params, cd_index at, int face) {
  return cd_conductivity(params, at, 0) != 0 &&
         cd_conductivity(params, at, cd_step_within(params, at, face)) == 0;
}

// Two sets of faces in one number, and either of them.
CD_FORMULA int cd_pair_sets(int first, int second) {
  return first | second << 6;
}

CD_FORMULA int cd_set_of(int pair, int which) {
  return pair >> 6 * which & 63;
}

// The sample's faces that end in a sharp edge at another of its faces: beyond it, the body or the
// wall that it is part of drops by more than the one sample of a stair.
CD_FORMULA int cd_ending_sharply(const cd_level_params* params, cd_index at, int edge) {
  const bool is_wall = cd_conductivity(params, at, 0) == 0;
  const int64_t beyond = cd_step_within(params, at, edge);
  int faces = 0;
  if ((cd_conductivity(params, at, beyond) == 0) != is_wall)
    CD_FOR_FACES(face) {
      const int64_t inwards = face / 2 == edge / 2 ? 0 : cd_step_within(params, at, face ^ 1);
      faces |= ((cd_conductivity(params, at, beyond + inwards) == 0) != is_wall) << face;
    }
  return faces;
}

// The body goes to `from`, and the faces that meet a wall to `to`. Each axis's field of faces gets
// those that end sharply at its low side, paired with those at its high side.
CD_FORMULA void cd_find_surface(const cd_level_params* params, cd_index at) {
  int faces = 0;
  CD_FOR_FACES(face) faces |= cd_meets_wall(params, at, face) << face;
  *cd_own(params, params->on.from, at) = cd_conductivity(params, at, 0) != 0 ? 1 : 0;
  *cd_own(params, params->on.to, at) = (real)faces;
  CD_FOR_AXES(axis, false)
  *cd_own(params, CD_FACES + axis, at) = (real)cd_pair_sets(
      cd_ending_sharply(params, at, 2 * axis), cd_ending_sharply(params, at, 2 * axis + 1));
}

// The value in `from` of the neighbour at the low or the high side.
CD_FORMULA real cd_beside(const cd_level_params* params, cd_index at, int side) {
  int64_t step = 0;
  CD_FOR_AXES(axis, false)
  step += axis == params->on.axis ? cd_step_within(params, at, 2 * axis + side) : 0;
  return cd_own(params, params->on.from, at)[step];
}

CD_FORMULA void cd_blur_body(const cd_level_params* params, cd_index at) {
  *cd_own(params, params->on.to, at) = (cd_beside(params, at, 0) + cd_beside(params, at, 1)) / 4 +
                                       *cd_own(params, params->on.from, at) / 2;
}

// A patch of faces lies across their own axis, so a pass along that leaves them alone. The patch
// may end in outer corners, or else in inner ones, which are the wall's sharp edges: one of each is
// a stair. So the first pass leaves two sets of faces, and the second joins them.
CD_FORMULA void cd_erode_faces(const cd_level_params* params, cd_index at) {
  const real* const edges = cd_own(params, CD_FACES + params->on.axis, at);
  const bool is_first = params->on.pass == 0;
  const int own = (int)*cd_own(params, params->on.from, at), along = 3 << 2 * params->on.axis;
  const int outer = (int)*edges;
  int inner = 0; // as `outer`, by side
  CD_FOR_FACES(face)
  if (own & cd_pair_sets(1, 1) << face) {
    const int of_wall = (int)edges[cd_step_across(params, face)];
    inner |= (of_wall >> (face ^ 1) & cd_pair_sets(1, 1)) << face;
  }
  int kept = is_first ? cd_pair_sets(own, own) : own;
  for (int side = 0; side < 2; side++) {
    const int beside = (int)cd_beside(params, at, side);
    kept &= (is_first ? cd_pair_sets(beside, beside) : beside) |
            cd_pair_sets(cd_set_of(outer, side) | along, cd_set_of(inner, side) | along);
  }
  *cd_own(params, params->on.to, at) =
      (real)(is_first ? kept : cd_set_of(kept, 0) | cd_set_of(kept, 1));
}

CD_FORMULA void cd_dilate_faces(const cd_level_params* params, cd_index at) {
  const int beside = (int)cd_beside(params, at, 0) | (int)cd_beside(params, at, 1);
  *cd_own(params, params->on.to, at) =
      (real)((int)*cd_own(params, params->on.from, at) | (beside & ~(3 << 2 * params->on.axis)));
}

CD_FORMULA void cd_find_slope(const cd_level_params* params, cd_index at) {
  real length = 0;
  CD_FOR_AXES(axis, false)
  length +=
      axis == params->on.axis ? params->numbers.spacing[axis] * cd_width(params, at, axis) : 0;
  *cd_own(params, params->on.to, at) =
      (cd_beside(params, at, 1) - cd_beside(params, at, 0)) / length;
}

// The normal's component along the face's axis. The fields of the faces hold the slopes.
CD_FORMULA real cd_share_of_face(const cd_level_params* params, cd_index at, int face) {
  real along = 0, square = 0;
  CD_FOR_AXES(axis, false) {
    const real* const slopes = cd_own(params, CD_FACES + axis, at);
    const real slope = slopes[0] + slopes[cd_step_across(params, face)];
    along = axis == face / 2 ? real_abs(slope) : along;
    square = real_fma(slope, slope, square);
  }
  return square > 0 ? along * real_reciprocal_sqrt(square) : 1;
}

// A sample's share is the mean over its faces that meet a wall, by their areas. `to` has the flat
// ones.
CD_FORMULA void cd_find_surface_share(const cd_level_params* params, cd_index at) {
  const int flat = (int)*cd_own(params, params->on.to, at);
  real smooth = 0, whole = 0;
  CD_FOR_FACES(face)
  if (cd_meets_wall(params, at, face)) {
    const real area = cd_face_area(params, at, face / 2) / params->numbers.spacing[face / 2];
    smooth += area * (flat >> face & 1 ? 1 : cd_share_of_face(params, at, face));
    whole += area;
  }
  *cd_own(params, CD_SURFACE_SHARES, at) = whole > 0 ? smooth / whole : 0;
}
