#include "solvers/steady.h"

#include "solvers/pcg.h"

#include <inttypes.h>

// The ratio of the best face conductance to the worst. Walls can force a path along the weakest
// axis, so with them the axes' weights count too.
static double contrast_of(const cd_job* job) {
  double least = INFINITY, greatest = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double strength = cd_face_weight(&job->problem->metric, axis);
    least = strength > 0 ? fmin(least, strength) : least;
    greatest = fmax(greatest, strength);
  }
  return job->stats.ratio * (job->stats.walls ? fmax(greatest / least, 1) : 1);
}

// Islands that conduct well make slow modes, and so do the long ways round in a maze.
static double slowness_of(const cd_job* job, const cd_conduction* conduction) {
  const cd_box image = cd_image_box(job->problem);
  const bool has_walls = conduction->found.open < cd_box_volume(&image);
  return fmax(contrast_of(job), has_walls ? (double)image.high[cd_longest_axis(&image)] / 2 : 0);
}

// Float serves where the differences inside the best conductor keep their digits.
cdiff_type cd_real_type_of_steady(const cd_job* job, const cd_steady_spec* spec) {
  const double greatest_contrast = 100, least_tolerance = 1e-5;
  return contrast_of(job) > greatest_contrast || spec->tolerance < least_tolerance
             ? CDIFF_FLOAT64
             : spec->real_type;
}

static cdiff_status solve(cd_conduction* conduction, const cd_steady_spec* spec, int component,
                          cd_pcg_result* solved) {
  cd_levels* levels = &conduction->levels;
  cd_assemble_conduction(conduction, component);
  if (cd_agree_on_levels(levels) && spec->unanchored && !conduction->found.has_anchor)
    return cd_fail(levels->job->message, CDIFF_INVALID, "%s", spec->unanchored);
  const cd_pcg_goal goal = {.tolerance = spec->tolerance,
                            .energy_tolerance =
                                conduction->found.has_path ? spec->energy_tolerance : 0,
                            .held_range = fmax(conduction->held[1] - conduction->held[0], 0) *
                                          conduction->values.conversion.scale,
                            .slowness = slowness_of(levels->job, conduction)};
  *solved = cd_pcg(levels, &goal);
  if (cd_agree_on_levels(levels) && solved->converged)
    cd_store_solution(conduction);
  return cd_agree_on(levels->job, levels->status);
}

static void add_result(const cd_conduction* conduction, const cd_pcg_result* solved,
                       cd_steady_result* result, cdiff_report* report) {
  const cd_conduction_stats before = result->found;
  *result = (cd_steady_result){conduction->found,
                               solved->energy / pow(conduction->values.conversion.scale, 2)};
  result->found.cut_off = cd_max(result->found.cut_off, before.cut_off);
  result->found.has_stray_source |= before.has_stray_source;
  report->solver_iterations += solved->iterations;
  report->residual = fmax(report->residual, solved->error);
  report->solved = cd_max(report->solved, conduction->found.unknown);
}

// What stalls in float is tried again in double.
static cdiff_status solve_component(cd_job* job, const cd_steady_spec* spec, int component,
                                    cd_steady_result* result) {
  const cd_box domain =
      cd_box_samples(&spec->domain) > 0 ? spec->domain : cd_image_box(job->problem);
  cd_pcg_result solved = {0};
  for (cdiff_type type = cd_real_type_of_steady(job, spec); type <= CDIFF_FLOAT64; type++) {
    cd_conduction conduction = {domain, .seeks_path = spec->energy_tolerance > 0};
    cdiff_status status = cd_open_levels(&conduction.levels, job, type);
    if (status == CDIFF_OK)
      status = solve(&conduction, spec, component, &solved);
    cd_close_levels(&conduction.levels);
    CD_TRY(status);
    if (solved.converged) {
      add_result(&conduction, &solved, result, job->report);
      return CDIFF_OK;
    }
  }
  return cd_fail(job->message, CDIFF_INVALID,
                 "The solver stalled after %" PRId64
                 " iterations, with an error of about %.1g of the range. The diffusivities span a "
                 "factor of %.2g; make the least of them 0%s.",
                 solved.iterations, solved.error, job->stats.ratio,
                 spec->stalled ? spec->stalled : "");
}

cdiff_status cd_solve_steady(cd_job* job, const cd_steady_spec* spec, cd_steady_result* result) {
  const int components = job->problem->components;
  *result = (cd_steady_result){0};
  job->copies_input = true; // to the samples that are held or cut off
  cd_set_method(job->report, "Multigrid");
  for (int component = 0; component < components; component++) {
    cd_start_phase(job, component / (double)components, (component + 1.0) / components);
    CD_TRY(solve_component(job, spec, component, result));
  }
  return CDIFF_OK;
}
