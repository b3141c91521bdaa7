// VTK Threshold, in two fields that take turns.
#include "operators/tile_operator.h"
#include "runtime/normalization.h"

// Rounds a limit up to the real type, so that `difference < limit` gives the same answer there.
static double round_up(double limit, cdiff_type real_type) {
  const float near = (float)limit;
  return real_type == CDIFF_FLOAT64 ? limit : near < limit ? nextafterf(near, INFINITY) : near;
}

// A neighbour is known by the axes that it lies apart along, as bits. Its weight falls with its
// distance, and all weights sum to the factor.
static cd_tile_launch make_launch(const cd_tile_operator* self, const cd_problem* problem) {
  const cd_metric* metric = &problem->metric;
  const cd_threshold_settings* settings = &self->step->model.threshold;
  const double scale = self->spec.sources->conversion.scale;
  cd_tile_launch launch = {.on = {CD_THRESHOLD, .by_gradient = settings->gradient_threshold}};
  int thick_axes = 0, dimensions = 0;
  for (int axis = 0; axis < 3; axis++) {
    thick_axes |= (metric->spacing[axis] > 0) << axis;
    dimensions += metric->spacing[axis] > 0;
    launch.numbers.threshold.closeness[axis] = metric->closeness[axis];
  }
  double *const weights = launch.numbers.threshold.weight, total = 0;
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
    launch.numbers.threshold.limit[axes] =
        round_up(settings->threshold * distance * scale, self->step->real_type);
  }
  for (int axes = 1; total > 0 && axes < 8; axes++)
    weights[axes] *= problem->diffusivity / total;
  launch.numbers.threshold.greatest_square = pow(settings->threshold * metric->finest * scale, 2);
  return launch;
}

static cdiff_status advance(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done;
  cd_tile_launch step = make_launch(data, tiles->job->problem);
  CD_TRY(cd_load_values(tiles));
  for (int left = steps - 1; left >= 0; left--) {
    step.on.from = tiles->tile.values;
    step.on.to = tiles->tile.values ^= 1;
    CD_TRY(cd_launch_on_tile(tiles, &step, cd_within_reach(tiles, left)));
    const cd_tile_launch keep = {.on = {CD_KEEP_HELD, .from = step.on.from, .to = step.on.to}};
    CD_TRY(cd_launch_on_held(tiles, keep, cd_within_reach(tiles, left)));
  }
  return CDIFF_OK;
}

void cd_define_threshold(cd_tile_operator* self, const cd_job* job, int component) {
  cd_tile_spec* spec = &self->spec;
  cd_choose_sources(job, component, 1, spec->sources);
  if (job->problem->diffusivity > 1)
    cd_drop_bounds(&spec->sources->conversion);
  spec->fields = 2;
  spec->values = 1;
  spec->has_held = job->problem->has[CD_HELD];
  spec->step_cost = self->step->model.cost;
  self->advance = advance;
}
