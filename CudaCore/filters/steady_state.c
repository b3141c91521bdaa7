// Cuda Steady State: div(D k grad u) + S = 0, which linear diffusion tends to.
#include "filters/filter.h"
#include "solvers/steady.h"

#include <inttypes.h>

static cdiff_status check(const cdiff_settings* settings, const cd_job* job) {
  if (job->problem->diffusivity_components > 1)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Diffusivity Array holds tensors, and Cuda Steady State takes one "
                   "component. Axis Weights give each axis its own diffusivity.");
  if (settings->diffusivity == 0)
    return cd_fail(
        job->message, CDIFF_INVALID,
        "The Diffusivity is 0, so nothing conducts and there is no steady state. Raise it.");
  return CDIFF_OK;
}

static cd_steady_spec spec_of(const cdiff_settings* settings, const cd_job* job) {
  return (cd_steady_spec){
      settings->tolerance, .real_type = job->problem->real_type,
      .unanchored =
          "Nothing that conducts is held, so there is no steady state. Choose a Held Array, "
          "or a Value or Fixed boundary on an axis of more than one sample.",
      .stalled = ", or raise Tolerance"};
}

static cdiff_status estimate(const cdiff_settings* settings, const cd_job* job,
                             cd_estimate* found) {
  const cd_steady_spec spec = spec_of(settings, job);
  *found = (cd_estimate){cd_real_type_of_steady(job, &spec), CD_STEADY_COST};
  return CDIFF_OK;
}

static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  const cd_steady_spec spec = spec_of(settings, job);
  cd_steady_result result;
  CD_TRY(cd_open_input(job, CD_UPLOAD_AS_NEEDED));
  CD_TRY(cd_solve_steady(job, &spec, &result));
  job->report->cut_off = result.found.cut_off;
  if (result.found.has_stray_source)
    cd_warn(job->report,
            "There are sources among the %" PRId64
            " samples that are joined to nothing held. Those have no steady state, and keep their "
            "input.",
            result.found.cut_off);
  return CDIFF_OK;
}

const cd_filter cd_steady_state = {
    .has_flux = true, .check = check, .estimate = estimate, .run = run};
