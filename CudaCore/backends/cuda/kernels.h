// The GPU's kernels as the C code sees them. Each function exists for float and for double.
#pragma once

#include "backends/cuda/launch_config.h"
#include "backends/staging/view.h"

#include <cuda_runtime_api.h>
#include <string.h>

// Declares name_f32 and name_f64, of which CD_FOR_REAL chooses one.
#define CD_DECLARE_FOR_REALS(result, name, ...)                                                    \
  result name##_f32(__VA_ARGS__), name##_f64(__VA_ARGS__)
#define CD_FOR_REAL(type, name) ((type) == CDIFF_FLOAT32 ? name##_f32 : name##_f64)

// A stencil's kernel, whose block size and tiles the host chooses.
typedef struct cd_kernel {
  const void* function; // NULL if there is no such kernel
  cd_shape shape;
  void (*launch)(const cd_stage* stage, const cd_slab* slab, const cd_launch_config* launch,
                 cudaStream_t stream);
} cd_kernel;

// The marching kernel takes several steps a launch, and the thick window kernel shares faces among
// samples; each exists for some stencils and in blocks of some sizes. The plain window kernel takes
// every stencil and block size. All give the same bits.
typedef cd_kernel cd_find_kernel(cd_stencil stencil, cd_medium medium, bool planar);

cd_find_kernel cd_find_march_f32, cd_find_march_f64;
cd_find_kernel cd_find_thick_window_f32, cd_find_thick_window_f64;
cd_find_kernel cd_find_window_f32, cd_find_window_f64;
cd_find_kernel cd_find_term_f32, cd_find_term_f64;

// The marching kernel for CD_STEP_CONDUCTION. Its slab's sides are the inverse capacities and the
// heating rates.
cd_find_kernel cd_find_conduction_march_f32, cd_find_conduction_march_f64;

// The threads in a block of a convolution, and of the kernels after it.
enum { CD_CONVOLUTION_THREADS = 128, CD_BLOCK_THREADS = 256 };

CD_DECLARE_FOR_REALS(void, cd_launch_convolution, const cd_convolution*, const cd_slab*,
                     cudaStream_t);

// Merges its maxima into `found`, as the bits of doubles. It hands links, groups of patches and
// labels on to the next three.
CD_DECLARE_FOR_REALS(void, cd_launch_tile, const cd_tile_launch*, unsigned long long* found,
                     cudaStream_t);
CD_DECLARE_FOR_REALS(void, cd_launch_scatter, const cd_tile_launch*, cudaStream_t);
CD_DECLARE_FOR_REALS(void, cd_launch_groups, const cd_tile_launch*, cudaStream_t);
CD_DECLARE_FOR_REALS(void, cd_launch_rivals, const cd_tile_launch*, cudaStream_t);

// The first makes whole waves on an H100's 132 multiprocessors.
enum { CD_REDUCTION_BLOCKS = 3960, CD_SUM_BLOCKS = 1024 };

// Writes one reduction a block, and returns their count, which is at most CD_REDUCTION_BLOCKS.
CD_DECLARE_FOR_REALS(int, cd_launch_level, const cd_level_launch*, cd_reduction*, cudaStream_t);

// Writes two sums for each of CD_SUM_BLOCKS blocks.
CD_DECLARE_FOR_REALS(void, cd_launch_sum, const cd_sum_launch*, double* sums, cudaStream_t);

// A cd_extrema that atomicMax can build: its entries are keys, which sort as their doubles do, and
// 0 is none.
typedef struct cd_keyed_extrema {
  unsigned long long most[CD_EXTREMA_ENTRIES];
} cd_keyed_extrema;

static inline CD_HOST_DEVICE unsigned long long cd_key_of(double value) {
  unsigned long long bits;
  memcpy(&bits, &value, sizeof bits);
  return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

static inline double cd_value_of_key(unsigned long long key) {
  const unsigned long long bits = key >> 63 ? key & ~(1ULL << 63) : ~key;
  double value;
  memcpy(&value, &bits, sizeof value);
  return key == 0 ? -HUGE_VAL : value;
}

// A view of arrays in device memory, with all that it points to.
typedef struct cd_convert_args {
  cd_content content;
  cd_piece piece;
  cd_conversion conversion;
  cd_box box;                // from the piece's corner
  cd_array field;            // from the box's
  cd_keyed_extrema* extrema; // of the input, or the range of a result
} cd_convert_args;

typedef void cd_launch_convert(const cd_convert_args* conversion, cudaStream_t stream);

cd_launch_convert cd_launch_import_f32, cd_launch_import_f64;
cd_launch_convert cd_launch_export_f32, cd_launch_export_f64;
cd_launch_convert cd_launch_scan_f64; // which needs no field
