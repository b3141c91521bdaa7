#include "runtime/wavefront_pass.h"

#include <math.h>
#include <string.h>

typedef struct range {
  int64_t first, last; // planes of the field
} range;

typedef struct queue {
  cd_box_copy moves[CD_MOST_MOVES];
  int count;
} queue;

typedef struct wavefront {
  cd_runner* runner;
  const cd_fields* fields;
  const cd_pass* pass;
  int64_t slab;
  queue uploads, downloads;
} wavefront;

static range slab_range(const wavefront* self, int64_t slab, int64_t shift) {
  const int64_t first = slab * self->slab - shift;
  return (range){cd_max(first, 0), cd_min(first + self->slab, self->fields->grid.size[2])};
}

// By how many planes a stage trails the one before. It reads what that one wrote, and writes over
// what that one read.
static int64_t lag_of(const cd_pass* pass, int stage) {
  return cd_max(pass->stages[stage].reach, stage > 0 ? pass->stages[stage - 1].reach : 0);
}

// With three slabs in flight, one can arrive while another leaves and a third is computed. With
// fewer, the arriving slab takes the leaving one's place, so that a second can still be computed.
static bool has_spare_slab(const cd_plan* plan) {
  return plan->streams >= 3;
}

// Where a field is after some stages.
static char* field_after(const cd_fields* fields, int field, int stages) {
  return field == CD_VALUES && stages % 2 ? fields->spare : fields->of[field];
}

// ---- Moving -------------------------------------------------------------------------------------

static cdiff_status flush(wavefront* self) {
  const cd_runner* runner = self->runner;
  const cd_copy_batch batch = {self->uploads.moves, self->uploads.count, self->downloads.moves,
                               self->downloads.count};
  if (batch.upload_count + batch.download_count == 0)
    return CDIFF_OK;
  self->uploads.count = self->downloads.count = 0;
  CD_TRY(runner->backend->operations->move(runner->backend, &batch));
  return cd_tell_progress(&runner->pacer);
}

// For a box that does not cross the end of the ring.
static cdiff_status queue_box(wavefront* self, queue* moves, const cd_view* view, cd_box box,
                              char* field) {
  const cd_runner* runner = self->runner;
  const cd_grid* grid = &self->fields->grid;
  const cd_array ring = {field, runner->real_type, {1, grid->pitch, grid->plane}};
  const cd_chunks cut =
      cd_cut_by_samples(box, cd_move_samples(runner->device_converts, runner->real_type));
  for (int64_t i = 0; i < cut.count; i++) {
    if (moves->count == cd_moves_at_once(runner->job))
      CD_TRY(flush(self));
    const cd_box chunk = cd_chunk_of(&cut, i);
    cd_box at = cd_box_relative(chunk, self->fields->box.low);
    at.low[2] %= grid->capacity;
    moves->moves[moves->count++] =
        (cd_box_copy){view, chunk, cd_array_at(ring, (int64_t[3]){0}, at.low, 0)};
  }
  return CDIFF_OK;
}

static cdiff_status queue_planes(wavefront* self, queue* moves, const cd_shipment* shipment,
                                 range planes, int stages) {
  const int64_t capacity = self->fields->grid.capacity, corner = self->fields->box.low[2];
  char* const field = field_after(self->fields, shipment->field, stages);
  while (planes.first < planes.last) {
    const int64_t last = cd_min(planes.last, cd_round_up(planes.first + 1, capacity));
    for (int i = 0; i < shipment->count; i++) {
      const cd_view* view = &shipment->views[i];
      const cd_box box = cd_box_planes(view->box, corner + planes.first, corner + last);
      if (cd_box_samples(&box) > 0)
        CD_TRY(queue_box(self, moves, view, box, field));
    }
    planes.first = last;
  }
  return CDIFF_OK;
}

static cdiff_status move(wavefront* self, range arriving, range leaving) {
  const cd_pass* pass = self->pass;
  for (int i = 0; i < pass->store_count; i++)
    CD_TRY(queue_planes(self, &self->downloads, &pass->stores[i], leaving, pass->stage_count));
  if (!has_spare_slab(self->runner->plan))
    CD_TRY(flush(self));
  for (int i = 0; i < pass->load_count; i++)
    CD_TRY(queue_planes(self, &self->uploads, &pass->loads[i], arriving, 0));
  return flush(self);
}

// ---- Computing ----------------------------------------------------------------------------------

// Of the planes that remain, those that one call to the back end takes. Fewer than it reads beside
// them would be mostly waste.
static range next_batch(const wavefront* self, range planes, double work_per_plane, int reach) {
  const double fitting = fmin(self->runner->pacer.batch_work / work_per_plane, INT32_MAX);
  const int64_t count = planes.last - planes.first, ample_planes = 64;
  const int64_t least = reach > CD_MOST_STEPS ? cd_min(reach, ample_planes) : 1;
  const int64_t batches = cd_divide_up(count, cd_max(least, (int64_t)fitting));
  return (range){planes.first, planes.first + cd_divide_up(count, batches)};
}

