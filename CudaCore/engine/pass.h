// One trip of a wavefront along a field's z axis: load, then step or survey, then store.
//
//   plane ->     ....stored|  launch 3  |  launch 2  |  launch 1  |loading|....
//
// Each launch works on a slab that is shifted back by the planes it reads ahead. So it needs only
// what earlier slabs gave, nothing is computed twice, and results leave while the input still
// arrives. The same shift lets a ring of planes stand in for a field that does not fit.
#pragma once

#include "engine/halo.h"

// A local piece in working memory.
typedef struct cd_field {
  cd_box box;
  cd_grid grid;
  char* current; // one of the spares, or the kept input
  char* spare[2];
  char* resistance;
} cd_field;

typedef struct cd_load {
  cd_views from;
  char* to;
} cd_load;

typedef struct cd_pass {
  cd_load loads[4]; // values and resistances, of the piece and of its halo
  int load_count;
  int64_t steps;
  const cd_region* surveyed; // instead of steps
  cd_views stores;
  bool overlaps; // enough moves for slabs to pay
} cd_pass;

// What lasts from pass to pass.
typedef struct cd_runner {
  const cd_job* job;
  cd_backend* backend;
  cd_traits traits;
  const cd_plan* plan;

  cd_coefficients coefficients;
  cd_findings findings;
  double sums[2];
  double work_done, work_in_all; // sample-steps
  double work_unwatched;         // since the last call for progress, in linear sample-steps
} cd_runner;

// The back end is idle when this returns success.
cdiff_status cd_run_pass(cd_runner* runner, cd_field* field, const cd_pass* pass);
