// Cuda Transient: C du/dt = div(D k grad u) - R (u - u_R) + S, from the input at time 0.
#include "solvers/transient.h"
#include "filters/filter.h"

static cd_curve source_curve(const cdiff_settings* settings) {
  return (cd_curve){settings->source_curve, settings->source_point_count};
}

static cd_curve value_curve(const cdiff_settings* settings) {
  return (cd_curve){settings->value_curve, settings->value_point_count};
}

static cdiff_status check(const cdiff_settings* settings, const cd_job* job) {
  CD_TRY(cd_check_curve(source_curve(settings), "Source Curve", job->message));
  CD_TRY(cd_check_curve(value_curve(settings), "Value Curve", job->message));
  return cd_check_heat(settings, job);
}

static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  if (job->problem->count == 0)
    return CDIFF_OK;
  const cd_problem* problem = job->problem;
  const cd_array* arrays = problem->own_pieces.count > 0 ? cd_own_piece(problem, 0)->arrays : NULL;
  if (arrays && arrays[CD_MATERIAL].data == arrays[CD_INPUT].data)
    cd_warn(job->report, "The values at time 0 are the Material Array's labels. To start from a "
                         "temperature, choose an array of that as Scalars.");
  const cd_heat_settings heat = cd_get_heat_settings(settings);
  const cd_transient_spec spec = {settings->time < 0 ? settings->duration : settings->time,
                                  settings->frame_tolerance,
                                  &heat,
                                  source_curve(settings),
                                  value_curve(settings),
                                  job->key};
  return cd_solve_transient(job, &spec);
}

const cd_filter cd_transient = {.has_flux = true,
                                .takes_uneven_grids = true,
                                .keeps_state = true,
                                .check = check,
                                .cost = CD_TRANSIENT_COST,
                                .run = run};
