// The kernels that run over a box of a tile, whose fields lie one after another in memory.
#pragma once

#include "grid/boundary.h"
#include "grid/grid.h"
#include "kernels/coefficients.h"
#include "kernels/patch.h"

#include <assert.h>

// X(kernel, formula, its cost in linear steps, its kind of strip, how many maxima it finds). The
// formula runs on each strip of the box, in any order.
#define CD_STRIP_KERNELS(X)                                                                        \
  X(CD_CLEAR, cd_clear, 1, CD_LIGHT, 0)                                                            \
  X(CD_JOIN_WALLS, cd_join_walls, 4, CD_LIGHT, 0)                                                  \
  X(CD_BLUR, cd_blur, 4, CD_LIGHT, 0)                                                              \
  X(CD_ADD_PRODUCTS, cd_add_products, 8, CD_LIGHT, 0)                                              \
  X(CD_FIND_TRACE, cd_find_trace, 3, CD_LIGHT, 1)                                                  \
  X(CD_LINK_STRUCTURE, cd_link_structure, 80, CD_HEAVY, CD_TOO_FAR + 1)                            \
  X(CD_LINK_TENSORS, cd_link_tensors, 80, CD_HEAVY, CD_MAXIMA)                                     \
  X(CD_MAX_WEIGHT_SUM, cd_max_weight_sum, 1, CD_LIGHT, 1)                                          \
  X(CD_APPLY_FLOWS, cd_apply_flows, 3, CD_LIGHT, 0)                                                \
  X(CD_ADD_SQUARES, cd_add_squares, 10, CD_WINDOWED, 0)                                            \
  X(CD_DAMP, cd_damp, 3, CD_LIGHT, 0)                                                              \
  X(CD_CONDUCT, cd_conduct_shared, 6, CD_WINDOWED, 0)                                              \
  X(CD_CURVE, cd_curve, 15, CD_WINDOWED, 0)                                                        \
  X(CD_KEEP_HELD, cd_keep_held, 3, CD_LIGHT, 0)                                                    \
  X(CD_STOP_HELD, cd_stop_held, 3, CD_LIGHT, 0)                                                    \
  X(CD_STEP_CONDUCTION, cd_step_conduction, 8, CD_WINDOWED, 0)                                     \
  X(CD_FIND_CHANGE, cd_find_change, 8, CD_WINDOWED, 0)                                             \
  X(CD_ADD_CHANGE, cd_add_change, 4, CD_LIGHT, 0)                                                  \
  X(CD_THRESHOLD, cd_step_below_threshold, 15, CD_WINDOWED, 0)                                     \
  X(CD_COMBINE, cd_combine, 3, CD_LIGHT, 0)                                                        \
  X(CD_FILL_WALLS, cd_fill_walls, 3, CD_LIGHT, 0)                                                  \
  X(CD_LOCAL_MEAN, cd_local_mean, 50, CD_HEAVY, 0)                                                 \
  X(CD_INVERSE_SIGMA, cd_inverse_sigma, 20, CD_HEAVY, 0)                                           \
  X(CD_REMOVE_RICIAN_BIAS, cd_remove_rician_bias, 5, CD_LIGHT, 0)                                  \
  X(CD_REPLACE_HOT_PIXELS, cd_replace_hot_pixels, 10, CD_HEAVY, 0)                                 \
  X(CD_SUBTRACT_NOISE, cd_subtract_noise, 5, CD_LIGHT, 0)                                          \
  X(CD_SQUARE_DIFFERENCE, cd_square_difference, 3, CD_LIGHT, 0)                                    \
  X(CD_RESTORE_DETAIL, cd_restore_detail, 5, CD_LIGHT, 0)                                          \
  X(CD_LIST_RUNS, cd_list_runs, 3, CD_LIGHT, 0)                                                    \
  X(CD_RELABEL, cd_relabel, 3, CD_LIGHT, 0)                                                        \
  /* From here on, and in the scatters below, a kernel also writes samples within its `reach`. */  \
  X(CD_WALL_CONSTANT_BOXES, cd_wall_constant_boxes, 5, CD_HEAVY, 1)                                \
  X(CD_WALL_SPOTS, cd_wall_spots, 10, CD_HEAVY, 1)                                                 \
  X(CD_THRESHOLD_PATCHES, cd_threshold_patches, 400, CD_HEAVY, 0)

// X(kernel, its cost). Each back end has its own loops for these. The first two add to both ends of
// each link that starts in the box.
#define CD_OTHER_TILE_KERNELS(X)                                                                   \
  X(CD_SCATTER_WEIGHTS, 25)                                                                        \
  X(CD_SCATTER_FLOWS, 25)                                                                          \
  X(CD_FILTER_GROUPS, 1500)                                                                        \
  X(CD_FIND_RIVALS, 50)

#define CD_KERNEL_ID(kernel, ...) kernel,
typedef enum cd_tile_kernel {
  CD_STRIP_KERNELS(CD_KERNEL_ID) CD_OTHER_TILE_KERNELS(CD_KERNEL_ID)
} cd_tile_kernel;

