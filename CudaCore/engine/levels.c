#include "engine/levels.h"

#include "engine/shipper.h"

#include <inttypes.h>
#include <stdlib.h>

// Kernels count a level's samples along an axis in 32 bits, from the image's corner.
enum { LONGEST_AXIS = 2 * CDIFF_MAX_AXIS };
enum { MOST_LEVELS = 1 + 3 * 29 }; // the image, and each such axis halved by itself

static const cd_plan halo_plan = {.in_bricks = true, .halo = {1, 1, 1}};

static int fields_of(int level) {
  return level == 0 ? CD_FINE_FIELDS : CD_COARSE_FIELDS;
}

// ---- The hierarchy ------------------------------------------------------------------------------

// Only the axes that conduct about as well as the best, since relaxing smooths along those alone.
// Returns whether there is any.
static bool choose_axes(const cd_problem* finer, double strengths[3], int halves[3]) {
  const double nearly = 0.4;
  double best = 0;
  for (int axis = 0; axis < 3; axis++)
    best = fmax(best, finer->size[axis] > 1 ? strengths[axis] : 0);
  for (int axis = 0; axis < 3; axis++) {
    halves[axis] = finer->size[axis] > 1 && best > 0 && strengths[axis] >= nearly * best;
    strengths[axis] /= halves[axis] ? 4 : 1;
  }
  return best > 0;
}

static cd_box halve(cd_box box, const int halves[3]) {
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = (box.low[axis] + halves[axis]) >> halves[axis];
    box.high[axis] = (box.high[axis] + halves[axis]) >> halves[axis];
  }
  return box;
}

static bool derive_problem(cd_level* level, const cd_problem* finer) {
  const cd_layout* from = &finer->layout;
  cd_layout* layout = &level->problem.layout;
  level->problem = *finer;
  *layout = (cd_layout){.has_gaps = from->has_gaps};
  memcpy(level->problem.size, halve(cd_image_box(finer), level->from_finer).high,
         sizeof finer->size);
  bool made = true;
  for (int i = 0; made && i < from->parts.count; i++) {
    cd_part part = from->parts.items[i];
    part.box = halve(part.box, level->from_finer);
    made = CD_APPEND(&layout->parts, part);
  }
  for (int i = 0; made && i < from->sections.count; i++) {
    cd_section section = from->sections.items[i];
    section.box = halve(section.box, level->from_finer);
    made = CD_APPEND(&layout->sections, section);
  }
  return made && cd_build_finder(&layout->finder, &layout->parts.items->box, sizeof(cd_part),
                                 layout->parts.count);
}

// A section's own rows start on a boundary of the alignment.
static cd_lattice lay_out(const cd_problem* problem, cd_box box) {
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] -= problem->metric.weight[axis] > 0;
    box.high[axis] += problem->metric.weight[axis] > 0;
  }
  const int64_t pitch = cd_round_up(cd_box_size(&box, 0), CD_ROW_ALIGNMENT),
                plane = pitch * cd_box_size(&box, 1);
  cd_lattice lattice = {.field_samples = plane * cd_box_size(&box, 2) + CD_FIELD_GAP,
                        .origin = CD_ROW_ALIGNMENT - 1,
                        .stride = {1, pitch, plane},
                        .box = box};
  for (int axis = 0; axis < 3; axis++) {
    lattice.origin -= box.low[axis] * lattice.stride[axis];
    lattice.step[axis] = problem->metric.weight[axis] > 0 ? lattice.stride[axis] : 0;
  }
  return lattice;
}

static bool add_level(cd_levels* self, const cd_problem* finer, const int halves[3]) {
  cd_level* level = &self->levels[self->count++];
  const cd_problem* problem = &level->problem;
  memcpy(level->from_finer, halves, sizeof level->from_finer);
  level->lattices = calloc(finer->own_sections.count + (size_t)1, sizeof *level->lattices);
  if (!level->lattices || !derive_problem(level, finer))
    return false;
  for (int i = 0; i < problem->own_sections.count; i++)
    level->lattices[i] = lay_out(problem, cd_own_section(problem, i)->box);
  return !self->has_halos || cd_create_halo(&level->halo, problem, &halo_plan, self->real_type, 0);
}

static bool build(cd_levels* self) {
  const cd_problem* finer = self->job->problem;
  double strengths[3];
  for (int axis = 0; axis < 3; axis++)
    strengths[axis] = cd_face_weight(&finer->metric, axis);
  int halves[3] = {0};
  self->levels = calloc(MOST_LEVELS, sizeof *self->levels);
  do {
    if (!self->levels || !add_level(self, finer, halves))
      return false;
    finer = &self->levels[self->count - 1].problem;
  } while (self->count < MOST_LEVELS && choose_axes(finer, strengths, halves));
  return true;
}

