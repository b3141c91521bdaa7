// The stencils that keep edges, with one edge map for all components or with samples that are held.
// A step moves each component by one field, up and down in turn.
//
//   [ components ][ spare ][ 3 faces ][ resistances ]
#include "runtime/tiles.h"
#include "solvers/method.h"

#include <stdlib.h>

typedef struct sharer {
  const cd_task* task;
  cd_tiles tiles;
  int first, components; // of the image, that run together
  int faces;             // the first of their fields
  cd_coefficients coefficients;
  double sums[2];
} sharer;

// CD_CURVE, which serves held samples alone, always reads them.
static bool has_resistances(const cd_problem* problem) {
  return problem->varying || problem->has_held;
}

static cd_tile_launch action_for(const sharer* self, cd_tile_kernel kernel) {
  cd_tile_launch params = {
      .on = {kernel, .to = self->faces, .with = self->faces,
             .stencil = self->task->schedule.model.stencil,
             .medium = has_resistances(self->task->job->problem) ? CD_VARYING : CD_WALLED}};
  memcpy(&params.numbers.step, &self->coefficients, sizeof self->coefficients);
  for (int axis = 0; axis < 3; axis++) // so that a sum of squares is their mean
    params.numbers.step.slope_scale[axis] /= sqrt(self->components);
  return params;
}

static int step_between_axes(const sharer* self) {
  return cd_is_planar(self->task->job->problem) ? 2 : 1;
}

static cdiff_status launch_on_faces(sharer* self, cd_tile_kernel kernel) {
  cd_tile_launch params = action_for(self, kernel);
  for (int axis = 0; axis < 3; axis += step_between_axes(self)) {
    params.on.to = self->faces + axis;
    CD_TRY(cd_launch_on_tile(&self->tiles, &params, cd_whole_tile(&self->tiles)));
  }
  return CDIFF_OK;
}

static cdiff_status square_slopes(sharer* self) {
  cd_tiles* tiles = &self->tiles;
  CD_TRY(launch_on_faces(self, CD_CLEAR));
  cd_tile_launch add = action_for(self, CD_ADD_SQUARES);
  for (int component = 0; component < self->components; component++) {
    add.on.from = tiles->tile.values + component;
    CD_TRY(cd_launch_on_tile(tiles, &add, cd_whole_tile(tiles)));
  }
  return CDIFF_OK;
}

// ---- Tuning -------------------------------------------------------------------------------------

static cdiff_status sum_slopes(void* method, cd_tiles* tiles) {
  sharer* self = method;
  CD_TRY(cd_load_values(tiles));
  CD_TRY(square_slopes(self));
  for (int axis = 0; axis < 3; axis += step_between_axes(self))
    CD_TRY(cd_sum_tile(tiles, CD_ROOT_SIZES, self->faces + axis, (double[3]){0}, self->sums));
  return CDIFF_OK;
}

// ITK's vector filter, unlike its scalar one, leaves the spacing out of this.
static cdiff_status sum_energy(void* method, cd_tiles* tiles) {
  sharer* self = method;
  const cd_metric* metric = &self->task->job->problem->metric;
  double closeness[3];
  for (int axis = 0; axis < 3; axis++)
    closeness[axis] =
        self->task->job->settings->share_edges ? metric->weight[axis] > 0 : metric->closeness[axis];
  CD_TRY(cd_load_values(tiles));
  for (int component = 0; component < self->components; component++)
    CD_TRY(cd_sum_tile(tiles, CD_GRADIENT_ENERGY, tiles->tile.values + component, closeness,
                       self->sums));
  return CDIFF_OK;
}

static cdiff_status tune(sharer* self) {
  const cd_job* job = self->task->job;
  const cd_schedule* schedule = &self->task->schedule;
  const cd_metric* metric = &job->problem->metric;
  const cd_statistic statistic = schedule->model.statistic;
  self->sums[0] = self->sums[1] = 0;
  cd_scale_slopes(metric, 1, &self->coefficients);
  if (statistic != CD_NO_STATISTIC)
    CD_TRY(cd_for_each_tile(&self->tiles, statistic == CD_SLOPE_SIZES ? sum_slopes : sum_energy,
                            self));
  cd_allreduce(&job->problem->comm, self->sums, 2, CDIFF_SUM);
  if (statistic == CD_GRADIENT_ENERGY && job->settings->share_edges)
    self->sums[0] *= metric->finest * metric->finest;
  memcpy(self->coefficients.weight, schedule->weight, sizeof schedule->weight);
  cd_report_contrast(job, self->first,
                     schedule->model.tune(job->settings, metric,
                                          self->tiles.sources->conversion.scale, self->sums,
                                          &self->coefficients));
  return CDIFF_OK;
}

