// The GPU's kernels as the C code sees them. Each function exists for float and for double.
#pragma once

#include "backends/cuda/launch_config.h"
#include "backends/staging/view.h"

#include <cuda_runtime_api.h>
#include <string.h>

// A kernel that works in tiles.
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

enum { CD_CONVOLUTION_THREADS = 128 };

typedef void cd_launch_convolution(const cd_convolution* convolution, const cd_slab* slab,
                                   cudaStream_t stream);

enum { CD_BLOCK_THREADS = 256 };

// Merges its findings into `found`, as the bits of doubles.
typedef void cd_launch_tile(const cd_tile_launch* params, unsigned long long* found,
                            cudaStream_t stream);

// The part of that for the kernels of links.
typedef void cd_launch_scatter(const cd_tile_launch* params, cudaStream_t stream);

enum { CD_REDUCTION_BLOCKS = 4096 };

// Returns how many yields it writes, which is at most that.
typedef int cd_launch_level(const cd_level_launch* params, cd_reduction* reductions,
                            cudaStream_t stream);

enum { CD_SUM_BLOCKS = 1024 };

// Writes two sums for each of CD_SUM_BLOCKS blocks.
typedef void cd_launch_sum(const cd_sum_launch* sum, double* sums, cudaStream_t stream);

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

cd_find_kernel cd_find_march_f32, cd_find_march_f64;
cd_find_kernel cd_find_thick_window_f32, cd_find_thick_window_f64;
cd_find_kernel cd_find_window_f32, cd_find_window_f64;
cd_find_kernel cd_find_term_f32, cd_find_term_f64;
cd_launch_convolution cd_launch_convolution_f32, cd_launch_convolution_f64;
cd_launch_level cd_launch_level_f32, cd_launch_level_f64;
cd_launch_tile cd_launch_tile_f32, cd_launch_tile_f64;
cd_launch_scatter cd_launch_scatter_f32, cd_launch_scatter_f64;
cd_launch_sum cd_launch_sum_f32, cd_launch_sum_f64;
cd_launch_convert cd_launch_import_f32, cd_launch_import_f64;
cd_launch_convert cd_launch_export_f32, cd_launch_export_f64;
cd_launch_convert cd_launch_scan_f64; // which needs no field

// The one for a real type.
#define CD_FOR_REAL(type, function) ((type) == CDIFF_FLOAT32 ? function##_f32 : function##_f64)
