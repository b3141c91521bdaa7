// Steady states, and so tortuosity and the filling of holes, which differ in what is held.
#include "methods/conjugate.h"
#include "methods/flood.h"
#include "methods/method.h"

#include <inttypes.h>

// One component's solve. Conductivities are shares of the greatest, and lengths in units of the
// finest spacing.
typedef struct steady {
  const cd_job* job;
  const cd_census* census;
  cd_levels levels;
  cd_source values, conductivities;
  double held[2]; // the least and the greatest value
  double open,
      conductance; // the count of the samples that conduct, and the sum of their conductivities
  bool has_path;   // from a face or a sample that is held to the last face
  cd_yield equations;
} steady;

static bool is_tortuosity(const cd_job* job) {
  return job->settings->filter == CDIFF_FILTER_TORTUOSITY;
}

static cd_box end_of(const cd_problem* problem, int axis, int end) {
  cd_box box = cd_image_box(problem);
  box.low[axis] = end ? box.high[axis] - 1 : 0;
  box.high[axis] = box.low[axis] + 1;
  return box;
}

// Of a flux, in the units of the image, for a difference of 1 over the finest spacing.
static double unit_of_flux(const steady* self) {
  const double finest = self->job->problem->metric.finest;
  return self->job->settings->diffusivity * self->census->peak / (isinf(finest) ? 1 : finest);
}

static cd_chore with_medium(const steady* self, cd_chore_verb verb) {
  const cd_problem* problem = self->job->problem;
  const cd_reading* frame = &self->values.reading;
  cd_chore chore = {.on.verb = verb};
  for (int axis = 0; axis < 3; axis++) {
    const double closeness = problem->metric.closeness[axis];
    chore.numbers.weight[axis] = cd_face_weight(&problem->metric, axis);
    for (int end = 0; end < 2; end++)
      chore.numbers.ends[axis][end] = cd_in_frame(frame, problem->faces[axis][end]);
    for (int world = 0; world < 3 && closeness > 0; world++)
      chore.numbers.turn[world][axis] = problem->direction[world][problem->order[axis]] / closeness;
  }
  return chore;
}

// ---- Posing -------------------------------------------------------------------------------------

// Reads the values in their frame, if any may be held, and finds the range of all that is held.
static void find_held(steady* self, bool may_hold) {
  const cd_reading* frame = &self->values.reading;
  if (may_hold)
    cd_import_field(&self->levels, CD_SOLUTION, &self->values);
  const cd_yield found = cd_reap(&self->levels, (cd_chore){.on.verb = CD_MARK});
  self->conductance = found.sums[0];
  self->open = found.sums[1];
  self->held[0] = frame->offset - found.most[1] / frame->scale;
  self->held[1] = frame->offset + found.most[0] / frame->scale;
}

// What is not held may be far larger, so only a first look at the values gives their frame. Returns
// whether any sample is held.
static bool read_medium(steady* self, int component) {
  const cd_problem* problem = self->job->problem;
  cd_reading* frame = &self->values.reading;
  self->values = (cd_source){CD_INPUT_VALUES, cd_choose_reading(self->census, self->job, component,
                                                                self->levels.real_type, false)};
  frame->walls = true;
  self->conductivities =
      (cd_source){CD_INPUT_CONDUCTIVITIES, cd_plain_reading(self->job->settings, component)};
  self->conductivities.reading.scale = self->census->peak > 0 ? 1 / self->census->peak : 1;
  cd_import_field(&self->levels, CD_CONDUCTIVITY, &self->conductivities);
  bool may_hold = problem->has_held || self->job->settings->filter == CDIFF_FILTER_FILL_HOLES;
  for (int face = 0; face < 6; face++)
    if (problem->boundary[face / 2] == CDIFF_FIXED) {
      cd_work(&self->levels, 0,
              (cd_chore){.on = {CD_HOLD, .box = end_of(problem, face / 2, face % 2)}});
      may_hold = true;
    }
  cd_exchange(&self->levels, 0, CD_CONDUCTIVITY);
  find_held(self, may_hold);
  const bool holds = self->held[0] <= self->held[1];
  cd_widen_by_faces(problem, &self->held[0], &self->held[1]);
  if (self->held[0] > self->held[1])
    return false;
  const double most_added =
      self->census->greatest_gain * problem->metric.finest / unit_of_flux(self);
  frame->offset = self->held[0] / 2 + self->held[1] / 2;
  frame->scale = cd_power_to_normalise(
      fmax(self->held[1] - self->held[0], isfinite(most_added) ? most_added : 0));
  if (holds) {
    find_held(self, true);
    cd_widen_by_faces(problem, &self->held[0], &self->held[1]);
  }
  if (self->census->greatest_gain == 0)
    memcpy(frame->bounds, self->held, sizeof self->held);
  return holds;
}

