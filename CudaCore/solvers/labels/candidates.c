#include "solvers/labels/candidates.h"

#include <float.h>

typedef struct strongest {
  int rivals[CD_RIVALS];
  float strengths[CD_RIVALS], own;
  bool is_owned;
} strongest;

typedef struct present {
  int label;
  cd_box box; // around its samples
} present;

// One thread's memory. Boxes are in the tile's grid.
typedef struct workspace {
  cd_label_blur* blur;
  const cd_tiles* tiles;
  cd_box box, padded;
  int* labels;              // of the padded box, and -1 in walls
  float* blurred[2];        // the passes' results, in turn
  strongest* samples;       // of the box
  CD_LIST(present) present; // in the padded box
  int* entries;             // for each label, its place in that list plus 1
} workspace;

static int64_t index_in(const cd_box* box, int64_t x, int64_t y, int64_t z) {
  return x - box->low[0] +
         cd_box_size(box, 0) * (y - box->low[1] + cd_box_size(box, 1) * (z - box->low[2]));
}

#define FOR_ROWS(y, z, box)                                                                        \
  for (int64_t z = (box).low[2]; (z) < (box).high[2]; (z)++)                                       \
    for (int64_t y = (box).low[1]; (y) < (box).high[1]; (y)++)

static cd_box widen(const cd_label_blur* blur, cd_box box) {
  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] -= blur->taps[axis].count - 1;
    box.high[axis] += blur->taps[axis].count - 1;
  }
  return box;
}

// ---- Reading a box ------------------------------------------------------------------------------

// A tile's halo is cut short only by the image's ends, which are mirrors.
static int64_t mirror(const workspace* self, int axis, int64_t at) {
  const int64_t size = self->tiles->tile.grid.size[axis];
  while (at < 0 || at >= size)
    at = at < 0 ? -1 - at : 2 * size - 1 - at;
  return at;
}

static bool note_run(workspace* self, int label, cd_box run) {
  int* const entry = &self->entries[label];
  if (*entry > 0 && self->present.items) {
    cd_box* const around = &self->present.items[*entry - 1].box;
    *around = cd_box_enclose(*around, run);
    return true;
  }
  *entry = self->present.count + 1;
  return CD_APPEND(&self->present, (present){label, run});
}

static bool read_labels(workspace* self) {
  const cd_box padded = self->padded;
  while (self->present.count > 0)
    self->entries[self->present.items[--self->present.count].label] = 0;
  int* next = self->labels;
  FOR_ROWS(y, z, padded) {
    const char* const row = cd_row_of_tile(self->tiles, mirror(self, 1, y), mirror(self, 2, z));
    for (int64_t start = padded.low[0], x = start; x < padded.high[0]; start = x) {
      const double value = cd_label_in_row(self->tiles, row, mirror(self, 0, x));
      const int label = cd_index_of_label(self->blur->table, value);
      do
        *next++ = label;
      while (++x < padded.high[0] &&
             cd_label_in_row(self->tiles, row, mirror(self, 0, x)) == value);
      if (label >= 0 && !note_run(self, label, (cd_box){{start, y, z}, {x, y + 1, z + 1}}))
        return false;
    }
  }
  return true;
}

// A subdomain's box may hold samples that other ranks own.
static void count_owned(const workspace* self, bool marks) {
  const cd_problem* problem = self->tiles->job->problem;
  const cd_subdomain* subdomain = cd_own_subdomain(problem, self->tiles->tile.subdomain);
  for (int i = subdomain->first_part; i < subdomain->last_part; i++) {
    const cd_box part = problem->decomposition.parts.items[i].box;
    const cd_box owned =
        cd_box_intersect(cd_box_relative(part, self->tiles->tile.box.low), self->box);
    const int64_t width = cd_box_size(&owned, 0);
    FOR_ROWS(y, z, owned) {
      const int* const labels = self->labels + index_in(&self->padded, owned.low[0], y, z);
      for (int64_t start = 0, x = 0; x < width; start = x) {
        while (++x < width && labels[x] == labels[start]) {
        }
        if (labels[start] >= 0) {
#pragma omp atomic
          self->blur->volumes[labels[start]] += (double)(x - start);
        }
      }
      for (int64_t x = 0; marks && x < width; x++)
        self->samples[index_in(&self->box, owned.low[0], y, z) + x].is_owned = true;
    }
  }
}