// ---- Stepping -----------------------------------------------------------------------------------

static cdiff_status step_tile(void* method, cd_tiles* tiles, int64_t done, int steps) {
  (void)done;
  sharer* self = method;
  cd_tile* tile = &tiles->tile;
  CD_TRY(cd_load_values(tiles));
  if (!tile->prepared)
    CD_TRY(cd_load_coefficients(tiles, self->faces + CD_SHARED_RESISTANCE));
  tile->prepared = 1;
  const bool curves = self->task->job->settings->model == CDIFF_ITK_CURVATURE;
  cd_tile_launch conduct = action_for(self, curves ? CD_CURVE : CD_CONDUCT);
  for (int step = 0; step < steps; step++, tile->values ^= 1) {
    if (!curves) {
      CD_TRY(square_slopes(self));
      CD_TRY(launch_on_faces(self, CD_DAMP));
    }
    for (int i = 0; i < self->components; i++) {
      // In the order in which each goes to a field that is free.
      const int component = tile->values == 1 ? i : self->components - 1 - i;
      conduct.on.from = component + tile->values;
      conduct.on.to = component + !tile->values;
      CD_TRY(cd_launch_on_tile(tiles, &conduct, cd_whole_tile(tiles)));
      const cd_tile_launch keep = {
          .on = {CD_KEEP_HELD, .from = conduct.on.from, .to = conduct.on.to}};
      CD_TRY(cd_launch_on_held(tiles, keep, cd_whole_tile(tiles)));
    }
  }
  return CDIFF_OK;
}

static cdiff_status diffuse(sharer* self) {
  const cd_schedule* schedule = &self->task->schedule;
  cd_expect_work(&self->tiles, schedule->steps * self->tiles.spec.step_cost);
  const int64_t steps = (int64_t)schedule->steps;
  const int64_t steps_a_tuning = schedule->model.every_step ? 1 : steps;
  for (int64_t done = 0; done < steps; done += steps_a_tuning) {
    CD_TRY(tune(self));
    CD_TRY(cd_take_steps(&self->tiles, step_tile, self, steps_a_tuning));
  }
  return cd_deliver(&self->tiles, 0);
}

static const double step_cost = 20; // of a component

static double estimate(const cd_task* task) {
  return cd_cost_of_steps(task, step_cost);
}

static cdiff_status run_together(const cd_task* task, cd_engine* engine, int first, int count) {
  const cd_job* job = task->job;
  const cd_problem* problem = job->problem;
  const cd_schedule* schedule = &task->schedule;
  sharer self = {task, .first = first, .components = count, .faces = count + 1};
  const int basis = has_resistances(problem);
  const cd_tile_spec spec = {
      .fields = self.faces + CD_SHARED_RESISTANCE + basis,
      .values = self.components,
      .basis = basis,
      .has_held = problem->has_held,
      .reach = {1, 1, 1},
      .most_steps = schedule->model.every_step ? 1 : (int)fmin(schedule->steps, CD_MOST_PASS_STEPS),
      .step_cost = step_cost * self.components};
  const cd_field_source resistances = {CD_INPUT_RESISTANCES, {.peak = schedule->peak}};
  cd_field_source* sources = calloc(self.components, sizeof *sources);
  cdiff_status status = cd_agree_on_memory(&problem->comm, sources, "the components", job->message);
  if (status == CDIFF_OK && sources) {
    cd_choose_sources(&engine->stats, job, CD_INPUT_VALUES, first, count, sources);
    if (job->settings->model == CDIFF_ITK_CURVATURE)
      cd_drop_bounds(&sources->conversion);
    status = cd_open_tiles(&self.tiles, engine, &spec, sources, &resistances);
  }
  if (status == CDIFF_OK)
    status = diffuse(&self);
  cd_close_tiles(&self.tiles);
  free(sources);
  return status;
}

static cdiff_status run_alone(const cd_task* task, cd_engine* engine, int component) {
  return run_together(task, engine, component, 1);
}

static cdiff_status run(const cd_task* task, cd_engine* engine) {
  return task->job->settings->share_edges
             ? run_together(task, engine, 0, task->job->problem->components)
             : cd_run_components(task, engine, run_alone);
}

const cd_method cd_sharing_method = {"Steps", CD_SHARED_STENCIL, estimate, .run = run};
