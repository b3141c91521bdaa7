#include "runtime/tiles.h"

#include "runtime/transfer.h"
#include "runtime/wavefront_pass.h"

#include <stdlib.h>
#include <string.h>

static const cd_job* job_of(const cd_tiles* self) {
  return self->engine->job;
}

static const cd_problem* problem_of(const cd_tiles* self) {
  return job_of(self)->problem;
}

// ---- Opening ------------------------------------------------------------------------------------

static cdiff_status take_memory(cd_tiles* self) {
  const cd_problem* problem = problem_of(self);
  const cd_plan* plan = &self->tiling.plan;
  const double basis_filler = self->coefficients.views ? 1 : NAN; // a gap is a wall of the values
  if (!cd_fit_supply(&self->values, problem, plan, problem->real_type, NAN) ||
      !cd_fit_supply(&self->basis, problem, plan, problem->real_type, basis_filler) ||
      !cd_fit_supply(&self->inverse_capacities, problem, plan, problem->real_type, 1))
    return cd_fail_host_memory(job_of(self)->message, "the halos");
  cdiff_report* report = job_of(self)->report;
  report->working_bytes = cd_max((int64_t)report->working_bytes, plan->bytes + plan->halo_bytes);
  cd_backend* backend = self->engine->backend;
  void* memory = NULL;
  if (self->tiling.tiles > 0)
    CD_TRY(backend->operations->reserve(backend, plan->bytes, 0, &memory));
  self->memory = memory;
  return CDIFF_OK;
}

static cdiff_status cut(cd_tiles* self) {
  self->tile = (cd_tile){0};
  CD_TRY(cd_choose_tiling(&self->tiling, job_of(self), &self->spec, &self->engine->traits));
  return cd_agree_on(job_of(self), take_memory(self));
}

cdiff_status cd_open_tiles(cd_tiles* self, cd_engine* engine, const cd_tile_spec* spec,
                           const cd_field_source* values, const cd_field_source* coefficients) {
  static const cd_field_source inverse_capacities = {CD_INPUT_INVERSE_CAPACITIES, {.scale = 1}};
  const cd_job* job = engine->job;
  const cd_problem* problem = job->problem;
  *self = (cd_tiles){
      .engine = engine,
      .spec = *spec,
      .sources = values,
      .values = {&self->input, .fields = spec->values},
      .basis = {coefficients ? &self->coefficients : &self->input, .fields = spec->basis},
      .inverse_capacities = {&self->held, .fields = spec->has_held}};
  self->spec.fields += spec->has_held;
  CD_TRY(cd_check_magnitudes(&engine->stats, job, problem->real_type));
  CD_TRY(cd_load_kernels(
      engine, &(cd_kernel_set){.real_type = problem->real_type, .uses_box_kernels = true}));
  self->pacer = (cd_pacer){job, engine->backend, engine->traits.batch_work, .in_all = INFINITY};
  const bool stocked =
      cd_stock_feeds(&self->input, problem, values, spec->values) &&
      cd_stock_feeds(&self->held, problem, &inverse_capacities, spec->has_held) &&
      (!coefficients || cd_stock_feeds(&self->coefficients, problem, coefficients, spec->basis));
  CD_TRY(cd_agree_on_memory(&problem->comm, stocked, "the list of pieces", job->message));
  return cut(self);
}

void cd_close_tiles(cd_tiles* self) {
  cd_release_halos(&self->values);
  cd_release_halos(&self->basis);
  cd_release_halos(&self->inverse_capacities);
  cd_release_stock(&self->input);
  cd_release_stock(&self->coefficients);
  cd_release_stock(&self->held);
  for (size_t i = 0; i < sizeof self->rests / sizeof *self->rests; i++)
    cd_release_stock(&self->rests[i]);
}

cdiff_status cd_allow_reach(cd_tiles* self, const int reach[3], bool* held) {
  *held = true;
  for (int axis = 0; !self->tiling.is_whole && axis < 3; axis++) {
    *held &= reach[axis] <= self->spec.reach[axis];
    self->spec.reach[axis] = cd_max(self->spec.reach[axis], reach[axis]);
  }
  return *held ? CDIFF_OK : cut(self);
}

