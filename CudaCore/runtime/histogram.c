#include "runtime/histogram.h"

#include "runtime/transfer.h"

#include <stdlib.h>

enum { CHUNK_SAMPLES = 65536 }; // for one thread at a time; they stay in its cache

static void add(cd_histogram* self, double value, double count) {
  const int bins = (int)self->bins;
  int bin = 0;
  for (int past = bins; bin < past;) {
    const int middle = (bin + past) / 2;
    const bool is_below = self->values[middle] < value;
    bin = is_below ? middle + 1 : bin;
    past = is_below ? past : middle;
  }
  if (bin == bins || self->values[bin] != value) {
    if (bins == CDIFF_MAX_LABELS) {
      self->overflows = 1;
      return;
    }
    memmove(&self->values[bin + 1], &self->values[bin], (bins - bin) * sizeof value);
    memmove(&self->counts[bin + 1], &self->counts[bin], (bins - bin) * sizeof count);
    self->values[bin] = value;
    self->counts[bin] = 0;
    self->bins++;
  }
  self->counts[bin] += count;
}

cd_histogram cd_make_histogram(const double* values, int count) {
  cd_histogram self = {.least = INFINITY,
                       .greatest = -INFINITY,
                       .low = {INFINITY, INFINITY, INFINITY},
                       .high = {-INFINITY, -INFINITY, -INFINITY}};
  for (int i = 0; i < count; i++)
    add(&self, values[i], 0);
  return self;
}

static void merge(cd_histogram* self, const cd_histogram* other) {
  for (int bin = 0; bin < (int)other->bins; bin++)
    add(self, other->values[bin], other->counts[bin]);
  self->overflows += other->overflows;
  self->least = fmin(self->least, other->least);
  self->greatest = fmax(self->greatest, other->greatest);
  self->total += other->total;
  for (int axis = 0; axis < 3; axis++) {
    self->low[axis] = fmin(self->low[axis], other->low[axis]);
    self->high[axis] = fmax(self->high[axis], other->high[axis]);
  }
}

// Labels come in runs, so each run is looked up once.
static void count_row(cd_histogram* self, const double* values, cd_box row, bool has_known_bins) {
  const int64_t width = cd_box_size(&row, 0);
  int64_t first = width, last = 0;
  for (int64_t start = 0, end; start < width; start = end) {
    const double value = values[start];
    for (end = start + 1; end < width && values[end] == value;)
      end++;
    if (isnan(value))
      continue;
    if (has_known_bins || self->overflows == 0)
      add(self, value, (double)(end - start));
    self->least = value < self->least ? value : self->least;
    self->greatest = value > self->greatest ? value : self->greatest;
    self->total += (double)(end - start);
    first = cd_min(first, start);
    last = end;
  }
  row.high[0] = row.low[0] + last;
  row.low[0] += first;
  for (int axis = 0; axis < 3 && first < last; axis++) {
    self->low[axis] = fmin(self->low[axis], (double)row.low[axis]);
    self->high[axis] = fmax(self->high[axis], (double)row.high[axis]);
  }
}

static void count_view(cd_histogram* self, const cd_histogram* empty, const cd_view* view,
                       int threads) {
  const cd_chunks rows = cd_cut_by_shape(view->box, (int64_t[]){CHUNK_SAMPLES, 1, 1});
#pragma omp parallel num_threads(threads)
  {
    cd_histogram own = *empty;
#pragma omp for nowait
    for (int64_t i = 0; i < rows.count; i++) {
      const cd_box row = cd_chunk_of(&rows, i);
      count_row(&own, (double*)cd_array_at(view->plain, view->box.low, row.low, 0).data, row,
                empty->bins > 0);
    }
#pragma omp critical(cd_histogram)
    merge(self, &own);
  }
}

static cdiff_status count_own_parts(cd_histogram* self, const cd_job* job, cd_content content,
                                    cd_box box, double* buffer, int64_t buffer_samples) {
  const cd_problem* problem = job->problem;
  const cd_histogram empty = *self;
  const cd_field_source source = {content,
                                  {.no_data = job->stats.no_data, .walls = true, .scale = 1}};
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_view from = cd_view_of_part(problem, cd_own_part(problem, i), &source);
    const cd_chunks cut = cd_cut_by_samples(cd_box_intersect(from.box, box), buffer_samples);
    for (int64_t number = 0; number < cut.count; number++) {
      const cd_box chunk = cd_chunk_of(&cut, number);
      const cd_view to = cd_plain_view(chunk, cd_dense_array(buffer, CDIFF_FLOAT64, &chunk, 1));
      CD_TRY(cd_fetch(job, &from, &to));
      count_view(
          self, &empty, &to,
          (int)cd_min(job->node->threads, cd_divide_up(cd_box_samples(&chunk), CHUNK_SAMPLES)));
      CD_TRY(cd_report_progress(job));
    }
  }
  return CDIFF_OK;
}

cdiff_status cd_count_values(cd_histogram* histogram, const cd_job* job, cd_content content,
                             cd_box box) {
  const cdiff_team* comm = &job->problem->comm;
  const int64_t samples =
      (int64_t)fmin((double)CHUNK_SAMPLES * job->node->threads, cd_box_volume(&box));
  double* const buffer = malloc((samples + 1) * sizeof *buffer);
  cd_table table;
  cdiff_status status = cd_start_table(&table, comm, 1, sizeof *histogram, job->message);
  cd_histogram* const of_ranks = table.rows;
  if (status == CDIFF_OK) {
    of_ranks[table.first] = *histogram;
    status = cd_agree_on(
        job, buffer ? count_own_parts(&of_ranks[table.first], job, content, box, buffer, samples)
                    : cd_fail_host_memory(job->message, "counting the labels"));
  }
  if (status == CDIFF_OK)
    cd_complete_table(&table, comm, sizeof *histogram);
  for (int rank = 0; status == CDIFF_OK && rank < table.count; rank++)
    merge(histogram, &of_ranks[rank]);
  free(table.rows);
  free(buffer);
  return status;
}
