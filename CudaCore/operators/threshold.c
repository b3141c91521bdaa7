// VTK Threshold, in two fields that take turns.
#include "runtime/tiles.h"
#include "solvers/method.h"

typedef struct thresholder {
  cd_bricks bricks;
  cd_feed feed;
  cd_action step;
} thresholder;

// A difference is under a limit just if it is under the next number of its type.
static double round_up(double limit, cdiff_type real_type) {
  const float near = (float)limit;
  return real_type == CDIFF_FLOAT64 ? limit : near < limit ? nextafterf(near, INFINITY) : near;
}

// A neighbour is known by the axes that it lies apart along, as bits. Its weight falls with its
// distance, and all weights sum to the factor.
static void choose_numbers(const cd_job* job, double scale, cd_action* step) {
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

static cdiff_status step_brick(void* method, cd_bricks* bricks, int64_t done, int steps) {
  (void)done;
  thresholder* self = method;
  CD_TRY(cd_load_values(bricks));
  for (int left = steps - 1; left >= 0; left--) {
    self->step.on.from = bricks->brick.values;
    self->step.on.to = bricks->brick.values ^= 1;
    CD_TRY(cd_act(bricks, &self->step, cd_within_reach(bricks, left)));
    const cd_action keep = {
        .on = {CD_KEEP_HELD, .from = self->step.on.from, .to = self->step.on.to}};
    CD_TRY(cd_act_on_held(bricks, keep, cd_within_reach(bricks, left)));
  }
  return CDIFF_OK;
}

static cdiff_status diffuse(thresholder* self, int64_t steps) {
  cd_expect_work(&self->bricks, (double)steps * self->bricks.demand.step_cost);
  CD_TRY(cd_take_steps(&self->bricks, step_brick, self, steps));
  return cd_deliver(&self->bricks, 0);
}

static cdiff_status run_component(const cd_task* task, cd_engine* engine, int component) {
  const cd_job* job = task->job;
  const cdiff_settings* settings = job->settings;
  thresholder self = {.step.on = {CD_THRESHOLD, .by_gradient = settings->gradient_threshold}};
  cd_choose_feeds(&engine->census, job, CD_INPUT_VALUES, component, 1, &self.feed);
  choose_numbers(job, self.feed.reading.scale, &self.step);
  if (settings->diffusivity > 1)
    cd_drop_bounds(&self.feed.reading);
  const cd_brick_demand demand = {.fields = 2,
                                  .values = 1,
                                  .has_held = job->problem->has_held,
                                  .reach = {1, 1, 1},
                                  .most_steps =
                                      (int)cd_min(settings->iterations, CD_MOST_TOUR_STEPS),
                                  .step_cost = task->schedule.model.cost};
  cdiff_status status = cd_open_bricks(&self.bricks, engine, &demand, &self.feed, NULL);
  if (status == CDIFF_OK)
    status = diffuse(&self, settings->iterations);
  cd_close_bricks(&self.bricks);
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
