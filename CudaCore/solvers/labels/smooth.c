// Three passes over the tiles: to list the labels, to find the samples that might take another, and
// to give them those.
#include "solvers/labels/smooth.h"

#include "operators/gaussian.h"
#include "platform/memory.h"
#include "runtime/normalization.h"
#include "solvers/labels/volumes.h"

typedef struct smoother {
  void* records; // for any list
  cd_label_table table;
  double runs[2]; // of equal samples in a row: all, and those of one sample
  cd_tile_launch find_rivals;
  cd_candidates candidates;
  cd_label_weight* weights;
  int next_batch; // to be relabelled; every pass visits the tiles in one order
} smoother;

static cdiff_status add_runs(void* data, const cd_tiles* tiles, cd_box box, const void* records,
                             int count) {
  (void)box;
  smoother* self = data;
  cd_message* message = tiles->job->message;
  for (int i = 0; i < count; i++) {
    const cd_label_run run = ((const cd_label_run*)records)[i];
    if (fabs(run.label) >= 0x1p53 || run.label != (double)(int64_t)run.label)
      return cd_fail(message, CDIFF_INVALID,
                     "The array holds %.9g, and labels must be whole numbers below 2^53. To "
                     "smooth values, use Cuda Diffusion.",
                     run.label);
    if (!cd_add_label(&self->table, (cd_label){run.label, (double)run.length}))
      return cd_fail_host_memory(message, "the labels");
    self->runs[0]++, self->runs[1] += run.length == 1;
  }
  return CDIFF_OK;
}

static cdiff_status list_labels(void* data, cd_tiles* tiles) {
  smoother* self = data;
  CD_TRY(cd_load_values(tiles));
  for (int part = 0; part < cd_count_owned_boxes(tiles); part++)
    CD_TRY(cd_list_records(tiles, &(cd_tile_launch){.on.kernel = CD_LIST_RUNS},
                           cd_owned_box(tiles, part), sizeof(cd_label_run), self->records, add_runs,
                           self));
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
  smoother* self = data;
  CD_TRY(cd_load_values(tiles));
  return cd_list_records(tiles, &self->find_rivals, tiles->tile.own, sizeof(cd_rivalry),
                         self->records, cd_add_candidates, &self->candidates);
}

// Puts them in the records, and returns their count.
static int list_changes(const smoother* self, const cd_batch_of_candidates* batch, int threads) {
  enum { PART = 4096 };
  int count = 0;
#pragma omp parallel for num_threads(threads)
  for (int first = 0; first < batch->count; first += PART) {
    cd_label_change changes[PART];
    int own = 0, start;
    for (int i = first; i < cd_min(first + PART, batch->count); i++) {
      const int chosen = cd_choose_label(&batch->items[i], self->weights);
      changes[own] = (cd_label_change){self->table.labels.items[chosen].value,
                                       batch->corner + batch->items[i].place};
      own += chosen != batch->items[i].label;
    }
#pragma omp atomic capture
    start = count += own;
    memcpy((cd_label_change*)self->records + (start - own), changes, own * sizeof *changes);
  }
  return count;
}

static cdiff_status relabel(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done, (void)steps;
  smoother* self = data;
  CD_TRY(cd_load_values(tiles));
  for (int64_t left = cd_box_samples(&tiles->tile.own); left > 0; self->next_batch++) {
    const cd_batch_of_candidates* batch = &self->candidates.batches.items[self->next_batch];
    CD_TRY(cd_change_labels(tiles, self->records,
                            list_changes(self, batch, tiles->job->node->threads)));
    left -= batch->samples;
  }
  return CDIFF_OK;
}

static cdiff_status run(smoother* self, cd_tiles* tiles, double tolerance) {
  const double blurring = 0.8; // about, of the time
  cd_job* job = tiles->job;
  self->records = cd_allocate_records(tiles);
  CD_TRY(cd_agree_on_allocation(job, self->records, "the labels"));
  CD_TRY(cd_for_each_tile(tiles, list_labels, self));
  CD_TRY(cd_share_labels(&self->table, job));
  CD_TRY(refuse_grey_scan(self, job));
  const size_t labels = job->report->labels_found = self->table.labels.count;
  self->weights = calloc(labels + 1, sizeof *self->weights);
  CD_TRY(cd_agree_on_allocation(job, self->weights, "the labels"));
  cd_start_phase(job, 0, blurring);
  cd_expect_tile_work(tiles, tiles->spec.step_cost);
  CD_TRY(cd_for_each_tile(tiles, find_candidates, self));
  cd_start_phase(job, blurring, 1);
  CD_TRY(cd_weigh_labels(self->weights, &self->candidates, job, tolerance));
  CD_TRY(cd_take_steps(tiles, relabel, self, 1));
  return cd_store_results(tiles, 0);
}

cdiff_status cd_solve_labels(cd_job* job, const double sigmas[3], double tolerance) {
  cd_field_source source = cd_plain_source(job, CD_INPUT_VALUES, 0);
  source.conversion.walls = job->stats.walls;
  cd_tile_spec spec = {
      job->problem->real_type, .fields = CD_LABEL_FIELDS, .values = 1,
      .sources = &source,      .most_steps = 1,           .step_cost = CD_FIND_RIVALS_COST};
  smoother self = {.find_rivals.on = {CD_FIND_RIVALS, .adds = isfinite(tolerance)},
                   .candidates.table = &self.table};
  for (int axis = 0; axis < 3; axis++) {
    const cd_taps taps = cd_gaussian_taps(sigmas[axis], false);
    memcpy(self.find_rivals.numbers.label_taps[axis], taps.at, taps.count * sizeof *taps.at);
    spec.margin[axis] = self.find_rivals.on.reach[axis] = taps.count - 1;
    cd_ask_for_overlap(job, axis, (double)spec.margin[axis]);
  }
  cd_tiles tiles;
  cdiff_status status = cd_open_tiles(&tiles, job, &spec);
  if (status == CDIFF_OK)
    status = run(&self, &tiles, tolerance);
  cd_close_tiles(&tiles);
  cd_host_free(self.records);
  cd_release_candidates(&self.candidates);
  cd_release_label_table(&self.table);
  free(self.weights);
  return status;
}
