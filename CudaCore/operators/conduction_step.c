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
  cd_tiles tiles;
  cd_field_source sources[CD_HEAT_FIELDS];
} heater;

// The series takes a step times 4 / decay, and half of that in its first term.
static cd_tile_launch change_for(const heater* self, int64_t term) {
  const cd_problem* problem = self->task->job->problem;
  const cd_conversion* conversion = &self->sources[CD_HEAT_VALUE].conversion;
  const double length = self->series ? (term == 1 ? 2 : 4) / self->series->decay : 1;
  cd_tile_launch params = {.on.kernel = CD_FIND_CHANGE};
  params.numbers.heat.memory = self->series != NULL;
  params.numbers.heat.length = length;
  for (int axis = 0; axis < 3; axis++) {
    const double weight = length * self->task->schedule.weight[axis];
    params.numbers.heat.weight[axis] = weight;
    for (int end = 0; end < 2; end++)
      if (!isnan(problem->faces[axis][end])) {
        params.numbers.heat.face_weight[axis][end] = weight;
        params.numbers.heat.face_value[axis][end] =
            cd_normalized(conversion, problem->faces[axis][end]);
      }
  }
  return params;
}

static cdiff_status advance_tile(void* method, cd_tiles* tiles, int64_t done, int terms) {
  const heater* self = method;
  CD_TRY(cd_load_values(tiles));
  if (!tiles->tile.prepared)
    CD_TRY(cd_load_coefficients(tiles, CARRIED));
  tiles->tile.prepared = 1;
  for (int i = 1; i <= terms; i++) {
    const cd_box box = cd_within_reach(tiles, terms - i);
    const cd_tile_launch change = change_for(self, done + i);
    cd_tile_launch add = {.on.kernel = CD_ADD_CHANGE};
    add.numbers.factor = self->series ? self->series->shares[done + i] : 1;
    CD_TRY(cd_launch_on_tile(tiles, &change, box));
    CD_TRY(cd_launch_on_tile(tiles, &add, box));
  }
  return CDIFF_OK;
}

static void choose_feeds(heater* self, const cd_engine* engine, int component) {
  const cd_job* job = engine->job;
  const cd_input_stats* stats = &engine->stats;
  const cd_schedule* schedule = &self->task->schedule;
  const double step = schedule->time_step / schedule->substeps;
  const double most_added = step * stats->greatest_heating_rate;
  cd_conversion values = cd_choose_conversion(stats, job, component, job->problem->real_type, true);
  values.scale = cd_power_to_normalise(fmax(values.bounds[1] - values.bounds[0], most_added));
  if (most_added > 0)
    cd_drop_bounds(&values);
  cd_field_source* sources = self->sources;
  sources[CD_HEAT_CHANGE] = sources[CD_HEAT_VALUE] = sources[CD_HEAT_SUM] =
      (cd_field_source){CD_INPUT_VALUES, values};
  sources[CD_HEAT_CHANGE].conversion.scale = 0; // so that it starts as 0
  // The schedule's weights are for the peak, and resistances for the greatest diffusivity.
  const double greatest = stats->greatest_diffusivity;
  sources[CD_HEAT_RESISTANCE] = (cd_field_source){CD_INPUT_RESISTANCES, {.peak = greatest}};
  sources[CD_HEAT_INVERSE_CAPACITY] =
      (cd_field_source){CD_INPUT_INVERSE_CAPACITIES, {.scale = greatest / stats->peak}};
  sources[CD_HEAT_HEATING_RATE] =
      (cd_field_source){CD_INPUT_HEATING_RATES, {.scale = step * values.scale}};
}

static cdiff_status advance(heater* self, int64_t terms) {
  cd_expect_work(&self->tiles, (double)terms * TERM_COST);
  CD_TRY(cd_take_steps(&self->tiles, advance_tile, self, terms));
  return cd_deliver(&self->tiles, CD_HEAT_SUM);
}

static cdiff_status run_component(const cd_task* task, cd_engine* engine, int component,
                                  const cd_series* series) {
  const double terms = series ? series->degree : task->schedule.steps;
  heater self = {task, .series = series};
  choose_feeds(&self, engine, component);
  const cd_tile_spec spec = {.fields = CD_HEAT_FIELDS,
                             .values = CARRIED,
                             .basis = BASIS,
                             .reach = {1, 1, 1},
                             .most_steps = (int)fmin(terms, CD_MOST_PASS_STEPS),
                             .preparing_cost = BASIS * engine->traits.move_cost / 2,
                             .step_cost = TERM_COST};
  cdiff_status status =
      cd_open_tiles(&self.tiles, engine, &spec, self.sources, self.sources + CARRIED);
  if (status == CDIFF_OK)
    status = advance(&self, (int64_t)terms);
  cd_close_tiles(&self.tiles);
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

// Tiles compute in their problem's real type, and a long series may need a wider one.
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
