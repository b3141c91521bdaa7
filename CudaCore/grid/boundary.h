// The condition on one of the image's six faces, which are x low, x high, y low and so on.
// operators/boundary.c makes them from the settings, and kernels/boundary.h has their formula.
#pragma once

typedef enum cd_boundary_kind {
  CD_NEUMANN,    // nothing crosses the face
  CD_DIRICHLET,  // the face, half a sample outside the last one, has a value
  CD_HELD_LAYER, // the outermost samples keep their values
  CD_PERIODIC    // on both faces of an axis
} cd_boundary_kind;

typedef struct cd_boundary_condition {
  cd_boundary_kind kind;
  double value; // that it draws the solution towards, or NaN if it has none
} cd_boundary_condition;

// The numbers that stand for a condition in a kernel. All 0 lets nothing cross.
enum { CD_IS_DIRICHLET, CD_FACE_VALUE, CD_FACE_NUMBERS };
