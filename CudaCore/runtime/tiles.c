#include "runtime/tiles.h"

#include "runtime/transfer.h"
#include "runtime/wavefront_pass.h"

#include <stdlib.h>
#include <string.h>

static const cd_job* job_of(const cd_bricks* self) {
  return self->engine->job;
}

static const cd_problem* problem_of(const cd_bricks* self) {
  return job_of(self)->problem;
}

// ---- Opening ------------------------------------------------------------------------------------

static cdiff_status take_memory(cd_bricks* self) {
  const cd_problem* problem = problem_of(self);
  const cd_plan* plan = &self->cutting.plan;
  const double basis_filler = self->coefficients.views ? 1 : NAN; // a gap is a wall of the values
  if (!cd_fit_supply(&self->values, problem, plan, problem->real_type, NAN) ||
      !cd_fit_supply(&self->basis, problem, plan, problem->real_type, basis_filler) ||
      !cd_fit_supply(&self->mobilities, problem, plan, problem->real_type, 1))
    return cd_fail_host_memory(job_of(self)->message, "the halos");
  cdiff_report* report = job_of(self)->report;
  report->working_bytes = cd_max((int64_t)report->working_bytes, plan->bytes + plan->halo_bytes);
  cd_backend* backend = self->engine->backend;
  void* memory = NULL;
  if (self->cutting.bricks > 0)
    CD_TRY(backend->operations->reserve(backend, plan->bytes, 0, &memory));
  self->memory = memory;
  return CDIFF_OK;
}

static cdiff_status cut(cd_bricks* self) {
  self->brick = (cd_brick){0};
  CD_TRY(cd_choose_cutting(&self->cutting, job_of(self), &self->demand, &self->engine->traits));
  return cd_agree_on(job_of(self), take_memory(self));
}

cdiff_status cd_open_bricks(cd_bricks* self, cd_engine* engine, const cd_brick_demand* demand,
                            const cd_feed* values, const cd_feed* coefficients) {
  static const cd_feed mobilities = {CD_INPUT_MOBILITIES, {.scale = 1}};
  const cd_job* job = engine->job;
  const cd_problem* problem = job->problem;
  *self = (cd_bricks){
      .engine = engine,
      .demand = *demand,
      .feeds = values,
      .values = {&self->input, .fields = demand->values},
      .basis = {coefficients ? &self->coefficients : &self->input, .fields = demand->basis},
      .mobilities = {&self->held, .fields = demand->has_held}};
  self->demand.fields += demand->has_held;
  CD_TRY(cd_check_magnitudes(&engine->census, job, problem->real_type));
  CD_TRY(cd_load_kernels(engine, &(cd_needs){.real_type = problem->real_type, .actions = true}));
  self->pacer = (cd_pacer){job, engine->backend, engine->traits.batch_work, .in_all = INFINITY};
  const bool stocked =
      cd_stock_feeds(&self->input, problem, values, demand->values) &&
      cd_stock_feeds(&self->held, problem, &mobilities, demand->has_held) &&
      (!coefficients || cd_stock_feeds(&self->coefficients, problem, coefficients, demand->basis));
  CD_TRY(cd_agree_on_memory(&problem->team, stocked, "the list of pieces", job->message));
  return cut(self);
}

void cd_close_bricks(cd_bricks* self) {
  cd_release_halos(&self->values);
  cd_release_halos(&self->basis);
  cd_release_halos(&self->mobilities);
  cd_release_stock(&self->input);
  cd_release_stock(&self->coefficients);
  cd_release_stock(&self->held);
  for (size_t i = 0; i < sizeof self->rests / sizeof *self->rests; i++)
    cd_release_stock(&self->rests[i]);
}

cdiff_status cd_allow_reach(cd_bricks* self, const int reach[3], bool* held) {
  *held = true;
  for (int axis = 0; !self->cutting.is_whole && axis < 3; axis++) {
    *held &= reach[axis] <= self->demand.reach[axis];
    self->demand.reach[axis] = cd_max(self->demand.reach[axis], reach[axis]);
  }
  return *held ? CDIFF_OK : cut(self);
}

