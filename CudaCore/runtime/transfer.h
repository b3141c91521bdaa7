// Copies between views of the caller's or the host's arrays and fields in working memory. They go
// in batches, with a chance to cancel after each. Nothing here is collective.
#pragma once

#include "runtime/field.h"

typedef CD_LIST(cd_view) cd_views;

typedef enum cd_direction { CD_UPLOAD, CD_DOWNLOAD } cd_direction;

// Copies that wait for their batch. The views must last until it is flushed.
typedef struct cd_transfer {
  const cd_job* job;
  bool skips_backend; // the host can address all that is copied
  int counts[2];      // by direction
  cd_box_copy copies[2][CD_MOST_COPIES];
} cd_transfer;

// Starts a transfer without clearing its large queues, since it may be one small copy.
void cd_start_transfer(cd_transfer* self, const cd_job* job);

// Queues copies of those samples of the views that lie within a box of the field.
cdiff_status cd_queue_copies(cd_transfer* self, cd_direction direction, const cd_field* field,
                             cd_box within, cd_views views);

cdiff_status cd_flush_transfer(cd_transfer* self);

// A whole transfer, after the kernels before it. A download is complete when this returns.
cdiff_status cd_copy_views(const cd_job* job, cd_direction direction, const cd_field* field,
                           cd_box within, cd_views views);

static inline cdiff_status cd_copy_one_view(const cd_job* job, cd_direction direction,
                                            const cd_field* field, cd_view view) {
  return cd_copy_views(job, direction, field, field->box, (cd_views){&view, .count = 1});
}

cdiff_status cd_transfer_bytes(const cd_job* job, cd_direction direction, void* host, void* device,
                               int64_t bytes);

// Copies all of a plain view's box out of an input, wherever that lies. It may take the job's
// working memory.
cdiff_status cd_fetch(const cd_job* job, const cd_view* from, const cd_view* to);

// Collective: makes the output a copy of the input.
cdiff_status cd_copy_components(cd_job* job, int first, int count);

static inline cdiff_status cd_copy_unchanged(cd_job* job) {
  return cd_copy_components(job, 0, job->problem->components);
}
