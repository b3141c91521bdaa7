// The labels of an image, each with an index and a volume. Zero is an empty table.
#pragma once

#include "runtime/job.h"

typedef struct cd_label {
  double value, volume; // the latter in samples
} cd_label;

typedef struct cd_label_table {
  CD_LIST(cd_label) labels;
  int* slots; // a hash table of indices plus 1
  int bits;   // of its size
} cd_label_table;

// The label's own, or else the empty one that it would take. Labels are whole numbers.
static inline int* cd_slot_of_label(const cd_label_table* self, double label) {
  const uint64_t golden = 0x9e3779b97f4a7c15, last = (UINT64_C(1) << self->bits) - 1;
  uint64_t slot = (uint64_t)(int64_t)label * golden >> (64 - self->bits);
  while (self->slots[slot] && self->labels.items[self->slots[slot] - 1].value != label)
    slot = (slot + 1) & last;
  return &self->slots[slot];
}

// -1 if it is not there.
static inline int cd_index_of_label(const cd_label_table* self, double label) {
  return self->slots ? *cd_slot_of_label(self, label) - 1 : -1;
}

// Adds to a label's volume. False if memory is short.
bool cd_add_label(cd_label_table* self, cd_label label);

// Collective: gives every rank the labels of all, with their whole volumes, in one order.
cdiff_status cd_share_labels(cd_label_table* self, const cd_job* job);

void cd_release_label_table(cd_label_table* self);
