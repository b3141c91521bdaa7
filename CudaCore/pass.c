#include "pass.h"

#include <math.h>

enum {
  QUEUE = 256,
  MOVES_A_THREAD = 16,        // each way, between two calls for progress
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
  const cdiff_settings* settings = runner->settings;
  const double fraction = fmin(1, runner->work_done / runner->work_in_all);
  if (settings->progress && settings->progress(settings->progress_user, fraction))
    return cd_fail(runner->message, CDIFF_CANCELLED, "The run was cancelled.");
  return CDIFF_OK;
}

static range slab_range(const wavefront* w, int64_t slab, int64_t shift) {
  const int64_t first = slab * w->slab - shift;
  return (range){cd_max(first, 0), cd_min(first + w->slab, w->field->grid.size[2])};
}

// Where the field is after some launches.
static char* buffer_after(const cd_field* field, int64_t launches) {
  return launches == 0 ? field->current
                       : field->spare[(launches + (field->current != field->spare[0])) % 2];
}

// ---- Moving -------------------------------------------------------------------------------------

static cdiff_status flush(wavefront* w) {
  cd_runner* runner = w->runner;
  const cd_traffic traffic = {w->uploads.moves, w->uploads.count, w->downloads.moves,
                              w->downloads.count};
  if (traffic.upload_count + traffic.download_count == 0)
    return CDIFF_OK;
  w->uploads.count = w->downloads.count = 0;
  CD_TRY(runner->backend->operations->move(runner->backend, &traffic, &runner->findings));
  if (runner->findings.too_large)
    return cd_fail(
        runner->message, CDIFF_INVALID,
        "The array has magnitudes of 1e36 or more, which float arithmetic cannot diffuse. "
        "Set Output Type to Double.");
  return report_progress(runner);
}

// For a box that does not cross the end of the ring.
static cdiff_status queue_box(wavefront* w, queue* moves, const cd_view* view, cd_box box,
                              char* buffer) {
  const cd_grid* grid = &w->field->grid;
  const int64_t real_bytes = cd_type_bytes(w->runner->problem->real_type);
  const cd_cut cut = cd_cut_by_samples(box, CD_MOVE_BYTES / real_bytes);
  for (int64_t i = 0; i < cut.count; i++) {
    if (moves->count == cd_min(QUEUE, MOVES_A_THREAD * (int64_t)w->runner->problem->threads))
      CD_TRY(flush(w));
    const cd_box part = cd_cut_part(&cut, i);
    const cd_box at = cd_box_relative(part, w->field->box.low);
    const int64_t start =
        cd_plane_start(grid, (int)at.low[2]) + at.low[1] * grid->pitch + at.low[0];
    moves->moves[moves->count++] =
        (cd_move){view, part, {buffer + start * real_bytes, grid->pitch, grid->plane}};
  }
  return CDIFF_OK;
}

static cdiff_status queue_planes(wavefront* w, queue* moves, cd_views views, range planes,
                                 char* buffer) {
  const int64_t capacity = w->field->grid.capacity, corner = w->field->box.low[2];
  while (planes.first < planes.last) {
    const int64_t last = cd_min(planes.last, cd_round_up(planes.first + 1, capacity));
    for (int i = 0; i < views.count; i++) {
      const cd_view* view = &views.views[i];
      const cd_box box = cd_box_planes(view->box, corner + planes.first, corner + last);
      CD_TRY(queue_box(w, moves, view, box, buffer));
    }
    planes.first = last;
  }
  return CDIFF_OK;
}

static cdiff_status move(wavefront* w, range arriving, range leaving) {
  const cd_pass* pass = w->pass;
  CD_TRY(
      queue_planes(w, &w->downloads, pass->stores, leaving, buffer_after(w->field, w->launches)));
  if (w->runner->plan->streams == 1) // then the arriving slab takes the leaving one's place
    CD_TRY(flush(w));
  for (int i = 0; i < pass->load_count; i++)
    CD_TRY(queue_planes(w, &w->uploads, pass->loads[i].from, arriving, pass->loads[i].to));
  return flush(w);
}

// ---- Computing ----------------------------------------------------------------------------------

// Keeps the back end at most two batches ahead, so that progress is true and a cancel is prompt.
static cdiff_status pace(cd_runner* runner, double work) {
  const double launch_overhead = runner->traits.batch_work / 512;
  runner->work_unwatched += work + launch_overhead;
  if (runner->work_unwatched < runner->traits.batch_work)
    return CDIFF_OK;
  runner->work_unwatched = 0;
  CD_TRY(runner->backend->operations->wait(runner->backend, BATCH_MARK));
  CD_TRY(runner->backend->operations->mark(runner->backend, BATCH_MARK));
  return report_progress(runner);
}

// Of the planes that remain, those that one call to the back end takes.
static range next_batch(const wavefront* w, range planes, double work_per_plane) {
  const double fitting = fmin(w->runner->traits.batch_work / work_per_plane, INT32_MAX);
  const int64_t count = planes.last - planes.first;
  const int64_t batches = cd_divide_up(count, cd_max(1, (int64_t)fitting));
  return (range){planes.first, planes.first + cd_divide_up(count, batches)};
}

