// One call that diffuses, from its checked settings to its report.
#pragma once

#include "api/collection.h"
#include "filters/filter.h"
#include "runtime/node.h"
#include "runtime/result_pool.h"

struct cdiff_context {
  cd_backend* cpu;
  cd_backend* cuda;
  cd_machine machine;
  cd_result_pool results;
  cd_cache cache;
  cd_message message;
};

typedef struct cd_call {
  cdiff_context* context;
  cdiff_settings settings;
  cdiff_team comm;
  cd_node node;
  cd_execution_settings execution;
  cd_observer observer;
  bool needs_right_angles; // its images are grids in the world, whose directions count
  bool used_gpu;
} cd_call;

static inline void cd_copy_report(const cdiff_report* report, cdiff_report* callers) {
  *callers = *report;
  callers->struct_size = sizeof *callers;
}

cd_problem_spec cd_describe_problem(const cdiff_settings* settings, int solve);

// Collective among `comm`, which is the call's or this rank alone: filters one image of checked
// pieces on the back end that suits it, and moves the observer on by its share.
cdiff_status cd_run_image(cd_call* call, const cdiff_image* pieces, int count,
                          const cdiff_team* comm, cdiff_report* report);

// Collective: groups checked blocks into images, and diffuses each. It sets the pieces' ghosts.
cdiff_status cd_run_blocks(cd_call* call, const cdiff_collection* collection,
                           const cd_local_images* local, cdiff_report* report);
