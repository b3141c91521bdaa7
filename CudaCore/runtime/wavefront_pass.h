// One trip of a wavefront along a subdomain's z axis: load, then compute or sum, then store.
//
//   plane ->     ....stored|  stage 3  |  stage 2  |  stage 1  |loading|....
//
// Each stage works on a slab that is shifted back by the planes it reads ahead. So it needs only
// what earlier slabs gave, nothing is computed twice, and results leave while the input still
// arrives. The same shift lets a ring of planes stand in for a field that does not fit.
#pragma once

#include "runtime/transfer.h"
#include "runtime/wavefront_plan.h"

// A subdomain in working memory.
typedef struct cd_pass_fields {
  cd_box box;
  cd_grid grid;
  cdiff_type real_type;
  char* of[CD_FIELDS]; // NULL for those that the solver lacks
  char* spare;
  const void* table;
} cd_pass_fields;

// Boxes of a field, and where the host has them.
typedef struct cd_field_views {
  int field;
  cd_views views;
} cd_field_views;

typedef struct cd_pass {
  cd_field_views loads[2 * CD_FIELDS]; // its own parts and its halo
  int load_count;
  bool walls;
  const cd_stage* stages;
  int stage_count;
  const cd_subdomain* summed; // instead of stages
  cd_statistic statistic;
  double* sums;
  cd_field_views stores[CD_FIELDS];
  int store_count;
  bool overlaps; // it copies enough for slabs to pay
} cd_pass;

// The back end is idle when this returns success.
cdiff_status cd_run_pass(cd_job* job, const cd_wavefront_plan* plan, cd_pass_fields* fields,
                         const cd_pass* pass);
