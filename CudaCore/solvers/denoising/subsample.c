#include "solvers/denoising/subsample.h"

#include "runtime/transfer.h"

#include <stdlib.h>

enum {
  WANTED_BOXES = 144,   // which find a variance to about 1%
  FULL_COMPONENTS = 16, // more than these share that many times the boxes
  LEAST_BOXES = 32,
  MOST_BATCHES = 64 // of as many boxes as are wanted, in search of some that are not constant
};

// ---- Shapes -------------------------------------------------------------------------------------

bool cd_choose_patch(const cd_problem* problem, cd_patch_shape* shape) {
  const double thick = 5; // times the finest spacing: such slices have little in common
  const cd_box whole = cd_box_relative(problem->whole, problem->whole.low);
  const int64_t* size = whole.high;
  const double* closeness = problem->metric.closeness;
  int across = 1; // the axis that a square would lie across
  for (int axis = 0; axis < 3; axis++) {
    const bool is_thin = size[axis] < cd_patch_side(false, 0);
    if (is_thin ? size[axis] < size[across]
                : size[across] >= cd_patch_side(false, 0) && closeness[axis] < closeness[across])
      across = axis;
  }
  const int first = across == 0 ? 1 : 0, second = across == 2 ? 1 : 2;
  const bool fits_cube = size[across] >= cd_patch_side(false, 0);
  const bool fits_square = cd_min(size[first], size[second]) >= cd_patch_side(true, 0);
  const bool has_slices = thick * closeness[across] <= fmin(closeness[first], closeness[second]);
  *shape = fits_square && (!fits_cube || has_slices)
               ? (cd_patch_shape){true, {first, second, across}}
               : (cd_patch_shape){false, {0, 1, 2}};
  return fits_square || fits_cube;
}

// Patches overlap by half, and a box holds about a hundred or fewer.
static void choose_shapes(cd_subsample* self, const cd_problem* problem) {
  const cd_box whole = cd_box_relative(problem->whole, problem->whole.low);
  const int64_t* size = whole.high;
  const int axes = (size[0] > 1) + (size[1] > 1) + (size[2] > 1), of_a_line = 16;
  cd_patch_shape shape;
  const bool fits = cd_choose_patch(problem, &shape);
  self->box_samples = 1;
  for (int n = 0; n < 3; n++) {
    const int axis = shape.axes[n];
    const int wanted = fits        ? cd_patch_side(shape.is_square, n)
                       : axes == 1 ? of_a_line
                                   : cd_patch_side(axes == 2, 0);
    const int side = self->side[axis] = (int)cd_min(wanted, size[axis]);
    const int sides = side == 1 ? 1 : axes == 1 ? 32 : axes == 2 || shape.is_square ? 4 : 3;
    self->image_size[axis] = size[axis];
    self->stride[axis] = (side + 1) / 2;
    self->box_size[axis] = (int)cd_min((int64_t)sides * side, size[axis]);
    self->box_samples *= self->box_size[axis];
  }
}

// ---- Choosing -----------------------------------------------------------------------------------