void cd_freeze_values(cd_bricks* self) {
  self->basis.stock = self->values.stock;
  self->basis.is_lent = false;
  self->brick.prepared = 0;
}

void cd_expect_work(cd_bricks* self, double cost) {
  self->pacer.in_all = fmax(1, self->pacer.done + cost * self->cutting.samples);
}

// ---- Moving -------------------------------------------------------------------------------------

static cd_array field_of(const cd_bricks* self, int field) {
  const cdiff_type type = problem_of(self)->real_type;
  const cd_grid* grid = &self->brick.grid;
  return (cd_array){self->memory + field * self->cutting.plan.field_samples * cd_type_bytes(type),
                    type,
                    {1, grid->pitch, grid->plane}};
}

static cdiff_status ship(const cd_bricks* self, cd_shipper* shipper, int field,
                         const cd_view* views, int count) {
  return cd_ship(shipper, field_of(self, field), self->brick.box.low, views, count);
}

// The parts of the brick's section, in one field of a stock.
static cdiff_status ship_parts(const cd_bricks* self, cd_shipper* shipper, int field,
                               const cd_stock* stock, int of_stock) {
  const cd_problem* problem = problem_of(self);
  const cd_section* section = cd_own_section(problem, self->brick.section);
  return ship(self, shipper, field,
              stock->views + (size_t)of_stock * problem->own_parts.count +
                  (section->first_part - problem->own_parts.first),
              section->last_part - section->first_part);
}

static cdiff_status load(cd_bricks* self, const cd_supply* supply, int first) {
  cd_shipper loader;
  CD_TRY(cd_start_shipping(&loader, &self->pacer, false, self->brick.box));
  for (int i = 0; i < supply->fields; i++) {
    const cd_views* borrowed = &supply->halos[i].sections[self->brick.section].borrowed;
    CD_TRY(ship_parts(self, &loader, first + i, supply->stock, i));
    CD_TRY(ship(self, &loader, first + i, borrowed->items, borrowed->count));
  }
  return cd_flush(&loader);
}

static cdiff_status load_as_values(cd_bricks* self, const cd_supply* supply) {
  cd_brick* brick = &self->brick;
  if (brick->holds == supply->stock)
    return CDIFF_OK;
  brick->holds = supply == &self->values ? supply->stock : NULL;
  CD_TRY(load(self, supply, brick->values));
  // Components come from the input with walls of their own.
  const cd_reading* first = &self->feeds->reading;
  const bool has_several = self->feeds[supply->fields - 1].reading.component != first->component;
  if (supply->stock != &self->input || !has_several || !first->walls)
    return CDIFF_OK;
  const cd_action join = {.on = {CD_JOIN_WALLS, .to = brick->values, .count = supply->fields}};
  return cd_act(self, &join, cd_whole_brick(self));
}

cdiff_status cd_load_values(cd_bricks* self) {
  return load_as_values(self, &self->values);
}

cdiff_status cd_load_frozen_values(cd_bricks* self) {
  return load_as_values(self,
                        self->basis.stock == self->values.stock ? &self->values : &self->basis);
}

cdiff_status cd_load_coefficients(cd_bricks* self, int first) {
  return load(self, &self->basis, first);
}

static cd_box own_in_image(const cd_brick* brick) {
  const int64_t back[3] = {-brick->box.low[0], -brick->box.low[1], -brick->box.low[2]};
  return cd_box_relative(brick->own, back);
}

static cdiff_status store(cd_bricks* self, const cd_stock* stock) {
  cd_shipper storer;
  CD_TRY(cd_start_shipping(&storer, &self->pacer, true, own_in_image(&self->brick)));
  for (int i = 0; i < self->demand.values; i++)
    CD_TRY(ship_parts(self, &storer, self->brick.values + i, stock, i));
  self->brick.holds = NULL;
  return cd_flush(&storer);
}

// ---- Tours --------------------------------------------------------------------------------------

