// Steady states, and so tortuosity and the filling of holes, which differ in what is held.
#include "filters/tortuosity.h"
#include "solvers/method.h"
#include "solvers/solution.h"

#include <inttypes.h>

// Among the faces. Walls can make a path that conducts only along the weakest axis.
static double contrast_of(const cd_problem* problem, double ratio, bool walls) {
  double least = INFINITY, greatest = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double strength = cd_face_weight(&problem->metric, axis);
    least = strength > 0 ? fmin(least, strength) : least;
    greatest = fmax(greatest, strength);
  }
  return ratio * (walls ? fmax(greatest / least, 1) : 1);
}

// Islands that conduct well make slow modes, and so do the long ways round in a maze.
static double slowness_of(const cd_conduction* self) {
  const cd_problem* problem = self->job->problem;
  const cd_box image = cd_image_box(problem);
  const bool has_walls = self->open < cd_box_volume(&image);
  return fmax(contrast_of(problem, self->stats->ratio, self->stats->walls),
              has_walls ? (double)problem->size[cd_longest_axis(&image)] / 2 : 0);
}

static cd_pcg_goal goal_of(const cd_conduction* self) {
  const double of_concentration = 1e-3, of_diffusivity = 5e-5; // the second is half of the promise
  const bool is_transport = cd_is_tortuosity(self->job);
  return (cd_pcg_goal){
      .tolerance = is_transport ? of_concentration : self->job->settings->tolerance,
      .energy_tolerance = is_transport && self->has_path ? of_diffusivity : 0,
      .held_range = fmax(self->held[1] - self->held[0], 0) * self->values.conversion.scale,
      .slowness = slowness_of(self)};
}

static cdiff_status solve(cd_conduction* self, int component, cd_pcg_result* outcome) {
  CD_TRY(cd_pose_equations(self, component));
  const cd_pcg_goal goal = goal_of(self);
  *outcome = cd_pcg(&self->levels, &goal);
  if (cd_agree_on_levels(&self->levels) && outcome->converged) {
    cd_deliver_solution(self);
    cd_report_solution(self, outcome);
  }
  return cd_agree_on(self->job, self->levels.status);
}

// Float serves where the differences inside the best conductor keep their digits.
static cdiff_type real_type_of(const cd_task* task) {
  const double greatest_contrast = 100, least_tolerance = 1e-5;
  const cdiff_settings* settings = task->job->settings;
  const cd_problem* problem = task->job->problem;
  if (contrast_of(problem, task->ratio, task->walls) > greatest_contrast ||
      settings->tolerance < least_tolerance)
    return CDIFF_FLOAT64;
  // The width of a label's type says nothing about the digits of a concentration.
  const bool has_labels = cd_is_tortuosity(task->job) && problem->input_type < CDIFF_FLOAT32;
  return has_labels ? cd_working_type(CDIFF_FLOAT32, settings->precision, settings->result)
                    : problem->real_type;
}

// What stalls in float is tried again in double.
static cdiff_status run_component(const cd_task* task, cd_engine* engine, int component) {
  const cd_job* job = task->job;
  cd_specimen specimen = {.bounds = cd_image_box(job->problem)};
  if (cd_is_tortuosity(job))
    CD_TRY(cd_examine_specimen(&specimen, engine));
  cd_pcg_result outcome = {0};
  for (cdiff_type type = real_type_of(task); type <= CDIFF_FLOAT64 && !outcome.converged; type++) {
    cd_conduction self = {job, &engine->stats, .domain = specimen.bounds};
    cdiff_status status = cd_open_levels(&self.levels, engine, type);
    if (status == CDIFF_OK)
      status = solve(&self, component, &outcome);
    cd_close_levels(&self.levels);
    CD_TRY(status);
    if (outcome.converged && cd_is_tortuosity(job))
      cd_report_transport(&specimen, &self, outcome.energy);
  }
  if (outcome.converged)
    return CDIFF_OK;
  return cd_fail(job->message, CDIFF_INVALID,
                 "The solver stalled after %" PRId64
                 " iterations, with an error of about %.1g of the range. The diffusivities span a "
                 "factor of %.2g; make the least of them 0%s.",
                 outcome.iterations, outcome.error, task->ratio,
                 job->settings->filter == CDIFF_FILTER_STEADY_STATE ? ", or raise Tolerance" : "");
}

static double estimate(const cd_task* task) {
  (void)task;
  const double usual_cost = 2000; // a rough figure, which only chooses the back end
  return usual_cost;
}

static cdiff_status run(const cd_task* task, cd_engine* engine) {
  const cd_job* job = task->job;
  if (cd_is_tortuosity(job) && job->settings->axis != CDIFF_ALL_AXES &&
      !cd_holds_a_face(job->problem))
    return cd_fail(job->message, CDIFF_INVALID,
                   "The image is one sample thick along %c. Choose another Axis.",
                   cd_axis_name(job->settings->axis));
  return cd_run_components(task, engine, run_component);
}

const cd_method cd_steady_method = {"Multigrid", CD_STEADY, estimate, run, real_type_of};
