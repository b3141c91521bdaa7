// How the ranks of one machine share its cores, its memory and its GPUs.
#pragma once

#include "backends/backend.h"
#include "platform/quota.h"

// What a rank tells the others of itself.
typedef struct cd_rank_resources {
  double machine;
  double output_bytes; // which it is about to fill
  cd_quota quotas[CD_QUOTAS];
  double gpu;
} cd_rank_resources;

// `threads` is what the caller asked for, or 0.
cd_node cd_share_node(const cd_rank_resources* resources, int ranks, int rank, int threads);

// This process's quotas, as they were last read. Zero holds none.
typedef struct cd_machine {
  cd_quota quotas[CD_QUOTAS];
  double fresh_until;
} cd_machine;

// Collective.
cdiff_status cd_find_node(cd_node* node, cd_machine* machine, const cd_execution_settings* settings,
                          const cdiff_team* comm, double output_bytes, cd_message* message);