// ---- Blurring -----------------------------------------------------------------------------------

// Of values that are 0 outside their box. Every sum has one order, however the image is cut.
static void blur_along(const cd_taps* taps, int axis, const cd_box* given, const float* from,
                       const cd_box* wanted, float* to) {
  memset(to, 0, cd_box_samples(wanted) * sizeof *to);
  FOR_ROWS(y, z, *wanted) {
    for (int k = 1 - taps->count; k < taps->count; k++) {
      const int64_t dx = axis == 0 ? k : 0,
                    at[3] = {0, axis == 1 ? y + k : y, axis == 2 ? z + k : z};
      if (axis > 0 && (at[axis] < given->low[axis] || at[axis] >= given->high[axis]))
        continue;
      const int64_t first = cd_max(wanted->low[0], given->low[0] - dx);
      const int64_t count = cd_min(wanted->high[0], given->high[0] - dx) - first;
      const int64_t source = index_in(given, first + dx, at[1], at[2]);
      const int64_t target = index_in(wanted, first, y, z);
      const float tap = (float)taps->at[abs(k)];
#pragma omp simd
      for (int64_t x = 0; x < count; x++)
        to[target + x] += tap * from[source + x];
    }
  }
}

// Labels come in ascending order, so the least wins a tie.
static void offer(strongest* sample, int label, float strength) {
  for (int rank = CD_RIVALS - 1; rank >= 0 && strength > sample->strengths[rank]; rank--) {
    if (rank + 1 < CD_RIVALS) {
      sample->rivals[rank + 1] = sample->rivals[rank];
      sample->strengths[rank + 1] = sample->strengths[rank];
    }
    sample->rivals[rank] = label;
    sample->strengths[rank] = strength;
  }
}

static void blur_label(const workspace* self, const present* of) {
  const cd_box reached = cd_box_intersect(widen(self->blur, of->box), self->box);
  cd_box box = of->box;
  float* next = self->blurred[0];
  FOR_ROWS(y, z, box) {
    const int* const labels = self->labels + index_in(&self->padded, box.low[0], y, z);
    for (int64_t x = 0; x < box.high[0] - box.low[0]; x++)
      *next++ = (float)(labels[x] == of->label);
  }
  for (int axis = 0; axis < 3; axis++) {
    const cd_box given = box;
    box.low[axis] = reached.low[axis], box.high[axis] = reached.high[axis];
    blur_along(&self->blur->taps[axis], axis, &given, self->blurred[axis % 2], &box,
               self->blurred[1 - axis % 2]);
  }
  next = self->blurred[1];
  FOR_ROWS(y, z, box) {
    const int* const labels = self->labels + index_in(&self->padded, box.low[0], y, z);
    strongest* const samples = self->samples + index_in(&self->box, box.low[0], y, z);
    for (int64_t x = 0; x < box.high[0] - box.low[0]; x++, next++)
      if (labels[x] == of->label)
        samples[x].own = *next;
      else
        offer(&samples[x], of->label, *next);
  }
}

// ---- Candidates ---------------------------------------------------------------------------------

static bool list_candidates(const workspace* self, cd_box_of_candidates* found) {
  CD_LIST(cd_candidate) list = {0};
  bool has_memory = true;
  unsigned place = 0;
  FOR_ROWS(y, z, self->box) {
    const int* const labels = self->labels + index_in(&self->padded, self->box.low[0], y, z);
    for (int64_t x = 0; x < self->box.high[0] - self->box.low[0]; x++, place++) {
      const strongest* sample = &self->samples[place];
      if (labels[x] < 0 || sample->strengths[0] <= self->blur->least_ratio * sample->own)
        continue;
      cd_candidate candidate = {place, sample->is_owned, .label = labels[x]};
      for (int rank = 0; rank < CD_RIVALS; rank++) {
        const float ratio = sample->strengths[rank] / sample->own;
        candidate.rivals[rank] = sample->rivals[rank];
        candidate.leads[rank] = ratio > 0 ? logf(ratio) : -FLT_MAX;
      }
      has_memory &= CD_APPEND(&list, candidate);
    }
  }
  found->items = list.items, found->count = list.count;
  return has_memory;
}

