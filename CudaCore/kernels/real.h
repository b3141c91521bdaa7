// The arithmetic of the models. A source that includes this is compiled once with CD_REAL_BITS = 32
// and once with 64, with contraction off: every fused multiply-add is written out.
#pragma once

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#if CD_REAL_BITS == 32
typedef float real;
typedef uint32_t real_bits;
typedef int32_t real_signed_bits;
#define REAL_MATH(function) function##f
#define REAL_LIMIT(name) FLT_##name
#else
typedef double real;
typedef uint64_t real_bits;
typedef int64_t real_signed_bits;
#define REAL_MATH(function) function
#define REAL_LIMIT(name) DBL_##name
#endif

#define CD_PASTE_NOW(a, b) a##b
#define CD_PASTE(a, b) CD_PASTE_NOW(a, b)
// name_f32 or name_f64
#define CD_REAL_NAME(name) CD_PASTE(name##_f, CD_REAL_BITS)

#define CD_PRAGMA(words) _Pragma(#words)

// Formulas take their stencil and medium as arguments, which are constants once they are inlined.
// CD_VECTOR_LOOP runs over i below `count`: a CPU vectorises it, with the given OpenMP clauses, and
// a GPU thread unrolls it to its constant bound `most`.
#ifdef __CUDACC__
#define CD_FORMULA static __device__ __forceinline__
#define CD_UNROLL _Pragma("unroll")
#define CD_VECTOR_LOOP(clauses, i, count, most)                                                    \
  CD_UNROLL                                                                                        \
  for (int i = 0; i < (most); i++)                                                                 \
    if (i < (count))
#else
#define CD_FORMULA static inline __attribute__((always_inline))
#define CD_UNROLL _Pragma("GCC unroll 32")
#define CD_VECTOR_LOOP(clauses, i, count, most)                                                    \
  CD_PRAGMA(omp simd clauses)                                                                      \
  for (int i = 0; i < (count); i++)
#endif

CD_FORMULA real real_abs(real x) {
  return REAL_MATH(fabs)(x);
}

#if defined(__CUDACC__) || defined(__FMA__) || defined(FP_FAST_FMA)
#define CD_FMA(function, a, b, c) function(a, b, c)
#else // emulating the single rounding would cost a hundred times as much
#define CD_FMA(function, a, b, c) ((a) * (b) + (c))
#endif

CD_FORMULA real real_fma(real a, real b, real c) {
  return CD_FMA(REAL_MATH(fma), a, b, c);
}

CD_FORMULA float cd_fmaf(float a, float b, float c) {
  return CD_FMA(fmaf, a, b, c);
}

#ifdef __CUDACC__
CD_FORMULA real real_min(real a, real b) {
  return REAL_MATH(fmin)(a, b);
}

CD_FORMULA real real_max(real a, real b) {
  return REAL_MATH(fmax)(a, b);
}
#else // fmin and fmax do not vectorise on x86
CD_FORMULA real real_min(real a, real b) {
  return a < b ? a : b;
}

CD_FORMULA real real_max(real a, real b) {
  return a > b ? a : b;
}
#endif

#if defined(__CUDACC__) && CD_REAL_BITS == 32

// One instruction of the special-function unit each, good to about 2 units in the last place.
#define CD_SPECIAL_FUNCTION(name, instruction)                                                     \
  CD_FORMULA real name(real x) {                                                                   \
    asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x));                                          \
    return x;                                                                                      \
  }
CD_SPECIAL_FUNCTION(real_reciprocal, "rcp")
CD_SPECIAL_FUNCTION(real_sqrt, "sqrt")
CD_SPECIAL_FUNCTION(real_reciprocal_sqrt, "rsqrt")
CD_SPECIAL_FUNCTION(real_exp2, "ex2")

#else

CD_FORMULA real real_reciprocal(real x) {
  return 1 / x;
}

CD_FORMULA real real_sqrt(real x) {
  return REAL_MATH(sqrt)(x);
}

CD_FORMULA real real_reciprocal_sqrt(real x) {
  return 1 / real_sqrt(x);
}

// 2^x for x <= 0. Unlike libm's, it vectorises, and a vector loop and its tail give the same bits.
CD_FORMULA real real_exp2(real x) {
  enum { FRACTION_BITS = REAL_LIMIT(MANT_DIG) - 1, BIAS = REAL_LIMIT(MAX_EXP) - 1 };
  enum { DEGREE = CD_REAL_BITS == 32 ? 6 : 12 };
  // Adding this rounds x to a whole number, and leaves its biased exponent in the lowest bits.
  const real rounder = (real)((real_bits)1 << FRACTION_BITS) + BIAS;
  x = real_max(x, -BIAS); // where the power of two below becomes 0
  const real rounded = x + rounder;
  const real rest = x - (rounded - rounder);

  real taylor[DEGREE + 1] = {1}; // of 2^rest; folded to constants
  CD_UNROLL
  for (int n = 1; n <= DEGREE; n++)
    taylor[n] = taylor[n - 1] * (real)(M_LN2 / n);
  real series = taylor[DEGREE];
  CD_UNROLL
  for (int n = DEGREE - 1; n >= 0; n--)
    series = real_fma(series, rest, taylor[n]);

  real_bits bits;
  real power;
  memcpy(&bits, &rounded, sizeof bits);
  bits <<= FRACTION_BITS;
  memcpy(&power, &bits, sizeof power);
  return series * power;
}

#endif

// exp(-rate * x), for rate * x >= 0
CD_FORMULA real real_decay(real rate, real x) {
  return real_exp2(rate * (real)-M_LOG2E * x);
}
