#include "operators/links.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const cd_job* job_of(const cd_linker* self) {
  return self->bricks.engine->job;
}

static int sums_field(const cd_linker* self) {
  return self->bricks.demand.values + cd_linked_fields(cd_is_planar(job_of(self)->problem)) - 1;
}

static cdiff_status clear_sums(cd_linker* self) {
  const cd_action clear = {.on = {CD_CLEAR, .to = sums_field(self)}};
  return cd_act(&self->bricks, &clear, cd_whole_brick(&self->bricks));
}

// Those that a tour's steps use.
static cdiff_status make_links(cd_linker* self) {
  cd_bricks* bricks = &self->bricks;
  if (bricks->brick.prepared == CD_LINKED)
    return CDIFF_OK;
  CD_TRY(self->make(self->method, bricks, cd_within_reach(bricks, bricks->cutting.steps)));
  bricks->brick.prepared = CD_LINKED;
  CD_TRY(clear_sums(self));
  return cd_collect(bricks, self->found);
}

// Over the links that start within so many steps of the brick's own samples. Each carries half of
// its weight ahead, and half behind.
static cdiff_status spread(cd_linker* self, cd_verb verb, int value, double factor, int steps) {
  cd_action action = {
      .on = {verb, .from = value, .to = sums_field(self), .with = self->bricks.demand.values}};
  for (int axis = 0; axis < 3; axis++)
    action.on.reach[axis] = (int)self->found[CD_REACH + axis];
  action.numbers.factor = factor / 2;
  return cd_act(&self->bricks, &action, cd_within_reach(&self->bricks, steps));
}

// ---- Measuring ----------------------------------------------------------------------------------

typedef struct weighing {
  cd_linker* linker;
  double quantum, found[CD_FINDINGS];
} weighing;

static cdiff_status weigh_brick(void* method, cd_bricks* bricks) {
  weighing* self = method;
  cd_linker* linker = self->linker;
  CD_TRY(make_links(linker));
  CD_TRY(spread(linker, CD_SPREAD_LOADS, 0, 1 / self->quantum, 1));
  const cd_action find = {.on = {CD_FIND_LOAD, .from = sums_field(linker)}};
  CD_TRY(cd_act(bricks, &find, bricks->brick.own));
  CD_TRY(cd_collect(bricks, self->found));
  return clear_sums(linker);
}

// The greatest sum of the weights at a sample, to some millionths of a unit.
static cdiff_status find_load(cd_linker* self, double unit, double* load) {
  const cd_problem* problem = job_of(self)->problem;
  weighing scales = {self, .quantum = ldexp(unit, -cd_load_bits(problem->real_type))};
  CD_TRY(cd_tour(&self->bricks, weigh_brick, &scales));
  cd_reduce(&problem->team, self->found, CD_FINDINGS, CDIFF_MAX);
  *load = cd_team_max(&problem->team, scales.found[CD_MOST]) * scales.quantum;
  return CDIFF_OK;
}

// A place counts back from the image's end; action.h says why.
cd_position cd_position_of(const cd_problem* problem, double place) {
  const int64_t* size = problem->size;
  int64_t index = size[0] * size[1] * size[2] - (int64_t)place, at[3];
  for (int axis = 0; axis < 3; index /= size[axis++])
    at[problem->order[axis]] = problem->corner[problem->order[axis]] + index % size[axis];
  cd_position position;
  snprintf(position.text, sizeof position.text, "(%" PRId64 ", %" PRId64 ", %" PRId64 ")", at[0],
           at[1], at[2]);
  return position;
}

// The tour is repeated if the halos were too thin for the links, or the unit too coarse for the
// load.
cdiff_status cd_measure_links(cd_linker* self) {
  const double step_ratio = 0.7; // of the step that could make a new extreme, as in ITK
  const double least_unit = 0x1p-80;
  const cd_job* job = job_of(self);
  memset(self->found, 0, sizeof self->found);
  double unit = 1, load = 0;
  for (bool held = false; !held;) {
    CD_TRY(find_load(self, unit, &load));
    if (self->found[CD_TOO_FAR] > 0)
      return cd_fail(job->message, CDIFF_INVALID,
                     "The tensor at %s is too thin for this grid: its links would reach past %d "
                     "samples. %s, or resample the image to a more even spacing.",
                     cd_position_of(job->problem, self->found[CD_TOO_FAR]).text, CDIFF_MAX_REACH,
                     job->problem->varying                           ? "Raise its least eigenvalue"
                     : job->settings->filter == CDIFF_FILTER_DENOISE ? "Turn Use Image Spacing off"
                                                                     : "Raise Alpha");
    int reach[3];
    for (int axis = 0; axis < 3; axis++) {
      reach[axis] = (int)self->found[CD_REACH + axis];
      job->report->reach = (int)cd_max(job->report->reach, reach[axis]);
    }
    CD_TRY(cd_allow_reach(&self->bricks, reach, &held));
    if (held && load > 0 && load < unit / 4 && unit > least_unit) { // too few digits
      unit = 1 / cd_power_to_normalise(load);
      held = false;
    }
  }
  self->longest_step = step_ratio / load;
  return CDIFF_OK;
}

// ---- Stepping -----------------------------------------------------------------------------------

double cd_count_linked_steps(const cd_linker* self, double time) {
  const double rounding = job_of(self)->problem->real_type == CDIFF_FLOAT32 ? 1e-5 : 1e-9;
  return fmax(1, ceil(time / self->longest_step * (1 - rounding)));
}

typedef struct stepping {
  cd_linker* linker;
  double dt;
} stepping;

static cdiff_status step_brick(void* method, cd_bricks* bricks, int64_t done, int steps) {
  (void)done;
  const stepping* self = method;
  cd_linker* linker = self->linker;
  CD_TRY(make_links(linker));
  CD_TRY(cd_load_values(bricks));
  const cd_action stop = {.on = {CD_STOP_HELD, .to = sums_field(linker)}};
  for (int value = 0; value < bricks->demand.values; value++) {
    const double range = cd_range_of_feed(&bricks->feeds[value]);
    const double above_range = 2 / cd_power_to_normalise(range); // a power of two
    const double quantum = ldexp(above_range, -cd_flow_bits(job_of(linker)->problem->real_type));
    cd_action settle = {.on = {CD_SETTLE, .from = sums_field(linker), .to = value}};
    settle.numbers.factor = quantum;
    for (int left = steps; range > 0 && left > 0; left--) {
      CD_TRY(spread(linker, CD_SPREAD_FLOWS, value, self->dt / quantum, left));
      CD_TRY(cd_act_on_held(bricks, stop, cd_within_reach(bricks, left + 1)));
      CD_TRY(cd_act(bricks, &settle, cd_within_reach(bricks, left + 1)));
    }
  }
  return CDIFF_OK;
}

cdiff_status cd_step_along_links(cd_linker* self, double dt, int64_t steps) {
  return cd_take_steps(&self->bricks, step_brick, &(stepping){self, dt}, steps);
}
