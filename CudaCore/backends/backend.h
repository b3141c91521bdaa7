// What the runner needs of a back end. It owns the plan, the slabs and the halos; a back end only
// holds memory, copies boxes and runs kernels.
#pragma once

#include "backends/staging/move.h"
#include "backends/sweep.h"
#include "platform/status.h"

enum { CD_MAX_STREAMS = 16 };

// Fixed for one run.
typedef struct cd_setup {
  const cdiff_settings* settings;
  cdiff_type real_type;
  cd_law law;
  bool varying;
  bool planar;
  int threads;
  int node_rank, node_ranks; // this process among those of its machine
  cd_message* message;       // for the failures of every operation
} cd_setup;

// What the planner needs to know of a back end.
typedef struct cd_traits {
  int64_t free_bytes;
  int64_t keep_bytes; // the most that it will hold on to after the run
  int steps_per_launch;
  int streams;        // slabs in flight that serve it best
  int64_t slab_bytes; // and their size
  double move_cost;   // of a sample's trip up and down, in linear steps
  double batch_work;  // linear sample-steps that take a small share of a second on slow hardware
  bool is_host;       // working memory is the host's, so less of it is better
  bool must_fit;      // slabs may not take turns in it
} cd_traits;

typedef struct cd_backend cd_backend;

typedef struct cd_backend_operations {
  // Starts a run, and fills in the traits and the report's device and block size.
  cdiff_status (*begin)(cd_backend* self, const cd_setup* setup, cd_traits* traits,
                        cdiff_report* report);
  // Gives the run its working memory, whose first `constant_bytes` kernels only read. `intact`
  // tells that it is the last run's, unchanged.
  cdiff_status (*reserve)(cd_backend* self, int64_t bytes, int64_t constant_bytes, void** memory,
                          bool* intact);
  // Returns when the host's arrays are read and written. Later sweeps wait for the copies, but the
  // copies do not wait for earlier sweeps.
  cdiff_status (*move)(cd_backend* self, const cd_traffic* traffic, cd_findings* findings);
  // Sweeps run in order, and may still be running when this returns.
  cdiff_status (*sweep)(cd_backend* self, const cd_sweep* sweep);
  // Adds to the sums, after the sweeps before it.
  cdiff_status (*survey)(cd_backend* self, const cd_survey* survey, double sums[2]);
  // `wait` returns when the sweeps before the `mark` of the same number are done. The numbers run
  // from 0 to CD_MAX_STREAMS.
  cdiff_status (*mark)(cd_backend* self, int number);
  cdiff_status (*wait)(cd_backend* self, int number);
  // Follows every `begin`, even one that failed.
  void (*end)(cd_backend* self, bool succeeded);
  // Gives up what it keeps between runs; NULL if it keeps nothing.
  void (*release)(cd_backend* self);
} cd_backend_operations;

struct cd_backend {
  const cd_backend_operations* operations;
};

// Both return NULL if memory is short. To destroy a back end, release it and free it.
cd_backend* cd_create_cpu_backend(void);
cd_backend* cd_create_cuda_backend(void);
