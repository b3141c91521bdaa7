// Component by component, round by round, and subdomain by subdomain.
#include "runtime/wavefront.h"

#include "runtime/halo.h"
#include "runtime/normalization.h"
#include "runtime/wavefront_pass.h"

#include <stdlib.h>

// The flags tell what working memory already holds.
typedef struct subdomain {
  cd_pass_fields fields;
  bool has_parts, has_halo; // of the fields that change
  bool has_resistances;     // with their halo
} subdomain;

enum { VALUES, RESISTANCES, SOURCES };

typedef struct cd_wavefront {
  cd_job* job;
  const cd_problem* problem;
  const cd_wavefront_spec* spec;
  cd_wavefront_plan plan;
  char* table;
  subdomain* subdomains; // of this rank

  cd_field_source sources[SOURCES];
  cd_host_fields inputs, results;
  cd_host_fields spilled; // the values and the sides between the rounds of a streamed image
  cd_halo halos[CD_FIELDS];

  // These describe the round under way.
  bool is_first;
  CD_LIST(cd_stage) stages;
  bool lost_a_stage;
} wavefront;

// ---- Memory -------------------------------------------------------------------------------------

// Working memory is [table] [resistances] [values] [sides] [spare]. Resident subdomains lie side by
// side in each of the fields; streamed ones take turns.
static void lay_out_subdomains(const wavefront* self) {
  const cd_problem* problem = self->problem;
  const cd_wavefront_plan* plan = &self->plan;
  const int64_t real_bytes = cd_type_bytes(self->spec->real_type);
  const int64_t field_bytes = plan->field_samples * real_bytes;
  char* start = self->table + plan->table_bytes;
  double samples = 0;
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_box box = cd_own_subdomain(problem, i)->box;
    cd_pass_fields* fields = &self->subdomains[i].fields;
    *fields = (cd_pass_fields){cd_padded_box(problem, &plan->padding, box),
                               cd_padded_grid(problem, &plan->padding, box), self->spec->real_type,
                               .of[CD_RESISTANCES] = problem->has[CD_DIFFUSIVITY] ? start : NULL,
                               .table = self->table};
    cd_grid* grid = &fields->grid;
    grid->capacity = plan->streamed ? (int)cd_min(plan->capacity, grid->size[2]) : grid->size[2];
    char* next = start + problem->has[CD_DIFFUSIVITY] * field_bytes;
    for (int field = CD_VALUES; field <= self->spec->sides; field++, next += field_bytes)
      fields->of[field] = next;
    fields->spare = next;
    samples += (double)grid->plane * grid->size[2];
    start += plan->streamed ? 0 : grid->plane * grid->size[2] * real_bytes;
  }
  cd_expect_work(self->job,
                 samples * problem->components * (double)self->spec->steps * self->spec->cost);
}

// Uploads the solver's table as an image of doubles, which the back end converts like any other.
static cdiff_status upload_table(const wavefront* self) {
  const cd_box box = {.high = {self->spec->table_size, 1, 1}};
  const cd_piece piece = {.box = box,
                          .arrays[CD_INPUT] =
                              cd_dense_array((void*)self->spec->table, CDIFF_FLOAT64, &box, 1)};
  const cd_conversion as_it_is = {.scale = 1};
  const cd_field table = {cd_dense_array(self->table, self->spec->real_type, &box, 1), box};
  return cd_copy_one_view(self->job, CD_UPLOAD, &table,
                          (cd_view){CD_INPUT_VALUES, box, &piece, .conversion = &as_it_is});
}

