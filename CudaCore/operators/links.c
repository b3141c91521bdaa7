#include "operators/links.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int sums_field(const cd_links* self) {
  return self->tiles.spec.values + cd_linked_fields(cd_is_planar(self->tiles.job->problem)) - 1;
}

static cdiff_status clear_sums(cd_links* self) {
  const cd_tile_launch clear = {.on = {CD_CLEAR, .to = sums_field(self)}};
  return cd_launch_on_tile(&self->tiles, &clear, cd_whole_tile(&self->tiles));
}

// Makes the links that the steps of a pass use, unless the tile has them.
static cdiff_status make_links(cd_links* self) {
  cd_tiles* tiles = &self->tiles;
  if (tiles->tile.prepared == CD_LINKED)
    return CDIFF_OK;
  CD_TRY(self->make(self, cd_within_reach(tiles, tiles->tiling.steps)));
  tiles->tile.prepared = CD_LINKED;
  CD_TRY(clear_sums(self));
  return cd_collect_maxima(tiles, self->found);
}

// Launches on the links that start within so many steps of the tile's own samples. Each carries
// half of its weight ahead, and half behind.
static cdiff_status scatter(cd_links* self, cd_tile_kernel kernel, int value, double factor,
                            int steps) {
  cd_tile_launch launch = {
      .on = {kernel, .from = value, .to = sums_field(self), .with = self->tiles.spec.values}};
  for (int axis = 0; axis < 3; axis++)
    launch.on.reach[axis] = (int)self->found[CD_REACH + axis];
  launch.numbers.factor = factor / 2;
  return cd_launch_on_tile(&self->tiles, &launch, cd_within_reach(&self->tiles, steps));
}

// ---- Measuring ----------------------------------------------------------------------------------

typedef struct weighing {
  cd_links* links;
  double quantum, found[CD_MAXIMA];
} weighing;

static cdiff_status weigh_tile(void* data, cd_tiles* tiles) {
  weighing* self = data;
  cd_links* links = self->links;
  CD_TRY(make_links(links));
  CD_TRY(scatter(links, CD_SCATTER_WEIGHTS, 0, 1 / self->quantum, 1));
  const cd_tile_launch find = {.on = {CD_MAX_WEIGHT_SUM, .from = sums_field(links)}};
  CD_TRY(cd_launch_on_tile(tiles, &find, tiles->tile.own));
  CD_TRY(cd_collect_maxima(tiles, self->found));
  return clear_sums(links);
}

// Finds the greatest sum of the weights at a sample, to some millionths of `unit`.
static cdiff_status find_weight_sum(cd_links* self, double unit, double* weight_sum) {
  const cd_problem* problem = self->tiles.job->problem;
  weighing pass = {self, .quantum = ldexp(unit, -cd_weight_bits(problem->real_type))};
  CD_TRY(cd_for_each_tile(&self->tiles, weigh_tile, &pass));
  cd_allreduce(&problem->comm, self->found, CD_MAXIMA, CDIFF_MAX);
  *weight_sum = cd_allreduce_max(&problem->comm, pass.found[CD_MOST]) * pass.quantum;
  return CDIFF_OK;
}

// A place counts back from the image's end; tile_launch.h says why.
cd_position cd_position_of(const cd_problem* problem, double place) {
  const int64_t* size = problem->size;
  int64_t index = size[0] * size[1] * size[2] - (int64_t)place, at[3];
  for (int axis = 0; axis < 3; index /= size[axis++])
    at[problem->order[axis]] = problem->corner[problem->order[axis]] + index % size[axis];
  cd_position position;
  const bool is_index = problem->index_axes >= 1 && problem->index_axes <= 3;
  const int axes = is_index ? problem->index_axes : 3;
  for (int i = 0, length = 0; i < axes; i++)
    length +=
        snprintf(position.text + length, sizeof position.text - (size_t)length, "%s%" PRId64 "%s",
                 i == 0 ? "(" : "", at[is_index ? axes - 1 - i : i], i + 1 < axes ? ", " : ")");
  return position;
}

// The pass is repeated if the halos were too thin for the links, or if the fixed-point unit was too
// coarse for the sum of the weights.
cdiff_status cd_measure_links(cd_links* self) {
  const double step_ratio = 0.7; // of the step that could make a new extreme, as in ITK
  const double least_unit = 0x1p-80;
  const cd_job* job = self->tiles.job;
  memset(self->found, 0, sizeof self->found);
  double unit = 1, weight_sum = 0;
  for (bool is_done = false; !is_done;) {
    CD_TRY(find_weight_sum(self, unit, &weight_sum));
    if (self->found[CD_TOO_FAR] > 0)
      return cd_fail(job->message, CDIFF_INVALID,
                     "The tensor at %s is too thin for this grid: its links would reach past %d "
                     "samples. %s, or resample the image to a more even spacing.",
                     cd_position_of(job->problem, self->found[CD_TOO_FAR]).text, CDIFF_MAX_REACH,
                     self->remedy);
    int reach[3];
    for (int axis = 0; axis < 3; axis++) {
      reach[axis] = (int)self->found[CD_REACH + axis];
      job->report->reach = (int)cd_max(job->report->reach, reach[axis]);
    }
    CD_TRY(cd_allow_reach(&self->tiles, reach, &is_done));
    if (is_done && weight_sum > 0 && weight_sum < unit / 4 && unit > least_unit) { // too few digits
      unit = 1 / cd_power_to_normalise(weight_sum);
      is_done = false;
    }
  }
  self->longest_step = step_ratio / weight_sum;
  return CDIFF_OK;
}

// ---- Stepping -----------------------------------------------------------------------------------

double cd_count_linked_steps(const cd_links* self, double time) {
  const double rounding = self->tiles.job->problem->real_type == CDIFF_FLOAT32 ? 1e-5 : 1e-9;
  return fmax(1, ceil(time / self->longest_step * (1 - rounding)));
}

typedef struct stepping {
  cd_links* links;
  double dt;
} stepping;

static cdiff_status step_tile(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done;
  const stepping* self = data;
  cd_links* links = self->links;
  CD_TRY(make_links(links));
  CD_TRY(cd_load_values(tiles));
  const cd_tile_launch stop = {.on = {CD_STOP_HELD, .to = sums_field(links)}};
  for (int value = links->fixed_values; value < tiles->spec.values; value++) {
    const cd_conversion* values = &tiles->spec.sources[value].conversion;
    const double range = (values->bounds[1] - values->bounds[0]) * values->scale;
    const double above_range = 2 / cd_power_to_normalise(range); // a power of two
    const double quantum = ldexp(above_range, -cd_flow_bits(links->tiles.job->problem->real_type));
    cd_tile_launch apply = {.on = {CD_APPLY_FLOWS, .from = sums_field(links), .to = value}};
    apply.numbers.factor = quantum;
    for (int left = steps; range > 0 && left > 0; left--) {
      CD_TRY(scatter(links, CD_SCATTER_FLOWS, value, self->dt / quantum, left));
      CD_TRY(cd_launch_on_held(tiles, stop, cd_within_reach(tiles, left + 1)));
      CD_TRY(cd_launch_on_tile(tiles, &apply, cd_within_reach(tiles, left + 1)));
    }
  }
  return CDIFF_OK;
}

cdiff_status cd_step_along_links(cd_links* self, double dt, int64_t steps) {
  return cd_take_steps(&self->tiles, step_tile, &(stepping){self, dt}, steps);
}
