// Collective operations. Every rank must reach each one, so a rank never returns early on a failure
// of its own: each step that can fail goes through cd_agree first.
#pragma once

#include "platform/status.h"

#include <stdbool.h>

// A communicator of this rank alone.
cdiff_team cd_comm_self(void);

void cd_allreduce(const cdiff_team* comm, double* values, size_t count, cdiff_reduction reduction);

double cd_allreduce_max(const cdiff_team* comm, double value);

// Gives every rank the status and the message of the first rank that failed.
cdiff_status cd_agree(const cdiff_team* comm, cdiff_status status, cd_message* message);

// cd_agree on an allocation.
cdiff_status cd_agree_on_memory(const cdiff_team* comm, bool allocated, const char* purpose,
                                cd_message* message);

// Gives every rank the text of the first rank that has one.
void cd_share_text(const cdiff_team* comm, cd_message* text);

// The rows of all ranks, in their order. A row is a struct of doubles.
typedef struct cd_table {
  void* rows; // for the caller to free, whether or not it was gathered
  int count;
  int first; // of this rank's
} cd_table;

// Makes a table for all ranks, of which this one should fill `count` rows from `first` on.
cdiff_status cd_start_table(cd_table* table, const cdiff_team* comm, int count, size_t row_bytes,
                            cd_message* message);

// Gathers the rows that the other ranks filled.
void cd_complete_table(const cd_table* table, const cdiff_team* comm, size_t row_bytes);