// Candidates overlap so that their patches form one lattice. Each chunk holds a candidate's corner.
static cd_chunks cut_candidates(const cd_subsample* self) {
  cd_box corners = {0};
  int64_t pitch[3];
  for (int axis = 0; axis < 3; axis++) {
    pitch[axis] = (int64_t)cd_patches_along(self, axis) * self->stride[axis];
    corners.high[axis] = self->image_size[axis] - self->box_size[axis] + 1;
    corners.high[axis] += corners.high[axis] > 1 ? pitch[axis] / 2 : 0; // no last that is a repeat
  }
  return cd_cut_by_shape(corners, pitch);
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

// The corners of so many candidates, in the order in which they are tried.
static void list_corners(const cd_subsample* self, const cd_chunks* candidates, int64_t count,
                         int64_t (*corners)[3]) {
  const int64_t stride = choose_stride(candidates->count);
  for (int64_t i = 0, next = candidates->count / 2; i < count; i++) {
    const cd_box chunk = cd_chunk_of(candidates, next);
    for (int axis = 0; axis < 3; axis++)
      corners[i][axis] = cd_min(chunk.low[axis], self->image_size[axis] - self->box_size[axis]);
    next = (next + stride) % candidates->count;
  }
}

static bool has_content(const cd_subsample* self, int box) {
  for (int component = 0; component < self->components; component++) {
    const double* const values = cd_values_of_box(self, box, component);
    double first = NAN;
    for (int i = 0; i < self->box_samples; i++) {
      if (fabs(values[i] - first) > 0)
        return true;
      first = isnan(first) ? values[i] : first;
    }
  }
  return false;
}

// ---- Gathering ----------------------------------------------------------------------------------

static void fill_with_walls(const cd_view* view) {
  const cd_array* array = &view->plain;
  for (int64_t z = 0; z < cd_box_size(&view->box, 2); z++)
    for (int64_t y = 0; y < cd_box_size(&view->box, 1); y++)
      for (int64_t x = 0; x < cd_box_size(&view->box, 0); x++)
        ((double*)array->data)[x + y * array->stride[1] + z * array->stride[2]] = NAN;
}

static cd_box box_at(const cd_subsample* self, const cd_problem* problem, const int64_t corner[3]) {
  cd_box box;
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] = problem->whole.low[axis] + corner[axis];
    box.high[axis] = box.low[axis] + self->box_size[axis];
  }
  return box;
}

// What other ranks or chunks own is 0.
static cdiff_status fetch_box(const cd_subsample* self, const cd_job* job,
                              const cd_field_source* sources, int number) {
  const cd_problem* problem = job->problem;
  const cd_decomposition* decomposition = &problem->decomposition;
  const cd_box box = box_at(self, problem, self->corners[number]);
  const cd_box measured = cd_box_intersect(box, problem->measured);
  memset(cd_values_of_box(self, number, 0), 0,
         sizeof(double) * self->components * self->box_samples);
  for (const cd_part* part = decomposition->parts.items;
       part < decomposition->parts.items + decomposition->parts.count; part++)
    for (int i = 0; i < self->components && cd_boxes_meet(&part->box, &measured); i++) {
      const cd_box common = cd_box_intersect(part->box, measured);
      const cd_array into =
          cd_dense_array(cd_values_of_box(self, number, i), CDIFF_FLOAT64, &box, 1);
      const cd_view to = cd_plain_view(common, cd_array_at(into, box.low, common.low, 0));
      if (part->piece == CD_NOBODY) {
        fill_with_walls(&to);
      } else if (problem->pieces[part->piece].rank == problem->comm.rank) {
        const cd_view from = cd_view_of_part(problem, part, &sources[i]);
        CD_TRY(cd_fetch(job, &from, &to));
      }
    }
  return CDIFF_OK;
}

// Collective: fetches so many boxes, whose corners follow those of the subsample's own, and keeps
// those that are not constant.
static cdiff_status add_boxes(cd_subsample* self, cd_job* job, const cd_field_source* sources,
                              int count) {
  const int first = self->boxes;
  const size_t of_box = (size_t)self->components * self->box_samples;
  cdiff_status status = cd_report_progress(job);
  for (int box = first; status == CDIFF_OK && box < first + count; box++)
    status = fetch_box(self, job, sources, box);
  CD_TRY(cd_agree_on(job, status));
  CD_TRY(cd_reduce_over_image(job, cd_values_of_box(self, first, 0), count * of_box, CDIFF_SUM));
  for (int box = first; box < first + count; box++) {
    if (!has_content(self, box))
      continue;
    memmove(self->corners[self->boxes], self->corners[box], sizeof *self->corners);
    memmove(cd_values_of_box(self, self->boxes++, 0), cd_values_of_box(self, box, 0),
            of_box * sizeof(double));
  }
  return CDIFF_OK;
}

