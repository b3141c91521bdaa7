// Runs a program: component by component, round by round, and subdomain by subdomain.
#include "runtime/engine.h"
#include "runtime/workspace.h"

#include <stdlib.h>
#include <string.h>

typedef struct cd_execution {
  const cd_job* job;
  const cd_problem* problem;
  const cd_program* program;
  cd_plan plan;
  cd_workspace space;
  cd_runner runner;

  // Of the round under way.
  bool is_first;
  CD_LIST(cd_stage) stages;
  bool lost_a_stage;
} execution;

// ---- Fields on their way ------------------------------------------------------------------------

// The fields that a round starts from are the first so many.
static int count_carried(const execution* self) {
  return 1 + (self->is_first ? 0 : self->program->spec.sides);
}

// Where the host has this rank's parts of a field.
static const cd_view* home_of(const execution* self, int field) {
  return field == CD_VALUES && self->is_first ? self->space.inputs : self->space.homes[field];
}

static cd_shipment ship_parts(const execution* self, int number, int field, const cd_view* views) {
  const cd_subdomain* subdomain = cd_own_subdomain(self->problem, number);
  return (cd_shipment){field, views + (subdomain->first_part - self->problem->own_parts.first),
                       subdomain->last_part - subdomain->first_part};
}

static cd_shipment ship_views(int field, const cd_views* views) {
  return (cd_shipment){field, views->items, views->count};
}

static void add_loads(const execution* self, int number, int field, bool parts, bool halo,
                      cd_pass* pass) {
  if (parts)
    pass->loads[pass->load_count++] = ship_parts(self, number, field, home_of(self, field));
  if (halo)
    pass->loads[pass->load_count++] =
        ship_views(field, &self->space.halos[field].subdomains[number].borrowed);
  pass->overlaps |= parts;
}

// Runs a pass on a subdomain, after adding the loads of all that working memory lacks.
static cdiff_status run_pass(execution* self, int number, cd_pass pass) {
  cd_subdomain_state* state = &self->space.subdomains[number];
  const bool stays = !self->plan.streamed;
  for (int field = 0; field < count_carried(self); field++)
    add_loads(self, number, field, !state->loaded, !state->halo_loaded, &pass);
  state->loaded = state->halo_loaded = stays;
  if (self->problem->varying && !state->resistances_loaded && !pass.summed) {
    add_loads(self, number, CD_RESISTANCES, true, true, &pass);
    state->resistances_loaded = stays;
  }
  return cd_run_pass(&self->runner, &state->fields, &pass);
}

static cdiff_status lend(execution* self) {
  for (int i = 0; i < self->problem->own_subdomains.count; i++) {
    cd_subdomain_state* state = &self->space.subdomains[i];
    cd_pass fetch = {0};
    state->halo_loaded = false;
    for (int field = 0; field < count_carried(self); field++) {
      const cd_halo* halo = &self->space.halos[field];
      if (!state->loaded)
        cd_lend_from_host(halo, i, home_of(self, field), self->job->node->threads);
      else if (halo->subdomains[i].lent.count > 0)
        fetch.stores[fetch.store_count++] = ship_views(field, &halo->subdomains[i].lent);
    }
    if (fetch.store_count > 0)
      CD_TRY(cd_run_pass(&self->runner, &state->fields, &fetch));
  }
  return CDIFF_OK;
}

// ---- One round ----------------------------------------------------------------------------------

void cd_add_stage(const cd_round* round, cd_stage stage) {
  round->execution->lost_a_stage |= !CD_APPEND(&round->execution->stages, stage);
}

cdiff_status cd_sum(const cd_round* round, cd_statistic statistic, double sums[2]) {
  execution* self = round->execution;
  memset(self->runner.sums, 0, sizeof self->runner.sums);
  cdiff_status status = CDIFF_OK;
  for (int i = 0; status == CDIFF_OK && i < self->problem->own_subdomains.count; i++)
    status = run_pass(
        self, i, (cd_pass){.summed = cd_own_subdomain(self->problem, i), .statistic = statistic});
  CD_TRY(cd_agree_on(self->job, status));
  memcpy(sums, self->runner.sums, sizeof self->runner.sums);
  cd_allreduce(&self->problem->comm, sums, 2, CDIFF_SUM);
  return CDIFF_OK;
}

static cdiff_status advance(execution* self, bool is_last) {
  if (self->lost_a_stage)
    return cd_fail_host_memory(self->job->message, "the list of stages");
  for (int i = 0; i < self->problem->own_subdomains.count; i++) {
    const cd_subdomain* subdomain = cd_own_subdomain(self->problem, i);
    cd_pass pass = {
        .stages = self->stages.items, .stage_count = self->stages.count, .overlaps = is_last};
    if (is_last)
      pass.stores[pass.store_count++] = (cd_shipment){
          CD_VALUES,
          self->space.results + (subdomain->first_piece - self->problem->own_pieces.first),
          subdomain->last_piece - subdomain->first_piece};
    else if (self->plan.streamed)
      for (int field = 0; field <= self->program->spec.sides; field++)
        pass.stores[pass.store_count++] = ship_parts(self, i, field, self->space.homes[field]);
    CD_TRY(run_pass(self, i, pass));
  }
  return CDIFF_OK;
}

