// The steady solver's kernels. Each runs over a box of samples, of blocks of samples, or of nodes.
#pragma once

#include "grid/boundary.h"
#include "grid/graph.h"
#include "grid/piece.h"

// The finest level's fields. A sample's equation is: diagonal * u + the sum over its faces of
// conductance * (u - neighbour) = rhs. One that is not an unknown has no such terms.
typedef enum cd_level_field {
  CD_DIRECTION,
  CD_SCALED_RESIDUAL, // times the damping over the matrix's diagonal: a Jacobi step from 0
  CD_SOLUTION,
  CD_VECTORS,

  // Labels and their table take the place of these.
  CD_CONDUCTIVITY = CD_VECTORS, // 0 in a wall, and negative where a sample is held
  CD_FACES,                     // three: the conductances ahead along each axis
  CD_DIAGONAL = CD_FACES + 3,

  // These are optional. The first three are the volume terms, of a whole sample.
  CD_SOURCES,
  CD_REACTIONS,
  CD_CAPACITIES,
  CD_PREVIOUS,       // the values that an implicit step starts from
  CD_SURFACE_SHARES, // of the faces at walls, that is true area
  CD_LEVEL_FIELDS
} cd_level_field;

enum { CD_VOLUME_TERMS = CD_PREVIOUS - CD_SOURCES };

// Where a flow into a sample comes from. The image's six faces come first, and the volume terms
// last.
enum { CD_NEIGHBOUR_TERM = -1, CD_SURFACE_TERM = 6, CD_HELD_TERM, CD_SOURCE_TERM };

// A coarse level's vectors.
typedef enum cd_node_vector {
  CD_NODE_RHS,
  CD_NODE_X,
  CD_NODE_SPARE,
  CD_NODE_VECTORS
} cd_node_vector;

// The first aggregates lie within blocks of this many samples a side. Blocks of 2 take a third
// fewer iterations, each half as long again, and three times the memory for the coarse levels.
enum { CD_BLOCK_SIDE = 3 };

// Labels are 0 in a wall, and number the conductivities from 1. The last lies beyond a Dirichlet
// face. So pores in a solid have three, which are also a pore's conductances to each.
enum { CD_PORE_LABELS = 3 };

// X(kernel, formula, kind). The formula runs on each place of the box, in any order.
//   MAPS        does no more.
//   LOOPS       branches too much to be vectorised.
//   SUMS_ROWS   does too, over a list for each node, which a GPU deals to several lanes.
//   REDUCES     returns its share of a reduction.
//   SUMS_FLOWS  does too, but is not vectorised, and needs more registers.
//   ITERATES    does too, in every iteration, so it is compiled for each way to store the matrix.
//   RESTRICTS   does too, but its second sum goes to the right-hand side of the sample's parent.
#define CD_LEVEL_KERNELS(X)                                                                        \
  X(CD_ZERO, cd_zero, MAPS)                                                                        \
  X(CD_COPY, cd_copy, MAPS)                                                                        \
  X(CD_TABULATE, cd_tabulate, LOOPS)                                                               \
  X(CD_ENCODE, cd_encode, LOOPS)                                                                   \
  X(CD_LABEL_FACE, cd_label_face, MAPS)                                                            \
  X(CD_HOLD, cd_hold, MAPS)                                                                        \
  X(CD_SURVEY, cd_survey, REDUCES)                                                                 \
  X(CD_FIND_MATERIAL, cd_find_material, LOOPS)                                                     \
  X(CD_APPLY_MATERIAL, cd_apply_material, REDUCES)                                                 \
  X(CD_FIND_SURFACE, cd_find_surface, LOOPS)                                                       \
  X(CD_BLUR_BODY, cd_blur_body, LOOPS)                                                             \
  X(CD_FIND_SLOPE, cd_find_slope, LOOPS)                                                           \
  X(CD_ERODE_FACES, cd_erode_faces, LOOPS)                                                         \
  X(CD_DILATE_FACES, cd_dilate_faces, LOOPS)                                                       \
  X(CD_FIND_SURFACE_SHARE, cd_find_surface_share, LOOPS)                                           \
  X(CD_ASSEMBLE, cd_assemble, SUMS_FLOWS)                                                          \
  X(CD_GUESS, cd_guess, MAPS)                                                                      \
  X(CD_COUNT_UNKNOWNS, cd_count_unknowns, SUMS_FLOWS)                                              \
  X(CD_FIND_RESIDUAL, cd_find_residual, SUMS_FLOWS)                                                \
  X(CD_START_IN_TIME, cd_start_in_time, REDUCES)                                                   \
  X(CD_EXTRAPOLATE, cd_extrapolate, MAPS)                                                          \
  X(CD_SHIFT, cd_shift, MAPS)                                                                      \
  X(CD_SUM_TERMS, cd_sum_terms, SUMS_FLOWS)                                                        \
  X(CD_SUM_FLOWS, cd_sum_flows, SUMS_FLOWS)                                                        \
  X(CD_FIND_RESULT, cd_find_result, MAPS)                                                          \
  X(CD_FIND_FLUX, cd_find_flux, LOOPS)                                                             \
  X(CD_AGGREGATE, cd_aggregate_block, LOOPS)                                                       \
  X(CD_NUMBER_PARENT, cd_number_parent, MAPS)                                                      \
  X(CD_STORE_PARENT, cd_store_parent, MAPS)                                                        \
  X(CD_FIND_EDGES, cd_find_edges, LOOPS)                                                           \
  X(CD_DROP_CUT_OFF, cd_drop_cut_off, MAPS)                                                        \
  X(CD_RESTRICT, cd_restrict, RESTRICTS)                                                           \
  X(CD_UPDATE_DIRECTION, cd_update_direction, ITERATES)                                            \
  X(CD_FIND_CURVATURE, cd_find_curvature, ITERATES)                                                \
  X(CD_UPDATE_SOLUTION, cd_update_solution, ITERATES)                                              \
  X(CD_ZERO_NODE, cd_zero_node, MAPS)                                                              \
  X(CD_START_NODE, cd_start_node, SUMS_ROWS)                                                       \
  X(CD_SMOOTH_NODE, cd_smooth_node, SUMS_ROWS)                                                     \
  X(CD_RESTRICT_NODE, cd_restrict_node, SUMS_ROWS)                                                 \
  X(CD_PROLONG_NODE, cd_prolong_node, MAPS)                                                        \
  X(CD_INVERT_NODE, cd_invert_node, SUMS_ROWS)                                                     \
  X(CD_MULTIPLY_NODE, cd_multiply_node, REDUCES)                                                   \
  X(CD_PACK_NODE, cd_pack_node, MAPS)

