#include "runtime/tiles.h"

#include "runtime/normalization.h"

#include <stdlib.h>

// ---- Opening ------------------------------------------------------------------------------------

static void release_halos(cd_tile_input* input) {
  for (int field = 0; input->halos && field < input->fields; field++)
    cd_release_halo(&input->halos[field]);
  free(input->halos);
}

static cdiff_status allocate(cd_tiles* self) {
  for (int kind = 0; kind < CD_TILE_INPUTS; kind++) {
    cd_tile_input* input = &self->inputs[kind];
    release_halos(input);
    input->halos = calloc(input->fields + (size_t)1, sizeof *input->halos);
    input->is_exchanged = false;
    // In a gap a value is a wall, and the other fields need only be numbers.
    const bool has_values =
        kind == CD_TILE_VALUES || (kind == CD_TILE_COEFFICIENTS && self->spec.freezes_values);
    bool created = input->halos;
    for (int field = 0; created && field < input->fields; field++)
      created = cd_create_halo(&input->halos[field], self->job->problem, &self->tiling.padding,
                               self->spec.real_type, has_values ? NAN : 1);
    if (!created)
      return cd_fail_host_memory(self->job->message, "the halos");
  }
  return cd_reserve(self->job, self->tiling.footprint, &self->memory);
}

static cdiff_status cut(cd_tiles* self) {
  self->tile = (cd_tile){0};
  CD_TRY(cd_choose_tiling(&self->tiling, self->job, &self->spec));
  return cd_agree_on(self->job, allocate(self));
}

cdiff_status cd_open_tiles(cd_tiles* self, cd_job* job, const cd_tile_spec* spec) {
  static const cd_field_source held = {CD_INPUT_INVERSE_CAPACITIES, {.scale = 1}};
  const cd_field_source* const sources[] = {
      spec->sources, spec->sources + (spec->freezes_values ? 0 : spec->values), &held};
  *self = (cd_tiles){job, *spec,
                     .inputs = {{.fields = spec->values},
                                {.fields = spec->coefficients},
                                {.fields = spec->has_held}}};
  self->spec.fields += spec->has_held;
  CD_TRY(cd_check_magnitudes(job, spec->real_type));
  CD_TRY(cd_load_kernels(
      job, &(cd_kernel_set){spec->real_type, .varying = true, .planar = cd_is_planar(job->problem),
                            .uses_box_kernels = true, .steps_conduction = spec->steps_conduction}));
  bool created = true;
  for (int kind = 0; kind < CD_TILE_INPUTS; kind++) {
    cd_tile_input* input = &self->inputs[kind];
    input->host = &input->given;
    created &= cd_view_inputs(&input->given, job->problem, sources[kind], input->fields);
  }
  CD_TRY(cd_agree_on_allocation(job, created, "the list of pieces"));
  return cut(self);
}

void cd_close_tiles(cd_tiles* self) {
  for (int kind = 0; kind < CD_TILE_INPUTS; kind++) {
    release_halos(&self->inputs[kind]);
    cd_release_host_fields(&self->inputs[kind].given);
  }
  for (size_t i = 0; i < sizeof self->spilled / sizeof *self->spilled; i++)
    cd_release_host_fields(&self->spilled[i]);
}

cdiff_status cd_allow_reach(cd_tiles* self, const int reach[3], bool* was_enough) {
  *was_enough = true;
  for (int axis = 0; !self->tiling.is_whole && axis < 3; axis++) {
    *was_enough &= reach[axis] <= self->spec.reach[axis];
    self->spec.reach[axis] = cd_max(self->spec.reach[axis], reach[axis]);
  }
  return *was_enough ? CDIFF_OK : cut(self);
}

void cd_freeze_values(cd_tiles* self) {
  self->inputs[CD_TILE_COEFFICIENTS].host = self->inputs[CD_TILE_VALUES].host;
  self->inputs[CD_TILE_COEFFICIENTS].is_exchanged = false;
  self->tile.prepared = 0;
}

// ---- Loading and storing ------------------------------------------------------------------------

static cd_field field_of(const cd_tiles* self, int field) {
  const cdiff_type type = self->spec.real_type;
  return cd_field_on_grid(self->memory + field * self->tiling.field_samples * cd_type_bytes(type),
                          type, &self->tile.grid, self->tile.box);
}

static cdiff_status load(const cd_tiles* self, const cd_tile_input* input, int first) {
  const int subdomain = self->tile.subdomain;
  for (int i = 0; i < input->fields; i++) {
    const cd_field field = field_of(self, first + i);
    CD_TRY(cd_copy_views(self->job, CD_UPLOAD, &field, field.box,
                         cd_views_of(input->host, self->job->problem, i, subdomain)));
    CD_TRY(cd_copy_views(self->job, CD_UPLOAD, &field, field.box,
                         input->halos[i].subdomains[subdomain].received));
  }
  return CDIFF_OK;
}

