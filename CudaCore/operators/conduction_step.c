// The conduction operator in time, as steps or as a series. kernels/conduction_step.h has the
// formulas.
#include "operators/boundary.h"
#include "operators/tile_operator.h"
#include "runtime/normalization.h"

enum { VALUES = CD_HEAT_RESISTANCE, COEFFICIENTS = CD_HEAT_FIELDS - VALUES }; // counts of fields

// The series takes a step times 4 / decay, and half of that in its first term.
static cd_tile_launch change_for(const cd_tile_operator* self, const cd_job* job, int64_t term) {
  const cd_step* step = self->step;
  const double length = step->shares ? (term == 1 ? 2 : 4) / step->decay : 1;
  cd_tile_launch launch = {.on.kernel = CD_FIND_CHANGE};
  launch.numbers.heat.memory = step->shares != NULL;
  launch.numbers.heat.length = length;
  for (int axis = 0; axis < 3; axis++)
    launch.numbers.heat.weight[axis] = length * step->weight[axis];
  cd_find_face_numbers(job->problem, &self->spec.sources[CD_HEAT_VALUE].conversion, 1,
                       launch.numbers.heat.faces);
  return launch;
}

static cdiff_status advance(void* data, cd_tiles* tiles, int64_t done, int terms) {
  const cd_tile_operator* self = data;
  CD_TRY(cd_load_values(tiles));
  if (!tiles->tile.prepared)
    CD_TRY(cd_load_coefficients(tiles, VALUES));
  tiles->tile.prepared = 1;
  for (int i = 1; i <= terms; i++) {
    const cd_box box = cd_within_reach(tiles, terms - i);
    const cd_tile_launch change = change_for(self, tiles->job, done + i);
    cd_tile_launch add = {.on.kernel = CD_ADD_CHANGE};
    add.numbers.factor = self->step->shares ? self->step->shares[done + i] : 1;
    CD_TRY(cd_launch_on_tile(tiles, &change, box));
    CD_TRY(cd_launch_on_tile(tiles, &add, box));
  }
  return CDIFF_OK;
}

static void choose_sources(const cd_job* job, const cd_step* step, int component,
                           cd_field_source* sources) {
  const double most_added = step->dt * job->stats.greatest_heating_rate;
  cd_conversion values = cd_choose_conversion(job, component, step->real_type, true);
  values.scale = cd_power_to_normalise(fmax(values.bounds[1] - values.bounds[0], most_added));
  if (most_added > 0)
    cd_drop_bounds(&values);
  sources[CD_HEAT_CHANGE] = sources[CD_HEAT_VALUE] = sources[CD_HEAT_SUM] =
      (cd_field_source){CD_INPUT_VALUES, values};
  sources[CD_HEAT_CHANGE].conversion.scale = 0; // so that it starts as 0
  // The step's weights are for the peak, and resistances for the greatest diffusivity.
  const double greatest = job->stats.greatest_diffusivity;
  sources[CD_HEAT_RESISTANCE] = (cd_field_source){CD_INPUT_RESISTANCES, {.peak = greatest}};
  sources[CD_HEAT_INVERSE_CAPACITY] =
      (cd_field_source){CD_INPUT_INVERSE_CAPACITIES, {.scale = greatest / job->stats.peak}};
  sources[CD_HEAT_HEATING_RATE] =
      (cd_field_source){CD_INPUT_HEATING_RATES, {.scale = step->dt * values.scale}};
}

void cd_define_conduction_step(cd_tile_operator* self, const cd_job* job, int component) {
  cd_tile_spec* spec = &self->spec;
  choose_sources(job, self->step, component, spec->sources);
  spec->fields = CD_HEAT_FIELDS;
  spec->values = VALUES;
  spec->coefficients = COEFFICIENTS;
  spec->preparing_cost = COEFFICIENTS * job->traits.transfer_cost / 2;
  spec->step_cost = CD_CONDUCTION_STEP_COST;
  self->first_result = CD_HEAT_SUM;
  self->advance = advance;
}
