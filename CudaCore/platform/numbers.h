// Whole-number helpers and the sample types.
#pragma once

#include "cuda_diffusion.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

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

// Converts a count of bytes or samples, capped so that a sum of a few cannot overflow.
static inline int64_t cd_cap_size(double size) {
  return (int64_t)fmin(size, 0x1p60);
}

// The power of two that takes a magnitude to between 1 and 2, as far as a double can; 1 for 0.
static inline double cd_power_to_normalise(double magnitude) {
  return magnitude > 0 ? ldexp(1, (int)cd_min(-ilogb(magnitude), 1000)) : 1;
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

// SplitMix64's increment, and its way to spread each bit of a word over all.
#define CD_GOLDEN_BITS UINT64_C(0x9E3779B97F4A7C15)

static inline uint64_t cd_mix(uint64_t word) {
  word = (word ^ word >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  word = (word ^ word >> 27) * UINT64_C(0x94D049BB133111EB);
  return word ^ word >> 31;
}

// Extends a hash with some numbers. All NaNs hash alike, and so do both zeros.
static inline uint64_t cd_hash_numbers(uint64_t hash, const double* numbers, size_t count) {
  uint64_t sum = 0;
  for (size_t i = 0; i < count; i++) {
    const double number = isnan(numbers[i]) ? HUGE_VAL : numbers[i] + 0;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    sum += cd_mix(cd_mix(hash + i * CD_GOLDEN_BITS) ^ bits);
  }
  return sum;
}

// FNV-1a, carried on over more bytes.
static inline uint64_t cd_hash(uint64_t hash, const void* bytes, size_t count) {
  for (size_t i = 0; i < count; i++)
    hash = (hash ^ ((const unsigned char*)bytes)[i]) * 1099511628211U;
  return hash;
}

// A hash of some bytes that a double holds exactly, so that ranks can exchange it.
static inline double cd_fingerprint(const void* bytes, size_t count) {
  return (double)(1 + (cd_hash(14695981039346656037U, bytes, count) >> 12));
}
