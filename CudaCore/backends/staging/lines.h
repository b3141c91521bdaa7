// Lines of the caller's samples, in any of its types. The rules for those samples are written once
// for the host and the GPU. They work on a line at a time and in double, so that one choice of type
// serves a loop, which the host vectorises and a GPU thread unrolls.
#pragma once

#include "backends/staging/view.h"
#include "kernels/real.h"

#ifdef __CUDACC__
enum { CD_LINE = 8 };
#define CD_WITH_STEP(step, loop) loop(step)
#define CD_LINE_FORMULA CD_FORMULA
#else
// Short enough that a few lines fit the first-level cache.
enum { CD_LINE = 512 };
// Gives the compiler a loop with a step that it knows, where that is 1.
#define CD_WITH_STEP(step, loop)                                                                   \
  if ((step) == 1) {                                                                               \
    loop(INT64_C(1))                                                                               \
  } else {                                                                                         \
    loop(step)                                                                                     \
  }
#define CD_LINE_FORMULA static inline
#endif
#define CD_ALONG_REDUCING(clauses, i, line) CD_VECTOR_LOOP(clauses, i, (line)->count, CD_LINE)
#define CD_ALONG(i, line) CD_ALONG_REDUCING(, i, line)

// At most CD_LINE samples along an axis, counted from an array's first sample.
typedef struct cd_line {
  int64_t at[3];
  int axis, count;
} cd_line;

CD_LINE_FORMULA char* cd_start_of(const cd_array* array, const cd_line* line, int component) {
  const int64_t corner[3] = {0, 0, 0};
  return array->data +
         cd_offset_in(array, corner, line->at, component) * cd_type_bytes(array->type);
}

// ---- Types --------------------------------------------------------------------------------------

// cd_to_int8_t and so on: round to nearest and clamp. NaN gives 0.
#define CD_TO_INTEGER(NAME, T, LEAST, GREATEST)                                                    \
  CD_FORMULA T cd_to_##T(double x) {                                                               \
    if (sizeof(T) == sizeof x && x >= (double)(GREATEST)) /* which is rounded up */                \
      return GREATEST;                                                                             \
    const double above = x > (double)(LEAST) ? x : isnan(x) ? 0 : (double)(LEAST);                 \
    return (T)rint(above < (double)(GREATEST) ? above : (double)(GREATEST));                       \
  }
#define CD_TO_FLOAT(NAME, T, ...)                                                                  \
  CD_FORMULA T cd_to_##T(double x) {                                                               \
    return (T)x;                                                                                   \
  }
CD_INTEGER_TYPES(CD_TO_INTEGER)
CD_FLOAT_TYPES(CD_TO_FLOAT)

CD_LINE_FORMULA void cd_read_line(const cd_array* array, int component, const cd_line* line,
                                  double* __restrict to) {
  const char* const start = cd_start_of(array, line, component);
  const int64_t step = array->stride[line->axis];
#define CD_READ_LOOP(STEP) CD_ALONG(i, line) to[i] = (double)from[i * (STEP)];
#define CD_READ(NAME, T, ...)                                                                      \
  case NAME: {                                                                                     \
    const T* const from = (const T*)start;                                                         \
    CD_WITH_STEP(step, CD_READ_LOOP)                                                               \
  } break;
  switch (array->type) { CD_TYPES(CD_READ) }
}

CD_LINE_FORMULA void cd_write_line(const cd_array* array, int component, const cd_line* line,
                                   const double* __restrict from) {
  char* const start = cd_start_of(array, line, component);
  const int64_t step = array->stride[line->axis];
#define CD_WRITE(NAME, T, ...)                                                                     \
  case NAME:                                                                                       \
    if (step == 1) {                                                                               \
      CD_ALONG(i, line)((T*)start)[i] = cd_to_##T(from[i]);                                        \
    } else {                                                                                       \
      CD_ALONG(i, line)((T*)start)[i * step] = cd_to_##T(from[i]);                                 \
    }                                                                                              \
    break;
  switch (array->type) { CD_TYPES(CD_WRITE) } // NOLINT(bugprone-branch-clone): the types differ
}
