// After the values, a volume's fields are used like this. A second spare field follows if a blur
// takes the mean over the orders of the axes.
//
//   gradient     [ spare ][ 6 products ][ 3 slopes ]
//   structure    [ 6 entries ][        ][  spare   ]
//   links        [ 6 weights ][ 3 words ][  sums   ]
#include "operators/enhancing.h"

#include "operators/gaussian.h"
#include "runtime/normalization.h"

#include <float.h>
#include <stdlib.h>

enum { HAS_STRUCTURE = CD_UNPREPARED + 1 }; // how far a tile is prepared
enum { STRUCTURE_COST = 120 };              // in linear steps

// ---- The structure tensor -----------------------------------------------------------------------

static cd_taps taps_along(const cd_problem* problem, int axis, double scale, bool is_derivative) {
  const double closeness = problem->metric.closeness[axis];
  cd_taps taps = cd_gaussian_taps(scale * closeness, is_derivative);
  for (int k = 0; is_derivative && k < taps.count; k++)
    taps.at[k] *= closeness;
  return taps;
}

// A Gaussian blur along every axis, which may be a derivative along one.
typedef struct gaussian {
  int from, to, via[2]; // fields; `via` hold the results of the passes before the last
  double scale;
  int derivative_row; // of a tensor, or -1
} gaussian;

// One pass for each axis. The last takes a share of the result, which it may add to what is there.
static cdiff_status blur_in_order(cd_tiles* tiles, const gaussian* blur, const int rows[3],
                                  double share, bool adds) {
  const cd_problem* problem = tiles->job->problem;
  const int passes = cd_dimensions(cd_is_planar(problem));
  for (int pass = 0; pass < passes; pass++) {
    const int axis = cd_is_planar(problem) ? 2 * rows[pass] : rows[pass];
    const bool is_last = pass == passes - 1, is_derivative = rows[pass] == blur->derivative_row;
    const cd_taps taps = taps_along(problem, axis, blur->scale, is_derivative);
    cd_tile_launch launch = cd_blur_launch(&taps, is_last ? share : 1, axis,
                                           pass == 0 ? blur->from : blur->via[passes - 1 - pass],
                                           is_last ? blur->to : blur->via[passes - 2 - pass]);
    launch.on.adds = is_last && adds, launch.on.is_derivative = is_derivative;
    CD_TRY(cd_launch_on_tile(tiles, &launch, cd_whole_tile(tiles)));
  }
  return CDIFF_OK;
}

// Each pass stops at walls, so among them the passes do not commute. The mean over all their orders
// treats the axes alike.
static cdiff_status blur(cd_enhancer* self, const gaussian* blur) {
  static const int of_plane[][3] = {{1, 0}, {0, 1}};
  static const int of_volume[][3] = {{2, 1, 0}, {2, 0, 1}, {1, 2, 0},
                                     {1, 0, 2}, {0, 2, 1}, {0, 1, 2}};
  cd_tiles* tiles = &self->links.tiles;
  const bool planar = cd_is_planar(tiles->job->problem);
  const int orders = !self->spec.averages_orders ? 1 : planar ? 2 : 6;
  for (int i = 0; i < orders; i++)
    CD_TRY(blur_in_order(tiles, blur, planar ? of_plane[i] : of_volume[i], 1.0 / orders, i > 0));
  return CDIFF_OK;
}

static cdiff_status find_structure(cd_enhancer* self) {
  cd_tiles* tiles = &self->links.tiles;
  const cd_job* job = tiles->job;
  const bool planar = cd_is_planar(job->problem);
  const int rows = cd_dimensions(planar), entries = cd_link_count(planar);
  const int spare = tiles->spec.values, products = spare + 1, slopes = products + entries;
  const int first = self->links.fixed_values;
  if (tiles->tile.prepared == HAS_STRUCTURE)
    return CDIFF_OK;
  CD_TRY(cd_load_frozen_values(tiles));
  for (int value = first; value < tiles->spec.values; value++) {
    for (int row = 0; row < rows; row++) {
      const int second_spare = slopes + (self->spec.averages_orders ? rows : row);
      CD_TRY(blur(
          self,
          &(gaussian){
              value, slopes + row, {spare, second_spare}, self->spec.settings.noise_scale, row}));
    }
    const cd_tile_launch add = {
        .on = {CD_ADD_PRODUCTS, slopes, products, .count = first, .adds = value > first}};
    CD_TRY(cd_launch_on_tile(tiles, &add, cd_whole_tile(tiles)));
  }
  for (int field = products; field < slopes; field++)
    CD_TRY(blur(
        self, &(gaussian){
                  field, field - 1, {slopes, slopes + 1}, self->spec.settings.feature_scale, -1}));
  tiles->tile.prepared = HAS_STRUCTURE;
  return CDIFF_OK;
}

