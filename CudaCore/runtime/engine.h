// A job on one back end: what a method calls to get its work done. The engine gives every method
// overlap, streaming, ranks, progress and cancelling, and knows none by name. All is collective.
#pragma once

#include "runtime/normalization.h"
#include "runtime/wavefront_plan.h"

typedef struct cd_engine {
  const cd_job* job;
  cd_backend* backend;
  cd_traits traits;
  cd_input_stats stats;
  int64_t device_copy_bytes; // 0 if there is none
  bool did_not_fit;          // why the last program failed; a smaller one may run
} cd_engine;

// Stop the engine whether or not this succeeds.
cdiff_status cd_start_engine(cd_engine* engine, const cd_job* job, cd_backend* backend);
void cd_stop_engine(cd_engine* engine, bool succeeded);

typedef enum cd_admission {
  CD_NOT_COPIED, // as tiles need it
  CD_COPIED,     // where there is room
  // A census needs all of the input, so nothing could be computed while it arrives. This lets a
  // guess stand in for it. After the program, which must not be bounded, call cd_check_guess.
  CD_GUESSED
} cd_admission;

// Sends the input on its way, and takes its census unless the engine has been given one.
cdiff_status cd_admit_input(cd_engine* engine, cd_admission admission);

// Replaces a guess with the census. If `held` is false, the program must run again.
cdiff_status cd_check_guess(cd_engine* engine, bool* held);

// Makes the output a copy of the input.
cdiff_status cd_copy_unchanged(const cd_engine* engine);

// Not collective: copies all of a plain view's box out of an input, wherever that lies.
cdiff_status cd_fetch(const cd_engine* engine, const cd_view* from, const cd_view* to);

// Tells each of this rank's pieces the range of its result.
void cd_tell_ranges(const cd_problem* problem, const cd_conversion* conversion,
                    const cd_extrema* ranges);

// Then the traits tell the depth of a sweep.
cdiff_status cd_load_kernels(cd_engine* engine, const cd_kernel_set* kernels);

// ---- Programs -----------------------------------------------------------------------------------

typedef struct cd_round {
  struct cd_execution* execution;
  int component;
  int64_t first, units;
  double scale; // of the values in working memory
} cd_round;

typedef struct cd_program {
  cd_wavefront_spec spec;
  // Calls cd_add_stage for the units of a round, after any cd_sum.
  cdiff_status (*list)(void* method, const cd_round* round);
  void* method;
} cd_program;

// Runs a program on each component, from the input to the output.
cdiff_status cd_run_wavefront(cd_engine* engine, const cd_program* program);

void cd_add_stage(const cd_round* round, cd_stage stage);

// Over the whole image, as it is before the round.
cdiff_status cd_sum(const cd_round* round, cd_statistic statistic, double sums[2]);
