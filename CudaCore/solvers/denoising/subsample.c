#include "solvers/denoising/subsample.h"

#include "runtime/transfer.h"

#include <stdlib.h>

enum { BOX_SAMPLES = 1 << 15, MOST_BOXES = 16 };

typedef struct picker {
  const cd_job* job;
  const cd_problem* problem;
  const cd_field_source* sources;
  cd_chunks candidates;
  int64_t stride; // among them, from one that is tried to the next
  int count;
  int64_t chosen[MOST_BOXES];
} picker;

// A thin image has wider boxes. Small ones are mostly edge, and large ones see less of the image.
static cd_chunks cut_candidates(const cd_problem* problem) {
  const double volume = cd_image_volume(problem);
  const double wanted = volume <= CD_SUBSAMPLE_SAMPLES ? volume : BOX_SAMPLES;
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

// ---- Choosing -----------------------------------------------------------------------------------

// Collective: whether any component differs within a box.
static cdiff_status has_content(const picker* self, cd_box box, bool* found) {
  *found = false;
  for (int component = 0; component < self->problem->components && !*found; component++) {
    cd_extrema extrema;
    CD_TRY(cd_scan_box(self->job, &self->sources[component], box, &extrema));
    *found = extrema.most[CD_GREATEST] > -extrema.most[CD_MINUS_LEAST];
  }
  return CDIFF_OK;
}

static cdiff_status choose_boxes(picker* self) {
  const cd_job* job = self->job;
  int64_t candidate = self->candidates.count / 2;
  for (int64_t tried = 0; tried < self->candidates.count && self->count < MOST_BOXES; tried++) {
    bool found;
    CD_TRY(has_content(self, box_of(self, candidate), &found));
    if (found)
      self->chosen[self->count++] = candidate;
    candidate = (candidate + self->stride) % self->candidates.count;
    CD_TRY(cd_agree_on(job, cd_report_progress(job)));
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
  const cd_decomposition* decomposition = &problem->decomposition;
  for (const cd_part* part = decomposition->parts.items;
       part < decomposition->parts.items + decomposition->parts.count; part++) {
    if (!cd_boxes_meet(&part->box, &box))
      continue;
    const cd_box common = cd_box_intersect(part->box, box);
    const cd_view to = cd_plain_view(common, cd_array_at(into, box.low, common.low, 0));
    if (part->piece == CD_NOBODY) {
      fill_with_walls(&to);
    } else if (problem->pieces[part->piece].rank == problem->comm.rank) {
      const cd_view from = cd_view_of_part(problem, part, &self->sources[component]);
      CD_TRY(cd_fetch(self->job, &from, &to));
    }
  }
  return CDIFF_OK;
}

static cdiff_status fetch_boxes(const picker* self, const cd_subsample* subsample) {
  const int64_t of_box = subsample->samples / self->count;
  double* next = subsample->values;
  for (int component = 0; component < subsample->components; component++)
    for (int i = 0; i < self->count; i++, next += of_box) {
      const cd_box box = box_of(self, self->chosen[i]);
      CD_TRY(fetch_box(self, box, component, cd_dense_array(next, CDIFF_FLOAT64, &box, 1)));
      for (int64_t wall = cd_box_samples(&box); wall < of_box; wall++)
        next[wall] = NAN;
    }
  return CDIFF_OK;
}

static void join_walls(const cd_subsample* subsample) {
  for (int64_t i = 0; subsample->components > 1 && i < subsample->samples; i++) {
    bool is_wall = false;
    for (int component = 0; component < subsample->components; component++)
      is_wall |= isnan(subsample->values[component * subsample->samples + i]);
    for (int component = 0; is_wall && component < subsample->components; component++)
      subsample->values[component * subsample->samples + i] = NAN;
  }
}

cdiff_status cd_take_subsample(cd_subsample* subsample, const cd_job* job,
                               const cd_field_source* sources) {
  const cd_problem* problem = job->problem;
  picker self = {job, problem, sources, .candidates = cut_candidates(problem)};
  self.stride = choose_stride(self.candidates.count);
  *subsample = (cd_subsample){.components = problem->components};
  CD_TRY(choose_boxes(&self));
  if (self.count == 0)
    return CDIFF_OK;
  subsample->samples = 1;
  for (int axis = 0; axis < 3; axis++) {
    const int64_t size = subsample->box_size[axis] = self.candidates.shape[axis];
    subsample->size[axis] = axis == cd_last_axis(problem->size) ? self.count * (size + 1) : size;
    subsample->samples *= subsample->size[axis];
  }
  const size_t values = subsample->samples * subsample->components;
  subsample->values = calloc(values, sizeof *subsample->values);
  CD_TRY(cd_agree_on_memory(&problem->comm, subsample->values, "an excerpt of the image",
                            job->message));
  CD_TRY(cd_agree_on(job, fetch_boxes(&self, subsample)));
  cd_allreduce(&problem->comm, subsample->values, values, CDIFF_SUM);
  join_walls(subsample);
  return CDIFF_OK;
}