// Returns the bytes that it takes, and with no memory does nothing else.
static double share_out(const cd_levels* self, char* memory) {
  double bytes = 0;
  for (int level = 0; level < self->count; level++)
    for (int i = 0; i < self->job->problem->own_sections.count; i++) {
      cd_lattice* lattice = &self->levels[level].lattices[i];
      lattice->fields = memory ? memory + (int64_t)bytes : NULL;
      bytes += (double)lattice->field_samples * fields_of(level) *
               (double)cd_type_bytes(self->real_type);
    }
  return bytes;
}

static cdiff_status take_memory(cd_levels* self, const cd_engine* engine) {
  const cd_job* job = self->job;
  const cd_traits* traits = &engine->traits;
  const int64_t bytes = cd_cap_size(share_out(self, NULL));
  const int64_t budget = cd_budget(job->settings, traits);
  const bool by_limit = cd_is_limited(job->settings, traits);
  if (bytes > budget)
    return cd_fail(job->message,
                   by_limit || traits->is_host || job->problem->on_device ? CDIFF_OUT_OF_MEMORY
                                                                          : CDIFF_DEVICE_FAILED,
                   "The solver needs %" PRId64
                   " MiB at once, and %s %.0f MiB. %s, or spread the image over more MPI ranks.",
                   cd_divide_up(bytes, CD_MIB),
                   by_limit          ? "the Memory Limit is"
                   : traits->is_host ? "the host can spare"
                                     : "the GPU can spare",
                   (double)budget / (double)CD_MIB, by_limit ? "Raise that" : "Free some");
  job->report->working_bytes = cd_max((int64_t)job->report->working_bytes, bytes);
  job->report->passes = 1;
  void* memory = NULL;
  if (bytes > 0)
    CD_TRY(engine->backend->operations->reserve(engine->backend, bytes, 0, &memory));
  share_out(self, memory);
  return CDIFF_OK;
}

// ---- Chores -------------------------------------------------------------------------------------

static void run_chore(cd_levels* self, int level, int section, cd_chore chore, cd_yield* yield) {
  const double cost = 6; // in linear steps
  const cd_level* own = &self->levels[level];
  const cd_level *finer = level > 0 ? own - 1 : own,
                 *coarser = level + 1 < self->count ? own + 1 : own;
  cd_chore_operands* on = &chore.on;
  if (self->status != CDIFF_OK || cd_box_samples(&on->box) == 0)
    return;
  on->own = own->lattices[section];
  on->finer = finer->lattices[section];
  on->coarser = coarser->lattices[section];
  for (int axis = 0; axis < 3; axis++) {
    on->size[axis] = (int)finer->problem.size[axis];
    on->from_finer[axis] = own->from_finer[axis];
    on->to_coarser[axis] = coarser->from_finer[axis];
  }
  cd_backend* backend = self->pacer.backend;
  self->status = backend->operations->work(backend, &chore, yield);
  if (self->status == CDIFF_OK)
    self->status = cd_pace(&self->pacer, cost * cd_box_volume(&on->box));
}

static void run_on_parts(cd_levels* self, int level, cd_chore chore, cd_yield* yield) {
  const cd_problem* problem = &self->levels[level].problem;
  const cd_box within = cd_box_samples(&chore.on.box) > 0 ? chore.on.box : cd_image_box(problem);
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    chore.on.box = cd_box_intersect(part->box, within);
    run_chore(self, level, part->section - problem->own_sections.first, chore, yield);
  }
}

void cd_work(cd_levels* self, int level, cd_chore chore) {
  run_on_parts(self, level, chore, NULL);
}

void cd_work_on_section(cd_levels* self, int section, cd_chore chore) {
  run_chore(self, 0, section, chore, NULL);
}

bool cd_is_sound(cd_levels* self) {
  self->status = cd_agree_on(self->job, self->status);
  return self->status == CDIFF_OK;
}

cd_yield cd_reap(cd_levels* self, cd_chore chore) {
  cd_yield yield = cd_no_yield();
  run_on_parts(self, 0, chore, &yield);
  if (!cd_is_sound(self))
    return cd_no_yield();
  cd_reduce(&self->job->problem->team, yield.sums, 2, CDIFF_SUM);
  cd_reduce(&self->job->problem->team, yield.most, 2, CDIFF_MAX);
  return yield;
}