void cd_freeze_values(cd_tiles* self) {
  self->basis.stock = self->values.stock;
  self->basis.is_lent = false;
  self->tile.prepared = 0;
}

void cd_expect_work(cd_tiles* self, double cost) {
  self->pacer.in_all = fmax(1, self->pacer.done + cost * self->tiling.samples);
}

// ---- Moving -------------------------------------------------------------------------------------

static cd_array field_of(const cd_tiles* self, int field) {
  const cdiff_type type = problem_of(self)->real_type;
  const cd_grid* grid = &self->tile.grid;
  return (cd_array){self->memory + field * self->tiling.plan.field_samples * cd_type_bytes(type),
                    type,
                    {1, grid->pitch, grid->plane}};
}

static cdiff_status ship(const cd_tiles* self, cd_shipper* shipper, int field, const cd_view* views,
                         int count) {
  return cd_ship(shipper, field_of(self, field), self->tile.box.low, views, count);
}

// The parts of the tile's subdomain, in one field of a stock.
static cdiff_status ship_parts(const cd_tiles* self, cd_shipper* shipper, int field,
                               const cd_host_fields* stock, int of_stock) {
  const cd_problem* problem = problem_of(self);
  const cd_subdomain* subdomain = cd_own_subdomain(problem, self->tile.subdomain);
  return ship(self, shipper, field,
              stock->views + (size_t)of_stock * problem->own_parts.count +
                  (subdomain->first_part - problem->own_parts.first),
              subdomain->last_part - subdomain->first_part);
}

static cdiff_status load(cd_tiles* self, const cd_supply* supply, int first) {
  cd_shipper loader;
  CD_TRY(cd_start_shipping(&loader, &self->pacer, false, self->tile.box));
  for (int i = 0; i < supply->fields; i++) {
    const cd_views* borrowed = &supply->halos[i].subdomains[self->tile.subdomain].borrowed;
    CD_TRY(ship_parts(self, &loader, first + i, supply->stock, i));
    CD_TRY(ship(self, &loader, first + i, borrowed->items, borrowed->count));
  }
  return cd_flush(&loader);
}

static cdiff_status load_as_values(cd_tiles* self, const cd_supply* supply) {
  cd_tile* tile = &self->tile;
  if (tile->holds == supply->stock)
    return CDIFF_OK;
  tile->holds = supply == &self->values ? supply->stock : NULL;
  CD_TRY(load(self, supply, tile->values));
  // Components come from the input with walls of their own.
  const cd_conversion* first = &self->sources->conversion;
  const bool has_several =
      self->sources[supply->fields - 1].conversion.component != first->component;
  if (supply->stock != &self->input || !has_several || !first->walls)
    return CDIFF_OK;
  const cd_tile_launch join = {.on = {CD_JOIN_WALLS, .to = tile->values, .count = supply->fields}};
  return cd_launch_on_tile(self, &join, cd_whole_tile(self));
}

cdiff_status cd_load_values(cd_tiles* self) {
  return load_as_values(self, &self->values);
}

cdiff_status cd_load_frozen_values(cd_tiles* self) {
  return load_as_values(self,
                        self->basis.stock == self->values.stock ? &self->values : &self->basis);
}

cdiff_status cd_load_coefficients(cd_tiles* self, int first) {
  return load(self, &self->basis, first);
}

static cd_box own_in_image(const cd_tile* tile) {
  const int64_t back[3] = {-tile->box.low[0], -tile->box.low[1], -tile->box.low[2]};
  return cd_box_relative(tile->own, back);
}

static cdiff_status store(cd_tiles* self, const cd_host_fields* stock) {
  cd_shipper storer;
  CD_TRY(cd_start_shipping(&storer, &self->pacer, true, own_in_image(&self->tile)));
  for (int i = 0; i < self->spec.values; i++)
    CD_TRY(ship_parts(self, &storer, self->tile.values + i, stock, i));
  self->tile.holds = NULL;
  return cd_flush(&storer);
}

// ---- Tours --------------------------------------------------------------------------------------

