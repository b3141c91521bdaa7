// One image on its way through a filter: its problem, the back end that it runs on, and where its
// progress and its outcome go. The runtime gives every solver streaming, ranks and cancelling.
#pragma once

#include "backends/backend.h"
#include "runtime/cache.h"
#include "runtime/input_stats.h"
#include "runtime/problem.h"
#include "runtime/progress.h"

struct cd_job {
  const cd_problem* problem;
  const cd_execution_settings* execution;
  const cd_node* node;
  cdiff_report* report;
  cd_message* message;
  cd_cache* cache;
  uint64_t key; // of the settings and the input, for a filter that keeps its state; 0 if unknown
  cd_progress progress;
  cd_input_stats stats;
  int measurements; // of a chunk, so far

  cd_backend* backend; // NULL until it is started
  cd_traits traits;
  int64_t device_copy_bytes; // 0 if the input has no copy on the device
  bool keeps_state;          // in working memory, for a later job
  bool did_not_fit;          // the last solver failed for lack of memory; a smaller may run
  bool copies_input;         // to some of the output, whose ghosts may then be out of date
};

// Collective: gives every rank the status and the message of the first that failed.
static inline cdiff_status cd_agree_on(const cd_job* job, cdiff_status status) {
  return cd_agree(&job->problem->comm, status, job->message);
}

// cd_agree_on for an allocation on the host.
static inline cdiff_status cd_agree_on_allocation(const cd_job* job, bool succeeded,
                                                  const char* purpose) {
  return cd_agree_on_memory(&job->problem->comm, succeeded, purpose, job->message);
}

// Takes the state that the last job kept under this key, or returns NULL.
void* cd_take_kept_state(cd_job* job, uint64_t key);

// If the job succeeds, the context keeps this and the working memory until the next job.
void cd_keep_state(cd_job* job, uint64_t key, void* data, void (*release)(void* data));

// All below is collective.

// Turns each rank's share of a measurement, or a chunk's, into that of the whole image.
cdiff_status cd_reduce_over_image(cd_job* job, double* values, size_t count,
                                  cdiff_reduction reduction);

// Tells the caller of a chunk how many samples along an axis its result depends on.
void cd_ask_for_overlap(const cd_job* job, int axis, double samples);

// Stop the job whether or not this succeeds.
cdiff_status cd_start_job(cd_job* job, cd_backend* backend);
void cd_stop_job(cd_job* job, bool succeeded);

typedef enum cd_upload {
  CD_UPLOAD_AS_NEEDED, // by tiles and levels
  CD_UPLOAD_AHEAD,     // to a device copy, where there is room for one
  // The same, but with guessed statistics, so that kernels can run while the input arrives. Call
  // cd_check_guess after the solver, whose result must not be bounded.
  CD_UPLOAD_OVERLAPPED
} cd_upload;

// Starts the upload, and gathers the input's statistics unless the job has them.
cdiff_status cd_open_input(cd_job* job, cd_upload upload);

// Loads the kernels, fills in the traits that depend on them, and restarts the count of work.
cdiff_status cd_load_kernels(cd_job* job, const cd_kernel_set* kernels);
