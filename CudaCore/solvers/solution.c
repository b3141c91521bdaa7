#include "solvers/solution.h"

#include <inttypes.h>

// Collective: whether any piece has the array.
static bool has_output(const cd_problem* problem, cd_use use) {
  bool found = false;
  for (int i = 0; i < problem->own_pieces.count; i++)
    found |= cd_own_piece(problem, i)->arrays[use].data != NULL;
  return cd_allreduce_max(&problem->comm, found) != 0;
}

void cd_deliver_solution(cd_conduction* self) {
  cd_levels* levels = &self->levels;
  const cd_problem* problem = self->job->problem;
  cd_field_source result = {CD_RESULT, self->values.conversion};
  result.conversion.walls = !cd_is_tortuosity(self->job); // a solid gets NaN, and not its label
  cd_launch_on_level(levels, 0, (cd_level_launch){.on = {CD_FIND_RESULT, .to = CD_STATE}});
  cd_export_field(levels, CD_SPARE, &result);
  result = (cd_field_source){CD_FILLED_RESULT, cd_plain_conversion(self->stats, self->job, 0)};
  if (has_output(problem, CD_FILLED))
    cd_export_field(levels, CD_STATE, &result);
  if (!has_output(problem, CD_FLUX))
    return;
  cd_load_conductivities(self); // the solver took their field
  cd_launch_on_level(levels, 0, cd_chore_in_medium(self, CD_FIND_FLUX));
  result.content = CD_FLUX_RESULT;
  result.conversion.scale =
      self->open > 0 ? self->values.conversion.scale / cd_unit_of_flux(self) : 1;
  for (int world = 0; world < 3; world++) {
    result.conversion.component = 3 * self->values.conversion.component + world;
    cd_export_field(levels, CD_FACES + world, &result);
  }
}

void cd_report_solution(const cd_conduction* self, const cd_pcg_result* outcome) {
  cdiff_report* report = self->job->report;
  report->solver_iterations += outcome->iterations;
  report->residual = fmax(report->residual, outcome->error);
  report->solved = cd_max(report->solved, self->unknown);
  // Along a flat axis, all would count as cut off.
  if (cd_is_tortuosity(self->job) && !cd_holds_a_face(self->job->problem))
    return;
  const int64_t cut_off = self->cut_off;
  if (self->has_stray_source && cut_off > report->cut_off)
    cd_warn(report,
            "There are sources among the %" PRId64
            " samples that are joined to nothing held. Those have no steady state, and keep their "
            "input.",
            cut_off);
  if (self->job->settings->filter == CDIFF_FILTER_FILL_HOLES && cut_off > report->cut_off)
    cd_warn(report, "The mask cuts %" PRId64 " samples off from all data, so they were not filled.",
            cut_off);
  report->cut_off = cd_max(report->cut_off, cut_off);
}
