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
  void (*launch)(const cd_stage* stage, const cd_slab* slab, const cd_launch* launch,
                 cudaStream_t stream);
} cd_kernel;

// The marching kernel takes several steps a launch, and the thick window kernel shares faces among
// samples; each exists for some laws and in blocks of some sizes. The plain window kernel takes
// every law and block size. All give the same bits.
typedef cd_kernel cd_find_kernel(cd_law law, cd_medium medium, bool planar);

enum { CD_CONVOLUTION_THREADS = 128 };

typedef void cd_launch_convolution(const cd_convolution* convolution, const cd_slab* slab,
                                   cudaStream_t stream);

enum { CD_ACTION_THREADS = 256 };

// Merges its findings into `found`, as the bits of doubles.
typedef void cd_launch_action(const cd_action* action, unsigned long long* found,
                              cudaStream_t stream);

// The part of that for the verbs of links.
typedef void cd_launch_spread(const cd_action* action, cudaStream_t stream);

enum { CD_CHORE_BLOCKS = 4096 };

// Returns how many yields it writes, which is at most that.
typedef int cd_launch_chore(const cd_chore* chore, cd_yield* yields, cudaStream_t stream);

enum { CD_SURVEY_BLOCKS = 1024 };

// Writes two sums for each of CD_SURVEY_BLOCKS blocks.
typedef void cd_launch_survey(const cd_survey* survey, double* sums, cudaStream_t stream);

// A cd_tally that atomicMax can build: its entries are keys, which sort as their doubles do, and 0
// is none.
typedef struct cd_keyed_tally {
  unsigned long long most[CD_TALLY_ENTRIES];
} cd_keyed_tally;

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
typedef struct cd_conversion {
  cd_content content;
  cd_piece piece;
  cd_reading reading;
  cd_box box;            // from the piece's corner
  cd_array field;        // from the box's
  cd_keyed_tally* tally; // of the input, or the range of a result
} cd_conversion;

typedef void cd_launch_conversion(const cd_conversion* conversion, cudaStream_t stream);

cd_find_kernel cd_find_march_f32, cd_find_march_f64;
cd_find_kernel cd_find_thick_window_f32, cd_find_thick_window_f64;
cd_find_kernel cd_find_window_f32, cd_find_window_f64;
cd_find_kernel cd_find_term_f32, cd_find_term_f64;
cd_launch_convolution cd_launch_convolution_f32, cd_launch_convolution_f64;
cd_launch_chore cd_launch_chore_f32, cd_launch_chore_f64;
cd_launch_action cd_launch_action_f32, cd_launch_action_f64;
cd_launch_spread cd_launch_spread_f32, cd_launch_spread_f64;
cd_launch_survey cd_launch_survey_f32, cd_launch_survey_f64;
cd_launch_conversion cd_launch_import_f32, cd_launch_import_f64;
cd_launch_conversion cd_launch_export_f32, cd_launch_export_f64;
cd_launch_conversion cd_launch_tally_f64; // which needs no field

// The one for a real type.
#define CD_FOR_REAL(type, function) ((type) == CDIFF_FLOAT32 ? function##_f32 : function##_f64)