static cdiff_status launch(const wavefront* w, int64_t number, range planes) {
  cd_runner* runner = w->runner;
  const int64_t depth = runner->traits.steps_per_launch;
  cd_sweep sweep = {.grid = w->field->grid,
                    .medium = runner->problem->varying ? CD_VARYING
                              : runner->findings.walls ? CD_WALLED
                                                       : CD_OPEN,
                    .from = buffer_after(w->field, number),
                    .resistance = w->field->resistance,
                    .to = buffer_after(w->field, number + 1),
                    .steps = (int)cd_min(depth, w->pass->steps - number * depth),
                    .coefficients = runner->coefficients};
  const double per_plane = (double)sweep.grid.plane * sweep.steps;
  while (planes.first < planes.last) {
    const range batch = next_batch(w, planes, per_plane * runner->model->cost);
    sweep.first = (int)batch.first;
    sweep.last = (int)batch.last;
    CD_TRY(runner->backend->operations->sweep(runner->backend, &sweep));
    const double work = per_plane * (sweep.last - sweep.first);
    runner->work_done += work;
    CD_TRY(pace(runner, work * runner->model->cost));
    planes.first = batch.last;
  }
  return CDIFF_OK;
}

static cdiff_status survey(const wavefront* w, range planes) {
  cd_runner* runner = w->runner;
  cd_survey work = {.grid = w->field->grid,
                    .statistic = runner->model->statistic,
                    .walls = runner->findings.walls,
                    .from = w->field->current};
  for (int axis = 0; axis < 3; axis++)
    work.closeness[axis] = runner->problem->metric.closeness[axis];
  const double cost = 4, per_plane = cost * (double)work.grid.plane;
  while (planes.first < planes.last) {
    const range batch = next_batch(w, planes, per_plane);
    for (int i = 0; i < w->pass->surveyed->count; i++) {
      const cd_box owned = cd_box_relative(w->pass->surveyed->boxes[i], w->field->box.low);
      work.box = cd_box_planes(owned, batch.first, batch.last);
      if (cd_box_samples(&work.box) > 0)
        CD_TRY(runner->backend->operations->survey(runner->backend, &work, runner->sums));
    }
    CD_TRY(pace(runner, per_plane * (double)(batch.last - batch.first)));
    planes.first = batch.last;
  }
  return CDIFF_OK;
}

static cdiff_status compute(const wavefront* w, int64_t slab) {
  if (w->pass->surveyed)
    return survey(w, slab_range(w, slab, 1));
  const int64_t depth = w->runner->traits.steps_per_launch;
  for (int64_t number = 0; number < w->launches; number++)
    CD_TRY(launch(w, number, slab_range(w, slab, (number + 1) * depth)));
  return CDIFF_OK;
}

// ---- The trip -----------------------------------------------------------------------------------

// Slabs make launches less efficient. A resident field takes that on only to hide its moves, and
// only if the last launch starts before the first has long finished.
static bool goes_in_slabs(const wavefront* w, int64_t shift) {
  const cd_plan* plan = w->runner->plan;
  const cd_grid* grid = &w->field->grid;
  return plan->streamed || (w->pass->overlaps && plan->streams > 1 && !grid->wraps[2] &&
                            grid->size[2] > plan->slab && shift <= 2 * (int64_t)grid->size[2]);
}

cdiff_status cd_run_pass(cd_runner* runner, cd_field* field, const cd_pass* pass) {
  cd_backend* backend = runner->backend;
  wavefront w; // not initialised as a whole: the queues are large, and a pass may be one small step
  w.runner = runner;
  w.field = field;
  w.pass = pass;
  w.uploads.count = w.downloads.count = 0;
  w.launches = cd_divide_up(pass->steps, runner->traits.steps_per_launch);
  const int64_t shift = pass->surveyed ? 1 : w.launches * runner->traits.steps_per_launch;
  const int64_t span = field->grid.size[2] + shift;
  w.slab = goes_in_slabs(&w, shift) ? runner->plan->slab : span;

  // A slab leaves `lag` turns after it arrived, and is computed meanwhile.
  const int64_t slabs = cd_divide_up(span, w.slab);
  const int64_t lag = cd_clamp(runner->plan->streams - 1, 1, slabs);
  for (int64_t turn = 0; turn < slabs + lag; turn++) {
    const int mark = (int)(turn % lag);
    if (turn >= lag)
      CD_TRY(backend->operations->wait(backend, mark));
    CD_TRY(move(&w, slab_range(&w, turn, 0), slab_range(&w, turn - lag, shift)));
    if (turn < slabs) {
      CD_TRY(compute(&w, turn));
      CD_TRY(backend->operations->mark(backend, mark));
    }
  }
  field->current = buffer_after(field, w.launches);
  return CDIFF_OK;
}
