// Working memory: how much of it a job may take, and taking it.
#pragma once

#include "runtime/job.h"

// The memory that a plan takes, in bytes.
typedef struct cd_footprint {
  int64_t working;  // on the back end
  int64_t constant; // the start of that, which kernels only read
  int64_t halos;    // on the host
} cd_footprint;

// The Memory Limit, or what the back end can spare, less any device copy of the input.
int64_t cd_budget(const cd_job* job);

// The bytes of a footprint that count against the budget.
int64_t cd_counted_bytes(const cd_job* job, cd_footprint footprint);

static inline bool cd_fits(const cd_job* job, cd_footprint footprint) {
  return cd_counted_bytes(job, footprint) <= cd_budget(job);
}

// Explains that so many bytes do not fit. `can_stream` is false for a solver that needs all of the
// image at once.
cdiff_status cd_refuse_memory(const cd_job* job, int64_t needed, bool can_stream);

// Allocates working memory, in place of any that the job had. It is not collective.
cdiff_status cd_reserve(const cd_job* job, cd_footprint footprint, char** memory);

// Adds a block of so many bytes, as the back end's `reserve_more` does. The footprint counts them
// too.
cdiff_status cd_reserve_more(const cd_job* job, cd_footprint footprint, int number, int64_t bytes,
                             char** memory);