static void enter(cd_bricks* self, int section, cd_box own) {
  const cd_problem* problem = problem_of(self);
  const cd_plan* plan = &self->cutting.plan;
  if (self->cutting.bricks == 1 && self->brick.grid.pitch > 0) // it is still there
    return;
  const cd_box box = cd_field_box(problem, plan, own);
  self->brick = (cd_brick){section, box, cd_field_grid(problem, plan, own),
                           .own = cd_box_relative(own, box.low)};
}

static cdiff_status visit_all(cd_bricks* self, cd_visit* visit, void* method,
                              const cd_stock* into) {
  for (int section = 0; section < problem_of(self)->own_sections.count; section++) {
    const cd_cut cut = cd_cut_section(&self->cutting, problem_of(self), section);
    for (int64_t i = 0; i < cut.count; i++) {
      enter(self, section, cd_chunk_of(&cut, i));
      CD_TRY(visit(method, self));
      if (into)
        CD_TRY(store(self, into));
    }
  }
  return CDIFF_OK;
}

static cdiff_status find_rest(cd_bricks* self, cd_stock** rest) {
  const cd_problem* problem = problem_of(self);
  for (*rest = self->rests; *rest == self->values.stock || *rest == self->basis.stock;)
    ++*rest;
  const bool has_room =
      (*rest)->views || cd_stock_room(*rest, problem, problem->real_type, self->demand.values);
  return cd_agree_on_memory(&problem->team, has_room, "the image between passes",
                            job_of(self)->message);
}

static cdiff_status tour(cd_bricks* self, cd_visit* visit, void* method, bool advances) {
  const cd_job* job = job_of(self);
  cd_stock* rest = NULL;
  if (advances && !self->cutting.is_whole)
    CD_TRY(find_rest(self, &rest));
  cd_lend_supply(&self->values, job);
  if (self->basis.stock != self->values.stock)
    cd_lend_supply(&self->basis, job);
  cd_lend_supply(&self->mobilities, job);
  CD_TRY(cd_agree_on(job, visit_all(self, visit, method, rest)));
  if (rest) {
    self->values.stock = rest;
    self->values.is_lent = false;
  }
  self->tours++;
  job->report->passes = cd_max(job->report->passes, self->cutting.bricks > 1 ? self->tours : 1);
  return CDIFF_OK;
}

cdiff_status cd_tour(cd_bricks* self, cd_visit* visit, void* method) {
  return tour(self, visit, method, false);
}

typedef struct stepping {
  cd_step_brick* step;
  void* method;
  int64_t done;
  int steps; // of this tour
} stepping;

static cdiff_status step_brick(void* method, cd_bricks* self) {
  const stepping* order = method;
  return order->step(order->method, self, order->done, order->steps);
}

cdiff_status cd_take_steps(cd_bricks* self, cd_step_brick* step, void* method, int64_t steps) {
  for (stepping order = {step, .method = method}; order.done < steps; order.done += order.steps) {
    order.steps = (int)cd_min(steps - order.done, self->cutting.steps);
    CD_TRY(tour(self, step_brick, &order, true));
  }
  return CDIFF_OK;
}

typedef struct delivery {
  int first;
  cd_tally* ranges; // for each value from that one on, one for each of this rank's pieces
} delivery;

static cdiff_status deliver_brick(void* method, cd_bricks* self) {
  const delivery* order = method;
  const cd_problem* problem = problem_of(self);
  const cd_section* section = cd_own_section(problem, self->brick.section);
  cd_backend* backend = self->engine->backend;
  CD_TRY(cd_load_values(self));
  cd_shipper storer;
  CD_TRY(cd_start_shipping(&storer, &self->pacer, true, own_in_image(&self->brick)));
  for (int value = order->first; value < self->demand.values; value++)
    for (int i = section->first_piece; i < section->last_piece; i++) {
      const cd_piece* piece = &problem->pieces[i];
      const size_t range = (size_t)(value - order->first) * problem->own_pieces.count + i -
                           problem->own_pieces.first;
      const cd_view result = {CD_RESULT, piece->box, piece, &self->feeds[value].reading,
                              .range = &order->ranges[range]};
      CD_TRY(ship(self, &storer, self->brick.values + value, &result, 1));
      CD_TRY(cd_flush(&storer));
      CD_TRY(backend->operations->finish(backend));
    }
  return CDIFF_OK;
}

