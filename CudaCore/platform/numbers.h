// Whole-number helpers and the sample types.
#pragma once

#include "cuda_diffusion.h"

#include <stdbool.h>

#ifdef __CUDACC__
#define CD_HOST_DEVICE __host__ __device__
#else
#define CD_HOST_DEVICE
#endif

#define CD_MIB ((int64_t)1 << 20)

static inline CD_HOST_DEVICE int64_t cd_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline CD_HOST_DEVICE int64_t cd_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline CD_HOST_DEVICE int64_t cd_clamp(int64_t value, int64_t low, int64_t high) {
  return cd_min(cd_max(value, low), high);
}

static inline CD_HOST_DEVICE int64_t cd_divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

static inline CD_HOST_DEVICE int64_t cd_round_up(int64_t a, int64_t multiple) {
  return cd_divide_up(a, multiple) * multiple;
}

// X(enumerator, C type, least value, greatest value)
#define CD_INTEGER_TYPES(X)                                                                        \
  X(CDIFF_INT8, int8_t, INT8_MIN, INT8_MAX)                                                        \
  X(CDIFF_UINT8, uint8_t, 0, UINT8_MAX)                                                            \
  X(CDIFF_INT16, int16_t, INT16_MIN, INT16_MAX)                                                    \
  X(CDIFF_UINT16, uint16_t, 0, UINT16_MAX)                                                         \
  X(CDIFF_INT32, int32_t, INT32_MIN, INT32_MAX)                                                    \
  X(CDIFF_UINT32, uint32_t, 0, UINT32_MAX)                                                         \
  X(CDIFF_INT64, int64_t, INT64_MIN, INT64_MAX)                                                    \
  X(CDIFF_UINT64, uint64_t, 0, UINT64_MAX)
#define CD_FLOAT_TYPES(X) X(CDIFF_FLOAT32, float, , ) X(CDIFF_FLOAT64, double, , )
#define CD_TYPES(X) CD_INTEGER_TYPES(X) CD_FLOAT_TYPES(X)

static inline CD_HOST_DEVICE int64_t cd_type_bytes(cdiff_type type) {
  switch (type) {
  case CDIFF_INT8:
  case CDIFF_UINT8: return 1;
  case CDIFF_INT16:
  case CDIFF_UINT16: return 2;
  case CDIFF_INT32:
  case CDIFF_UINT32:
  case CDIFF_FLOAT32: return 4;
  default: return 8;
  }
}

// A number that stands for some bytes, and that a double holds exactly, so that ranks can trade it.
static inline double cd_fingerprint(const void* bytes, size_t count) {
  uint64_t hash = 14695981039346656037U; // FNV-1a
  for (size_t i = 0; i < count; i++)
    hash = (hash ^ ((const unsigned char*)bytes)[i]) * 1099511628211U;
  return (double)(1 + (hash >> 12));
}
