// A checked request as all ranks see it, on the axes of grid.h and with the image's corner at 0.
#pragma once

#include "backends/staging/view.h"
#include "grid/decomposition.h"
#include "kernels/model.h"
#include "runtime/comm.h"

// A stretch of one of the problem's lists.
typedef struct cd_stretch {
  int first, count;
} cd_stretch;

typedef struct cd_problem {
  cdiff_team comm;
  cd_piece* pieces; // that are not empty, in the order of their ranks
  int count;
  cd_decomposition decomposition;
  cd_stretch own_pieces, own_parts, own_subdomains; // of this rank

  int64_t size[3];
  int order[3];           // the image's own axis for each of these
  int64_t corner[3];      // the indices of its first sample, on its own axes
  int index_axes;         // as in cdiff_image
  double direction[3][3]; // its own axes in the world, as columns that a negative spacing reverses
  cdiff_boundary boundary[3]; // insulated where an axis does not diffuse
  cd_metric metric;           // its finest spacing is infinite if none does
  int components;
  cdiff_type input_type;
  cdiff_type real_type; // of the arithmetic, unless a method needs a wider one
  double faces[3][2];   // the values that hold the two ends of each axis, or NaN
  bool has_held, has_source, has_capacity;
  bool varying; // there is a diffusivity array
  int diffusivity_components;
  bool on_device; // then there is one piece and one rank
} cd_problem;

// Collective. Release the problem whether or not this succeeds.
cdiff_status cd_pose_problem(cd_problem* problem, const cdiff_settings* settings,
                             const cdiff_image* images, int count, const cdiff_team* comm,
                             cd_message* message);

void cd_release_problem(cd_problem* problem);

cdiff_type cd_working_type(cdiff_type input, cdiff_precision precision, cdiff_result result);

static inline bool cd_solves(cdiff_filter filter) {
  return filter >= CDIFF_FILTER_STEADY_STATE;
}

static inline bool cd_is_planar(const cd_problem* problem) {
  return problem->size[1] == 1;
}

static inline bool cd_holds_a_face(const cd_problem* problem) {
  return problem->boundary[0] == CDIFF_VALUE || problem->boundary[1] == CDIFF_VALUE ||
         problem->boundary[2] == CDIFF_VALUE;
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

// Of one of this rank's parts, in the caller's arrays. The reading must outlast it.
static inline cd_view cd_view_of_part(const cd_problem* problem, const cd_part* part,
                                      cd_content content, const cd_conversion* conversion) {
  return (cd_view){content, part->box, &problem->pieces[part->piece], .conversion = conversion};
}
