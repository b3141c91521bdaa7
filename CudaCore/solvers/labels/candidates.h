// The samples that might take another label, as the host keeps them.
#pragma once

#include "solvers/labels/records.h"
#include "solvers/labels/table.h"

// A cd_rivalry whose labels go by their indices.
typedef struct cd_candidate {
  unsigned place : 31;   // in the field, from its batch's corner
  unsigned is_owned : 1; // so this rank counts it
  int label, rivals[CD_RIVALS];
  float leads[CD_RIVALS];
} cd_candidate;

typedef struct cd_batch_of_candidates {
  int64_t samples, corner; // of its box, and where that starts in the field
  cd_candidate* items;
  int count;
} cd_batch_of_candidates;

typedef struct cd_candidates {
  const cd_label_table* table;
  CD_LIST(cd_batch_of_candidates) batches;
} cd_candidates;

// Adds a batch of rivalries to a cd_candidates.
cd_take_records cd_add_candidates;

void cd_release_candidates(cd_candidates* self);