static cdiff_status find_trace(void* data, cd_tiles* tiles) {
  cd_enhancer* self = data;
  CD_TRY(find_structure(self));
  const cd_tile_launch find = {.on = {CD_FIND_TRACE, .from = tiles->spec.values}};
  CD_TRY(cd_launch_on_tile(tiles, &find, tiles->tile.own));
  return cd_collect_maxima(tiles, self->links.found);
}

static cdiff_status make_links(cd_links* links, cd_box box) {
  cd_enhancer* self = (cd_enhancer*)links;
  const cd_enhancing_settings* settings = &self->spec.settings;
  const cd_metric* metric = &links->tiles.job->problem->metric;
  CD_TRY(find_structure(self));
  cd_tile_launch launch = {.on = {CD_LINK_STRUCTURE, .to = links->tiles.spec.values,
                                  .follows_coherence = self->spec.follows_coherence,
                                  .is_conservative = settings->conservative}};
  memcpy(launch.numbers.link.closeness, metric->closeness, sizeof metric->closeness);
  launch.numbers.link.lambda = fmax(self->lambda, DBL_MIN);
  launch.numbers.link.alpha = settings->alpha;
  launch.numbers.link.exponent = settings->exponent;
  return cd_launch_on_tile(&links->tiles, &launch, box);
}

// ---- The enhancer -------------------------------------------------------------------------------

static cd_tile_spec tiles_for(const cd_enhancer* self, const cd_problem* problem, int values) {
  const cd_enhancing_settings* settings = &self->spec.settings;
  const bool planar = cd_is_planar(problem);
  cd_tile_spec spec = {
      .real_type = problem->real_type,
      .fields = values + cd_linked_fields(planar) + (self->spec.averages_orders && !planar),
      .values = values,
      .coefficients = values,
      .sources = self->sources,
      .freezes_values = true,
      .has_held = problem->has[CD_HELD],
      .most_steps = CD_STEPS_AN_UPDATE,
      .preparing_cost = STRUCTURE_COST + CD_LINKING_COST,
      .step_cost = (double)CD_LINKED_STEP_COST * (values - self->links.fixed_values)};
  const double* spacing = problem->metric.spacing;
  const double coarsest = fmax(spacing[0], fmax(spacing[1], spacing[2]));
  for (int axis = 0; axis < 3; axis++)
    if (spacing[axis] > 0) {
      spec.margin[axis] = taps_along(problem, axis, settings->noise_scale, true).count +
                          taps_along(problem, axis, settings->feature_scale, false).count - 2;
      spec.margin[axis] = cd_max(spec.margin[axis], self->spec.least_margin[axis]);
      // A link's length goes with the root of its tensor's anisotropy, in samples.
      spec.greatest_reach[axis] =
          (int64_t)fmin(ceil(coarsest / spacing[axis] / sqrt(settings->alpha)), CDIFF_MAX_REACH);
    }
  return spec;
}

cdiff_status cd_open_enhancer(cd_enhancer* self, cd_job* job, const cd_enhancing_spec* spec) {
  const int values = spec->weighted ? 2 : job->problem->components;
  *self = (cd_enhancer){{.make = make_links, spec->remedy, spec->weighted != NULL},
                        *spec,
                        .sources = calloc(values, sizeof *self->sources)};
  CD_TRY(cd_agree_on_allocation(job, self->sources, "the components"));
  if (spec->weighted)
    self->sources[0] = self->sources[1] = *spec->weighted;
  else
    cd_choose_sources(job, 0, values, self->sources);
  const double scale = spec->weighted ? 1 : self->sources->conversion.scale;
  self->lambda = spec->settings.lambda * scale * scale;
  const cd_tile_spec tiles = tiles_for(self, job->problem, values);
  return cd_open_tiles(&self->links.tiles, job, &tiles);
}

void cd_close_enhancer(cd_enhancer* self) {
  cd_close_tiles(&self->links.tiles);
  free(self->sources);
}

cdiff_status cd_update_enhancer(cd_enhancer* self) {
  cd_tiles* tiles = &self->links.tiles;
  cd_freeze_values(tiles);
  if (!self->spec.settings.absolute_lambda) {
    double* const trace = &self->links.found[CD_MOST];
    *trace = 0;
    CD_TRY(cd_for_each_tile(tiles, find_trace, self));
    self->lambda =
        self->spec.settings.lambda * cd_allreduce_max(&tiles->job->problem->comm, *trace);
  }
  return cd_measure_links(&self->links);
}
