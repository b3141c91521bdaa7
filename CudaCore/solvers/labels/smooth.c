// Three passes over the tiles: to list the labels, to find the samples that might take another, and
// to give them those.
#include "solvers/labels/smooth.h"

#include "runtime/normalization.h"
#include "solvers/labels/volumes.h"

typedef struct smoother {
  cd_label_table table;
  double runs[2]; // of equal samples in a row: all, and those of one sample
  cd_label_blur blur;
  cd_label_weight* weights;
  int next_box; // to be relabelled; every pass visits the tiles in one order
} smoother;

static cdiff_status list_labels(void* data, cd_tiles* tiles) {
  smoother* self = data;
  cd_message* message = tiles->job->message;
  const cd_box box = cd_whole_tile(tiles);
  CD_TRY(cd_load_values(tiles));
  for (int64_t number = 0; number < box.high[1] * box.high[2]; number++) {
    const char* const row = cd_row_of_tile(tiles, number % box.high[1], number / box.high[1]);
    for (int64_t start = 0, x = 0; x < box.high[0]; start = x) {
      const double label = cd_label_in_row(tiles, row, x);
      while (++x < box.high[0] && cd_label_in_row(tiles, row, x) == label) {
      }
      if (isnan(label))
        continue;
      if (label != rint(label) || fabs(label) >= 0x1p53)
        return cd_fail(message, CDIFF_INVALID,
                       "The array holds %.9g, and labels must be whole numbers below 2^53. To "
                       "smooth values, use Cuda Diffusion.",
                       label);
      if (!cd_add_label(&self->table, label))
        return cd_fail_host_memory(message, "the labels");
      self->runs[0]++, self->runs[1] += x - start == 1;
    }
  }
  return CDIFF_OK;
}

// Each of the values of a large grey scan would be blurred over all of it.
static cdiff_status refuse_grey_scan(smoother* self, const cd_job* job) {
  const double most_labels = 256, most_lone_samples = 1 << 21;
  cd_allreduce(&job->problem->comm, self->runs, 2, CDIFF_SUM);
  if (self->table.labels.count <= most_labels ||
      self->runs[1] <= fmax(most_lone_samples, self->runs[0] / 2))
    return CDIFF_OK;
  return cd_fail(job->message, CDIFF_INVALID,
                 "The array has %d values, most of them in lone samples, so it is no segmentation. "
                 "To smooth values, use Cuda Diffusion.",
                 self->table.labels.count);
}

static cdiff_status find_candidates(void* data, cd_tiles* tiles) {
  CD_TRY(cd_load_values(tiles));
  return cd_find_candidates(&((smoother*)data)->blur, tiles);
}

static void relabel_box(const smoother* self, const cd_tiles* tiles,
                        const cd_box_of_candidates* found) {
  const cd_box box = cd_box_relative(found->box, tiles->tile.box.low);
  const int64_t width = box.high[0] - box.low[0], height = box.high[1] - box.low[1];
  for (const cd_candidate* each = found->items; each != found->items + found->count; each++) {
    const int chosen = cd_choose_label(each, self->weights);
    if (chosen == each->label)
      continue;
    const int64_t x = box.low[0] + each->place % width, number = each->place / width;
    char* const row =
        cd_row_of_tile(tiles, box.low[1] + number % height, box.low[2] + number / height);
    if (tiles->spec.real_type == CDIFF_FLOAT32)
      ((float*)row)[x] = (float)self->table.labels.items[chosen];
    else
      ((double*)row)[x] = self->table.labels.items[chosen];
  }
}

static cdiff_status relabel(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done, (void)steps;
  smoother* self = data;
  CD_TRY(cd_load_values(tiles));
  const cd_box_of_candidates* boxes = self->blur.boxes.items;
  const int first = self->next_box;
  for (int64_t left = cd_box_samples(&tiles->tile.own); left > 0; self->next_box++)
    left -= cd_box_samples(&boxes[self->next_box].box);
#pragma omp parallel for num_threads(tiles->job->node->threads) schedule(dynamic, 8)
  for (int i = first; i < self->next_box; i++)
    relabel_box(self, tiles, &boxes[i]);
  return CDIFF_OK;
}

static cdiff_status run(smoother* self, cd_tiles* tiles, double tolerance) {
  const double blurring = 0.8; // about, of the time
  cd_job* job = tiles->job;
  CD_TRY(cd_for_each_tile(tiles, list_labels, self));
  CD_TRY(cd_share_labels(&self->table, job));
  CD_TRY(refuse_grey_scan(self, job));
  const size_t labels = job->report->labels_found = self->table.labels.count;
  self->blur.volumes = calloc(labels + 1, sizeof *self->blur.volumes);
  self->weights = calloc(labels + 1, sizeof *self->weights);
  CD_TRY(cd_agree_on_allocation(job, self->blur.volumes && self->weights, "the labels"));
  cd_start_phase(job, 0, blurring);
  cd_expect_tile_work(tiles, tiles->spec.step_cost);
  CD_TRY(cd_for_each_tile(tiles, find_candidates, self));
  cd_allreduce(&job->problem->comm, self->blur.volumes, labels, CDIFF_SUM);
  cd_start_phase(job, blurring, 1);
  CD_TRY(cd_weigh_labels(self->weights, &self->blur, job, tolerance));
  CD_TRY(cd_take_steps(tiles, relabel, self, 1));
  return cd_store_results(tiles, 0);
}

cdiff_status cd_solve_labels(cd_job* job, const double sigmas[3], double tolerance) {
  const float within_reach = 0.1F; // of a bias: weaker rivals seldom win
  cd_field_source source = cd_plain_source(job, CD_INPUT_VALUES, 0);
  source.conversion.walls = job->stats.walls;
  cd_tile_spec spec = {job->problem->real_type, .fields = 1,     .values = 1,
                       .sources = &source,      .most_steps = 1, .step_cost = 100};
  smoother self = {.blur = {&self.table, .least_ratio = isinf(tolerance) ? 1 : within_reach}};
  for (int axis = 0; axis < 3; axis++) {
    self.blur.taps[axis] = cd_gaussian_taps(sigmas[axis], false);
    spec.margin[axis] = self.blur.taps[axis].count - 1;
    cd_ask_for_overlap(job, axis, (double)spec.margin[axis]);
  }
  cd_tiles tiles;
  cdiff_status status = cd_open_tiles(&tiles, job, &spec);
  if (status == CDIFF_OK)
    status = run(&self, &tiles, tolerance);
  cd_close_tiles(&tiles);
  cd_release_candidates(&self.blur);
  cd_release_label_table(&self.table);
  free(self.weights);
  return status;
}
