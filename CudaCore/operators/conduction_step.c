// The heat equation with all its terms, as steps or as a series. kernels/conduction_step.h has the
// formulas.
#include "runtime/tiles.h"
#include "solvers/chebyshev.h"

#include <stdlib.h>

enum { CARRIED = CD_HEAT_RESISTANCE, BASIS = CD_HEAT_FIELDS - CARRIED }; // fields
enum { TERM_COST = 12 };                                                 // in linear steps

typedef struct heater {
  const cd_task* task;
  const cd_series* series; // NULL for steps
  cd_bricks bricks;
  cd_feed feeds[CD_HEAT_FIELDS];
} heater;

// The series takes a step times 4 / decay, and half of that in its first term.
static cd_action change_for(const heater* self, int64_t term) {
  const cd_problem* problem = self->task->job->problem;
  const cd_reading* reading = &self->feeds[CD_HEAT_VALUE].reading;
  const double length = self->series ? (term == 1 ? 2 : 4) / self->series->decay : 1;
  cd_action action = {.on.verb = CD_FIND_CHANGE};
  action.numbers.heat.memory = self->series != NULL;
  action.numbers.heat.length = length;
  for (int axis = 0; axis < 3; axis++) {
    const double weight = length * self->task->schedule.weight[axis];
    action.numbers.heat.weight[axis] = weight;
    for (int end = 0; end < 2; end++)
      if (!isnan(problem->faces[axis][end])) {
        action.numbers.heat.face_weight[axis][end] = weight;
        action.numbers.heat.face_value[axis][end] = cd_in_frame(reading, problem->faces[axis][end]);
      }
  }
  return action;
}

static cdiff_status advance_brick(void* method, cd_bricks* bricks, int64_t done, int terms) {
  const heater* self = method;
  CD_TRY(cd_load_values(bricks));
  if (!bricks->brick.prepared)
    CD_TRY(cd_load_coefficients(bricks, CARRIED));
  bricks->brick.prepared = 1;
  for (int i = 1; i <= terms; i++) {
    const cd_box box = cd_within_reach(bricks, terms - i);
    const cd_action change = change_for(self, done + i);
    cd_action add = {.on.verb = CD_ADD_CHANGE};
    add.numbers.factor = self->series ? self->series->shares[done + i] : 1;
    CD_TRY(cd_act(bricks, &change, box));
    CD_TRY(cd_act(bricks, &add, box));
  }
  return CDIFF_OK;
}

static void choose_feeds(heater* self, const cd_engine* engine, int component) {
  const cd_job* job = engine->job;
  const cd_census* census = &engine->census;
  const cd_schedule* schedule = &self->task->schedule;
  const double step = schedule->time_step / schedule->substeps;
  const double most_added = step * census->greatest_gain;
  cd_reading values = cd_choose_reading(census, job, component, job->problem->real_type, true);
  values.scale = cd_power_to_normalise(fmax(values.bounds[1] - values.bounds[0], most_added));
  if (most_added > 0)
    cd_drop_bounds(&values);
  cd_feed* feeds = self->feeds;
  feeds[CD_HEAT_CHANGE] = feeds[CD_HEAT_VALUE] = feeds[CD_HEAT_SUM] =
      (cd_feed){CD_INPUT_VALUES, values};
  feeds[CD_HEAT_CHANGE].reading.scale = 0; // so that it starts as 0
  // The schedule's weights are for the peak, and resistances for the greatest diffusivity.
  const double greatest = census->greatest_diffusivity;
  feeds[CD_HEAT_RESISTANCE] = (cd_feed){CD_INPUT_RESISTANCES, {.peak = greatest}};
  feeds[CD_HEAT_MOBILITY] = (cd_feed){CD_INPUT_MOBILITIES, {.scale = greatest / census->peak}};
  feeds[CD_HEAT_GAIN] = (cd_feed){CD_INPUT_GAINS, {.scale = step * values.scale}};
}

static cdiff_status advance(heater* self, int64_t terms) {
  cd_expect_work(&self->bricks, (double)terms * TERM_COST);
  CD_TRY(cd_take_steps(&self->bricks, advance_brick, self, terms));
  return cd_deliver(&self->bricks, CD_HEAT_SUM);
}

static cdiff_status run_component(const cd_task* task, cd_engine* engine, int component,
                                  const cd_series* series) {
  const double terms = series ? series->degree : task->schedule.steps;
  heater self = {task, .series = series};
  choose_feeds(&self, engine, component);
  const cd_brick_demand demand = {.fields = CD_HEAT_FIELDS,
                                  .values = CARRIED,
                                  .basis = BASIS,
                                  .reach = {1, 1, 1},
                                  .most_steps = (int)fmin(terms, CD_MOST_TOUR_STEPS),
                                  .preparing_cost = BASIS * engine->traits.move_cost / 2,
                                  .step_cost = TERM_COST};
  cdiff_status status =
      cd_open_bricks(&self.bricks, engine, &demand, self.feeds, self.feeds + CARRIED);
  if (status == CDIFF_OK)
    status = advance(&self, (int64_t)terms);
  cd_close_bricks(&self.bricks);
  return status;
}

// ---- Steps --------------------------------------------------------------------------------------

static double estimate_steps(const cd_task* task) {
  return cd_cost_of_steps(task, TERM_COST);
}

static cdiff_status step_component(const cd_task* task, cd_engine* engine, int component) {
  return run_component(task, engine, component, NULL);
}

static cdiff_status run_steps(const cd_task* task, cd_engine* engine) {
  return cd_run_components(task, engine, step_component);
}

const cd_method cd_heat_steps_method = {"Steps", CD_HEAT, estimate_steps, .run = run_steps};

// ---- A series -----------------------------------------------------------------------------------

static double estimate_series(const cd_task* task) {
  return cd_cost_of_series(task, TERM_COST);
}

// Bricks compute in their problem's real type, and a long series may need a wider one.
static cdiff_status sum_component(const cd_task* task, cd_engine* engine, int component) {
  cd_series series = cd_design_series(task);
  cd_problem problem = *task->job->problem;
  problem.real_type = series.real_type;
  cd_job job = *task->job;
  job.problem = &problem;
  cd_engine widened = *engine;
  widened.job = &job;
  cdiff_status status = cd_find_shares(&series, &job);
  if (status == CDIFF_OK)
    status = run_component(task, &widened, component, &series);
  free(series.shares);
  if (status == CDIFF_OK && component == 0)
    cd_warn_of_rest(&series, task);
  return status;
}

static cdiff_status run_series(const cd_task* task, cd_engine* engine) {
  return cd_run_components(task, engine, sum_component);
}

const cd_method cd_heat_series_method = {"Series", CD_HEAT, estimate_series, run_series,
                                         cd_real_type_of_series};