static cdiff_status load_as_values(cd_tiles* self, const cd_tile_input* input) {
  const cd_tile_input* values = &self->inputs[CD_TILE_VALUES];
  cd_tile* tile = &self->tile;
  if (tile->holds == input->host)
    return CDIFF_OK;
  tile->holds = input == values ? input->host : NULL;
  CD_TRY(load(self, input, tile->values));
  // Components come from the caller with walls of their own.
  const cd_conversion* first = &self->spec.sources->conversion;
  const bool has_several =
      self->spec.sources[input->fields - 1].conversion.component != first->component;
  if (input->host != &values->given || !has_several || !first->walls)
    return CDIFF_OK;
  const cd_tile_launch join = {.on = {CD_JOIN_WALLS, .to = tile->values, .count = input->fields}};
  return cd_launch_on_tile(self, &join, cd_whole_tile(self));
}

cdiff_status cd_load_values(cd_tiles* self) {
  return load_as_values(self, &self->inputs[CD_TILE_VALUES]);
}

// Whether the coefficients are frozen values that have not changed since.
static bool is_just_frozen(const cd_tiles* self) {
  return self->inputs[CD_TILE_COEFFICIENTS].host == self->inputs[CD_TILE_VALUES].host;
}

cdiff_status cd_load_frozen_values(cd_tiles* self) {
  return load_as_values(
      self, &self->inputs[is_just_frozen(self) ? CD_TILE_VALUES : CD_TILE_COEFFICIENTS]);
}

cdiff_status cd_load_coefficients(cd_tiles* self, int first) {
  return load(self, &self->inputs[CD_TILE_COEFFICIENTS], first);
}

// Stores the tile's own samples of the values from `first` on.
static cdiff_status store(const cd_tiles* self, const cd_host_fields* into, int first) {
  const cd_tile* tile = &self->tile;
  const int64_t back[3] = {-tile->box.low[0], -tile->box.low[1], -tile->box.low[2]};
  for (int value = first; value < self->spec.values; value++) {
    const cd_field field = field_of(self, tile->values + value);
    CD_TRY(cd_copy_views(self->job, CD_DOWNLOAD, &field, cd_box_relative(tile->own, back),
                         cd_views_of(into, self->job->problem, value - first, tile->subdomain)));
  }
  return CDIFF_OK;
}

// ---- Passes -------------------------------------------------------------------------------------

static void enter(cd_tiles* self, int subdomain, cd_box own) {
  const cd_problem* problem = self->job->problem;
  if (self->tiling.tiles == 1 && self->tile.grid.pitch > 0) // the only tile is still in memory
    return;
  const cd_box box = cd_padded_box(problem, &self->tiling.padding, own);
  self->tile = (cd_tile){subdomain, box, cd_padded_grid(problem, &self->tiling.padding, own),
                         .own = cd_box_relative(own, box.low)};
}

static cdiff_status visit_own_tiles(cd_tiles* self, cd_visit_tile* visit, void* data) {
  const cd_problem* problem = self->job->problem;
  for (int subdomain = 0; subdomain < problem->own_subdomains.count; subdomain++) {
    const cd_chunks cut = cd_cut_subdomain(&self->tiling, problem, subdomain);
    for (int64_t i = 0; i < cut.count; i++) {
      enter(self, subdomain, cd_chunk_of(&cut, i));
      CD_TRY(visit(data, self));
    }
  }
  return CDIFF_OK;
}

cdiff_status cd_for_each_tile(cd_tiles* self, cd_visit_tile* visit, void* data) {
  cd_job* job = self->job;
  for (int kind = 0; kind < CD_TILE_INPUTS; kind++) {
    cd_tile_input* input = &self->inputs[kind];
    if (input->is_exchanged || (kind == CD_TILE_COEFFICIENTS && is_just_frozen(self)))
      continue;
    for (int field = 0; field < input->fields; field++)
      cd_exchange_from_host(&input->halos[field], job, input->host, field);
    input->is_exchanged = true;
  }
  CD_TRY(cd_agree_on(job, visit_own_tiles(self, visit, data)));
  self->passes++;
  job->report->passes = cd_max(job->report->passes, self->tiling.tiles > 1 ? self->passes : 1);
  return CDIFF_OK;
}

typedef struct stepping {
  cd_step_tile* step;
  void* data;
  int64_t done;
  int steps;            // of this pass
  cd_host_fields* into; // NULL if the values stay in working memory
} stepping;

static cdiff_status step_and_spill(void* data, cd_tiles* self) {
  const stepping* pass = data;
  CD_TRY(pass->step(pass->data, self, pass->done, pass->steps));
  if (!pass->into)
    return CDIFF_OK;
  self->tile.holds = NULL;
  return store(self, pass->into, 0);
}

static cdiff_status find_free_spill(cd_tiles* self, cd_host_fields** found) {
  cd_host_fields* spill = self->spilled;
  while (spill == self->inputs[CD_TILE_VALUES].host ||
         spill == self->inputs[CD_TILE_COEFFICIENTS].host)
    spill++;
  *found = spill;
  const bool exists =
      spill->views || cd_allocate_host_fields(spill, self->job->problem, self->spec.real_type,
                                              self->spec.values, false);
  return cd_agree_on_allocation(self->job, exists, "the image between passes");
}