cdiff_status cd_open_levels(cd_levels* self, cd_engine* engine, cdiff_type real_type) {
  const cd_job* job = engine->job;
  const cd_problem* problem = job->problem;
  *self = (cd_levels){job, real_type, .has_halos = problem->layout.sections.count > 1};
  for (int axis = 0; axis < 3; axis++) {
    if (problem->size[axis] > LONGEST_AXIS)
      return cd_fail(job->message, CDIFF_INVALID,
                     "The pieces span more than %d samples along an axis. Run them one by one.",
                     LONGEST_AXIS);
    self->has_halos |= problem->boundary[axis] == CDIFF_PERIODIC;
  }
  CD_TRY(cd_load_kernels(engine, &(cd_needs){.real_type = real_type, .actions = true}));
  self->pacer = (cd_pacer){job, engine->backend, engine->traits.batch_work, .in_all = 1};
  CD_TRY(cd_agree_on_memory(&problem->team, build(self), "the solver's levels", job->message));
  CD_TRY(cd_agree_on(job, take_memory(self, engine)));
  for (int level = 0; level < self->count; level++)
    for (int i = 0; i < problem->own_sections.count; i++)
      for (int field = 0; field < fields_of(level); field++)
        run_chore(
            self, level, i,
            (cd_chore){.on = {CD_ZERO, .to = field, .box = self->levels[level].lattices[i].box}},
            NULL);
  return CDIFF_OK;
}

void cd_close_levels(cd_levels* self) {
  for (int i = 0; i < self->count; i++) {
    cd_release_halo(&self->levels[i].halo);
    cd_release_layout(&self->levels[i].problem.layout);
    free(self->levels[i].lattices);
  }
  free(self->levels);
}

// ---- Moves --------------------------------------------------------------------------------------

static char* start_of(const cd_levels* self, const cd_lattice* lattice, cd_level_field field) {
  return (char*)lattice->fields + field * lattice->field_samples * cd_type_bytes(self->real_type);
}

static cdiff_status ship(const cd_levels* self, bool stores, cd_array field, cd_box box,
                         const cd_view* views, int count) {
  cd_shipper shipper;
  CD_TRY(cd_start_shipping(&shipper, &self->pacer, stores, box));
  CD_TRY(cd_ship(&shipper, field, box.low, views, count));
  CD_TRY(cd_flush(&shipper));
  return stores ? self->pacer.backend->operations->finish(self->pacer.backend) : CDIFF_OK;
}

static void move_views(cd_levels* self, const cd_lattice* lattice, cd_level_field field,
                       bool stores, const cd_view* views, int count) {
  if (self->status != CDIFF_OK || count == 0)
    return;
  const cd_array array = {start_of(self, lattice, field) +
                              (CD_ROW_ALIGNMENT - 1) * cd_type_bytes(self->real_type),
                          self->real_type,
                          {1, lattice->stride[1], lattice->stride[2]}};
  self->status = ship(self, stores, array, lattice->box, views, count);
}

void cd_move_bytes(cd_levels* self, int section, cd_level_field field, bool stores, void* host,
                   int64_t first, int64_t count) {
  const cd_box all = {.high = {count, 1, 1}};
  const cd_view view =
      cd_plain_view(all, cd_dense_array((char*)host + first, CDIFF_UINT8, &all, 1));
  char* const there = start_of(self, &self->levels->lattices[section], field) + first;
  if (self->status == CDIFF_OK)
    self->status = ship(self, stores, cd_dense_array(there, CDIFF_UINT8, &all, 1), all, &view, 1);
}

void cd_exchange(cd_levels* self, int level, cd_level_field field) {
  const cd_level* own = &self->levels[level];
  const cd_section_halo* sections = own->halo.sections;
  for (int i = 0; i < own->halo.section_count; i++)
    move_views(self, &own->lattices[i], field, true, sections[i].lent.items,
               sections[i].lent.count);
  if (self->has_halos)
    cd_swap_halos(&own->halo, &own->problem.team);
  for (int i = 0; i < own->halo.section_count; i++)
    move_views(self, &own->lattices[i], field, false, sections[i].borrowed.items,
               sections[i].borrowed.count);
}

void cd_import_field(cd_levels* self, cd_level_field field, const cd_source* source) {
  const cd_problem* problem = self->job->problem;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    const cd_view view = cd_view_of_part(problem, part, source->content, &source->reading);
    move_views(self, &self->levels->lattices[part->section - problem->own_sections.first], field,
               false, &view, 1);
  }
  cd_exchange(self, 0, field);
}

void cd_export_field(cd_levels* self, cd_level_field field, const cd_source* result) {
  const cd_problem* problem = self->job->problem;
  cd_exchange(self, 0, field);
  for (int number = 0; number < problem->own_sections.count; number++) {
    const cd_section* section = cd_own_section(problem, number);
    for (const cd_piece* piece = &problem->pieces[section->first_piece];
         piece < &problem->pieces[section->last_piece]; piece++) {
      cd_tally range = cd_empty_tally();
      const cd_view view = {result->content, piece->box, piece, &result->reading, .range = &range};
      move_views(self, &self->levels->lattices[number], field, true, &view, 1);
      if (result->content == CD_RESULT)
        cd_forget_range(piece->image, result->reading.component);
    }
  }
}
