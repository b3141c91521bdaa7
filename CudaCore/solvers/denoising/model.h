// The noise of some components of an image, and the mixtures of them that are best denoised one by
// one.
#pragma once

#include "solvers/denoising/components.h"
#include "solvers/denoising/noise.h"

typedef struct cd_noise_model {
  int components;
  int side[3];    // of the patches that the spectra are of
  bool is_reused; // the context had measured this image
  const cd_field_source* sources;

  // These lie in one allocation of doubles, which the first owns.
  cd_noise* noise; // of each component
  cd_noise* mixed; // of each principal component
  cd_principal_components principal;
} cd_noise_model;

// Collective. `sigma` is in the array's units, and 0 if it is to be measured. Release the model
// whether or not this succeeds.
cdiff_status cd_find_noise_model(cd_noise_model* self, cd_job* job, cdiff_noise type, double sigma,
                                 const cd_field_source* sources, int components);
void cd_release_noise_model(cd_noise_model* self);