static void enter(cd_tiles* self, int subdomain, cd_box own) {
  const cd_problem* problem = problem_of(self);
  const cd_plan* plan = &self->tiling.plan;
  if (self->tiling.tiles == 1 && self->tile.grid.pitch > 0) // it is still there
    return;
  const cd_box box = cd_field_box(problem, plan, own);
  self->tile = (cd_tile){subdomain, box, cd_field_grid(problem, plan, own),
                         .own = cd_box_relative(own, box.low)};
}

static cdiff_status visit_all(cd_tiles* self, cd_visit* visit, void* method,
                              const cd_host_fields* into) {
  for (int subdomain = 0; subdomain < problem_of(self)->own_subdomains.count; subdomain++) {
    const cd_chunks cut = cd_cut_subdomain(&self->tiling, problem_of(self), subdomain);
    for (int64_t i = 0; i < cut.count; i++) {
      enter(self, subdomain, cd_chunk_of(&cut, i));
      CD_TRY(visit(method, self));
      if (into)
        CD_TRY(store(self, into));
    }
  }
  return CDIFF_OK;
}

static cdiff_status find_rest(cd_tiles* self, cd_host_fields** rest) {
  const cd_problem* problem = problem_of(self);
  for (*rest = self->rests; *rest == self->values.stock || *rest == self->basis.stock;)
    ++*rest;
  const bool has_room =
      (*rest)->views || cd_stock_room(*rest, problem, problem->real_type, self->spec.values);
  return cd_agree_on_memory(&problem->comm, has_room, "the image between passes",
                            job_of(self)->message);
}

static cdiff_status loop_over_tiles(cd_tiles* self, cd_visit* visit, void* method, bool advances) {
  const cd_job* job = job_of(self);
  cd_host_fields* rest = NULL;
  if (advances && !self->tiling.is_whole)
    CD_TRY(find_rest(self, &rest));
  cd_lend_supply(&self->values, job);
  if (self->basis.stock != self->values.stock)
    cd_lend_supply(&self->basis, job);
  cd_lend_supply(&self->inverse_capacities, job);
  CD_TRY(cd_agree_on(job, visit_all(self, visit, method, rest)));
  if (rest) {
    self->values.stock = rest;
    self->values.is_lent = false;
  }
  self->passes++;
  job->report->passes = cd_max(job->report->passes, self->tiling.tiles > 1 ? self->passes : 1);
  return CDIFF_OK;
}

cdiff_status cd_for_each_tile(cd_tiles* self, cd_visit* visit, void* method) {
  return loop_over_tiles(self, visit, method, false);
}

typedef struct stepping {
  cd_step_tile* step;
  void* method;
  int64_t done;
  int steps; // of this tour
} stepping;

static cdiff_status step_tile(void* method, cd_tiles* self) {
  const stepping* order = method;
  return order->step(order->method, self, order->done, order->steps);
}

cdiff_status cd_take_steps(cd_tiles* self, cd_step_tile* step, void* method, int64_t steps) {
  for (stepping order = {step, .method = method}; order.done < steps; order.done += order.steps) {
    order.steps = (int)cd_min(steps - order.done, self->tiling.steps);
    CD_TRY(loop_over_tiles(self, step_tile, &order, true));
  }
  return CDIFF_OK;
}

typedef struct delivery {
  int first;
  cd_extrema* ranges; // for each value from that one on, one for each of this rank's pieces
} delivery;

static cdiff_status deliver_tile(void* method, cd_tiles* self) {
  const delivery* order = method;
  const cd_problem* problem = problem_of(self);
  const cd_subdomain* subdomain = cd_own_subdomain(problem, self->tile.subdomain);
  cd_backend* backend = self->engine->backend;
  CD_TRY(cd_load_values(self));
  cd_shipper storer;
  CD_TRY(cd_start_shipping(&storer, &self->pacer, true, own_in_image(&self->tile)));
  for (int value = order->first; value < self->spec.values; value++)
    for (int i = subdomain->first_piece; i < subdomain->last_piece; i++) {
      const cd_piece* piece = &problem->pieces[i];
      const size_t range = (size_t)(value - order->first) * problem->own_pieces.count + i -
                           problem->own_pieces.first;
      const cd_view result = {CD_RESULT, piece->box, piece, &self->sources[value].conversion,
                              .range = &order->ranges[range]};
      CD_TRY(ship(self, &storer, self->tile.values + value, &result, 1));
      CD_TRY(cd_flush(&storer));
      CD_TRY(backend->operations->finish(backend));
    }
  return CDIFF_OK;
}

