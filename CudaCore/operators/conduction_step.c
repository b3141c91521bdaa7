// The conduction operator in time, as steps or as a series. kernels/conduction_step.h has the
// formulas.
#include "operators/boundary.h"
#include "operators/tile_operator.h"
#include "runtime/normalization.h"

// Steps take turns in two fields. The coefficients follow those, or the fields of a series.
static int first_coefficient(const cd_step* step) {
  return step->shares ? CD_SERIES_FIELDS : 2;
}

static cd_tile_launch make_launch(const cd_tile_operator* self, const cd_job* job,
                                  cd_tile_kernel kernel, double length) {
  cd_tile_launch launch = {
      .on = {kernel, CD_HEAT_VALUE, CD_HEAT_CHANGE, .with = first_coefficient(self->step)}};
  launch.numbers.heat.length = length;
  for (int axis = 0; axis < 3; axis++)
    launch.numbers.heat.weight[axis] = length * self->step->weight[axis];
  cd_find_face_numbers(job->problem, &self->spec.sources[CD_HEAT_VALUE].conversion, 1,
                       launch.numbers.heat.faces);
  return launch;
}

static cdiff_status load(const cd_tile_operator* self, cd_tiles* tiles) {
  CD_TRY(cd_load_values(tiles));
  if (!tiles->tile.prepared)
    CD_TRY(cd_load_coefficients(tiles, first_coefficient(self->step)));
  tiles->tile.prepared = 1;
  return CDIFF_OK;
}

// A launch reads as far as the back end's depth, however few its steps. So the short one comes
// first, while all of the tile is valid.
static cdiff_status take_steps(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done;
  CD_TRY(load(data, tiles));
  cd_tile_launch launch = make_launch(data, tiles->job, CD_STEP_CONDUCTION, 1);
  while (steps > 0) {
    steps -= launch.on.steps = (steps - 1) % tiles->job->traits.depth + 1;
    launch.on.from = tiles->tile.values;
    launch.on.to = tiles->tile.values ^= 1;
    CD_TRY(cd_launch_on_tile(tiles, &launch, cd_within_reach(tiles, steps)));
  }
  return CDIFF_OK;
}

// The series takes a step times 4 / decay, and half of that in its first term.
static cdiff_status add_terms(void* data, cd_tiles* tiles, int64_t done, int terms) {
  const cd_tile_operator* self = data;
  CD_TRY(load(self, tiles));
  for (int i = 1; i <= terms; i++) {
    const cd_box box = cd_within_reach(tiles, terms - i);
    const cd_tile_launch change =
        make_launch(self, tiles->job, CD_FIND_CHANGE, (done + i == 1 ? 2 : 4) / self->step->decay);
    cd_tile_launch add = {.on.kernel = CD_ADD_CHANGE};
    add.numbers.factor = self->step->shares[done + i];
    CD_TRY(cd_launch_on_tile(tiles, &change, box));
    CD_TRY(cd_launch_on_tile(tiles, &add, box));
  }
  return CDIFF_OK;
}

static void choose_sources(const cd_job* job, const cd_step* step, int component,
                           const cd_tile_spec* spec) {
  const double most_added = step->dt * job->stats.greatest_heating_rate;
  cd_conversion values = cd_choose_conversion(job, component, step->real_type, true);
  values.scale = cd_power_to_normalise(fmax(values.bounds[1] - values.bounds[0], most_added));
  if (most_added > 0)
    cd_drop_bounds(&values);
  for (int field = 0; field < spec->values; field++)
    spec->sources[field] = (cd_field_source){CD_INPUT_VALUES, values};
  if (step->shares)
    spec->sources[CD_HEAT_CHANGE].conversion.scale = 0; // so that it starts as 0
  // The step's weights are for the peak, and resistances for the greatest diffusivity.
  const double greatest = job->stats.greatest_diffusivity;
  cd_field_source* const coefficients = spec->sources + spec->values;
  coefficients[CD_HEAT_RESISTANCE] = (cd_field_source){CD_INPUT_RESISTANCES, {.peak = greatest}};
  coefficients[CD_HEAT_INVERSE_CAPACITY] =
      (cd_field_source){CD_INPUT_INVERSE_CAPACITIES, {.scale = greatest / job->stats.peak}};
  coefficients[CD_HEAT_HEATING_RATE] =
      (cd_field_source){CD_INPUT_HEATING_RATES, {.scale = step->dt * values.scale}};
}

void cd_define_conduction_step(cd_tile_operator* self, const cd_job* job, int component) {
  const bool is_series = self->step->shares;
  cd_tile_spec* spec = &self->spec;
  spec->fields = first_coefficient(self->step) + CD_HEAT_COEFFICIENTS;
  spec->values = is_series ? CD_SERIES_FIELDS : 1;
  spec->coefficients = CD_HEAT_COEFFICIENTS;
  spec->steps_conduction = !is_series;
  spec->preparing_cost = CD_HEAT_COEFFICIENTS * job->traits.transfer_cost / 2;
  spec->step_cost = is_series ? CD_CONDUCTION_TERM_COST : CD_STEP_CONDUCTION_COST;
  choose_sources(job, self->step, component, spec);
  self->first_result = spec->values - 1;
  self->advance = is_series ? add_terms : take_steps;
}