cdiff_status cd_take_steps(cd_tiles* self, cd_step_tile* step, void* data, int64_t steps) {
  cd_tile_input* values = &self->inputs[CD_TILE_VALUES];
  for (stepping pass = {step, .data = data}; pass.done < steps; pass.done += pass.steps) {
    pass.steps = (int)cd_min(steps - pass.done, self->tiling.steps);
    if (!self->tiling.is_whole)
      CD_TRY(find_free_spill(self, &pass.into));
    CD_TRY(cd_for_each_tile(self, step_and_spill, &pass));
    if (pass.into) {
      values->host = pass.into;
      values->is_exchanged = false;
    }
  }
  return CDIFF_OK;
}

typedef struct storing {
  int first;
  cd_host_fields results;
} storing;

static cdiff_status store_tile(void* data, cd_tiles* self) {
  const storing* pass = data;
  CD_TRY(cd_load_values(self));
  return store(self, &pass->results, pass->first);
}

cdiff_status cd_store_results(cd_tiles* self, int first) {
  const cd_problem* problem = self->job->problem;
  const int count = self->spec.values - first;
  storing pass = {.first = first};
  cdiff_status status = cd_agree_on_allocation(
      self->job, cd_view_results(&pass.results, problem, self->spec.sources + first, count),
      "the list of pieces");
  if (status == CDIFF_OK)
    status = cd_for_each_tile(self, store_tile, &pass);
  for (int field = 0; status == CDIFF_OK && field < count; field++)
    cd_tell_ranges(&pass.results, problem, field);
  cd_release_host_fields(&pass.results);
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

int cd_count_owned_boxes(const cd_tiles* self) {
  const cd_subdomain* subdomain = cd_own_subdomain(self->job->problem, self->tile.subdomain);
  return subdomain->last_part - subdomain->first_part;
}

cd_box cd_owned_box(const cd_tiles* self, int number) {
  const cd_problem* problem = self->job->problem;
  const int part = cd_own_subdomain(problem, self->tile.subdomain)->first_part + number;
  const cd_box box = problem->decomposition.parts.items[part].box;
  return cd_box_intersect(cd_box_relative(box, self->tile.box.low), self->tile.own);
}

cdiff_status cd_launch_on_tile(cd_tiles* self, const cd_tile_launch* launch, cd_box box) {
#define COST(kernel, ...) [kernel] = kernel##_COST,
  static const double costs[] = {CD_STRIP_KERNELS(COST) CD_OTHER_TILE_KERNELS(COST)};
  cd_job* job = self->job;
  cd_tile_launch placed = *launch;
  cd_tile_args* on = &placed.on;
  on->grid = self->tile.grid;
  on->walls = self->spec.sources->conversion.walls;
  on->fields = self->memory;
  on->field_samples = self->tiling.field_samples;
  on->image = cd_box_relative(job->problem->whole, self->tile.box.low);
  const int64_t least_batch = on->steps > 0 ? on->grid.plane : 0;
  const cd_chunks batches = cd_cut_by_samples(
      box, cd_max((int64_t)(job->traits.batch_work / costs[on->kernel]), least_batch));
  const double cost = costs[on->kernel] * fmax(on->steps, 1);
  for (int64_t i = 0; i < batches.count; i++) {
    on->box = cd_chunk_of(&batches, i);
    CD_TRY(job->backend->operations->launch_on_tile(job->backend, &placed));
    CD_TRY(cd_count_work(job, cost * cd_box_volume(&on->box)));
  }
  return CDIFF_OK;
}

cdiff_status cd_launch_on_held(cd_tiles* self, cd_tile_launch launch, cd_box box) {
  if (!self->spec.has_held)
    return CDIFF_OK;
  launch.on.with = self->spec.fields - 1;
  if (!self->tile.has_held_field)
    CD_TRY(load(self, &self->inputs[CD_TILE_HELD], launch.on.with));
  self->tile.has_held_field = true;
  return cd_launch_on_tile(self, &launch, box);
}

cdiff_status cd_collect_maxima(const cd_tiles* self, double found[CD_MAXIMA]) {
  return self->job->backend->operations->collect(self->job->backend, found);
}

cdiff_status cd_sum_tile(cd_tiles* self, cd_statistic statistic, int field,
                         const double closeness[3], double sums[2]) {
  const cd_tile* tile = &self->tile;
  cd_sum_launch launch = {tile->grid, statistic, self->spec.sources->conversion.walls,
                          .from = field_of(self, field).array.data};
  memcpy(launch.closeness, closeness, sizeof launch.closeness);
  return cd_sum_subdomain(self->job, launch, cd_own_subdomain(self->job->problem, tile->subdomain),
                          tile->box.low, tile->own, sums);
}
