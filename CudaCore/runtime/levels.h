// The finest level of the multigrid hierarchy in working memory: launches on it, and copies of its
// fields. The coarse levels take their memory and their status from it.
//
// All is collective. A rank that fails does no more work but still takes part, and all learn of it
// at the next reduction.
#pragma once

#include "runtime/halo.h"

// Kernels count a level's samples along an axis in 32 bits, from the image's corner.
enum { CD_LONGEST_LEVEL = 2 * CDIFF_MAX_AXIS };

// What a solve keeps for each sample, besides its parent.
typedef struct cd_level_layout {
  cdiff_type real_type;
  cd_box domain;   // whose faces are the boundary; all that lies outside it is a wall
  int label_count; // 0 unless labels stand for the matrix
  bool has_labels, has[CD_LEVEL_FIELDS];
} cd_level_layout;

// Setting this back gives up the later blocks.
typedef struct cd_memory_taken {
  int blocks; // after that of the fields
  int64_t bytes;
} cd_memory_taken;

// Zero holds nothing.
typedef struct cd_levels {
  cd_job* job;
  cd_level_layout layout;
  cdiff_status status;
  cd_level_data* data; // for this rank's subdomains
  cd_halo halo;
  cd_medium_data medium;
  void* pairs; // of the labels
  cd_memory_taken taken;
  int64_t field_bytes; // of those

  // The memory of the direction and the scaled residual, which is free outside the iterations.
  char* scratch;
  int64_t scratch_bytes; // the first half is the direction's
} cd_levels;

// Every field starts as 0. Close the levels whether or not this succeeds.
cdiff_status cd_open_levels(cd_levels* self, cd_job* job, const cd_level_layout* layout);
void cd_close_levels(cd_levels* self);

// Goes on in a later job, whose back end has kept the memory.
cdiff_status cd_resume_levels(cd_levels* self, cd_job* job);

void cd_clear_scratch(cd_levels* self);

// Gives all ranks the status, and returns whether that is good.
bool cd_agree_on_levels(cd_levels* self);

// Launches on this rank's parts, within the launch's box unless that is empty.
void cd_launch_on_samples(cd_levels* self, cd_level_launch launch);

// The same, reduced over all ranks. After a failure the result means nothing.
cd_reduction cd_reduce_on_samples(cd_levels* self, cd_level_launch launch);

// The same on whole subdomains, with their margins.
void cd_launch_with_margins(cd_levels* self, cd_level_launch launch);

// Reduces what this rank found over all ranks.
cd_reduction cd_reduce_over_ranks(cd_levels* self, cd_reduction own);

// Fills the halos of a field. The two halves leave other ranks' values in the halo's buffers.
void cd_send_halos(cd_levels* self, cd_level_field field);
void cd_receive_halos(cd_levels* self, cd_level_field field);

static inline void cd_exchange(cd_levels* self, cd_level_field field) {
  cd_send_halos(self, field);
  cd_receive_halos(self, field);
}

// Copy a field from and to the caller's arrays. Both leave its halos filled.
void cd_import_field(cd_levels* self, cd_level_field field, const cd_field_source* source);
void cd_export_field(cd_levels* self, cd_level_field field, const cd_field_source* result);

// Exports the vectors that a launch writes to its array, which become three components of the flux.
// It overwrites the scratch memory.
void cd_export_flux(cd_levels* self, cd_level_launch launch, const cd_field_source* result);

// ---- Not collective -----------------------------------------------------------------------------

// Launches on the launch's own box, with the data of one of this rank's parts, or of none if NULL.
void cd_launch_on_box(cd_levels* self, const cd_part* part, cd_level_launch launch,
                      cd_reduction* reduction);

// More working memory, which lasts as long as the fields do. NULL after a failure.
char* cd_allocate_on_levels(cd_levels* self, int64_t bytes);

// Makes it a failure if memory on the host was short. Returns whether the status is good.
bool cd_require_memory(cd_levels* self, bool was_allocated);

void cd_copy_bytes(cd_levels* self, cd_direction direction, void* host, void* device,
                   int64_t bytes);