static cdiff_status launch(const wavefront* self, int number, range planes) {
  cd_runner* runner = self->runner;
  const cd_fields* fields = self->fields;
  const cd_stage* stage = &self->pass->stages[number];
  cd_slab slab = {.grid = fields->grid,
                  .medium = runner->medium,
                  .from = field_after(fields, CD_VALUES, number),
                  .resistance = fields->of[CD_RESISTANCES],
                  .table = runner->table,
                  .to = field_after(fields, CD_VALUES, number + 1)};
  memcpy(slab.sides, &fields->of[CD_FIRST_SIDE], sizeof slab.sides);
  const double per_plane = (double)slab.grid.plane * stage->cost;
  while (planes.first < planes.last) {
    const range batch = next_batch(self, planes, per_plane, stage->reach);
    slab.first = (int)batch.first;
    slab.last = (int)batch.last;
    CD_TRY(runner->backend->operations->compute(runner->backend, stage, &slab));
    const double work = per_plane * (slab.last - slab.first);
    runner->pacer.done += work;
    CD_TRY(cd_pace(&runner->pacer, work));
    planes.first = batch.last;
  }
  return CDIFF_OK;
}

cdiff_status cd_sum_subdomain(cd_pacer* pacer, cd_sum_launch* sum, const cd_subdomain* subdomain,
                              const int64_t corner[3], cd_box within, double sums[2]) {
  const double cost = 4; // in linear steps; it only sizes batches
  const cd_part* parts = pacer->job->problem->decomposition.parts.items;
  const bool owns_all = subdomain->owned == cd_box_samples(&subdomain->box);
  const cd_chunks batches = cd_cut_by_samples(within, (int64_t)(pacer->batch_work / cost));
  for (int64_t number = 0; number < batches.count; number++) {
    const cd_box batch = cd_chunk_of(&batches, number);
    for (int i = subdomain->first_part;
         i < (owns_all ? subdomain->first_part + 1 : subdomain->last_part); i++) {
      const cd_box owned = owns_all ? subdomain->box : parts[i].box;
      sum->box = cd_box_intersect(cd_box_relative(owned, corner), batch);
      if (cd_box_samples(&sum->box) > 0)
        CD_TRY(pacer->backend->operations->sum(pacer->backend, sum, sums));
    }
    CD_TRY(cd_pace(pacer, cost * cd_box_volume(&batch)));
  }
  return CDIFF_OK;
}

static cdiff_status sum(const wavefront* self, range planes) {
  cd_runner* runner = self->runner;
  const cd_fields* fields = self->fields;
  cd_sum_launch work = {fields->grid, self->pass->statistic, runner->walls,
                        .from = fields->of[CD_VALUES]};
  memcpy(work.closeness, runner->job->problem->metric.closeness, sizeof work.closeness);
  const cd_box all = cd_box_relative(fields->box, fields->box.low);
  if (planes.first >= planes.last)
    return CDIFF_OK;
  return cd_sum_subdomain(&runner->pacer, &work, self->pass->summed, fields->box.low,
                          cd_box_planes(all, planes.first, planes.last), runner->sums);
}

static cdiff_status compute(const wavefront* self, int64_t slab) {
  if (self->pass->summed)
    return sum(self, slab_range(self, slab, 1));
  int64_t shift = 0;
  for (int number = 0; number < self->pass->stage_count; number++) {
    shift += lag_of(self->pass, number);
    const range planes = slab_range(self, slab, shift);
    if (planes.first < planes.last)
      CD_TRY(launch(self, number, planes));
  }
  return CDIFF_OK;
}

// ---- The trip -----------------------------------------------------------------------------------

// Slabs make launches less efficient. A resident field takes that on only to hide its moves, and
// only if the last stage starts before the first has long finished.
static bool goes_in_slabs(const wavefront* self, int64_t shift) {
  const cd_plan* plan = self->runner->plan;
  const cd_grid* grid = &self->fields->grid;
  return plan->streamed || (self->pass->overlaps && plan->streams > 1 && !grid->wraps[2] &&
                            grid->size[2] > plan->slab && shift <= 2 * (int64_t)grid->size[2]);
}

cdiff_status cd_run_pass(cd_runner* runner, cd_fields* fields, const cd_pass* pass) {
  cd_backend* backend = runner->backend;
  // Not initialised as a whole: the queues are large, and a pass may be one small step.
  wavefront self;
  self.runner = runner;
  self.fields = fields;
  self.pass = pass;
  self.uploads.count = self.downloads.count = 0;
  int64_t shift = pass->summed != NULL;
  for (int number = 0; number < pass->stage_count; number++)
    shift += lag_of(pass, number);
  const int64_t span = fields->grid.size[2] + shift;
  self.slab = goes_in_slabs(&self, shift) ? runner->plan->slab : span;

  // A slab leaves `lag` turns after it arrived, and is computed meanwhile.
  const int64_t slabs = cd_divide_up(span, self.slab);
  const int64_t lag = cd_clamp(runner->plan->streams - has_spare_slab(runner->plan), 1, slabs);
  for (int64_t turn = 0; turn < slabs + lag; turn++) {
    const int mark = (int)(turn % lag);
    if (turn >= lag)
      CD_TRY(backend->operations->wait(backend, mark));
    CD_TRY(move(&self, slab_range(&self, turn, 0), slab_range(&self, turn - lag, shift)));
    if (turn < slabs) {
      CD_TRY(compute(&self, turn));
      CD_TRY(backend->operations->mark(backend, mark));
    }
  }
  char* const values = field_after(fields, CD_VALUES, pass->stage_count);
  fields->spare = field_after(fields, CD_VALUES, pass->stage_count + 1);
  fields->of[CD_VALUES] = values;
  return backend->operations->finish(backend);
}
