// What the noise is measured on: boxes that cover a small image, or come from all over a large one.
#pragma once

#include "kernels/patch.h"
#include "runtime/job.h"

// The shape of the patches that an image is filtered in. False if it has room for none.
bool cd_choose_patch(const cd_problem* problem, cd_patch_shape* shape);

enum { CD_MOST_BOX = 12 * 12 * 12 }; // samples

// It depends on the image alone, and not on its pieces. Zero holds nothing.
typedef struct cd_subsample {
  int64_t image_size[3];
  int side[3], stride[3]; // of the patches in a box; they are smaller if the image has no room
  int box_size[3], box_samples;
  int boxes, components;
  int64_t (*corners)[3];
  double* values; // as working memory has them, for each box and then for each component
} cd_subsample;

// Collective: gives every rank the subsample of these sources. It leaves out boxes that are
// constant, and so may have none. Release it whether or not this succeeds.
cdiff_status cd_take_subsample(cd_subsample* self, cd_job* job, const cd_field_source* sources,
                               int components);
void cd_release_subsample(cd_subsample* self);

static inline double* cd_values_of_box(const cd_subsample* self, int box, int component) {
  return self->values + ((size_t)box * self->components + component) * self->box_samples;
}

// The sum of a box's components under these weights.
void cd_mix_box(const cd_subsample* self, int box, const double* weights, double to[CD_MOST_BOX]);

// From a sample of a box to the next along an axis.
static inline int cd_step_in_box(const cd_subsample* self, int axis) {
  return axis == 0 ? 1 : axis == 1 ? self->box_size[0] : self->box_size[0] * self->box_size[1];
}

static inline int cd_patches_along(const cd_subsample* self, int axis) {
  return (self->box_size[axis] - self->side[axis]) / self->stride[axis] + 1;
}

static inline int cd_patches_in_box(const cd_subsample* self) {
  return cd_patches_along(self, 0) * cd_patches_along(self, 1) * cd_patches_along(self, 2);
}
