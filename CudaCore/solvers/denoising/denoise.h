// The two ways to take a known noise from the components of a model. Both are collective, write the
// output, and add to the report's count of hot pixels.
#pragma once

#include "solvers/denoising/model.h"

typedef struct cd_denoising {
  const cd_noise_model* model;
  cd_field_source* sources; // the model's, which a solver may amend
  double strength;
  bool removes_hot_pixels, removes_rician_bias;
} cd_denoising;

// By groups of similar patches, for an image that has room for those.
cdiff_status cd_denoise_by_patches(cd_job* job, const cd_denoising* denoising);

// By edge-enhancing diffusion, for a model of one component.
cdiff_status cd_denoise_by_diffusion(cd_job* job, const cd_denoising* denoising);

// The time of that at a strength of 1, and its lambda over the noise's variance.
typedef struct cd_smoothing {
  double time, lambda;
} cd_smoothing;
cd_smoothing cd_choose_smoothing(const cd_noise_model* model, int component,
                                 const cd_problem* problem);
