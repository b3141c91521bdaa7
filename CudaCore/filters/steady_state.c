// Cuda Steady State: div(D k grad u) - R (u - u_R) + S = 0, which a transient tends to.
#include "filters/filter.h"
#include "solvers/steady.h"

#include <inttypes.h>

cdiff_status cd_check_heat(const cdiff_settings* settings, const cd_job* job) {
  const cd_heat_settings heat = cd_get_heat_settings(settings);
  if (job->problem->diffusivity_components > 1)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Diffusivity Array holds tensors, and this filter takes one component. Axis "
                   "Weights or Materials give each axis its own diffusivity.");
  if (settings->diffusivity == 0)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Diffusivity is 0, so nothing conducts. Raise it.");
  return cd_check_materials(&heat, settings->filter == CDIFF_FILTER_TRANSIENT, job);
}

static cdiff_status estimate(const cdiff_settings* settings, const cd_job* job,
                             cd_estimate* found) {
  *found = (cd_estimate){
      cd_real_type_of_steady(job->problem->real_type, job->stats.ratio, settings->tolerance),
      CD_STEADY_COST};
  return CDIFF_OK;
}

static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  const cd_heat_settings heat = cd_get_heat_settings(settings);
  const cd_steady_spec spec = {
      settings->tolerance, .real_type = job->problem->real_type, .heat = &heat,
      .unanchored = "Nothing that conducts is held, so there is no steady state. Choose a Held "
                    "Array, a Value or Fixed boundary on an axis of more than one sample, "
                    "Convection, or walls with a Surface Coefficient.",
      .stalled = ", or raise Tolerance"};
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

const cd_filter cd_steady_state = {.has_flux = true,
                                   .takes_uneven_grids = true,
                                   .check = cd_check_heat,
                                   .estimate = estimate,
                                   .run = run};
