#include "solvers/labels/table.h"

// The label's own, or else the empty one that it would take. Labels are whole numbers.
static int* find_slot(const cd_label_table* self, double label) {
  const uint64_t golden = 0x9e3779b97f4a7c15, last = (UINT64_C(1) << self->bits) - 1;
  uint64_t slot = (uint64_t)(int64_t)label * golden >> (64 - self->bits);
  while (self->slots[slot] && self->labels.items[self->slots[slot] - 1] != label)
    slot = (slot + 1) & last;
  return &self->slots[slot];
}

int cd_index_of_label(const cd_label_table* self, double label) {
  return self->slots && !isnan(label) ? *find_slot(self, label) - 1 : -1;
}

bool cd_add_label(cd_label_table* self, double label) {
  if (cd_index_of_label(self, label) >= 0)
    return true;
  if (!CD_APPEND(&self->labels, label))
    return false;
  int first = self->labels.count - 1;
  if (4 * (int64_t)self->labels.count > INT64_C(1) << self->bits) {
    free(self->slots);
    self->bits += 2;
    self->slots = calloc((size_t)1 << self->bits, sizeof *self->slots);
    first = 0;
  }
  for (int i = first; self->slots && i < self->labels.count; i++)
    *find_slot(self, self->labels.items[i]) = i + 1;
  return self->slots;
}

static int compare_labels(const void* first, const void* second) {
  const double a = *(const double*)first, b = *(const double*)second;
  return (a > b) - (a < b);
}

cdiff_status cd_share_labels(cd_label_table* self, const cd_job* job) {
  const cdiff_team* comm = &job->problem->comm;
  cd_table table;
  cdiff_status status =
      cd_start_table(&table, comm, self->labels.count, sizeof(double), job->message);
  double* const labels = table.rows;
  if (status == CDIFF_OK) {
    for (int i = 0; i < self->labels.count; i++)
      labels[table.first + i] = self->labels.items[i];
    cd_complete_table(&table, comm, sizeof(double));
    qsort(labels, table.count, sizeof *labels, compare_labels);
    cd_release_label_table(self);
    bool has_memory = true;
    for (int i = 0; has_memory && i < table.count; i++)
      has_memory = cd_add_label(self, labels[i]);
    status = cd_agree_on_allocation(job, has_memory, "the labels");
  }
  free(table.rows);
  return status;
}

void cd_release_label_table(cd_label_table* self) {
  free(self->labels.items);
  free(self->slots);
  memset(self, 0, sizeof *self);
}
