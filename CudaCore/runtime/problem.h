// An image as all ranks see it, on the axes of grid.h and with its corner at 0.
#pragma once

#include "backends/staging/view.h"
#include "grid/boundary.h"
#include "grid/decomposition.h"
#include "grid/metric.h"
#include "runtime/comm.h"

// What a filter says of an image, on the image's own axes.
typedef struct cd_problem_spec {
  cd_boundary_condition boundary[6]; // zero is Neumann
  double diffusivity, axis_weights[3];
  bool offers_axis_weights; // so a message may suggest them to the user
  cdiff_precision precision;
  cd_conversion input; // its role, its no-data values and its phases
} cd_problem_spec;

// Consecutive items of a list.
typedef struct cd_range {
  int first, count;
} cd_range;

typedef struct cd_problem {
  cdiff_team comm;
  cd_piece* pieces; // that are not empty, in the order of their ranks
  int count;
  cd_decomposition decomposition;
  cd_range own_pieces, own_parts, own_subdomains; // of this rank

  int64_t size[3];
  cdiff_chunk* chunk;     // or NULL
  cd_box whole, measured; // the image, or for a chunk the larger one and its own share of that
  int order[3];           // the image's own axis for each of these
  int64_t corner[3];      // the indices of its first sample, on its own axes
  int index_axes;         // as in cdiff_image
  double direction[3][3]; // its own axes in the world, as columns that a negative spacing reverses
  double diffusivity;     // D, which multiplies any array of diffusivities
  cd_metric metric;
  cd_boundary_condition boundary[6]; // mostly Neumann where an axis does not diffuse
  double thickness[3];               // the spacing, also of an axis that does not diffuse
  double axis_weights[3];            // also of an axis of one sample

  // On an axis of uneven spacing, or else NULL: from each sample to the low and the high face of
  // its box, in least spacings. They start at sample -1, which is the last, as on a periodic axis.
  double* half_widths[3];
  double stretch; // the greatest ratio of two spacings along one axis

  int components, diffusivity_components;
  bool has[CD_ARRAY_COUNT]; // in any piece
  bool on_device;           // then there is one piece and one rank
  cdiff_type input_type, material_type;
  cd_conversion input;
  cdiff_precision precision;
  cdiff_type real_type; // of the arithmetic, unless a solver needs a wider one
} cd_problem;

// Collective. Release the problem whether or not this succeeds.
cdiff_status cd_pose_problem(cd_problem* problem, const cd_problem_spec* spec,
                             const cdiff_image* images, int count, const cdiff_team* comm,
                             cd_message* message);

void cd_release_problem(cd_problem* problem);

cdiff_type cd_working_type(cdiff_type input, cdiff_precision precision);

static inline bool cd_is_planar(const cd_problem* problem) {
  return problem->size[1] == 1;
}

static inline bool cd_is_periodic(const cd_problem* problem, size_t axis) {
  return problem->boundary[2 * axis].kind == CD_PERIODIC;
}

static inline bool cd_is_stretched(const cd_problem* problem) {
  return problem->stretch > 1;
}

static inline cd_box cd_image_box(const cd_problem* problem) {
  return (cd_box){.high = {problem->size[0], problem->size[1], problem->size[2]}};
}

static inline double cd_image_volume(const cd_problem* problem) {
  const cd_box image = cd_image_box(problem);
  return cd_box_volume(&image);
}

static inline const cd_piece* cd_own_piece(const cd_problem* problem, int number) {
  return &problem->pieces[problem->own_pieces.first + number];
}

static inline const cd_part* cd_own_part(const cd_problem* problem, int number) {
  return &problem->decomposition.parts.items[problem->own_parts.first + number];
}

static inline const cd_subdomain* cd_own_subdomain(const cd_problem* problem, int number) {
  return &problem->decomposition.subdomains.items[problem->own_subdomains.first + number];
}

// A view of one of this rank's parts in the caller's arrays. The source must outlast it.
static inline cd_view cd_view_of_part(const cd_problem* problem, const cd_part* part,
                                      const cd_field_source* source) {
  return (cd_view){source->content, part->box, &problem->pieces[part->piece],
                   .conversion = &source->conversion};
}
