// The stencils that keep edges, with one edge map for all components or with samples that are held.
// A step moves each component by one field, up and down in turn.
//
//   [ components ][ spare ][ 3 faces ][ resistances ]
#include "operators/tile_operator.h"
#include "runtime/normalization.h"

static int first_face(const cd_tile_operator* self) {
  return self->spec.values + 1;
}

static int step_between_axes(const cd_tiles* tiles) {
  return cd_is_planar(tiles->job->problem) ? 2 : 1;
}

static cd_tile_launch make_launch(const cd_tile_operator* self, cd_tile_kernel kernel) {
  cd_tile_launch launch = {.on = {kernel, .to = first_face(self), .with = first_face(self),
                                  .stencil = self->step->model.stencil,
                                  .medium = self->spec.coefficients > 0 ? CD_VARYING : CD_WALLED}};
  memcpy(&launch.numbers.step, &self->coefficients, sizeof self->coefficients);
  for (int axis = 0; axis < 3; axis++) // so that a sum of squares is their mean
    launch.numbers.step.slope_scale[axis] /= sqrt(self->spec.values);
  return launch;
}

static cdiff_status launch_on_faces(const cd_tile_operator* self, cd_tiles* tiles,
                                    cd_tile_kernel kernel) {
  cd_tile_launch launch = make_launch(self, kernel);
  for (int axis = 0; axis < 3; axis += step_between_axes(tiles)) {
    launch.on.to = first_face(self) + axis;
    CD_TRY(cd_launch_on_tile(tiles, &launch, cd_whole_tile(tiles)));
  }
  return CDIFF_OK;
}

static cdiff_status square_slopes(const cd_tile_operator* self, cd_tiles* tiles) {
  CD_TRY(launch_on_faces(self, tiles, CD_CLEAR));
  cd_tile_launch add = make_launch(self, CD_ADD_SQUARES);
  for (int component = 0; component < self->spec.values; component++) {
    add.on.from = tiles->tile.values + component;
    CD_TRY(cd_launch_on_tile(tiles, &add, cd_whole_tile(tiles)));
  }
  return CDIFF_OK;
}

// ---- Tuning -------------------------------------------------------------------------------------

typedef struct summation {
  const cd_tile_operator* of;
  double sums[2];
} summation;

static cdiff_status sum_slopes(void* data, cd_tiles* tiles) {
  summation* self = data;
  CD_TRY(cd_load_values(tiles));
  CD_TRY(square_slopes(self->of, tiles));
  for (int axis = 0; axis < 3; axis += step_between_axes(tiles))
    CD_TRY(
        cd_sum_tile(tiles, CD_ROOT_SIZES, first_face(self->of) + axis, (double[3]){0}, self->sums));
  return CDIFF_OK;
}

// ITK's vector filter, unlike its scalar one, leaves the spacing out of this.
static cdiff_status sum_energy(void* data, cd_tiles* tiles) {
  summation* self = data;
  const cd_metric* metric = &tiles->job->problem->metric;
  double closeness[3];
  for (int axis = 0; axis < 3; axis++)
    closeness[axis] = self->of->step->model.edges.share_edges ? metric->weight[axis] > 0
                                                              : metric->closeness[axis];
  CD_TRY(cd_load_values(tiles));
  for (int component = 0; component < tiles->spec.values; component++)
    CD_TRY(cd_sum_tile(tiles, CD_GRADIENT_ENERGY, tiles->tile.values + component, closeness,
                       self->sums));
  return CDIFF_OK;
}

static cdiff_status tune(cd_tile_operator* self, cd_tiles* tiles) {
  cd_job* job = tiles->job;
  const cd_model* model = &self->step->model;
  const cd_metric* metric = &job->problem->metric;
  const cd_conversion* first = &self->spec.sources->conversion;
  summation total = {.of = self};
  cd_scale_slopes(metric, 1, &self->coefficients);
  if (model->statistic != CD_NO_STATISTIC) {
    CD_TRY(cd_for_each_tile(tiles, model->statistic == CD_SLOPE_SIZES ? sum_slopes : sum_energy,
                            &total));
    CD_TRY(cd_reduce_over_image(job, total.sums, 2, CDIFF_SUM));
  }
  if (model->statistic == CD_GRADIENT_ENERGY && model->edges.share_edges)
    total.sums[0] *= metric->finest * metric->finest;
  self->coefficients =
      cd_find_coefficients(job, self->step, first->component, first->scale, total.sums);
  return CDIFF_OK;
}

// ---- Stepping -----------------------------------------------------------------------------------

static cdiff_status advance(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done;
  const cd_tile_operator* self = data;
  cd_tile* tile = &tiles->tile;
  CD_TRY(cd_load_values(tiles));
  if (!tile->prepared)
    CD_TRY(cd_load_coefficients(tiles, first_face(self) + CD_SHARED_RESISTANCE));
  tile->prepared = 1;
  const bool curves = self->step->model.id == CDIFF_ITK_CURVATURE;
  cd_tile_launch conduct = make_launch(self, curves ? CD_CURVE : CD_CONDUCT);
  for (int step = 0; step < steps; step++, tile->values ^= 1) {
    if (!curves) {
      CD_TRY(square_slopes(self, tiles));
      CD_TRY(launch_on_faces(self, tiles, CD_DAMP));
    }
    for (int i = 0; i < self->spec.values; i++) {
      // The components go in the order in which each finds its target field free.
      const int component = tile->values == 1 ? i : self->spec.values - 1 - i;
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

void cd_define_shared_edges(cd_tile_operator* self, const cd_job* job, int component) {
  const cd_problem* problem = job->problem;
  cd_tile_spec* spec = &self->spec;
  spec->values = self->step->model.edges.share_edges ? problem->components : 1;
  spec->has_held = problem->has[CD_HELD];
  // CD_CURVE, which only serves held samples, always reads resistances.
  spec->coefficients = problem->has[CD_DIFFUSIVITY] || spec->has_held;
  spec->fields = first_face(self) + CD_SHARED_RESISTANCE + spec->coefficients;
  spec->step_cost = (double)CD_SHARED_EDGES_COST * spec->values;
  cd_choose_sources(job, component, spec->values, spec->sources);
  spec->sources[spec->values] = (cd_field_source){CD_INPUT_RESISTANCES, {.peak = job->stats.peak}};
  if (self->step->model.id == CDIFF_ITK_CURVATURE)
    cd_drop_bounds(&spec->sources->conversion);
  self->advance = advance;
  self->tune = tune;
}
