// The work that solvers ask of a back end's kernels. A stage is one kernel of a wavefront: a sweep
// of several steps, a term of a Chebyshev series, or a convolution along an axis.
#pragma once

#include "kernels/level_launch.h"
#include "kernels/tile_launch.h"

// The fields of a subdomain. Every stage reads the values and writes new ones to a spare field.
enum {
  CD_VALUES,
  CD_FIRST_SIDE, // side fields are changed in place, each sample by itself
  CD_MOST_SIDES = 2,
  CD_RESISTANCES = CD_FIRST_SIDE + CD_MOST_SIDES,
  CD_FIELDS
};

enum { CD_MOST_STEPS = 8 }; // in one sweep, on any back end

typedef enum cd_operation { CD_SWEEP, CD_TERM, CD_CONVOLUTION, CD_OPERATIONS } cd_operation;

// Zeros on either side of a convolution's taps, which let kernels work in whole blocks.
enum { CD_TAP_PADDING = 32 };

typedef struct cd_convolution {
  int axis, radius;
  int64_t first_tap; // in the solver's table; there are 2 * radius + 1
} cd_convolution;

typedef struct cd_stage {
  cd_operation operation;
  int reach;                    // planes that it may read on either side
  double cost;                  // of a sample, in linear steps
  cd_coefficients coefficients; // of a sweep or a term

  int steps; // of a sweep; its reach is the back end's depth even if these are fewer
  double step_scales[CD_MOST_STEPS]; // multiply the weights of each step
  double faces[6][CD_FACE_NUMBERS];  // of a sweep with capacities
  cd_term term;
  cd_convolution convolution;
} cd_stage;

static inline cd_coefficients cd_coefficients_of_step(const cd_stage* sweep, int step) {
  cd_coefficients scaled = sweep->coefficients;
  for (int axis = 0; axis < 3; axis++)
    scaled.weight[axis] *= step < sweep->steps ? sweep->step_scales[step] : 0;
  return scaled;
}

// Planes [first, last) of the fields that a stage works on.
typedef struct cd_slab {
  cd_grid grid;
  cd_medium medium;
  int first, last;
  const void *from, *resistance, *table;
  void *to, *sides[CD_MOST_SIDES];
} cd_slab;

static inline cd_box cd_slab_box(const cd_slab* slab) {
  const cd_box box = {{0, 0, slab->first}, {slab->grid.size[0], slab->grid.size[1], slab->last}};
  return box;
}

// Sums a statistic over a box, in an order that depends on the box alone.
typedef struct cd_sum_launch {
  cd_grid grid;
  cd_statistic statistic;
  bool walls;
  const void* from;
  cd_box box;
  double closeness[3];
} cd_sum_launch;