// Each kernel's cost is also a constant, as CD_BLUR_COST.
#define CD_STRIP_COST(kernel, formula, cost, ...) kernel##_COST = (cost),
#define CD_OTHER_COST(kernel, cost) kernel##_COST = (cost),
enum { CD_STRIP_KERNELS(CD_STRIP_COST) CD_OTHER_TILE_KERNELS(CD_OTHER_COST) };

typedef enum cd_strip_kind {
  CD_LIGHT,   // it waits on memory
  CD_HEAVY,   // it computes much, and some samples take longer than others
  CD_WINDOWED // it reads the samples around each; those at the ends of a row come by themselves
} cd_strip_kind;

// Maxima of numbers that are at least 0, so that they merge alike among threads, tiles and ranks.
// A place is the count of the image's samples from that one to the last, so the first one wins.
enum {
  CD_MOST,                   // the greatest trace, or sum of weights
  CD_REACH = CD_MOST,        // of the links, along each axis
  CD_TOO_FAR = CD_REACH + 3, // the place of a tensor whose links would pass CDIFF_MAX_REACH
  CD_ASYMMETRIC,             // and of those that are no diffusivities
  CD_INDEFINITE,
  CD_SOFTENED, // and of one that was too thin to be linked as it was
  CD_MAXIMA
};

enum { CD_MOST_TAPS = 3 * CD_PATCH, CD_MOST_LABEL_TAPS = CD_MOST_TAPS / 3 };
static_assert(CD_MOST_TAPS > 3 * CDIFF_MAX_SCALE, "one side of a blur fits, with its centre");

// What a kernel computes with. The host writes doubles, and a kernel sees them in its real type.
#define CD_TILE_NUMBERS(T)                                                                         \
  union {                                                                                          \
    T all[CD_MOST_TAPS];                                                                           \
    T taps[CD_MOST_TAPS];                /* from the centre on */                                  \
    T label_taps[3][CD_MOST_LABEL_TAPS]; /* the same by axis, out to the `reach` */                \
    T factor;                                                                                      \
    struct {                                                                                       \
      T closeness[3];                                                                              \
      T to_grid[3][3]; /* from the world's axes to the grid's */                                   \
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
      T weight[3], length;                                                                         \
      T faces[6][CD_FACE_NUMBERS];                                                                 \
    } heat;                                                                                        \
    CD_NOISE_LEVEL(T) level;                                                                       \
    struct {                                                                                       \
      T sigmas, height, ranges; /* it passes its surroundings by the first two, and by the last */ \
    } spot;                                                                                        \
    struct {                                                                                       \
      T basis[CD_PATCH], limits[CD_PATCH];                                                         \
    } patch;                                                                                       \
    T covariance[CD_PATCH]; /* of the noise, by lag */                                             \
  }

// A launch's arguments, apart from its real numbers. Each formula says which it takes.
typedef struct cd_tile_args {
  cd_tile_kernel kernel;
  int from, to, with; // fields
  int count;          // of fields or of taps
  int steps;          // of a kernel that can take several at once, and then takes whole planes
  int axis;
  bool adds, is_derivative;
  bool follows_coherence, is_conservative, by_gradient;
  cd_stencil stencil;
  cd_medium medium;
  int reach[3]; // that no link, patch or blur of labels passes
  cd_patch_shape patch;

  // The runtime fills these in.
  cd_grid grid;
  cd_box box;
  bool walls;
  void* fields;
  int64_t field_samples;
  cd_box image; // on the grid
} cd_tile_args;

typedef struct cd_tile_launch {
  cd_tile_args on;
  CD_TILE_NUMBERS(double) numbers;
} cd_tile_launch;

// The fields of conduction_step.h: those of a series, and the coefficients from `with` on.
enum { CD_HEAT_VALUE, CD_HEAT_CHANGE, CD_HEAT_SUM, CD_SERIES_FIELDS };
enum { CD_HEAT_RESISTANCE, CD_HEAT_INVERSE_CAPACITY, CD_HEAT_HEATING_RATE, CD_HEAT_COEFFICIENTS };
enum { CD_HEAT_FIELDS = CD_SERIES_FIELDS + CD_HEAT_COEFFICIENTS };

// In shared_edges.h, the resistances follow the three fields of faces.
enum { CD_SHARED_RESISTANCE = 3 };

// A tensor has as many links as entries, and their offsets take one more field an axis.
static inline CD_HOST_DEVICE int cd_dimensions(bool planar) {
  return planar ? 2 : 3;
}

static inline CD_HOST_DEVICE int cd_link_count(bool planar) {
  return planar ? 3 : 6;
}

// Flows and weights are summed as whole numbers of a quantum, so the order changes no bit. These
// are the bits that the range of the values takes, and that a weight of 1 takes.
static inline int cd_flow_bits(cdiff_type real_type) {
  return 8 * (int)cd_type_bytes(real_type) - 2;
}

static inline int cd_weight_bits(cdiff_type real_type) {
  return 8 * (int)cd_type_bytes(real_type) - 10;
}
