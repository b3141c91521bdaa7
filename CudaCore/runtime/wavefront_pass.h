// One trip of a wavefront along a subdomain's z axis: load, then compute or survey, then store.
//
//   plane ->     ....stored|  stage 3  |  stage 2  |  stage 1  |loading|....
//
// Each stage works on a slab that is shifted back by the planes it reads ahead. So it needs only
// what earlier slabs gave, nothing is computed twice, and results leave while the input still
// arrives. The same shift lets a ring of planes stand in for a field that does not fit.
#pragma once

#include "runtime/progress.h"
#include "runtime/wavefront_plan.h"

// A subdomain in working memory.
typedef struct cd_fields {
  cd_box box;
  cd_grid grid;
  char* of[CD_FIELDS]; // NULL for those that the method lacks
  char* spare;
} cd_fields;

// Boxes of a field, and where the host has them.
typedef struct cd_shipment {
  int field;
  const cd_view* views;
  int count;
} cd_shipment;

typedef struct cd_pass {
  cd_shipment loads[2 * CD_FIELDS]; // its own parts and its halo
  int load_count;
  const cd_stage* stages;
  int stage_count;
  const cd_subdomain* summed; // instead of stages
  cd_statistic statistic;
  cd_shipment stores[CD_FIELDS];
  int store_count;
  bool overlaps; // enough moves for slabs to pay
} cd_pass;

// What lasts from pass to pass.
typedef struct cd_runner {
  const cd_job* job;
  cd_backend* backend;
  const cd_plan* plan;
  cdiff_type real_type;
  const void* table;
  bool device_converts; // and so takes moves of any size

  cd_medium medium;
  bool walls;
  double sums[2];
  cd_pacer pacer;
} cd_runner;

// The back end is idle when this returns success.
cdiff_status cd_run_pass(cd_runner* runner, cd_fields* fields, const cd_pass* pass);

// Adds to the sums what a subdomain owns of a box of a field, whose corner is given in the image.
cdiff_status cd_sum_subdomain(cd_pacer* pacer, cd_sum_launch* sum, const cd_subdomain* subdomain,
                              const int64_t corner[3], cd_box within, double sums[2]);

// The most samples in one move.
static inline int64_t cd_move_samples(bool device_converts, cdiff_type real_type) {
  return device_converts ? CDIFF_MAX_VALUES : CD_MOVE_BYTES / cd_type_bytes(real_type);
}

// The most moves each way between two calls for progress.
static inline int cd_moves_at_once(const cd_job* job) {
  const int64_t moves_a_thread = 16;
  return (int)cd_min(CD_MOST_MOVES, moves_a_thread * job->node->threads);
}