static int compare_present(const void* first, const void* second) {
  return ((const present*)first)->label - ((const present*)second)->label;
}

static bool visit_box(workspace* self, cd_box_of_candidates* found) {
  self->box = cd_box_relative(found->box, self->tiles->tile.box.low);
  self->padded = widen(self->blur, self->box);
  if (!read_labels(self))
    return false;
  const bool has_border = self->present.count > 1;
  if (has_border)
    memset(self->samples, 0, cd_box_samples(&self->box) * sizeof *self->samples);
  count_owned(self, has_border);
  if (!has_border)
    return true;
  qsort(self->present.items, self->present.count, sizeof(present), compare_present);
  for (int i = 0; i < self->present.count; i++)
    blur_label(self, &self->present.items[i]);
  return list_candidates(self, found);
}

static bool visit_boxes(cd_label_blur* blur, const cd_tiles* tiles, int first, int last,
                        const int64_t shape[3]) {
  const cd_box box = {.high = {shape[0], shape[1], shape[2]}}, padded = widen(blur, box);
  const size_t samples = cd_box_samples(&padded) + 1;
  bool has_memory = true;
#pragma omp parallel num_threads(tiles->job->node->threads) reduction(&& : has_memory)
  {
    workspace self = {blur,
                      tiles,
                      .labels = malloc(samples * sizeof(int)),
                      .blurred = {malloc(samples * sizeof(float)), malloc(samples * sizeof(float))},
                      .samples = malloc((cd_box_samples(&box) + 1) * sizeof(strongest)),
                      .entries = calloc(blur->table->labels.count + (size_t)1, sizeof(int))};
    has_memory = self.labels && self.blurred[0] && self.blurred[1] && self.samples && self.entries;
#pragma omp for schedule(dynamic)
    for (int i = first; i < last; i++)
      has_memory = has_memory && visit_box(&self, &blur->boxes.items[i]);
    free(self.labels), free(self.blurred[0]), free(self.blurred[1]), free(self.samples);
    free(self.entries), free(self.present.items);
  }
  return has_memory;
}

cdiff_status cd_find_candidates(cd_label_blur* self, cd_tiles* tiles) {
  const int64_t least_side = 32, boxes_a_thread = 16; // between two chances to cancel
  const cd_tile* tile = &tiles->tile;
  const int64_t back[3] = {-tile->box.low[0], -tile->box.low[1], -tile->box.low[2]};
  int64_t shape[3];
  for (int axis = 0; axis < 3; axis++)
    shape[axis] = cd_min(cd_max(least_side << (axis == 0), 2 * (int64_t)self->taps[axis].count),
                         cd_box_size(&tile->own, axis));
  const cd_chunks cut = cd_cut_by_shape(cd_box_relative(tile->own, back), shape);
  for (int64_t number = 0; number < cut.count;) {
    const int first = self->boxes.count;
    const int64_t last = cd_min(cut.count, number + boxes_a_thread * tiles->job->node->threads);
    double samples = 0;
    bool has_memory = true;
    for (; number < last; number++) {
      const cd_box box = cd_chunk_of(&cut, number);
      has_memory &= CD_APPEND(&self->boxes, (cd_box_of_candidates){.box = box});
      samples += cd_box_volume(&box);
    }
    if (!has_memory || !visit_boxes(self, tiles, first, self->boxes.count, shape))
      return cd_fail_host_memory(tiles->job->message, "the borders of the labels");
    CD_TRY(cd_count_work(tiles->job, samples * tiles->spec.step_cost));
  }
  return CDIFF_OK;
}

void cd_release_candidates(cd_label_blur* self) {
  for (int i = 0; i < self->boxes.count; i++)
    free(self->boxes.items[i].items);
  free(self->boxes.items);
  free(self->volumes);
}