// Returns whether any open sample lies at a face that is held.
static bool flood_from_faces(steady* self) {
  const cd_problem* problem = self->job->problem;
  bool holds = false;
  for (int face = 0; face < 6; face++)
    if (!isnan(problem->faces[face / 2][face % 2])) {
      if (is_tortuosity(self->job) && face % 2 == 1)
        cd_flood(&self->levels);
      const cd_yield seeds = cd_reap(
          &self->levels, (cd_chore){.on = {CD_SEED, .box = end_of(problem, face / 2, face % 2)}});
      holds |= seeds.sums[0] > 0;
      self->has_path = seeds.sums[1] > 0;
    }
  cd_flood(&self->levels);
  return holds;
}

static void assemble(steady* self) {
  const cd_problem* problem = self->job->problem;
  const cd_chore medium = with_medium(self, CD_ASSEMBLE);
  cd_chore guess = {.on.verb = CD_GUESS};
  for (int axis = 0; axis < 3; axis++) { // straight between the last pair of faces
    const double *ends = medium.numbers.ends[axis],
                 slope = (ends[1] - ends[0]) / (double)problem->size[axis];
    if (!isnan(slope)) {
      guess = (cd_chore){.on.verb = CD_GUESS, .numbers.factor = ends[0] + slope / 2};
      guess.numbers.weight[axis] = slope;
    }
  }
  cd_work(&self->levels, 0, guess);
  cd_exchange(&self->levels, 0, CD_SOLUTION);
  if (self->census->greatest_gain > 0 && isfinite(problem->metric.finest)) {
    const double scale = self->values.reading.scale * problem->metric.finest / unit_of_flux(self);
    cd_import_field(&self->levels, CD_LOAD, &(cd_source){CD_INPUT_GAINS, {.scale = scale}});
  }
  self->equations = cd_reap(&self->levels, medium);
}

// ---- Results ------------------------------------------------------------------------------------

static bool has_output(const cd_problem* problem, cd_use use) {
  bool found = false;
  for (int i = 0; i < problem->own_pieces.count; i++)
    found |= cd_own_piece(problem, i)->arrays[use].data != NULL;
  return cd_team_max(&problem->team, found) != 0;
}

static void deliver(steady* self) {
  cd_levels* levels = &self->levels;
  const cd_problem* problem = self->job->problem;
  cd_source result = {CD_RESULT, self->values.reading};
  result.reading.walls = !is_tortuosity(self->job);
  cd_work(levels, 0, (cd_chore){.on = {CD_FIND_RESULT, .to = CD_STATE}});
  cd_export_field(levels, CD_SPARE, &result);
  result = (cd_source){CD_FILLED_RESULT, cd_plain_reading(self->job->settings, 0)};
  if (has_output(problem, CD_FILLED))
    cd_export_field(levels, CD_STATE, &result);
  if (!has_output(problem, CD_FLUX))
    return;
  cd_import_field(levels, CD_CONDUCTIVITY, &self->conductivities);
  cd_work(levels, 0, with_medium(self, CD_FIND_FLUX));
  result.content = CD_FLUX_RESULT;
  result.reading.scale = self->open > 0 ? self->values.reading.scale / unit_of_flux(self) : 1;
  for (int world = 0; world < 3; world++) {
    result.reading.component = 3 * self->values.reading.component + world;
    cd_export_field(levels, CD_FACES + world, &result);
  }
}

// With a drop of 1, what the sample dissipates is the current through it.
static void report_transport(const steady* self, double energy) {
  const cd_problem* problem = self->job->problem;
  cdiff_report* report = self->job->report;
  const double share = self->census->peak / cd_image_volume(problem);
  report->porosity = self->open / cd_image_volume(problem);
  for (int axis = 0; axis < 3; axis++)
    if (problem->boundary[axis] == CDIFF_VALUE) {
      const int given = problem->order[axis];
      const double length = (double)problem->size[axis] / problem->metric.closeness[axis] /
                            self->values.reading.scale;
      const double effective = report->effective_diffusivity[given] =
          share * energy * length * length;
      report->tortuosity[given] = self->has_path ? share * self->conductance / effective : INFINITY;
      if (!self->has_path)
        cd_warn(report,
                "No path leads through the sample along %c, so its effective diffusivity is 0. "
                "Check which labels conduct.",
                "xyz"[given]);
    }
}

