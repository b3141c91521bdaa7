// A chore is one of the steady solver's kernels, over a box of one level of its hierarchy.
#pragma once

#include "grid/box.h"

// A sample's equation is: ground * u + the sum over its faces of conductance * (u - neighbour) =
// load. One that takes no part has no ground and no faces.
typedef enum cd_level_field {
  CD_FACES, // three: the conductances ahead along each axis
  CD_GROUND = CD_FACES + 3,
  CD_RESIDUAL,
  CD_CORRECTION, // the residual after a cycle
  CD_SPARE,
  CD_COARSE_FIELDS,
  CD_DIRECTION = CD_COARSE_FIELDS,
  CD_SOLUTION,
  CD_LOAD,
  CD_FINE_FIELDS,

  // Before and after the iterations.
  CD_CONDUCTIVITY = CD_DIRECTION, // 0 in a wall, and negative where a sample is held
  CD_STATE = CD_CORRECTION
} cd_level_field;

enum { CD_CLOSED, CD_UNREACHED, CD_REACHED }; // the states

// X(verb, formula, YIELDS or SILENT). The formula is done on each sample, in any order.
#define CD_CHORES(X)                                                                               \
  X(CD_ZERO, cd_zero, SILENT)                                                                      \
  X(CD_HOLD, cd_hold, SILENT)                                                                      \
  X(CD_MARK, cd_mark, YIELDS)                                                                      \
  X(CD_SEED, cd_seed, YIELDS)                                                                      \
  X(CD_PACK, cd_pack, SILENT)                                                                      \
  X(CD_UNPACK, cd_unpack, SILENT)                                                                  \
  X(CD_GUESS, cd_guess, SILENT)                                                                    \
  X(CD_ASSEMBLE, cd_assemble, YIELDS)                                                              \
  X(CD_COARSEN, cd_coarsen, SILENT)                                                                \
  X(CD_RELAX_FIRST, cd_relax_first, SILENT)                                                        \
  X(CD_RELAX, cd_relax, SILENT)                                                                    \
  X(CD_RELAX_LAST, cd_relax_last, YIELDS)                                                          \
  X(CD_FIND_RESIDUAL, cd_find_residual, SILENT)                                                    \
  X(CD_RESTRICT, cd_restrict, SILENT)                                                              \
  X(CD_PROLONG, cd_prolong, SILENT)                                                                \
  X(CD_TURN, cd_turn, SILENT)                                                                      \
  X(CD_FIND_CURVATURE, cd_find_curvature, YIELDS)                                                  \
  X(CD_ADVANCE, cd_advance, YIELDS)                                                                \
  X(CD_FIND_ENERGY, cd_find_energy, YIELDS)                                                        \
  X(CD_FIND_RESULT, cd_find_result, SILENT)                                                        \
  X(CD_FIND_FLUX, cd_find_flux, SILENT)

#define CD_CHORE_VERB(verb, ...) verb,
typedef enum cd_chore_verb { CD_CHORES(CD_CHORE_VERB) } cd_chore_verb;

// A section's fields on one level. Each has a margin of one sample, which holds its halo or zeros,
// so no formula tests for an end.
typedef struct cd_lattice {
  void* fields;
  int64_t field_samples;
  int64_t origin; // the place in a field of the level's sample at 0
  int64_t stride[3];
  int64_t step[3]; // to a neighbour; 0 along an axis that does not conduct
  cd_box box;      // with the margin
} cd_lattice;

// The host writes doubles, and a kernel sees them in its real type.
#define CD_CHORE_NUMBERS(T)                                                                        \
  struct {                                                                                         \
    T factor;                                                                                      \
    T weight[3];  /* of the faces along each axis */                                               \
    T ends[3][2]; /* the values that hold the image's faces, or NaN */                             \
    T turn[3][3]; /* from the grid's axes to the world's */                                        \
  }

typedef struct cd_chore_operands {
  cd_chore_verb verb;
  cd_level_field from, with, to;
  cd_box box;
  cd_box domain; // whose faces `ends` holds

  // The engine fills these in.
  cd_lattice own, finer, coarser;
  int size[3];                      // of the finer level, or of this one if it is the finest
  int from_finer[3], to_coarser[3]; // 1 along the axes on which two samples become one
} cd_chore_operands;

typedef struct cd_chore {
  cd_chore_operands on;
  CD_CHORE_NUMBERS(double) numbers;
} cd_chore;

// Two sums and two maxima over a box. The sums are taken in an order that depends on the box alone.
typedef struct cd_yield {
  double sums[2], most[2];
} cd_yield;

static inline CD_HOST_DEVICE cd_yield cd_no_yield(void) {
  const cd_yield none = {{0, 0}, {-HUGE_VAL, -HUGE_VAL}};
  return none;
}

static inline CD_HOST_DEVICE void cd_merge_yield(cd_yield* into, const cd_yield* from) {
  for (int i = 0; i < 2; i++) {
    into->sums[i] += from->sums[i];
    into->most[i] = from->most[i] > into->most[i] ? from->most[i] : into->most[i];
  }
}

// The states as bits: for each row of a lattice, words of the samples that are open, and after all
// of those, words of the ones that are reached.
enum { CD_WORD_BITS = 64 };

static inline CD_HOST_DEVICE int64_t cd_words_a_row(const cd_box* box) {
  return cd_divide_up(cd_box_size(box, 0), CD_WORD_BITS);
}

static inline CD_HOST_DEVICE int64_t cd_count_words(const cd_box* box) {
  return cd_words_a_row(box) * cd_box_size(box, 1) * cd_box_size(box, 2);
}
