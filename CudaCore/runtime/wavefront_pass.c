#include "runtime/wavefront_pass.h"

typedef struct range {
  int64_t first, last; // planes of the field
} range;

typedef struct wavefront {
  cd_job* job;
  const cd_wavefront_plan* plan;
  const cd_pass_fields* fields;
  const cd_pass* pass;
  int64_t slab;
  cd_transfer* transfer;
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
static bool has_spare_slab(const cd_wavefront_plan* plan) {
  return plan->streams >= 3;
}

// Where a field is after some stages.
static char* field_after(const cd_pass_fields* fields, int field, int stages) {
  return field == CD_VALUES && stages % 2 ? fields->spare : fields->of[field];
}

// ---- Copying ------------------------------------------------------------------------------------

// Each turn of the ring is a field of its own, whose corner lies further along z.
static cdiff_status queue_planes(const wavefront* self, cd_direction direction,
                                 const cd_field_views* copied, range planes, int stages) {
  const cd_pass_fields* fields = self->fields;
  const int64_t capacity = fields->grid.capacity, corner = fields->box.low[2];
  cd_field ring = cd_field_on_grid(field_after(fields, copied->field, stages), fields->real_type,
                                   &fields->grid, fields->box);
  while (planes.first < planes.last) {
    const int64_t turn = planes.first - planes.first % capacity;
    const int64_t last = cd_min(planes.last, turn + capacity);
    ring.box.low[2] = corner + turn;
    CD_TRY(cd_queue_copies(self->transfer, direction, &ring,
                           cd_box_planes(ring.box, corner + planes.first, corner + last),
                           copied->views));
    planes.first = last;
  }
  return CDIFF_OK;
}

static cdiff_status copy_slabs(const wavefront* self, range arriving, range leaving) {
  const cd_pass* pass = self->pass;
  for (int i = 0; i < pass->store_count; i++)
    CD_TRY(queue_planes(self, CD_DOWNLOAD, &pass->stores[i], leaving, pass->stage_count));
  if (!has_spare_slab(self->plan))
    CD_TRY(cd_flush_transfer(self->transfer));
  for (int i = 0; i < pass->load_count; i++)
    CD_TRY(queue_planes(self, CD_UPLOAD, &pass->loads[i], arriving, 0));
  return cd_flush_transfer(self->transfer);
}

// ---- Computing ----------------------------------------------------------------------------------

// The next planes for one call to the back end. A batch that is thinner than its reach would mostly
// read halo.
static range next_batch(const wavefront* self, range planes, double work_per_plane, int reach) {
  const double fitting = fmin(self->job->traits.batch_work / work_per_plane, INT32_MAX);
  const int64_t count = planes.last - planes.first, ample_planes = 64;
  const int64_t least = reach > CD_MOST_STEPS ? cd_min(reach, ample_planes) : 1;
  const int64_t batches = cd_divide_up(count, cd_max(least, (int64_t)fitting));
  return (range){planes.first, planes.first + cd_divide_up(count, batches)};
}

static cdiff_status launch(const wavefront* self, int number, range planes) {
  cd_backend* backend = self->job->backend;
  const cd_pass_fields* fields = self->fields;
  const cd_stage* stage = &self->pass->stages[number];
  cd_slab slab = {.grid = fields->grid,
                  .medium = fields->of[CD_RESISTANCES] ? CD_VARYING
                            : self->pass->walls        ? CD_WALLED
                                                       : CD_OPEN,
                  .from = field_after(fields, CD_VALUES, number),
                  .resistance = fields->of[CD_RESISTANCES],
                  .table = fields->table,
                  .to = field_after(fields, CD_VALUES, number + 1)};
  memcpy(slab.sides, &fields->of[CD_FIRST_SIDE], sizeof slab.sides);
  const double per_plane = (double)slab.grid.plane * stage->cost;
  while (planes.first < planes.last) {
    const range batch = next_batch(self, planes, per_plane, stage->reach);
    slab.first = (int)batch.first;
    slab.last = (int)batch.last;
    CD_TRY(backend->operations->compute(backend, stage, &slab));
    CD_TRY(cd_count_work(self->job, per_plane * (slab.last - slab.first)));
    planes.first = batch.last;
  }
  return CDIFF_OK;
}

static cdiff_status sum(const wavefront* self, range planes) {
  const cd_pass_fields* fields = self->fields;
  const cd_pass* pass = self->pass;
  cd_sum_launch args = {fields->grid, pass->statistic, pass->walls, .from = fields->of[CD_VALUES]};
  memcpy(args.closeness, self->job->problem->metric.closeness, sizeof args.closeness);
  const cd_box all = cd_box_relative(fields->box, fields->box.low);
  return cd_sum_subdomain(self->job, args, pass->summed, fields->box.low,
                          cd_box_planes(all, planes.first, planes.last), pass->sums);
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

// Slabs make launches less efficient. A resident field takes that on only to hide its copies, and
// only if the last stage starts before the first has long finished.
static bool goes_in_slabs(const wavefront* self, int64_t shift) {
  const cd_wavefront_plan* plan = self->plan;
  const cd_grid* grid = &self->fields->grid;
  return plan->streamed || (self->pass->overlaps && plan->streams > 1 && !grid->wraps[2] &&
                            grid->size[2] > plan->slab && shift <= 2 * (int64_t)grid->size[2]);
}

cdiff_status cd_run_pass(cd_job* job, const cd_wavefront_plan* plan, cd_pass_fields* fields,
                         const cd_pass* pass) {
  cd_backend* backend = job->backend;
  cd_transfer transfer;
  cd_start_transfer(&transfer, job);
  wavefront self = {job, plan, fields, pass, .transfer = &transfer};
  int64_t shift = pass->summed != NULL;
  for (int number = 0; number < pass->stage_count; number++)
    shift += lag_of(pass, number);
  const int64_t span = fields->grid.size[2] + shift;
  self.slab = goes_in_slabs(&self, shift) ? plan->slab : span;

  // A slab leaves `lag` turns after it arrived, and is computed meanwhile.
  const int64_t slabs = cd_divide_up(span, self.slab);
  const int64_t lag = cd_clamp(plan->streams - has_spare_slab(plan), 1, slabs);
  for (int64_t turn = 0; turn < slabs + lag; turn++) {
    const int mark = (int)(turn % lag);
    if (turn >= lag)
      CD_TRY(backend->operations->wait(backend, mark));
    CD_TRY(copy_slabs(&self, slab_range(&self, turn, 0), slab_range(&self, turn - lag, shift)));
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