static cdiff_status allocate(wavefront* self) {
  const cd_problem* problem = self->problem;
  const cd_wavefront_spec* spec = self->spec;
  // A pass stores behind what it loads, so the values can spill into the output.
  const bool spills = self->plan.streamed && self->plan.steps_per_round < spec->steps;
  self->subdomains = calloc(problem->own_subdomains.count + (size_t)1, sizeof *self->subdomains);
  if (!self->subdomains || !cd_view_inputs(&self->inputs, problem, self->sources, SOURCES) ||
      !cd_view_results(&self->results, problem, self->sources, 1) ||
      (spills &&
       !cd_allocate_host_fields(&self->spilled, problem, spec->real_type, 1 + spec->sides, true)))
    return cd_fail_host_memory(self->job->message, "the image between passes");
  for (int field = 0; field < CD_FIELDS; field++) {
    // In a gap a value is a wall, and the other fields need only be numbers.
    const bool is_used =
        field == CD_RESISTANCES ? problem->has[CD_DIFFUSIVITY] : field <= spec->sides;
    if (is_used && !cd_create_halo(&self->halos[field], problem, &self->plan.padding,
                                   spec->real_type, field == CD_VALUES ? NAN : 1))
      return cd_fail_host_memory(self->job->message, "the halos");
  }
  CD_TRY(cd_reserve(self->job, self->plan.footprint, &self->table));
  if (!self->table)
    return CDIFF_OK;
  lay_out_subdomains(self);
  return spec->table ? upload_table(self) : CDIFF_OK;
}

static void release(wavefront* self) {
  for (int field = 0; field < CD_FIELDS; field++)
    cd_release_halo(&self->halos[field]);
  cd_release_host_fields(&self->inputs);
  cd_release_host_fields(&self->results);
  cd_release_host_fields(&self->spilled);
  free(self->subdomains);
  free(self->stages.items);
}

// ---- Passes -------------------------------------------------------------------------------------

// How many fields a round starts from: the values, and after the first round the side fields.
static int count_carried(const wavefront* self) {
  return 1 + (self->is_first ? 0 : self->spec->sides);
}

// Where the host has those fields, unless they stay in working memory.
static const cd_host_fields* carried_on_host(const wavefront* self) {
  return self->is_first ? &self->inputs : &self->spilled;
}

static void add_halo_load(const wavefront* self, int number, int field, cd_pass* pass) {
  pass->loads[pass->load_count++] =
      (cd_field_views){field, self->halos[field].subdomains[number].received};
}

// Runs a pass on a subdomain, after adding the loads of all that working memory lacks.
static cdiff_status run_pass(wavefront* self, int number, cd_pass pass) {
  subdomain* own = &self->subdomains[number];
  const bool stays = !self->plan.streamed;
  for (int field = 0; field < count_carried(self); field++) {
    if (!own->has_parts)
      pass.loads[pass.load_count++] =
          (cd_field_views){field, cd_views_of(carried_on_host(self), self->problem, field, number)};
    if (!own->has_halo)
      add_halo_load(self, number, field, &pass);
  }
  pass.overlaps |= !own->has_parts;
  own->has_parts = own->has_halo = stays;
  if (self->problem->has[CD_DIFFUSIVITY] && !own->has_resistances && !pass.summed) {
    pass.loads[pass.load_count++] = (cd_field_views){
        CD_RESISTANCES, cd_views_of(&self->inputs, self->problem, RESISTANCES, number)};
    add_halo_load(self, number, CD_RESISTANCES, &pass);
    pass.overlaps = true;
    own->has_resistances = stays;
  }
  pass.walls = self->sources[VALUES].conversion.walls;
  return cd_run_pass(self->job, &self->plan, &own->fields, &pass);
}

// ---- One round ----------------------------------------------------------------------------------

static cdiff_status download_sent(const wavefront* self, int field) {
  for (int i = 0; i < self->problem->own_subdomains.count; i++) {
    const cd_pass_fields* own = &self->subdomains[i].fields;
    const cd_field from = cd_field_on_grid(own->of[field], own->real_type, &own->grid, own->box);
    CD_TRY(cd_copy_views(self->job, CD_DOWNLOAD, &from, from.box,
                         self->halos[field].subdomains[i].sent));
  }
  return CDIFF_OK;
}

static cdiff_status exchange_halos(const wavefront* self) {
  for (int i = 0; i < self->problem->own_subdomains.count; i++) {
    self->subdomains[i].has_parts &= !self->is_first;
    self->subdomains[i].has_halo = false;
  }
  for (int field = 0; field < count_carried(self); field++)
    if (self->is_first || self->plan.streamed) {
      cd_exchange_from_host(&self->halos[field], self->job, carried_on_host(self), field);
    } else {
      CD_TRY(cd_agree_on(self->job, download_sent(self, field)));
      cd_swap_halos(&self->halos[field], &self->problem->comm);
    }
  return CDIFF_OK;
}