// Each batch of boxes is a pass over all chunks, so one pass first drops all that are constant.
static cdiff_status drop_constant_boxes(cd_subsample* self, cd_job* job,
                                        const cd_field_source* sources, int* count) {
  const cd_problem* problem = job->problem;
  const int entries = CD_RANGE_ENTRIES * self->components;
  double* const ranges = calloc((size_t)*count * entries, sizeof *ranges);
  if (!ranges)
    return cd_fail_host_memory(job->message, "a sample of the image");
  for (int i = 0; i < *count * self->components; i++) {
    const cd_field_source* source = &sources[i % self->components];
    const cd_view view = {source->content, problem->measured, problem->pieces,
                          .conversion = &source->conversion};
    const cd_box box = box_at(self, problem, self->corners[i / self->components]);
    cd_extrema extrema = cd_empty_extrema();
    if (cd_boxes_meet(&box, &view.box))
      cd_scan_on_host(&view, cd_box_intersect(box, view.box), 1, &extrema);
    memcpy(ranges + (size_t)i * CD_RANGE_ENTRIES, extrema.most, CD_RANGE_ENTRIES * sizeof *ranges);
  }
  const cdiff_status status =
      cd_reduce_over_image(job, ranges, (size_t)*count * entries, CDIFF_MAX);
  int kept = 0;
  for (int box = 0; box < *count; box++) {
    bool varies = false;
    for (int i = box * entries; i < (box + 1) * entries; i += CD_RANGE_ENTRIES)
      varies |= ranges[i + CD_GREATEST] > -ranges[i + CD_MINUS_LEAST];
    if (varies)
      memmove(self->corners[kept++], self->corners[box], sizeof *self->corners);
  }
  *count = kept;
  free(ranges);
  return status;
}

cdiff_status cd_take_subsample(cd_subsample* self, cd_job* job, const cd_field_source* sources,
                               int components) {
  *self = (cd_subsample){.components = components};
  choose_shapes(self, job->problem);
  const cd_chunks candidates = cut_candidates(self);
  const int64_t boxes =
      (int64_t)WANTED_BOXES * FULL_COMPONENTS / cd_max(components, FULL_COMPONENTS);
  const int wanted = (int)cd_min(cd_max(boxes, LEAST_BOXES), candidates.count);
  int tries = (int)cd_min(candidates.count, (int64_t)MOST_BATCHES * wanted);
  self->corners = calloc(tries, sizeof *self->corners);
  self->values = malloc(sizeof(double) * wanted * components * self->box_samples);
  CD_TRY(cd_agree_on_allocation(job, self->corners && self->values, "a sample of the image"));
  if (!self->corners || !self->values)
    return CDIFF_OUT_OF_MEMORY;

  list_corners(self, &candidates, tries, self->corners);
  if (job->problem->chunk)
    CD_TRY(drop_constant_boxes(self, job, sources, &tries));
  for (int tried = 0, count; tried < tries && self->boxes < wanted; tried += count) {
    count = (int)cd_min(tries - tried, wanted - self->boxes);
    memmove(self->corners[self->boxes], self->corners[tried], count * sizeof *self->corners);
    CD_TRY(add_boxes(self, job, sources, count));
  }
  return CDIFF_OK;
}

void cd_release_subsample(cd_subsample* self) {
  free(self->corners);
  free(self->values);
}

void cd_mix_box(const cd_subsample* self, int box, const double* weights, double to[CD_MOST_BOX]) {
  memset(to, 0, self->box_samples * sizeof *to);
  for (int component = 0; component < self->components; component++) {
    const double* const from = cd_values_of_box(self, box, component);
    for (int i = 0; weights[component] != 0 && i < self->box_samples; i++)
      to[i] += weights[component] * from[i];
  }
}
