#include "engine/pass.h"

#include <math.h>

enum {
  QUEUE = 256,
  MOVES_A_THREAD = 16,        // each way, between two calls for progress
  SURVEY_COST = 4,            // in linear steps; it only sizes batches
  LAUNCHES_A_BATCH = 512,     // at most, however small they are
  BATCH_MARK = CD_MAX_STREAMS // the marks below it belong to slabs
};

typedef struct range {
  int64_t first, last; // planes of the field
} range;

typedef struct queue {
  cd_move moves[QUEUE];
  int count;
} queue;

typedef struct wavefront {
  cd_runner* runner;
  const cd_field* field;
  const cd_pass* pass;
  int64_t launches;
  int64_t slab;
  queue uploads, downloads;
} wavefront;

static cdiff_status report_progress(cd_runner* runner) {
  const cdiff_settings* settings = runner->job->settings;
  const double fraction = fmin(1, runner->work_done / runner->work_in_all);
  if (settings->progress && settings->progress(settings->progress_user, fraction))
    return cd_fail(runner->job->message, CDIFF_CANCELLED, "The run was cancelled.");
  return CDIFF_OK;
}

static range slab_range(const wavefront* self, int64_t slab, int64_t shift) {
  const int64_t first = slab * self->slab - shift;
  return (range){cd_max(first, 0), cd_min(first + self->slab, self->field->grid.size[2])};
}

// With three slabs in flight, one can arrive while another leaves and a third is computed. With
// fewer, the arriving slab takes the leaving one's place, so that a second can still be computed.
static bool has_spare_slab(const cd_plan* plan) {
  return plan->streams >= 3;
}

// Where the field is after some launches.
static char* buffer_after(const cd_field* field, int64_t launches) {
  return launches == 0 ? field->current
                       : field->spare[(launches + (field->current != field->spare[0])) % 2];
}

// ---- Moving -------------------------------------------------------------------------------------

static cdiff_status flush(wavefront* self) {
  cd_runner* runner = self->runner;
  const cd_traffic traffic = {self->uploads.moves, self->uploads.count, self->downloads.moves,
                              self->downloads.count};
  if (traffic.upload_count + traffic.download_count == 0)
    return CDIFF_OK;
  self->uploads.count = self->downloads.count = 0;
  CD_TRY(runner->backend->operations->move(runner->backend, &traffic, &runner->findings));
  if (runner->findings.too_large)
    return cd_fail(
        runner->job->message, CDIFF_INVALID,
        "The array has magnitudes of 1e36 or more, which float arithmetic cannot diffuse. "
        "Set Output Type to Double.");
  return report_progress(runner);
}

// For a box that does not cross the end of the ring.
static cdiff_status queue_box(wavefront* self, queue* moves, const cd_view* view, cd_box box,
                              char* buffer) {
  const cd_grid* grid = &self->field->grid;
  const int64_t real_bytes = cd_type_bytes(self->runner->job->problem->real_type);
  const cd_cut cut = cd_cut_by_samples(box, CD_MOVE_BYTES / real_bytes);
  for (int64_t i = 0; i < cut.count; i++) {
    if (moves->count ==
        cd_min(QUEUE, MOVES_A_THREAD * (int64_t)self->runner->job->problem->threads))
      CD_TRY(flush(self));
    const cd_box part = cd_cut_part(&cut, i);
    const cd_box at = cd_box_relative(part, self->field->box.low);
    const int64_t start =
        cd_plane_start(grid, (int)at.low[2]) + at.low[1] * grid->pitch + at.low[0];
    moves->moves[moves->count++] =
        (cd_move){view, part, {buffer + start * real_bytes, grid->pitch, grid->plane}};
  }
  return CDIFF_OK;
}

static cdiff_status queue_planes(wavefront* self, queue* moves, cd_views views, range planes,
                                 char* buffer) {
  const int64_t capacity = self->field->grid.capacity, corner = self->field->box.low[2];
  while (planes.first < planes.last) {
    const int64_t last = cd_min(planes.last, cd_round_up(planes.first + 1, capacity));
    for (int i = 0; i < views.count; i++) {
      const cd_view* view = &views.views[i];
      const cd_box box = cd_box_planes(view->box, corner + planes.first, corner + last);
      CD_TRY(queue_box(self, moves, view, box, buffer));
    }
    planes.first = last;
  }
  return CDIFF_OK;
}

static cdiff_status move(wavefront* self, range arriving, range leaving) {
  const cd_pass* pass = self->pass;
  CD_TRY(queue_planes(self, &self->downloads, pass->stores, leaving,
                      buffer_after(self->field, self->launches)));
  if (!has_spare_slab(self->runner->plan))
    CD_TRY(flush(self));
  for (int i = 0; i < pass->load_count; i++)
    CD_TRY(queue_planes(self, &self->uploads, pass->loads[i].from, arriving, pass->loads[i].to));
  return flush(self);
}

// ---- Computing ----------------------------------------------------------------------------------

