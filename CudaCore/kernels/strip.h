// What a tile kernel's formula sees: a strip of samples along x. A CPU vectorises the loops over
// it. A GPU thread unrolls them, and its samples lie a warp apart.
#pragma once

#include "kernels/faces.h"
#include "kernels/tile_launch.h"

#ifdef __CUDACC__
enum { CD_STRIP = 4, CD_HEAVY_STRIP = CD_STRIP, CD_APART = 32 };
#define CD_AT(i) ((i)*CD_APART) // from the strip's start
#else
// A strip of a heavy kernel takes as long as its slowest sample, so those are short.
enum { CD_STRIP = 128, CD_HEAVY_STRIP = 32, CD_APART = 1 };
#define CD_AT(i) (i)
#endif
#define CD_EACH_REDUCING(clauses, i, strip) CD_VECTOR_LOOP(clauses, i, (strip)->count, CD_STRIP)
#define CD_EACH(i, strip) CD_EACH_REDUCING(, i, strip)

// Calls formula(a constant that equals the flag, ...), so that its loops hold no test of it.
#define CD_KNOWING(flag, formula, ...)                                                             \
  ((flag) ? formula(true, __VA_ARGS__) : formula(false, __VA_ARGS__))

// Starts the definition of a formula name(strip). Its body sees `strip`, and `planar` as a
// constant.
#define CD_FORMULA_BY_DIMENSION(name)                                                              \
  CD_FORMULA void name##_in(bool planar, const cd_strip* strip);                                   \
  CD_FORMULA void name(const cd_strip* strip) {                                                    \
    CD_KNOWING(strip->params->on.grid.planar, name##_in, strip);                                   \
  }                                                                                                \
  CD_FORMULA void name##_in(bool planar, const cd_strip* strip)

typedef struct cd_tile_params {
  cd_tile_args on;
  CD_TILE_NUMBERS(real) numbers;
} cd_tile_params;

static inline cd_tile_params cd_make_tile_params(const cd_tile_launch* wide) {
  cd_tile_params narrow;
  narrow.on = wide->on;
  for (int i = 0; i < CD_MOST_TAPS; i++) {
    const double x = wide->numbers.all[i];
    narrow.numbers.all[i] = x == 0 ? 0 : x < 0 ? -cd_narrow_positive(-x) : cd_narrow_positive(x);
  }
  return narrow;
}

typedef struct cd_strip {
  const cd_tile_params* params;
  int at[3];     // its first sample
  int64_t start; // and where that lies in a field
  int count;
  double* found;
} cd_strip;

CD_FORMULA cd_strip cd_make_strip(const cd_tile_params* params, int x, int y, int z, int count,
                                  double* found) {
  const cd_grid* grid = &params->on.grid;
  const cd_strip strip = {
      params, {x, y, z}, z * grid->plane + (int64_t)y * grid->pitch + x, count, found};
  return strip;
}

// The strip's first sample in a field.
CD_FORMULA real* cd_reals(const cd_strip* strip, int field) {
  const cd_tile_args* on = &strip->params->on;
  return (real*)on->fields + (field * on->field_samples + strip->start);
}

// The same in a field of whole numbers.
CD_FORMULA real_bits* cd_words(const cd_strip* strip, int field) {
  return (real_bits*)cd_reals(strip, field);
}

CD_FORMULA int64_t cd_stride_along(const cd_grid* grid, int axis) {
  return axis == 0 ? 1 : axis == 1 ? grid->pitch : grid->plane;
}

CD_FORMULA void cd_note(const cd_strip* strip, int maximum, double value) {
  strip->found[maximum] = value > strip->found[maximum] ? value : strip->found[maximum];
}

CD_FORMULA void cd_note_place(const cd_strip* strip, int maximum, int i) {
  const cd_box* image = &strip->params->on.image;
  int64_t place = 0;
  CD_UNROLL
  for (int axis = 2; axis >= 0; axis--)
    place = place * cd_box_size(image, axis) + (image->high[axis] - 1 - strip->at[axis]);
  place += 1 - CD_AT(i);
  cd_note(strip, maximum, (double)place);
}

// ---- Windows ------------------------------------------------------------------------------------

// The offsets in memory to a sample's neighbours before and after it along each axis, which are the
// same for all of a windowed strip.
typedef struct cd_surroundings {
  int64_t steps[3][3];
  bool is_held;
} cd_surroundings;

CD_FORMULA cd_surroundings cd_surround(const cd_strip* strip) {
  const cd_grid* grid = &strip->params->on.grid;
  cd_surroundings around = {{{0}}, false};
  CD_FOR_AXES(axis, false) {
    const int at = strip->at[axis];
    around.steps[axis][0] = (cd_fold(grid, axis, at - 1) - at) * cd_stride_along(grid, axis);
    around.steps[axis][2] = (cd_fold(grid, axis, at + 1) - at) * cd_stride_along(grid, axis);
    around.is_held |= cd_is_held(grid, axis, at);
  }
  return around;
}

CD_FORMULA void cd_fill_window(cd_medium medium, const cd_surroundings* around, const real* value,
                               const real* resistance, cd_sample* window) {
  CD_UNROLL
  for (int n = 0; n < CD_WINDOW; n++) {
    const int64_t at =
        around->steps[0][n % 3] + around->steps[1][n / 3 % 3] + around->steps[2][n / 9];
    window[n].u = value[at];
    window[n].resistance = medium == CD_VARYING ? resistance[at] : 0;
  }
}

CD_FORMULA cd_real_coefficients cd_coefficients_of(const cd_strip* strip) {
  cd_real_coefficients coefficients;
  memcpy(&coefficients, &strip->params->numbers.step, sizeof coefficients);
  return coefficients;
}
