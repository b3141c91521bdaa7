#include "solvers/labels/table.h"

bool cd_add_label(cd_label_table* self, cd_label label) {
  const int known = cd_index_of_label(self, label.value);
  if (known >= 0) {
    self->labels.items[known].volume += label.volume;
    return true;
  }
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
    *cd_slot_of_label(self, self->labels.items[i].value) = i + 1;
  return self->slots;
}

cdiff_status cd_share_labels(cd_label_table* self, const cd_job* job) {
  const cdiff_team* comm = &job->problem->comm;
  cd_table table;
  cdiff_status status =
      cd_start_table(&table, comm, self->labels.count, sizeof(cd_label), job->message);
  cd_label* const labels = table.rows;
  if (status == CDIFF_OK) {
    for (int i = 0; i < self->labels.count; i++)
      labels[table.first + i] = self->labels.items[i];
    cd_complete_table(&table, comm, sizeof(cd_label));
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
