// VTK Threshold, in two fields that take turns.
#include "runtime/tiles.h"
#include "solvers/method.h"

typedef struct thresholder {
  cd_tiles tiles;
  cd_field_source source;
  cd_tile_launch step;
} thresholder;

// A difference is under a limit just if it is under the next number of its type.
static double round_up(double limit, cdiff_type real_type) {
  const float near = (float)limit;
  return real_type == CDIFF_FLOAT64 ? limit : near < limit ? nextafterf(near, INFINITY) : near;
}

// A neighbour is known by the axes that it lies apart along, as bits. Its weight falls with its
// distance, and all weights sum to the factor.
static void choose_numbers(const cd_job* job, double scale, cd_tile_launch* step) {
  const cdiff_settings* settings = job->settings;
  const cd_metric* metric = &job->problem->metric;
  int thick_axes = 0, dimensions = 0;
  for (int axis = 0; axis < 3; axis++) {
    thick_axes |= (metric->spacing[axis] > 0) << axis;
    dimensions += metric->spacing[axis] > 0;
    step->numbers.threshold.closeness[axis] = metric->closeness[axis];
  }
  double *const weights = step->numbers.threshold.weight, total = 0;
  for (int axes = 1; axes < 8; axes++) {
    const int apart = (axes & 1) + (axes >> 1 & 1) + (axes >> 2);
    const int kind = 2 - (dimensions - apart); // as in VTK, the farthest are always corners
    if ((axes & ~thick_axes) != 0 || !settings->neighbors[kind])
      continue;
    double distance = 0;
    for (int axis = 0; axis < 3; axis++)
      distance = hypot(distance, axes >> axis & 1 ? metric->spacing[axis] : 0);
    weights[axes] = metric->finest / distance;
    total += (1 << apart) * weights[axes];
    step->numbers.threshold.limit[axes] =
        round_up(settings->threshold * distance * scale, job->problem->real_type);
  }
  for (int axes = 1; total > 0 && axes < 8; axes++)
    weights[axes] *= settings->diffusivity / total;
  step->numbers.threshold.greatest_square = pow(settings->threshold * metric->finest * scale, 2);
}

static cdiff_status step_tile(void* method, cd_tiles* tiles, int64_t done, int steps) {
  (void)done;
  thresholder* self = method;
  CD_TRY(cd_load_values(tiles));
  for (int left = steps - 1; left >= 0; left--) {
    self->step.on.from = tiles->tile.values;
    self->step.on.to = tiles->tile.values ^= 1;
    CD_TRY(cd_launch_on_tile(tiles, &self->step, cd_within_reach(tiles, left)));
    const cd_tile_launch keep = {
        .on = {CD_KEEP_HELD, .from = self->step.on.from, .to = self->step.on.to}};
    CD_TRY(cd_launch_on_held(tiles, keep, cd_within_reach(tiles, left)));
  }
  return CDIFF_OK;
}

static cdiff_status diffuse(thresholder* self, int64_t steps) {
  cd_expect_work(&self->tiles, (double)steps * self->tiles.spec.step_cost);
  CD_TRY(cd_take_steps(&self->tiles, step_tile, self, steps));
  return cd_deliver(&self->tiles, 0);
}

static cdiff_status run_component(const cd_task* task, cd_engine* engine, int component) {
  const cd_job* job = task->job;
  const cdiff_settings* settings = job->settings;
  thresholder self = {.step.on = {CD_THRESHOLD, .by_gradient = settings->gradient_threshold}};
  cd_choose_sources(&engine->stats, job, CD_INPUT_VALUES, component, 1, &self.source);
  choose_numbers(job, self.source.conversion.scale, &self.step);
  if (settings->diffusivity > 1)
    cd_drop_bounds(&self.source.conversion);
  const cd_tile_spec spec = {.fields = 2,
                             .values = 1,
                             .has_held = job->problem->has_held,
                             .reach = {1, 1, 1},
                             .most_steps = (int)cd_min(settings->iterations, CD_MOST_PASS_STEPS),
                             .step_cost = task->schedule.model.cost};
  cdiff_status status = cd_open_tiles(&self.tiles, engine, &spec, &self.source, NULL);
  if (status == CDIFF_OK)
    status = diffuse(&self, settings->iterations);
  cd_close_tiles(&self.tiles);
  return status;
}

static cdiff_status run(const cd_task* task, cd_engine* engine) {
  const cd_job* job = task->job;
  if (job->settings->diffusivity > 1)
    cd_warn(job->report,
            "The Diffusivity is the factor of VTK Threshold. At %g, above 1, it can make new "
            "extremes. Take more Iterations instead.",
            job->settings->diffusivity);
  return cd_run_components(task, engine, run_component);
}

const cd_method cd_threshold_method = {"Steps", CD_BELOW_THRESHOLD, cd_estimate_steps, .run = run};
