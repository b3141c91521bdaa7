// The multigrid hierarchy in working memory: launches on its levels, and copies of its fields.
//
// All is collective. A rank that fails does no more work but still takes part, and all learn of it
// at the next reduction.
#pragma once

#include "runtime/hierarchy.h"

// Zero holds nothing.
typedef struct cd_levels {
  cd_job* job;
  cdiff_type real_type;
  cd_hierarchy hierarchy;
  cdiff_status status;
} cd_levels;

static inline const cd_level_data* cd_finest_data(const cd_levels* self, int subdomain) {
  return &self->hierarchy.levels->data[subdomain];
}

// Every field starts as 0. Close the levels whether or not this succeeds.
cdiff_status cd_open_levels(cd_levels* self, cd_job* job, cdiff_type real_type);
void cd_close_levels(cd_levels* self);

// Launches on this rank's parts of a level, within the launch's box unless that is empty.
void cd_launch_on_level(cd_levels* self, int level, cd_level_launch launch);

// The same on the finest level, reduced over all ranks. After a failure the result means nothing.
cd_reduction cd_reduce_on_finest(cd_levels* self, cd_level_launch launch);

// Gives all ranks the status, and returns whether that is good.
bool cd_agree_on_levels(cd_levels* self);

// Fills the halos of a field.
void cd_exchange(cd_levels* self, int level, cd_level_field field);

// A launch, after which the halos of its field `to` are filled.
static inline void cd_launch_and_exchange(cd_levels* self, int level, cd_level_launch launch) {
  cd_launch_on_level(self, level, launch);
  cd_exchange(self, level, launch.on.to);
}

// Copy a field of the finest level from and to the caller's arrays. Both leave its halos filled.
void cd_import_field(cd_levels* self, cd_level_field field, const cd_field_source* source);
void cd_export_field(cd_levels* self, cd_level_field field, const cd_field_source* result);

// ---- Not collective, and for one subdomain of the finest level ----------------------------------

// Launches on the launch's own box, which may reach into the margin.
void cd_launch_on_subdomain(cd_levels* self, int subdomain, cd_level_launch launch);

// Copies bytes between the host and the start of a field.
void cd_copy_bytes(cd_levels* self, int subdomain, cd_level_field field, cd_direction direction,
                   void* host, int64_t first, int64_t count);
