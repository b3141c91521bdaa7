#include "solvers/steady.h"

#include "operators/boundary.h"
#include "solvers/pcg.h"

#include <inttypes.h>

// The least and the greatest conductance of a face in a medium of conductivity 1.
static double weight_of_axes(const cd_problem* problem, double (*choose)(double, double)) {
  double found = NAN;
  for (int axis = 0; axis < 3; axis++)
    if (problem->metric.weight[axis] > 0)
      found = choose(found, cd_face_weight(&problem->metric, axis));
  return isnan(found) ? 1 : found;
}

double cd_contrast_of(const cd_materials* materials, const cd_problem* problem, bool has_walls) {
  const double of_axes = weight_of_axes(problem, fmax) / weight_of_axes(problem, fmin);
  return materials->ratio * pow(problem->stretch, 2) * (has_walls ? of_axes : 1);
}

// The coarse levels keep their conductances as floats, which also bounds what double can resolve.
cdiff_status cd_check_contrast(const cd_materials* materials, const cd_job* job) {
  const double greatest = 1e30, span = cd_contrast_of(materials, job->problem, true);
  if (span <= greatest)
    return CDIFF_OK;
  return cd_fail(
      job->message, CDIFF_INVALID,
      "The diffusivities over the squared spacings span a factor of %.2g, and the solver "
      "can resolve at most %g. Make the least of them 0.",
      span, greatest);
}

// Float serves where the differences inside the best conductor keep their digits.
cdiff_type cd_real_type_of_steady(cdiff_type of_input, double contrast, double tolerance) {
  const double greatest_contrast = 100, least_tolerance = 1e-5;
  return contrast > greatest_contrast || tolerance < least_tolerance ? CDIFF_FLOAT64 : of_input;
}

// Behind a weak anchor, all of the solution may lie far from the value that it is drawn towards.
static cdiff_type choose_real_type(const cd_materials* materials, const cd_job* job,
                                   const cd_steady_spec* spec) {
  const bool needs_double = cd_has_weak_anchors(materials, job->problem) ||
                            materials->has_wide_labels || materials->settings.contact_count > 0;
  return cd_real_type_of_steady(needs_double ? CDIFF_FLOAT64 : spec->real_type,
                                cd_contrast_of(materials, job->problem, job->stats.walls),
                                spec->tolerance);
}

// One try at one component.
typedef struct attempt {
  cd_conduction conduction;
  cd_multigrid multigrid;
  cd_pcg_result solved;
  cd_steady_result result;
} attempt;

// Samples that span a periodic cell may still not meet their next period. If they do, they carry at
// least as much as one weak path through all of them.
static cd_pcg_goal goal_of(const attempt* self, const cd_steady_spec* spec) {
  const cd_conduction* conduction = &self->conduction;
  const cd_job* job = conduction->levels.job;
  const int axis = cd_driven_axis(job->problem);
  const double spans = axis >= 0 && self->multigrid.spans[axis];
  const double drop =
      fmax(conduction->held[1] - conduction->held[0], 0) * conduction->values.conversion.scale;
  const double of_weakest_path = drop * drop /
                                 cd_contrast_of(conduction->materials, job->problem, true) /
                                 conduction->found.open;
  return (cd_pcg_goal){spec->tolerance,
                       .held_range =
                           cd_has_weak_anchors(conduction->materials, job->problem) ? 0 : drop,
                       .has_flux = job->problem->has[CD_FLUX] || spec->heat,
                       .energy_tolerance = spans * spec->energy_tolerance,
                       .least_energy = cd_has_mean_gradient(job->problem) ? of_weakest_path / 2 : 0,
                       .flow_tolerance = spans * spec->flow_tolerance};
}

