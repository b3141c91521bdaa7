#include "backends/staging/convert.h"

#include <string.h>

enum { BLOCK = 1024 }; // values converted at a time, on the stack

static void read_strided(cdiff_array from, int64_t first, int64_t stride, int64_t count,
                         double* to) {
#define READ(NAME, T, ...)                                                                         \
  case NAME:                                                                                       \
    for (int64_t i = 0; i < count; i++)                                                            \
      to[i] = (double)((const T*)from.data)[first + i * stride];                                   \
    break;
  switch (from.type) { CD_TYPES(READ) }
}

void cd_read_doubles(cdiff_array from, int64_t first, int64_t count, double* to) {
  read_strided(from, first, 1, count, to);
}

void cd_pass_through(const cdiff_image* image, int64_t first, int64_t stride, int64_t count) {
#define COPY(NAME, T, ...)                                                                         \
  case NAME:                                                                                       \
    for (int64_t i = first; i < first + count * stride; i += stride)                               \
      memcpy((T*)image->output + i, (const T*)image->input.data + i, sizeof(T));                   \
    return;
  if (image->output_type == image->input.type)
    switch (image->output_type) { CD_TYPES(COPY) }

  for (; count > 0; count -= BLOCK, first += BLOCK * stride) {
    const int64_t length = cd_min(count, BLOCK);
    double values[BLOCK];
    read_strided(image->input, first, stride, length, values);
#define WRITE(NAME, T, ...)                                                                        \
  case NAME:                                                                                       \
    for (int64_t i = 0; i < length; i++)                                                           \
      ((T*)image->output)[first + i * stride] = cd_to_##T(values[i]);                              \
    break;
    switch (image->output_type) { CD_TYPES(WRITE) }
  }
}

void cd_finite_range(cdiff_array array, int64_t count, int threads, double range[2]) {
  double least = 0, greatest = 0;
#pragma omp parallel for num_threads(threads) reduction(min : least) reduction(max : greatest)
  for (int64_t first = 0; first < count; first += BLOCK) {
    const int64_t length = cd_min(count - first, BLOCK);
    double values[BLOCK];
    cd_read_doubles(array, first, length, values);
#pragma omp simd reduction(min : least) reduction(max : greatest)
    for (int64_t i = 0; i < length; i++) {
      const double value = isfinite(values[i]) ? values[i] : 0;
      least = value < least ? value : least;
      greatest = value > greatest ? value : greatest;
    }
  }
  range[0] = least;
  range[1] = greatest;
}

double cd_stored_value(cdiff_type type, double x) {
#define STORE(NAME, T, ...)                                                                        \
  case NAME: return (double)cd_to_##T(x);
  switch (type) { CD_TYPES(STORE) }
  return x;
}
