#include "methods/solution.h"

#include <inttypes.h>

// Collective: whether any piece has the array.
static bool has_output(const cd_problem* problem, cd_use use) {
  bool found = false;
  for (int i = 0; i < problem->own_pieces.count; i++)
    found |= cd_own_piece(problem, i)->arrays[use].data != NULL;
  return cd_team_max(&problem->team, found) != 0;
}

void cd_deliver_solution(cd_equations* self) {
  cd_levels* levels = &self->levels;
  const cd_problem* problem = self->job->problem;
  cd_feed result = {CD_RESULT, self->values.reading};
  result.reading.walls = !cd_is_tortuosity(self->job); // a solid gets NaN, and not its label
  cd_work(levels, 0, (cd_chore){.on = {CD_FIND_RESULT, .to = CD_STATE}});
  cd_export_field(levels, CD_SPARE, &result);
  result = (cd_feed){CD_FILLED_RESULT, cd_plain_reading(self->job->settings, 0)};
  if (has_output(problem, CD_FILLED))
    cd_export_field(levels, CD_STATE, &result);
  if (!has_output(problem, CD_FLUX))
    return;
  cd_import_field(levels, CD_CONDUCTIVITY, &self->conductivities); // the solver took their field
  cd_work(levels, 0, cd_chore_in_medium(self, CD_FIND_FLUX));
  result.content = CD_FLUX_RESULT;
  result.reading.scale = self->open > 0 ? self->values.reading.scale / cd_unit_of_flux(self) : 1;
  for (int world = 0; world < 3; world++) {
    result.reading.component = 3 * self->values.reading.component + world;
    cd_export_field(levels, CD_FACES + world, &result);
  }
}

// With a drop of 1, what the sample dissipates is the current through it.
static void report_transport(const cd_equations* self, double energy) {
  const cd_problem* problem = self->job->problem;
  cdiff_report* report = self->job->report;
  const double share = self->census->peak / cd_image_volume(problem);
  report->porosity = self->open / cd_image_volume(problem);
  for (int axis = 0; axis < 3; axis++)
    if (problem->boundary[axis] == CDIFF_VALUE) {
      const int given = problem->order[axis];
      const double length = (double)problem->size[axis] / problem->metric.closeness[axis] /
                            self->values.reading.scale;
      const double effective = share * energy * length * length;
      report->effective_diffusivity[given] = effective;
      report->tortuosity[given] =
          self->has_path ? share * self->conductivity / effective : INFINITY;
      if (!self->has_path)
        cd_warn(report,
                "No path leads through the sample along %c, so its effective diffusivity is 0. "
                "Check which labels conduct.",
                cd_axis_name(given));
    }
}

void cd_report_solution(const cd_equations* self, const cd_outcome* outcome) {
  cdiff_report* report = self->job->report;
  report->solver_iterations += outcome->iterations;
  report->residual = fmax(report->residual, outcome->error);
  report->solved = cd_max(report->solved, self->unknown);
  if (cd_is_tortuosity(self->job)) {
    report_transport(self, outcome->energy);
    if (!cd_holds_a_face(self->job->problem)) // along a flat axis, all would count as cut off
      return;
  }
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