static cdiff_status run_round(execution* self, const cd_round* round) {
  self->is_first = round->first == 0;
  self->stages.count = 0;
  CD_TRY(cd_agree_on(self->job, lend(self)));
  for (int field = 0; field < count_carried(self); field++)
    cd_swap_halos(&self->space.halos[field], &self->problem->comm);
  CD_TRY(self->program->list(self->program->method, round));
  return cd_agree_on(self->job,
                     advance(self, round->first + round->units == self->program->spec.units));
}

// ---- The program --------------------------------------------------------------------------------

static cdiff_status run_component(execution* self, const cd_conversion* conversion) {
  const cd_problem* problem = self->problem;
  const int64_t units = self->program->spec.units;
  cd_start_component(&self->space, problem, conversion);
  self->runner.walls = conversion->walls;
  self->runner.medium = problem->varying ? CD_VARYING : conversion->walls ? CD_WALLED : CD_OPEN;
  if (problem->varying && conversion->component == 0) { // resistances never change
    const cd_halo* halo = &self->space.halos[CD_RESISTANCES];
    for (int i = 0; i < problem->own_subdomains.count; i++)
      cd_lend_from_host(halo, i, self->space.homes[CD_RESISTANCES], self->job->node->threads);
    cd_swap_halos(halo, &problem->comm);
  }
  cd_round round = {self, conversion->component, .scale = conversion->scale};
  for (; round.first < units; round.first += round.units) {
    round.units = cd_min(units - round.first, self->plan.units_per_round);
    CD_TRY(run_round(self, &round));
  }
  cd_tell_ranges(problem, conversion, self->space.ranges);
  return CDIFF_OK;
}

// Ranks must stream alike and exchange after the same units, so they plan again until they do.
static cdiff_status agree_on_plan(execution* self, cd_engine* engine) {
  const cd_job* job = self->job;
  const cd_wavefront_spec* spec = &self->program->spec;
  const cdiff_team* comm = &self->problem->comm;
  cd_plan* plan = &self->plan;
  cd_plan_bounds bounds = {.units_per_round = INT64_MAX,
                           .device_copy_bytes = engine->device_copy_bytes};
  if (bounds.device_copy_bytes > 0) {
    if (cd_make_plan(plan, job, spec, &engine->traits, bounds) == CDIFF_OK)
      return CDIFF_OK;
    engine->backend->operations->device_copy->close(engine->backend);
    engine->device_copy_bytes = bounds.device_copy_bytes = job->report->input_reused = 0;
  }
  for (;;) {
    CD_TRY(cd_agree_on(job, cd_make_plan(plan, job, spec, &engine->traits, bounds)));
    bounds.streamed = cd_allreduce_max(comm, plan->streamed) != 0;
    bounds.units_per_round = (int64_t)-cd_allreduce_max(comm, (double)-plan->units_per_round);
    const bool differs =
        plan->streamed != bounds.streamed || plan->units_per_round != bounds.units_per_round;
    if (cd_allreduce_max(comm, differs) == 0)
      return CDIFF_OK;
  }
}

static cdiff_status run_components(execution* self, const cd_engine* engine) {
  const cd_job* job = self->job;
  const cd_wavefront_spec* spec = &self->program->spec;
  const int components = self->problem->components;
  CD_TRY(
      cd_agree_on(job, cd_create_workspace(&self->space, job, spec, &self->plan, engine->backend)));
  self->runner = (cd_runner){
      .job = job,
      .backend = engine->backend,
      .plan = &self->plan,
      .real_type = spec->real_type,
      .table = self->space.table,
      .device_converts = engine->device_copy_bytes > 0 || self->problem->on_device,
      .pacer = {job, engine->backend, engine->traits.batch_work,
                .in_all = self->space.samples * components * (double)spec->units * spec->cost}};
  for (int component = 0; component < components; component++) {
    const cd_conversion conversion =
        cd_choose_conversion(&engine->stats, job, component, spec->real_type, spec->bounded);
    CD_TRY(run_component(self, &conversion));
  }
  job->report->passes =
      self->plan.streamed ? cd_divide_up(spec->units, self->plan.units_per_round) : 1;
  job->report->working_bytes = self->plan.bytes + self->plan.halo_bytes + engine->device_copy_bytes;
  return CDIFF_OK;
}

cdiff_status cd_run_wavefront(cd_engine* engine, const cd_program* program) {
  execution self = {.job = engine->job, .problem = engine->job->problem, .program = program};
  engine->did_not_fit = false;
  CD_TRY(cd_check_magnitudes(&engine->stats, self.job, program->spec.real_type));
  cdiff_status status = agree_on_plan(&self, engine);
  engine->did_not_fit = status != CDIFF_OK;
  if (status == CDIFF_OK)
    status = run_components(&self, engine);
  cd_release_workspace(&self.space);
  free(self.stages.items);
  return status;
}