static cdiff_status solve(attempt* self, const cd_steady_spec* spec) {
  cd_conduction* conduction = &self->conduction;
  cd_levels* levels = &conduction->levels;
  cd_set_up_multigrid(&self->multigrid, levels, cd_has_mean_gradient(levels->job->problem));
  cd_count_samples(conduction);
  cd_guess_solution(conduction);
  CD_TRY(levels->status);
  if (spec->unanchored && !conduction->found.has_held && conduction->found.unknown == 0)
    return cd_fail(levels->job->message, CDIFF_INVALID, "%s%s",
                   conduction->found.has_stray_source
                       ? "Heat goes in or out, and nothing makes up for it. "
                       : "",
                   spec->unanchored);
  const cd_pcg_goal goal = goal_of(self, spec);
  const cd_level_launch find_residual =
      cd_in_medium(conduction, cd_on_finest(&self->multigrid, CD_FIND_RESIDUAL));
  self->solved = cd_pcg(&self->multigrid, &find_residual, &goal);
  if (!cd_agree_on_levels(levels) || !self->solved.converged)
    return levels->status;
  self->result.found = conduction->found;
  if (goal.energy_tolerance > 0 && self->solved.energy >= goal.least_energy) {
    self->result.energy = self->solved.energy / pow(conduction->values.conversion.scale, 2);
    for (int axis = 0; axis < 3 && goal.flow_tolerance > 0; axis++)
      self->result.flows[axis] = cd_total_flow(conduction, axis);
  }
  if (spec->heat)
    cd_cancel_imbalance(conduction, self->solved.imbalance);
  if (spec->heat && conduction->values.conversion.component == 0)
    cd_report_balance(conduction);
  cd_store_solution(conduction);
  return cd_agree_on(levels->job, levels->status);
}

static void add_result(const attempt* self, cd_steady_result* result, cdiff_report* report) {
  const cd_conduction_stats before = result->found;
  *result = self->result;
  result->found.cut_off = cd_max(result->found.cut_off, before.cut_off);
  result->found.has_stray_source |= before.has_stray_source;
  report->solver_iterations += self->solved.iterations;
  report->residual = fmax(report->residual, self->solved.error);
  report->solved = cd_max(report->solved, self->result.found.unknown);
}

// What stalls in float is tried again in double.
static cdiff_status solve_component(cd_job* job, const cd_materials* materials,
                                    const cd_steady_spec* spec, int component,
                                    cd_steady_result* result) {
  const cd_box domain =
      cd_box_samples(&spec->domain) > 0 ? spec->domain : cd_image_box(job->problem);
  attempt self = {0};
  for (cdiff_type type = choose_real_type(materials, job, spec); type <= CDIFF_FLOAT64; type++) {
    self = (attempt){0};
    cdiff_status status =
        cd_open_conduction(&self.conduction, job, materials, component, domain, type);
    if (status == CDIFF_OK)
      status = solve(&self, spec);
    cd_release_multigrid(&self.multigrid);
    cd_close_levels(&self.conduction.levels);
    CD_TRY(status);
    if (self.solved.converged) {
      add_result(&self, result, job->report);
      return CDIFF_OK;
    }
  }
  return cd_fail(job->message, CDIFF_INVALID,
                 "The solver stalled after %" PRId64
                 " iterations, with an error of about %.1g of the range. The diffusivities span a "
                 "factor of %.2g; make the least of them 0%s.",
                 self.solved.iterations, self.solved.error, materials->ratio,
                 spec->stalled ? spec->stalled : "");
}

cdiff_status cd_solve_steady(cd_job* job, const cd_steady_spec* spec, cd_steady_result* result) {
  const int components = job->problem->components;
  *result = (cd_steady_result){0};
  cd_materials materials;
  CD_TRY(cd_find_materials(&materials, spec->heat, false, job));
  CD_TRY(cd_check_contrast(&materials, job));
  job->copies_input = true; // to the samples that are held or cut off
  cd_set_method(job->report, "Multigrid");
  for (int component = 0; component < components; component++) {
    cd_start_phase(job, component / (double)components, (component + 1.0) / components);
    CD_TRY(solve_component(job, &materials, spec, component, result));
  }
  return CDIFF_OK;
}
