// The labels of an image, each with an index. Zero is an empty table.
#pragma once

#include "runtime/job.h"

typedef struct cd_label_table {
  CD_LIST(double) labels;
  int* slots; // a hash table of indices plus 1
  int bits;   // of its size
} cd_label_table;

// -1 if it is not there, as NaN never is.
int cd_index_of_label(const cd_label_table* self, double label);

// False if memory is short.
bool cd_add_label(cd_label_table* self, double label);

// Collective: gives every rank the labels of all, in ascending order.
cdiff_status cd_share_labels(cd_label_table* self, const cd_job* job);

void cd_release_label_table(cd_label_table* self);
