#include "solvers/denoising/subsample.h"

#include <stdlib.h>

enum { BOX_SAMPLES = 1 << 15, MOST_BOXES = 16 };

typedef struct picker {
  const cd_engine* engine;
  const cd_problem* problem;
  const cd_feed* feeds;
  cd_cut candidates;
  int64_t stride; // among them, from one that is tried to the next
  int count;
  int64_t chosen[MOST_BOXES];
} picker;

// A thin image has wider boxes. Small ones are mostly edge, and large ones see less of the image.
static cd_cut cut_candidates(const cd_problem* problem) {
  const double volume = cd_image_volume(problem);
  const double wanted = volume <= CD_EXCERPT_SAMPLES ? volume : BOX_SAMPLES;
  int64_t shape[3] = {1, 1, 1};
  for (int64_t side = 1; (double)(shape[0] * shape[1] * shape[2]) < wanted; side += 1 + side / 32)
    for (int axis = 0; axis < 3; axis++)
      shape[axis] = cd_min(side, problem->size[axis]);
  return cd_cut_by_shape(cd_image_box(problem), shape);
}

// The golden share of the count spreads any run of tries evenly, and with no common factor none
// comes twice.
static int64_t choose_stride(int64_t count) {
  for (int64_t stride = (int64_t)((double)count * 0.6180339887498949);; stride++) {
    int64_t a = count, b = stride;
    while (b != 0) {
      const int64_t rest = a % b;
      a = b, b = rest;
    }
    if (a == 1)
      return stride;
  }
}

// Those at the far ends move back to their full size.
static cd_box box_of(const picker* self, int64_t candidate) {
  cd_box box = cd_chunk_of(&self->candidates, candidate);
  for (int axis = 0; axis < 3; axis++)
    box.low[axis] = box.high[axis] - self->candidates.shape[axis];
  return box;
}

static cd_view view_of(const picker* self, const cd_part* part, int component) {
  const cd_feed* feed = &self->feeds[component];
  return cd_view_of_part(self->problem, part, feed->content, &feed->reading);
}

// ---- Choosing -----------------------------------------------------------------------------------

static cdiff_status tally_box(const picker* self, cd_box box, int component, cd_tally* tally) {
  cd_backend* backend = self->engine->backend;
  *tally = cd_empty_tally();
  for (int i = 0; i < self->problem->own_parts.count; i++) {
    const cd_view view = view_of(self, cd_own_part(self->problem, i), component);
    if (cd_boxes_meet(&view.box, &box))
      CD_TRY(backend->operations->tally(backend, &view, cd_box_intersect(view.box, box), tally));
  }
  return CDIFF_OK;
}

// Collective: whether any component differs within a box.
static cdiff_status has_content(const picker* self, cd_box box, bool* found) {
  *found = false;
  for (int component = 0; component < self->problem->components && !*found; component++) {
    cd_tally tally;
    CD_TRY(cd_agree_on(self->engine->job, tally_box(self, box, component, &tally)));
    cd_reduce(&self->problem->team, tally.most, CD_RANGE_ENTRIES, CDIFF_MAX);
    *found = tally.most[CD_GREATEST] > -tally.most[CD_MINUS_LEAST];
  }
  return CDIFF_OK;
}

static cdiff_status choose_boxes(picker* self) {
  const cd_job* job = self->engine->job;
  int64_t candidate = self->candidates.count / 2;
  for (int64_t tried = 0; tried < self->candidates.count && self->count < MOST_BOXES; tried++) {
    bool found;
    CD_TRY(has_content(self, box_of(self, candidate), &found));
    if (found)
      self->chosen[self->count++] = candidate;
    candidate = (candidate + self->stride) % self->candidates.count;
    CD_TRY(cd_agree_on(job, cd_report_progress(job, 0)));
  }
  return CDIFF_OK;
}

// ---- Gathering ----------------------------------------------------------------------------------

static void fill_with_walls(const cd_view* view) {
  const cd_array* array = &view->plain;
  for (int64_t z = 0; z < cd_box_size(&view->box, 2); z++)
    for (int64_t y = 0; y < cd_box_size(&view->box, 1); y++)
      for (int64_t x = 0; x < cd_box_size(&view->box, 0); x++)
        ((double*)array->data)[x + y * array->stride[1] + z * array->stride[2]] = NAN;
}

// What other ranks own stays 0.
static cdiff_status fetch_box(const picker* self, cd_box box, int component, cd_array into) {
  const cd_problem* problem = self->problem;
  const cd_layout* layout = &problem->layout;
  for (const cd_part* part = layout->parts.items; part < layout->parts.items + layout->parts.count;
       part++) {
    if (!cd_boxes_meet(&part->box, &box))
      continue;
    const cd_box common = cd_box_intersect(part->box, box);
    const cd_view to = cd_plain_view(common, cd_array_at(into, box.low, common.low, 0));
    if (part->piece == CD_NOBODY) {
      fill_with_walls(&to);
    } else if (problem->pieces[part->piece].rank == problem->team.rank) {
      const cd_view from = view_of(self, part, component);
      CD_TRY(cd_fetch(self->engine, &from, &to));
    }
  }
  return CDIFF_OK;
}

static cdiff_status fetch_boxes(const picker* self, const cd_excerpt* excerpt) {
  const int64_t of_box = excerpt->samples / self->count;
  double* next = excerpt->values;
  for (int component = 0; component < excerpt->components; component++)
    for (int i = 0; i < self->count; i++, next += of_box) {
      const cd_box box = box_of(self, self->chosen[i]);
      CD_TRY(fetch_box(self, box, component, cd_dense_array(next, CDIFF_FLOAT64, &box, 1)));
      for (int64_t wall = cd_box_samples(&box); wall < of_box; wall++)
        next[wall] = NAN;
    }
  return CDIFF_OK;
}

static void join_walls(const cd_excerpt* excerpt) {
  for (int64_t i = 0; excerpt->components > 1 && i < excerpt->samples; i++) {
    bool is_wall = false;
    for (int component = 0; component < excerpt->components; component++)
      is_wall |= isnan(excerpt->values[component * excerpt->samples + i]);
    for (int component = 0; is_wall && component < excerpt->components; component++)
      excerpt->values[component * excerpt->samples + i] = NAN;
  }
}

cdiff_status cd_take_excerpt(cd_excerpt* excerpt, const cd_engine* engine, const cd_feed* feeds) {
  const cd_job* job = engine->job;
  const cd_problem* problem = job->problem;
  picker self = {engine, problem, feeds, .candidates = cut_candidates(problem)};
  self.stride = choose_stride(self.candidates.count);
  *excerpt = (cd_excerpt){.components = problem->components};
  CD_TRY(choose_boxes(&self));
  if (self.count == 0)
    return CDIFF_OK;
  excerpt->samples = 1;
  for (int axis = 0; axis < 3; axis++) {
    const int64_t size = excerpt->box_size[axis] = self.candidates.shape[axis];
    excerpt->size[axis] = axis == cd_last_axis(problem->size) ? self.count * (size + 1) : size;
    excerpt->samples *= excerpt->size[axis];
  }
  const size_t values = excerpt->samples * excerpt->components;
  excerpt->values = calloc(values, sizeof *excerpt->values);
  CD_TRY(
      cd_agree_on_memory(&problem->team, excerpt->values, "an excerpt of the image", job->message));
  CD_TRY(cd_agree_on(job, fetch_boxes(&self, excerpt)));
  cd_reduce(&problem->team, excerpt->values, values, CDIFF_SUM);
  join_walls(excerpt);
  return CDIFF_OK;
}
