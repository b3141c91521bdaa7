// How a job fits the memory at hand. Planning is a pure function, the same for both back ends.
//
// A job is a series of rounds, each of which advances every piece by some steps, with an exchange
// of halos before it. A resident field stays in working memory from the first round to the last. A
// streamed one passes through a ring of planes in every round, and rests on the host in between.
#pragma once

#include "backends/backend.h"
#include "engine/job.h"

typedef struct cd_plan {
  bool streamed;
  int64_t steps_per_round; // and so the depth of a halo
  int streams;             // slabs in flight
  int64_t slab;            // planes
  int64_t capacity;        // of the ring, in planes
  bool keeps_input;        // the input has fields of its own, which outlive the run
  int64_t field_samples;   // in one field: all local pieces if resident, else the ring
  int64_t constant_fields; // resistance and kept input, which come first in working memory
  int64_t bytes;
} cd_plan;

// What another rank's plan forces on this one.
typedef struct cd_plan_bounds {
  bool streamed;
  int64_t steps_per_round;
} cd_plan_bounds;

cdiff_status cd_make_plan(cd_plan* plan, const cd_job* job, const cd_traits* traits,
                          cd_plan_bounds bounds);

// A piece's box with its halo. On a periodic axis it may reach past the image.
cd_box cd_field_box(const cd_problem* problem, const cd_plan* plan, cd_box piece);

cd_grid cd_field_grid(const cd_problem* problem, const cd_plan* plan, cd_box piece);