static void report_outcome(const steady* self, const cd_outcome* outcome) {
  cdiff_report* report = self->job->report;
  report->solver_iterations += outcome->iterations;
  report->residual = fmax(report->residual, outcome->error);
  report->solved = cd_max(report->solved, (int64_t)self->equations.sums[0]);
  if (is_tortuosity(self->job))
    report_transport(self, outcome->energy);
  if (is_tortuosity(self->job) && !cd_holds_a_face(self->job->problem))
    return;
  const int64_t cut_off = (int64_t)self->equations.sums[1];
  if (self->equations.most[0] > 0 && cut_off > report->cut_off)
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

// ---- The method ---------------------------------------------------------------------------------

static cdiff_status refuse_nothing_held(const cd_job* job) {
  if (job->settings->filter == CDIFF_FILTER_FILL_HOLES)
    return cd_fail(job->message, CDIFF_INVALID,
                   "No sample has data to fill the others from, in the image or in one of its "
                   "blocks. Check No Data Values, the Hole Array and the Mask Array.");
  return cd_fail(job->message, CDIFF_INVALID,
                 "Nothing that conducts is held, so there is no steady state. Choose a Held Array, "
                 "or a Value or Fixed boundary on an axis of more than one sample.");
}

// Among the faces. Walls can make a path that conducts only along the weakest axis.
static double contrast_of(const cd_problem* problem, const cd_census* census) {
  double least = INFINITY, greatest = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double strength = cd_face_weight(&problem->metric, axis);
    least = strength > 0 ? fmin(least, strength) : least;
    greatest = fmax(greatest, strength);
  }
  return census->ratio * (census->walls ? fmax(greatest / least, 1) : 1);
}

// Islands that conduct well make slow modes, and so do the long ways round in a maze.
static double slowness_of(const steady* self) {
  const cd_problem* problem = self->job->problem;
  const cd_box image = cd_image_box(problem);
  const bool has_walls = self->open < cd_box_volume(&image);
  return fmax(contrast_of(problem, self->census),
              has_walls ? (double)problem->size[cd_longest_axis(&image)] / 2 : 0);
}

static cdiff_status solve(steady* self, int component, cd_outcome* outcome) {
  const double energy_tolerance = 5e-5; // half of what is promised
  const double of_concentration = 1e-3;
  const bool holds_samples = read_medium(self, component), holds_faces = flood_from_faces(self);
  if (!cd_is_sound(&self->levels))
    return self->levels.status;
  if (!holds_samples && !holds_faces && !is_tortuosity(self->job))
    return refuse_nothing_held(self->job);
  assemble(self);
  const cd_goal goal = {
      is_tortuosity(self->job) ? of_concentration : self->job->settings->tolerance,
      is_tortuosity(self->job) && self->has_path ? energy_tolerance : 0,
      fmax(self->held[1] - self->held[0], 0) * self->values.reading.scale, slowness_of(self)};
  *outcome = cd_solve(&self->levels, &goal);
  if (cd_is_sound(&self->levels) && outcome->is_reached) {
    deliver(self);
    report_outcome(self, outcome);
  }
  return cd_agree_on(self->job, self->levels.status);
}

// Float serves where the differences inside the best conductor keep their digits.
static cdiff_type choose_real_type(const cd_task* task, const cd_census* census) {
  const double greatest_contrast = 100, least_tolerance = 1e-5;
  const cdiff_settings* settings = task->job->settings;
  const cdiff_type asked =
      is_tortuosity(task->job) && task->job->problem->input_type < CDIFF_FLOAT32
          ? cd_working_type(CDIFF_FLOAT32, settings->precision, settings->result)
          : task->job->problem->real_type;
  return contrast_of(task->job->problem, census) > greatest_contrast ||
                 settings->tolerance < least_tolerance
             ? CDIFF_FLOAT64
             : asked;
}

static cdiff_status run_component(const cd_task* task, cd_engine* engine, int component) {
  const cd_job* job = task->job;
  cd_outcome outcome = {0};
  for (cdiff_type type = choose_real_type(task, &engine->census);
       type <= CDIFF_FLOAT64 && !outcome.is_reached; type++) {
    steady self = {job, .census = &engine->census};
    cdiff_status status = cd_open_levels(&self.levels, engine, type);
    if (status == CDIFF_OK)
      status = solve(&self, component, &outcome);
    cd_close_levels(&self.levels);
    CD_TRY(status);
  }
  if (outcome.is_reached)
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
  return 2000;
}

static cdiff_status run(const cd_task* task, cd_engine* engine) {
  const cd_job* job = task->job;
  if (is_tortuosity(job) && job->settings->axis != CDIFF_ALL_AXES && !cd_holds_a_face(job->problem))
    return cd_fail(job->message, CDIFF_INVALID,
                   "The image is one sample thick along %c. Choose another Axis.",
                   "xyz"[job->settings->axis]);
  return cd_run_components(task, engine, run_component);
}

const cd_method cd_steady_method = {"Multigrid", CD_STEADY, estimate, run};