#define CD_LEVEL_KERNEL_ID(kernel, ...) kernel,
typedef enum cd_level_kernel { CD_LEVEL_KERNELS(CD_LEVEL_KERNEL_ID) } cd_level_kernel;

// A subdomain's arrays on the finest level, all with one layout. Each has a margin of one sample,
// which holds its halo or zeros, so no formula tests for an end.
typedef struct cd_level_data {
  void* fields[CD_LEVEL_FIELDS]; // NULL for one that is not needed
  cd_node_id* parents;           // 0 if the sample is not an unknown
  uint8_t* labels;               // which stand for the matrix, or number the materials; or NULL
  int64_t origin;                // the place in an array of the sample at 0
  int64_t stride[3];
  int64_t step[3]; // to a neighbour; 0 along an axis that does not conduct
  cd_box box;      // with the margin
} cd_level_data;

// A material, in the units of working memory. A volume term is its array's value times the factor,
// plus the addend.
typedef struct cd_material {
  double label, conductivity[3], factors[CD_VOLUME_TERMS], addends[CD_VOLUME_TERMS];
} cd_material;

// The tables of a medium. A plain one has none of them, and only Dirichlet faces and sources.
typedef struct cd_medium_data {
  bool is_plain;
  int material_count;
  const cd_material* materials;
  const double* contacts;       // the resistance between any two materials, or NULL
  const double* half_widths[3]; // as the problem has them
} cd_medium_data;

// A coarse level in working memory.
typedef struct cd_node_data {
  cd_graph graph;
  void* vectors[CD_NODE_VECTORS];
} cd_node_data;

// The host writes doubles, and a kernel sees them in its real type.
#define CD_LEVEL_NUMBERS(T)                                                                        \
  struct {                                                                                         \
    T factor, damping, overcorrection;                                                             \
    T weight[3];       /* of the faces between neighbours along each axis */                       \
    T inner_weight[3]; /* the same, but not 0 on an axis of one sample */                          \
    T spacing[3];      /* in finest spacings */                                                    \
    T per_area[3]; /* turns what crosses a unit of area, in the image's units, into a face's */    \
    T slope[3];    /* of a guess */                                                                \
    T faces[6][CD_FACE_NUMBERS]; /* the boundary conditions */                                     \
    T surface_coefficient, surface_value, reaction_value, source_factor, storage_rate;             \
    T to_world[3][3]; /* turns a vector from the grid's axes to the world's */                     \
  }

typedef struct cd_level_args {
  cd_level_kernel kernel;
  int from, to;   // fields, vectors or terms
  int axis, pass; // the latter counts the launches along it
  cd_box box;
  cd_box samples; // that the blocks cover
  cd_array array; // a further one, which starts at the box's corner
  cd_node_data level, coarser;

  // The runtime fills these in.
  cd_level_data own;
  cd_medium_data medium;
  cd_box domain;   // whose faces the boundary conditions are on
  void* pairs;     // the conductivity between any two labels, as a square table
  int label_count; // 0 unless labels stand for the matrix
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