void cd_add_stage(const cd_round* round, cd_stage stage) {
  round->wavefront->lost_a_stage |= !CD_APPEND(&round->wavefront->stages, stage);
}

cdiff_status cd_sum(const cd_round* round, cd_statistic statistic, double sums[2]) {
  wavefront* self = round->wavefront;
  sums[0] = sums[1] = 0;
  cdiff_status status = CDIFF_OK;
  for (int i = 0; status == CDIFF_OK && i < self->problem->own_subdomains.count; i++)
    status = run_pass(self, i,
                      (cd_pass){.summed = cd_own_subdomain(self->problem, i),
                                .statistic = statistic,
                                .sums = sums});
  CD_TRY(cd_agree_on(self->job, status));
  return cd_reduce_over_image(self->job, sums, 2, CDIFF_SUM);
}

static cdiff_status advance(wavefront* self, bool is_last) {
  if (self->lost_a_stage)
    return cd_fail_host_memory(self->job->message, "the list of stages");
  const cd_host_fields* target = is_last ? &self->results : &self->spilled;
  const int stored = is_last ? 1 : self->plan.streamed ? 1 + self->spec->sides : 0;
  for (int i = 0; i < self->problem->own_subdomains.count; i++) {
    cd_pass pass = {.stages = self->stages.items,
                    .stage_count = self->stages.count,
                    .store_count = stored,
                    .overlaps = is_last};
    for (int field = 0; field < stored; field++)
      pass.stores[field] = (cd_field_views){field, cd_views_of(target, self->problem, field, i)};
    CD_TRY(run_pass(self, i, pass));
  }
  return CDIFF_OK;
}

// ---- All rounds ---------------------------------------------------------------------------------

static cdiff_status run_component(wavefront* self, int component, cd_list_stages* list,
                                  void* solver) {
  const int64_t steps = self->spec->steps;
  cd_conversion* conversion = &self->sources[VALUES].conversion;
  *conversion =
      cd_choose_conversion(self->job, component, self->spec->real_type, self->spec->bounded);
  cd_round round = {self, component, .scale = conversion->scale};
  for (; round.first < steps; round.first += round.steps) {
    round.steps = cd_min(steps - round.first, self->plan.steps_per_round);
    self->is_first = round.first == 0;
    self->stages.count = 0;
    CD_TRY(exchange_halos(self));
    CD_TRY(list(solver, &round));
    CD_TRY(cd_agree_on(self->job, advance(self, round.first + round.steps == steps)));
  }
  cd_tell_ranges(&self->results, self->problem, 0);
  cd_shift_in_output(&self->spilled, self->problem);
  return CDIFF_OK;
}

cdiff_status cd_run_wavefront(cd_job* job, const cd_wavefront_spec* spec, cd_list_stages* list,
                              void* solver) {
  wavefront self = {job, job->problem, spec,
                    .sources = {{.content = CD_INPUT_VALUES},
                                {CD_INPUT_RESISTANCES, {.peak = job->stats.greatest_diffusivity}}}};
  CD_TRY(cd_check_magnitudes(job, spec->real_type));
  cdiff_status status = cd_plan_wavefront(&self.plan, job, spec);
  job->did_not_fit = status != CDIFF_OK;
  if (status == CDIFF_OK)
    status = cd_agree_on(job, allocate(&self));
  if (status == CDIFF_OK && job->problem->has[CD_DIFFUSIVITY])
    cd_exchange_from_host(&self.halos[CD_RESISTANCES], job, &self.inputs, RESISTANCES);
  for (int component = 0; status == CDIFF_OK && component < job->problem->components; component++)
    status = run_component(&self, component, list, solver);
  if (status == CDIFF_OK)
    job->report->passes =
        self.plan.streamed ? cd_divide_up(spec->steps, self.plan.steps_per_round) : 1;
  release(&self);
  return status;
}
