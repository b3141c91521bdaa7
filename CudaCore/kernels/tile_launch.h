// An action is one small kernel over a box of a brick, whose fields lie one after another.
#pragma once

#include "grid/grid.h"
#include "kernels/model.h"

// X(verb, formula, its cost in linear steps, its kind of strip, the findings that it makes). The
// formula is done on each strip of the box, in any order.
#define CD_STRIP_VERBS(X)                                                                          \
  X(CD_CLEAR, cd_clear, 1, CD_LIGHT, 0)                                                            \
  X(CD_JOIN_WALLS, cd_join_walls, 4, CD_LIGHT, 0)                                                  \
  X(CD_BLUR, cd_blur, 4, CD_LIGHT, 0)                                                              \
  X(CD_ADD_PRODUCTS, cd_add_products, 8, CD_LIGHT, 0)                                              \
  X(CD_FIND_TRACE, cd_find_trace, 3, CD_LIGHT, 1)                                                  \
  X(CD_LINK_STRUCTURE, cd_link_structure, 80, CD_HEAVY, CD_TOO_FAR + 1)                            \
  X(CD_LINK_TENSORS, cd_link_tensors, 80, CD_HEAVY, CD_FINDINGS)                                   \
  X(CD_FIND_LOAD, cd_find_load, 1, CD_LIGHT, 1)                                                    \
  X(CD_SETTLE, cd_settle, 3, CD_LIGHT, 0)                                                          \
  X(CD_ADD_SQUARES, cd_add_squares, 10, CD_WINDOWED, 0)                                            \
  X(CD_DAMP, cd_damp, 3, CD_LIGHT, 0)                                                              \
  X(CD_CONDUCT, cd_conduct_shared, 6, CD_WINDOWED, 0)                                              \
  X(CD_CURVE, cd_curve, 15, CD_WINDOWED, 0)                                                        \
  X(CD_KEEP_HELD, cd_keep_held, 3, CD_LIGHT, 0)                                                    \
  X(CD_STOP_HELD, cd_stop_held, 3, CD_LIGHT, 0)                                                    \
  X(CD_FIND_CHANGE, cd_find_change, 8, CD_WINDOWED, 0)                                             \
  X(CD_ADD_CHANGE, cd_add_change, 4, CD_LIGHT, 0)                                                  \
  X(CD_THRESHOLD, cd_step_below_threshold, 15, CD_WINDOWED, 0)

// X(verb, its cost). These add to both ends of each link that starts in the box.
#define CD_LINK_VERBS(X) X(CD_SPREAD_LOADS, 25) X(CD_SPREAD_FLOWS, 25)

#define CD_VERB(verb, ...) verb,
typedef enum cd_verb { CD_STRIP_VERBS(CD_VERB) CD_LINK_VERBS(CD_VERB) } cd_verb;

typedef enum cd_strip_kind {
  CD_LIGHT,   // it waits on memory
  CD_HEAVY,   // it computes much, and some samples take longer than others
  CD_WINDOWED // it reads the samples around each; those at the ends of a row come by themselves
} cd_strip_kind;

// Maxima of numbers that are at least 0, so that they merge alike among threads, bricks and ranks.
// A place is the count of the image's samples from that one to the last, so the first one wins.
enum {
  CD_MOST,                   // trace or load
  CD_REACH = CD_MOST,        // of the links, along each axis
  CD_TOO_FAR = CD_REACH + 3, // the place of a tensor whose links would pass CDIFF_MAX_REACH
  CD_ASYMMETRIC,             // and of those that are no diffusivities
  CD_INDEFINITE,
  CD_SOFTENED, // and of one that was too thin to be linked as it was
  CD_FINDINGS
};

enum { CD_MOST_TAPS = 3 * CDIFF_MAX_SCALE + 1 }; // on one side, with the centre

// What a verb computes with. The host writes doubles, and a kernel sees them in its real type.
#define CD_NUMBERS(T)                                                                              \
  union {                                                                                          \
    T all[CD_MOST_TAPS];                                                                           \
    T taps[CD_MOST_TAPS]; /* from the centre on */                                                 \
    T factor;                                                                                      \
    struct {                                                                                       \
      T closeness[3];                                                                              \
      T turn[3][3]; /* from the world's axes to the grid's */                                      \
      T lambda, alpha, exponent;                                                                   \
    } link;                                                                                        \
    struct {                                                                                       \
      T closeness[3];                                                                              \
      T weight[8], limit[8]; /* by the axes that a neighbour is apart along, as bits */            \
      T greatest_square;     /* of twice the gradient */                                           \
    } threshold;                                                                                   \
    struct {                                                                                       \
      CD_COEFFICIENTS(T)                                                                           \
    } step;                                                                                        \
    struct {                                                                                       \
      T weight[3], length, memory;                                                                 \
      T face_weight[3][2], face_value[3][2];                                                       \
    } heat;                                                                                        \
  }

// An action but for its numbers. Each formula says what it takes.
typedef struct cd_operands {
  cd_verb verb;
  int from, to, with; // fields
  int count;          // of fields, or of taps
  int axis;
  bool adds, is_derivative;
  bool follows_coherence, is_conservative, by_gradient;
  cd_law law;
  cd_medium medium;
  int reach[3]; // that no link passes

  // The engine fills these in.
  cd_grid grid;
  cd_box box;
  bool walls;
  void* fields;
  int64_t field_samples;
  int64_t first_place, place_steps[3]; // of the grid's corner, and from a sample to the next
} cd_operands;

typedef struct cd_action {
  cd_operands on;
  CD_NUMBERS(double) numbers;
} cd_action;

// The fields of heat.h. The first three change, and the others are coefficients.
enum {
  CD_HEAT_CHANGE,
  CD_HEAT_VALUE,
  CD_HEAT_SUM,
  CD_HEAT_RESISTANCE,
  CD_HEAT_MOBILITY,
  CD_HEAT_GAIN,
  CD_HEAT_FIELDS
};

// The field of sharing.h that follows the faces of the three axes, counted from the first of those.
enum { CD_SHARED_RESISTANCE = 3 };

// A tensor has as many links as entries, and their offsets take one more field an axis.
static inline CD_HOST_DEVICE int cd_dimensions(bool planar) {
  return planar ? 2 : 3;
}

static inline CD_HOST_DEVICE int cd_link_count(bool planar) {
  return planar ? 3 : 6;
}

// Flows and loads are summed as whole numbers of a quantum, so the order changes no bit. The range
// of the values, and a weight of 1, take this many bits of a real's.
static inline int cd_flow_bits(cdiff_type real_type) {
  return 8 * (int)cd_type_bytes(real_type) - 2;
}

static inline int cd_load_bits(cdiff_type real_type) {
  return 8 * (int)cd_type_bytes(real_type) - 10;
}
