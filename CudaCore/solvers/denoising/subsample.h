// What denoising is tuned on: all of a small image, or boxes from all over a large one.
#pragma once

#include "runtime/job.h"

enum { CD_SUBSAMPLE_SAMPLES = 1 << 20 }; // at most; that of a larger image has half as many

// The boxes follow each other along the image's last axis, each with a wall after it. An subsample
// depends on the image alone, not on its pieces. Zero holds nothing.
typedef struct cd_subsample {
  int64_t box_size[3]; // of each
  int64_t size[3];     // of all, with the walls
  int64_t samples;
  int components;
  double* values; // as working memory has them, one component after another
} cd_subsample;

// Collective: gives every rank the subsample of these sources, one for each component. It has no
// boxes if the image is flat. Free its values whether or not this succeeds.
cdiff_status cd_take_subsample(cd_subsample* subsample, const cd_job* job,
                               const cd_field_source* sources);

static inline int cd_last_axis(const int64_t size[3]) {
  return size[2] > 1 ? 2 : 0;
}

static inline int64_t cd_stride_in(const cd_subsample* subsample, int axis) {
  return axis == 0 ? 1 : axis == 1 ? subsample->size[0] : subsample->size[0] * subsample->size[1];
}