cdiff_status cd_deliver(cd_bricks* self, int first) {
  const cd_problem* problem = problem_of(self);
  const size_t pieces = problem->own_pieces.count, count = (self->demand.values - first) * pieces;
  delivery order = {first, malloc((count + 1) * sizeof *order.ranges)};
  cdiff_status status =
      cd_agree_on_memory(&problem->team, order.ranges, "the list of pieces", job_of(self)->message);
  for (size_t i = 0; order.ranges && i < count; i++)
    order.ranges[i] = cd_empty_tally();
  if (status == CDIFF_OK && order.ranges)
    status = cd_tour(self, deliver_brick, &order);
  for (int value = first; status == CDIFF_OK && value < self->demand.values; value++)
    cd_tell_ranges(problem, &self->feeds[value].reading, order.ranges + (value - first) * pieces);
  free(order.ranges);
  return status;
}

// ---- Computing ----------------------------------------------------------------------------------

cd_box cd_within_reach(const cd_bricks* self, int steps) {
  cd_box box = self->brick.own;
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] -= steps * self->demand.reach[axis];
    box.high[axis] += steps * self->demand.reach[axis];
  }
  return cd_box_intersect(box, cd_whole_brick(self));
}

cdiff_status cd_act(cd_bricks* self, const cd_action* action, cd_box box) {
#define STRIP_COST(verb, formula, cost, ...) [verb] = (cost),
#define LINK_COST(verb, cost) [verb] = (cost),
  static const double costs[] = {CD_STRIP_VERBS(STRIP_COST) CD_LINK_VERBS(LINK_COST)};
  const int64_t *size = problem_of(self)->size, *corner = self->brick.box.low;
  cd_backend* backend = self->engine->backend;
  cd_action placed = *action;
  cd_operands* on = &placed.on;
  on->grid = self->brick.grid;
  on->walls = self->feeds->reading.walls;
  on->fields = self->memory;
  on->field_samples = self->cutting.plan.field_samples;
  memcpy(on->place_steps, (int64_t[]){1, size[0], size[0] * size[1]}, sizeof on->place_steps);
  on->first_place = (size[2] - corner[2]) * on->place_steps[2] - corner[1] * size[0] - corner[0];
  const cd_cut batches =
      cd_cut_by_samples(box, (int64_t)(self->pacer.batch_work / costs[on->verb]));
  for (int64_t i = 0; i < batches.count; i++) {
    on->box = cd_chunk_of(&batches, i);
    CD_TRY(backend->operations->act(backend, &placed));
    const double work = costs[on->verb] * cd_box_volume(&on->box);
    self->pacer.done += work;
    CD_TRY(cd_pace(&self->pacer, work));
  }
  return CDIFF_OK;
}

cdiff_status cd_act_on_held(cd_bricks* self, cd_action action, cd_box box) {
  if (!self->demand.has_held)
    return CDIFF_OK;
  action.on.with = self->demand.fields - 1;
  if (!self->brick.has_mobilities)
    CD_TRY(load(self, &self->mobilities, action.on.with));
  self->brick.has_mobilities = true;
  return cd_act(self, &action, box);
}

cdiff_status cd_collect(const cd_bricks* self, double found[CD_FINDINGS]) {
  return self->engine->backend->operations->collect(self->engine->backend, found);
}

cdiff_status cd_survey_brick(cd_bricks* self, cd_statistic statistic, int field,
                             const double closeness[3], double sums[2]) {
  const cd_brick* brick = &self->brick;
  cd_survey survey = {brick->grid, statistic, self->feeds->reading.walls,
                      .from = field_of(self, field).data};
  memcpy(survey.closeness, closeness, sizeof survey.closeness);
  return cd_survey_section(&self->pacer, &survey, cd_own_section(problem_of(self), brick->section),
                           brick->box.low, brick->own, sums);
}
