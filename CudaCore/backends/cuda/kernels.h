// The GPU's kernels as the C code sees them. Each function exists for float and for double.
#pragma once

#include "backends/cuda/tiling.h"

#include <cuda_runtime_api.h>

typedef struct cd_kernel {
  const void* function; // NULL if there is no such kernel
  cd_shape shape;
  void (*launch)(const cd_sweep* sweep, const cd_launch* launch, cudaStream_t stream);
} cd_kernel;

// The marching kernel takes several steps a launch, for some laws and in blocks of some sizes. The
// window kernel takes one, for every law and block size, and gives the same bits.
typedef cd_kernel cd_find_kernel(cd_law law, cd_medium medium, bool planar);

enum { CD_SURVEY_BLOCKS = 1024 };

// Writes two sums for each of CD_SURVEY_BLOCKS blocks.
typedef void cd_launch_survey(const cd_survey* survey, double* sums, cudaStream_t stream);

cd_find_kernel cd_find_march_f32, cd_find_march_f64;
cd_find_kernel cd_find_window_f32, cd_find_window_f64;
cd_launch_survey cd_launch_survey_f32, cd_launch_survey_f64;
