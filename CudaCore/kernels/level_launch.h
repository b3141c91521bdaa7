// The steady solver's kernels, each of which runs over a box of one multigrid level.
#pragma once

#include "grid/boundary.h"
#include "grid/box.h"

// A sample's equation is: diagonal * u + the sum over its faces of conductance * (u - neighbour) =
// rhs. A sample that is not an unknown has a diagonal and conductances of 0.
typedef enum cd_level_field {
  CD_FACES, // three: the conductances ahead along each axis
  CD_DIAGONAL = CD_FACES + 3,
  CD_RESIDUAL,
  CD_CORRECTION, // the V-cycle applied to the residual
  CD_SPARE,
  CD_COARSE_FIELDS,
  CD_DIRECTION = CD_COARSE_FIELDS,
  CD_SOLUTION,
  CD_RHS,
  CD_FINE_FIELDS,

  // These share the fields above, before and after the iterations.
  CD_CONDUCTIVITY = CD_DIRECTION, // 0 in a wall, and negative where a sample is held
  CD_STATE = CD_CORRECTION
} cd_level_field;

enum { CD_CLOSED, CD_UNREACHED, CD_REACHED }; // a sample's state in the flood fill

// X(kernel, formula, REDUCES or NO_REDUCTION). The formula runs on each sample, in any order.
#define CD_LEVEL_KERNELS(X)                                                                        \
  X(CD_ZERO, cd_zero, NO_REDUCTION)                                                                \
  X(CD_HOLD, cd_hold, NO_REDUCTION)                                                                \
  X(CD_MARK, cd_mark, REDUCES)                                                                     \
  X(CD_SEED, cd_seed, REDUCES)                                                                     \
  X(CD_PACK, cd_pack, NO_REDUCTION)                                                                \
  X(CD_UNPACK, cd_unpack, NO_REDUCTION)                                                            \
  X(CD_GUESS, cd_guess, NO_REDUCTION)                                                              \
  X(CD_ASSEMBLE, cd_assemble, REDUCES)                                                             \
  X(CD_COARSEN, cd_coarsen, NO_REDUCTION)                                                          \
  X(CD_SMOOTH_FIRST, cd_smooth_first, NO_REDUCTION)                                                \
  X(CD_SMOOTH, cd_smooth, NO_REDUCTION)                                                            \
  X(CD_SMOOTH_LAST, cd_smooth, REDUCES)                                                            \
  X(CD_FIND_RESIDUAL, cd_find_residual, NO_REDUCTION)                                              \
  X(CD_RESTRICT, cd_restrict, NO_REDUCTION)                                                        \
  X(CD_PROLONG, cd_prolong, NO_REDUCTION)                                                          \
  X(CD_UPDATE_DIRECTION, cd_update_direction, NO_REDUCTION)                                        \
  X(CD_APPLY_TO_DIRECTION, cd_apply_to_direction, REDUCES)                                         \
  X(CD_UPDATE_SOLUTION, cd_update_solution, REDUCES)                                               \
  X(CD_FIND_ENERGY, cd_find_energy, REDUCES)                                                       \
  X(CD_FIND_RESULT, cd_find_result, NO_REDUCTION)                                                  \
  X(CD_FIND_FLUX, cd_find_flux, NO_REDUCTION)

#define CD_LEVEL_KERNEL_ID(kernel, ...) kernel,
typedef enum cd_level_kernel { CD_LEVEL_KERNELS(CD_LEVEL_KERNEL_ID) } cd_level_kernel;

// A subdomain's fields on one level. Each has a margin of one sample, which holds its halo or
// zeros, so no formula tests for an end.
typedef struct cd_level_data {
  void* fields;
  int64_t field_samples;
  int64_t origin; // the place in a field of the level's sample at 0
  int64_t stride[3];
  int64_t step[3]; // to a neighbour; 0 along an axis that does not conduct
  cd_box box;      // with the margin
} cd_level_data;

// The host writes doubles, and a kernel sees them in its real type.
#define CD_LEVEL_NUMBERS(T)                                                                        \
  struct {                                                                                         \
    T factor;                                                                                      \
    T weight[3];                 /* of the faces along each axis */                                \
    T faces[6][CD_FACE_NUMBERS]; /* the boundary conditions */                                     \
    T to_world[3][3];            /* turns a vector from the grid's axes to the world's */          \
  }

typedef struct cd_level_args {
  cd_level_kernel kernel;
  cd_level_field from, with, to;
  cd_box box;
  cd_box domain; // whose faces the boundary conditions are on

  // The runtime fills these in.
  cd_level_data own, finer, coarser;
  int size[3];                      // of the finer level, or of this one if it is the finest
  int from_finer[3], to_coarser[3]; // 1 along the axes on which two samples become one
} cd_level_args;

typedef struct cd_level_launch {
  cd_level_args on;
  CD_LEVEL_NUMBERS(double) numbers;
} cd_level_launch;

// Two sums and two maxima over a box. The sums are taken in an order that depends on the box alone.
typedef struct cd_reduction {
  double sums[2], most[2];
} cd_reduction;

static inline CD_HOST_DEVICE cd_reduction cd_empty_reduction(void) {
  const cd_reduction none = {{0, 0}, {-HUGE_VAL, -HUGE_VAL}};
  return none;
}

static inline CD_HOST_DEVICE void cd_merge_reduction(cd_reduction* into, const cd_reduction* from) {
  for (int i = 0; i < 2; i++) {
    into->sums[i] += from->sums[i];
    into->most[i] = from->most[i] > into->most[i] ? from->most[i] : into->most[i];
  }
}

// The states as bits: for each row of a level, words of the samples that are open, and after all of
// those, words of the ones that are reached.
enum { CD_WORD_BITS = 64 };

static inline CD_HOST_DEVICE int64_t cd_words_a_row(const cd_box* box) {
  return cd_divide_up(cd_box_size(box, 0), CD_WORD_BITS);
}

static inline CD_HOST_DEVICE int64_t cd_count_words(const cd_box* box) {
  return cd_words_a_row(box) * cd_box_size(box, 1) * cd_box_size(box, 2);
}
