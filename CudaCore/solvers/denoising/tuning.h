// The settings of edge-enhancing diffusion that take most noise from an subsample.
#pragma once

#include "operators/enhancing.h"
#include "solvers/denoising/subsample.h"

// All are doubles, so that ranks can trade it. Values are as working memory has them.
typedef struct cd_tuning {
  double time, lambda;
  double noise[2]; // the least and the greatest sigma among the components
  double noise_grows, is_reused;
  double has_labels;   // the share of the components that look like labels
  double is_held_back; // by a few samples that would spread
} cd_tuning;

// On this rank alone, for the subsample of these sources. A `noise_level` of 0 is measured.
cdiff_status cd_tune(cd_tuning* tuning, const cd_job* job, const cd_enhancing_spec* model,
                     double noise_level, const cd_subsample* subsample,
                     const cd_field_source* sources);