// Keeps the back end at most two batches ahead, so that progress is true and a cancel is prompt.
static cdiff_status pace(cd_runner* runner, double work) {
  runner->work_unwatched += work + runner->traits.batch_work / LAUNCHES_A_BATCH;
  if (runner->work_unwatched < runner->traits.batch_work)
    return CDIFF_OK;
  runner->work_unwatched = 0;
  CD_TRY(runner->backend->operations->wait(runner->backend, BATCH_MARK));
  CD_TRY(runner->backend->operations->mark(runner->backend, BATCH_MARK));
  return report_progress(runner);
}

// Of the planes that remain, those that one call to the back end takes.
static range next_batch(const wavefront* self, range planes, double work_per_plane) {
  const double fitting = fmin(self->runner->traits.batch_work / work_per_plane, INT32_MAX);
  const int64_t count = planes.last - planes.first;
  const int64_t batches = cd_divide_up(count, cd_max(1, (int64_t)fitting));
  return (range){planes.first, planes.first + cd_divide_up(count, batches)};
}

static cdiff_status launch(const wavefront* self, int64_t number, range planes) {
  cd_runner* runner = self->runner;
  const int64_t depth = runner->traits.steps_per_launch;
  cd_sweep sweep = {.grid = self->field->grid,
                    .medium = runner->job->problem->varying ? CD_VARYING
                              : runner->findings.walls      ? CD_WALLED
                                                            : CD_OPEN,
                    .from = buffer_after(self->field, number),
                    .resistance = self->field->resistance,
                    .to = buffer_after(self->field, number + 1),
                    .steps = (int)cd_min(depth, self->pass->steps - number * depth),
                    .coefficients = runner->coefficients};
  const double per_plane = (double)sweep.grid.plane * sweep.steps;
  const double cost = runner->job->schedule->model.cost;
  while (planes.first < planes.last) {
    const range batch = next_batch(self, planes, per_plane * cost);
    sweep.first = (int)batch.first;
    sweep.last = (int)batch.last;
    CD_TRY(runner->backend->operations->sweep(runner->backend, &sweep));
    const double work = per_plane * (sweep.last - sweep.first);
    runner->work_done += work;
    CD_TRY(pace(runner, work * cost));
    planes.first = batch.last;
  }
  return CDIFF_OK;
}

static cdiff_status survey(const wavefront* self, range planes) {
  cd_runner* runner = self->runner;
  cd_survey work = {.grid = self->field->grid,
                    .statistic = runner->job->schedule->model.statistic,
                    .walls = runner->findings.walls,
                    .from = self->field->current};
  for (int axis = 0; axis < 3; axis++)
    work.closeness[axis] = runner->job->problem->metric.closeness[axis];
  const double per_plane = SURVEY_COST * (double)work.grid.plane;
  while (planes.first < planes.last) {
    const range batch = next_batch(self, planes, per_plane);
    for (int i = 0; i < self->pass->surveyed->count; i++) {
      const cd_box owned = cd_box_relative(self->pass->surveyed->boxes[i], self->field->box.low);
      work.box = cd_box_planes(owned, batch.first, batch.last);
      if (cd_box_samples(&work.box) > 0)
        CD_TRY(runner->backend->operations->survey(runner->backend, &work, runner->sums));
    }
    CD_TRY(pace(runner, per_plane * (double)(batch.last - batch.first)));
    planes.first = batch.last;
  }
  return CDIFF_OK;
}

static cdiff_status compute(const wavefront* self, int64_t slab) {
  if (self->pass->surveyed)
    return survey(self, slab_range(self, slab, 1));
  const int64_t depth = self->runner->traits.steps_per_launch;
  for (int64_t number = 0; number < self->launches; number++)
    CD_TRY(launch(self, number, slab_range(self, slab, (number + 1) * depth)));
  return CDIFF_OK;
}

// ---- The trip -----------------------------------------------------------------------------------

// Slabs make launches less efficient. A resident field takes that on only to hide its moves, and
// only if the last launch starts before the first has long finished.
static bool goes_in_slabs(const wavefront* self, int64_t shift) {
  const cd_plan* plan = self->runner->plan;
  const cd_grid* grid = &self->field->grid;
  return plan->streamed || (self->pass->overlaps && plan->streams > 1 && !grid->wraps[2] &&
                            grid->size[2] > plan->slab && shift <= 2 * (int64_t)grid->size[2]);
}

cdiff_status cd_run_pass(cd_runner* runner, cd_field* field, const cd_pass* pass) {
  cd_backend* backend = runner->backend;
  // Not initialised as a whole: the queues are large, and a pass may be one small step.
  wavefront self;
  self.runner = runner;
  self.field = field;
  self.pass = pass;
  self.uploads.count = self.downloads.count = 0;
  self.launches = cd_divide_up(pass->steps, runner->traits.steps_per_launch);
  const int64_t shift = pass->surveyed ? 1 : self.launches * runner->traits.steps_per_launch;
  const int64_t span = field->grid.size[2] + shift;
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
  field->current = buffer_after(field, self.launches);
  return CDIFF_OK;
}