cdiff_status cd_deliver(cd_tiles* self, int first) {
  const cd_problem* problem = problem_of(self);
  const size_t pieces = problem->own_pieces.count, count = (self->spec.values - first) * pieces;
  delivery order = {first, malloc((count + 1) * sizeof *order.ranges)};
  cdiff_status status =
      cd_agree_on_memory(&problem->comm, order.ranges, "the list of pieces", job_of(self)->message);
  for (size_t i = 0; order.ranges && i < count; i++)
    order.ranges[i] = cd_empty_extrema();
  if (status == CDIFF_OK && order.ranges)
    status = cd_for_each_tile(self, deliver_tile, &order);
  for (int value = first; status == CDIFF_OK && value < self->spec.values; value++)
    cd_tell_ranges(problem, &self->sources[value].conversion,
                   order.ranges + (value - first) * pieces);
  free(order.ranges);
  return status;
}

// ---- Computing ----------------------------------------------------------------------------------

cd_box cd_within_reach(const cd_tiles* self, int steps) {
  cd_box box = self->tile.own;
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] -= steps * self->spec.reach[axis];
    box.high[axis] += steps * self->spec.reach[axis];
  }
  return cd_box_intersect(box, cd_whole_tile(self));
}

cdiff_status cd_launch_on_tile(cd_tiles* self, const cd_tile_launch* params, cd_box box) {
#define STRIP_COST(kernel, formula, cost, ...) [kernel] = (cost),
#define LINK_COST(kernel, cost) [kernel] = (cost),
  static const double costs[] = {CD_STRIP_KERNELS(STRIP_COST) CD_SCATTER_KERNELS(LINK_COST)};
  const int64_t *size = problem_of(self)->size, *corner = self->tile.box.low;
  cd_backend* backend = self->engine->backend;
  cd_tile_launch placed = *params;
  cd_tile_args* on = &placed.on;
  on->grid = self->tile.grid;
  on->walls = self->sources->conversion.walls;
  on->fields = self->memory;
  on->field_samples = self->tiling.plan.field_samples;
  memcpy(on->place_steps, (int64_t[]){1, size[0], size[0] * size[1]}, sizeof on->place_steps);
  on->first_place = (size[2] - corner[2]) * on->place_steps[2] - corner[1] * size[0] - corner[0];
  const cd_chunks batches =
      cd_cut_by_samples(box, (int64_t)(self->pacer.batch_work / costs[on->kernel]));
  for (int64_t i = 0; i < batches.count; i++) {
    on->box = cd_chunk_of(&batches, i);
    CD_TRY(backend->operations->launch_on_tile(backend, &placed));
    const double work = costs[on->kernel] * cd_box_volume(&on->box);
    self->pacer.done += work;
    CD_TRY(cd_pace(&self->pacer, work));
  }
  return CDIFF_OK;
}

cdiff_status cd_launch_on_held(cd_tiles* self, cd_tile_launch params, cd_box box) {
  if (!self->spec.has_held)
    return CDIFF_OK;
  params.on.with = self->spec.fields - 1;
  if (!self->tile.has_held_field)
    CD_TRY(load(self, &self->inverse_capacities, params.on.with));
  self->tile.has_held_field = true;
  return cd_launch_on_tile(self, &params, box);
}

cdiff_status cd_collect(const cd_tiles* self, double found[CD_MAXIMA]) {
  return self->engine->backend->operations->collect(self->engine->backend, found);
}

cdiff_status cd_sum_tile(cd_tiles* self, cd_statistic statistic, int field,
                         const double closeness[3], double sums[2]) {
  const cd_tile* tile = &self->tile;
  cd_sum_launch sum = {tile->grid, statistic, self->sources->conversion.walls,
                       .from = field_of(self, field).data};
  memcpy(sum.closeness, closeness, sizeof sum.closeness);
  return cd_sum_subdomain(&self->pacer, &sum, cd_own_subdomain(problem_of(self), tile->subdomain),
                          tile->box.low, tile->own, sums);
}
