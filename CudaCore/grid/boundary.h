// The condition on one of the image's six faces, which are x low, x high, y low and so on.
// operators/boundary.c makes them from the settings, and kernels/boundary.h has their formula.
#pragma once

#include <stdbool.h>

typedef enum cd_boundary_kind {
  CD_NEUMANN,    // a given inflow crosses the face, which is usually none
  CD_DIRICHLET,  // the face, half a sample outside the last one, has a value
  CD_ROBIN,      // a film lies between the face and that value
  CD_HELD_LAYER, // the outermost samples keep their values
  CD_PERIODIC    // on both faces of an axis
} cd_boundary_kind;

typedef struct cd_boundary_condition {
  cd_boundary_kind kind;
  // Which the face pulls the solution towards, or NaN if none. Periodic faces with values drive a
  // mean gradient: from one period to the next, the solution changes by their difference.
  double value;
  double inflow, film_resistance; // of a unit of area
  bool acts_on_flat_axis;
} cd_boundary_condition;

// The numbers by which a kernel knows a condition. All zeros are a Neumann face with no flux.
enum {
  CD_HAS_VALUE,
  CD_FACE_VALUE,
  CD_FACE_INFLOW,
  CD_FILM_RESISTANCE,
  CD_IS_PERIODIC,
  CD_PERIODIC_JUMP,
  CD_FACE_NUMBERS
};
