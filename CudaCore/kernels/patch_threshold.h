// The first estimate: in the cosine transform of every patch, the coefficients that noise could
// have made are taken for noise.
#pragma once

#include "kernels/patch_sums.h"

// A GPU thread keeps a patch in registers, which needs constant indices. A CPU has a vector of
// patches, and loops.
#ifdef __CUDACC__
#define CD_UNROLL_ON_GPU CD_UNROLL
#else
#define CD_UNROLL_ON_GPU
#endif

typedef float cd_patches[CD_PATCH][CD_HEAVY_STRIP];

CD_FORMULA void cd_transform_patches(bool is_square, bool is_inverse, const cd_strip* strip,
                                     cd_patches patches) {
  const int side = cd_patch_side(is_square, 0);
  const real* const basis = strip->params->numbers.patch.basis;
  CD_UNROLL_ON_GPU
  for (int axis = 0; axis < 3 - is_square; axis++) {
    const int apart = axis == 0 ? 1 : axis == 1 ? side : side * side;
    CD_UNROLL_ON_GPU
    for (int line = 0; line < CD_PATCH / side; line++) {
      const int first = line % apart + line / apart * apart * side;
      CD_EACH(i, strip) {
        float given[8];
        CD_UNROLL
        for (int n = 0; n < side; n++)
          given[n] = patches[first + n * apart][i];
        CD_UNROLL
        for (int k = 0; k < side; k++) {
          float sum = 0;
          CD_UNROLL
          for (int n = 0; n < side; n++)
            sum = cd_fmaf((float)basis[is_inverse ? n * side + k : k * side + n], given[n], sum);
          patches[first + k * apart][i] = sum;
        }
      }
    }
  }
}

CD_FORMULA void cd_threshold_patches_of(bool is_square, const cd_strip* strip) {
  enum { MOST_WEIGHT = 2048 }; // of one of the 64 patches over a sample
  const cd_tile_args* on = &strip->params->on;
  const real* const noisy = cd_reals(strip, on->from);
  const real* const inverse_sigma = cd_reals(strip, on->with);
  const real* const limits = strip->params->numbers.patch.limits;
  const int centre = is_square ? 4 + 8 * 4 : 2 + 4 * 2 + 16 * 2;
  const real* const scale = inverse_sigma + cd_place_in_patch(is_square, on, centre);

  cd_patches patches; // in sigmas, from their first samples
  CD_UNROLL_ON_GPU
  for (int n = 0; n < CD_PATCH; n++) {
    const real* const values = noisy + cd_place_in_patch(is_square, on, n);
    CD_EACH(i, strip)
    patches[n][i] = (float)((values[CD_AT(i)] - noisy[CD_AT(i)]) * scale[CD_AT(i)]);
  }
  cd_transform_patches(is_square, false, strip, patches);

  // A patch counts for less the more noise it keeps, and for nothing if it has a wall.
  float kept[CD_HEAVY_STRIP], sigma[CD_HEAVY_STRIP];
  CD_EACH(i, strip) {
    kept[i] = isnan(patches[0][i]) ? INFINITY : (float)limits[0];
    patches[0][i] = 0;
  }
  CD_UNROLL_ON_GPU
  for (int n = 1; n < CD_PATCH; n++) {
    const float limit = (float)limits[n];
    CD_EACH(i, strip) {
      const bool is_signal = patches[n][i] * patches[n][i] > limit;
      kept[i] += is_signal ? limit : 0;
      patches[n][i] = is_signal ? 0 : patches[n][i];
    }
  }
  cd_transform_patches(is_square, true, strip, patches);

  int weights[CD_HEAVY_STRIP];
  CD_EACH(i, strip) {
    weights[i] = isinf(kept[i]) ? 0 : 1 + (int)((MOST_WEIGHT - 1) * (float)limits[0] / kept[i]);
    sigma[i] = (float)real_reciprocal(scale[CD_AT(i)]);
  }
  CD_UNROLL_ON_GPU
  for (int n = 0; n < CD_PATCH; n++) {
    const int64_t place = cd_place_in_patch(is_square, on, n);
    real_bits* const sums = cd_words(strip, on->to) + place;
    CD_EACH(i, strip)
    cd_add_estimate(sums + CD_AT(i), on->field_samples, weights[i],
                    patches[n][i] * sigma[i] * (float)inverse_sigma[place + CD_AT(i)]);
  }
}

// For the patches that start in the strip. `limits` are the squares of the thresholds, in sigmas.
CD_FORMULA void cd_threshold_patches(const cd_strip* strip) {
  CD_KNOWING(strip->params->on.patch.is_square, cd_threshold_patches_of, strip);
}
