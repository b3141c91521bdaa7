// A checked request as all ranks see it, on the axes of sweep.h and with the image's corner at 0.
#pragma once

#include "domain/box.h"
#include "models/model.h"
#include "platform/status.h"

typedef struct cd_piece {
  cd_box box;
  cd_region owned; // what no earlier piece holds too; sums count it, and halos come from it
  const cdiff_image* image; // NULL on other ranks
} cd_piece;

typedef struct cd_problem {
  cdiff_team team;
  int node_rank, node_ranks; // this process among those of its machine
  int threads;

  cd_piece* pieces; // that are not empty, in the order of their ranks
  int count;
  int* first_piece; // of each rank, and then the count
  const cd_piece* local;
  int local_count;

  int64_t size[3];
  cdiff_boundary boundary[3]; // insulated where an axis does not diffuse
  cd_metric metric;           // its finest spacing is infinite if none does
  int components;
  cdiff_type real_type;
  bool varying; // there is a diffusivity array
  double peak;  // its greatest value, or 1
} cd_problem;

// Collective. Release the problem whether or not this succeeds.
cdiff_status cd_pose_problem(cd_problem* problem, const cdiff_settings* settings,
                             const cdiff_image* images, int count, const cdiff_team* team,
                             cd_message* message);

void cd_release_problem(cd_problem* problem);

static inline bool cd_is_planar(const cd_problem* problem) {
  return problem->size[1] == 1;
}
