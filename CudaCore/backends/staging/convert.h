// Conversions between the sample types that do not depend on the type of the arithmetic.
#pragma once

#include "platform/numbers.h"

#include <math.h>

// cd_to_int8_t and so on: round to nearest and clamp. NaN gives 0.
#define CD_TO_INTEGER(NAME, T, LEAST, GREATEST)                                                    \
  static inline T cd_to_##T(double x) {                                                            \
    if (x >= (double)(GREATEST))                                                                   \
      return GREATEST;                                                                             \
    return x > (double)(LEAST) ? (T)rint(x) : isnan(x) ? 0 : (LEAST);                              \
  }
#define CD_TO_FLOAT(NAME, T, ...)                                                                  \
  static inline T cd_to_##T(double x) {                                                            \
    return (T)x;                                                                                   \
  }
CD_INTEGER_TYPES(CD_TO_INTEGER)
CD_FLOAT_TYPES(CD_TO_FLOAT)

// Reads `count` consecutive values from index `first` on.
void cd_read_doubles(cdiff_array from, int64_t first, int64_t count, double* to);

// Gives output values [first, first + count * stride) the input's, exactly if the types are equal.
void cd_pass_through(const cdiff_image* image, int64_t first, int64_t stride, int64_t count);

// The least and the greatest finite value of an array, and 0.
void cd_finite_range(cdiff_array array, int64_t count, int threads, double range[2]);

// The value that a type stores for x.
double cd_stored_value(cdiff_type type, double x);
