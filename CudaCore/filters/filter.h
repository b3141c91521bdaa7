// A filter owns its checks, and calls a solver with those settings that the solver needs.
#pragma once

#include "runtime/job.h"

typedef struct cd_estimate {
  cdiff_type real_type;
  double cost; // of a sample, in linear steps of that type; 0 if there is nothing to compute
} cd_estimate;

// The settings have been checked one by one, and those that the filter lacks are at their defaults.
// All that takes a job is collective.
typedef struct cd_filter {
  cd_input_role role;
  bool has_flux, takes_uneven_grids, takes_chunks;
  bool keeps_state; // from one frame to the next, which then need no statistics
  // Optional: amends what the settings say of the problem, for one of the filter's solves.
  void (*describe)(const cdiff_settings* settings, int solve, cd_problem_spec* spec);
  // Whether the settings go with each other, and with the problem.
  cdiff_status (*check)(const cdiff_settings* settings, const cd_job* job);
  // For the choice of a back end: the usual cost, or else a function that estimates it. The job may
  // have no statistics yet.
  double cost;
  cdiff_status (*estimate)(const cdiff_settings* settings, const cd_job* job,
                           cd_estimate* estimate);
  // Runs the filter, on a back end that has been started.
  cdiff_status (*run)(const cdiff_settings* settings, cd_job* job);
} cd_filter;

extern const cd_filter cd_diffusion, cd_denoise, cd_steady_state, cd_tortuosity, cd_fill_holes,
    cd_transient, cd_smooth_labels;

static inline const cd_filter* cd_filter_of(const cdiff_settings* settings) {
  static const cd_filter* const filters[] = {
      [CDIFF_FILTER_DIFFUSION] = &cd_diffusion,        [CDIFF_FILTER_DENOISE] = &cd_denoise,
      [CDIFF_FILTER_STEADY_STATE] = &cd_steady_state,  [CDIFF_FILTER_TORTUOSITY] = &cd_tortuosity,
      [CDIFF_FILTER_FILL_HOLES] = &cd_fill_holes,      [CDIFF_FILTER_TRANSIENT] = &cd_transient,
      [CDIFF_FILTER_SMOOTH_LABELS] = &cd_smooth_labels};
  return filters[settings->filter];
}

// Tortuosity along all axes is three solves, each with results of its own.
static inline int cd_count_solves(const cdiff_settings* settings) {
  return settings->axis == CDIFF_ALL_AXES ? 3 : 1;
}

// The time of an iteration of Cuda Diffusion.
double cd_diffusion_time_step(const cdiff_settings* settings, const cd_job* job);

// The check that a steady state and a transient share.
cdiff_status cd_check_heat(const cdiff_settings* settings, const cd_job* job);

static inline cdiff_status cd_refuse_uneven_grid(const cd_job* job) {
  return cd_fail(
      job->message, CDIFF_INVALID,
      "The grid's spacing is uneven, which only Linear diffusion with no tensors and the "
      "filters of the steady solver take. Apply Resample To Image first.");
}

static inline cdiff_status cd_refuse_chunks(const cd_job* job, const char* subject) {
  return job->problem->chunk
             ? cd_fail(job->message, CDIFF_INVALID,
                       "%s cannot be done chunk by chunk, since each sample depends on the whole "
                       "image. Load that into memory first.",
                       subject)
             : CDIFF_OK;
}

// The check of a filter that takes no diffusivities.
static inline cdiff_status cd_check_uniform(const cdiff_settings* settings, const cd_job* job) {
  (void)settings;
  return job->problem->has[CD_DIFFUSIVITY]
             ? cd_fail(job->message, CDIFF_INVALID,
                       "This filter takes no Diffusivity Array. Set that to None; a Mask Array "
                       "still makes walls.")
             : CDIFF_OK;
}
