// Cuda Fill Holes: samples with no data take the steady state between the others.
#include "filters/filter.h"
#include "solvers/steady.h"

#include <inttypes.h>

static void describe(const cdiff_settings* settings, int solve, cd_problem_spec* spec) {
  (void)solve;
  for (int face = 0; face < 6; face++)
    if (settings->fill_boundary[face / 2] == CDIFF_FILL_PERIODIC)
      spec->boundary[face].kind = CD_PERIODIC;
}

static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  (void)settings;
  const cd_steady_spec spec = {
      .tolerance = 1e-4,
      .real_type = job->problem->real_type,
      .unanchored = "No sample has data to fill the others from, in the image or in one of its "
                    "blocks. Check No Data Values, the Hole Array and the Mask Array."};
  cd_steady_result result;
  CD_TRY(cd_open_input(job, CD_UPLOAD_AS_NEEDED));
  CD_TRY(cd_solve_steady(job, &spec, &result));
  job->report->cut_off = result.found.cut_off;
  if (result.found.cut_off > 0)
    cd_warn(job->report,
            "The mask cuts %" PRId64 " samples off from all data, so they were not filled.",
            result.found.cut_off);
  return CDIFF_OK;
}

const cd_filter cd_fill_holes = {CD_FIELD_WITH_HOLES,    .takes_uneven_grids = true,
                                 .describe = describe,   .check = cd_check_uniform,
                                 .cost = CD_STEADY_COST, .run = run};
