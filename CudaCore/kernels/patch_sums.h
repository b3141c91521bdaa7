// Many patches estimate the noise of each sample, and it loses their weighted mean. The sums are
// whole numbers, so the order of the patches changes no bit.
//
// These kernels read the noisy values in `from` and 1 / sigma in `with`. The two fields from `to`
// on hold the sums of the weighted estimates and of the weights.
#pragma once

#include "kernels/strip.h"

// An estimate is a count of 1 / CD_QUANTA of the sample's sigma, of at most CD_MOST_SIGMAS. That
// leaves 17 bits for the sum of the weights.
enum { CD_QUANTA = 512, CD_MOST_SIGMAS = 16 };

// Rounds a number of less than 2^22, in a way that vectorises. A NaN gives the least.
CD_FORMULA int cd_round_within(float x, float limit) {
  const float rounder = 0x1.8p23F;
  x = x > -limit ? x : -limit;
  return (int)((x < limit ? x : limit) + rounder - rounder);
}

// On a CPU, the caller sees that no other thread is near.
CD_FORMULA void cd_add_estimate(real_bits* sums, int64_t field_samples, int weight, float sigmas) {
  const int amount = weight * cd_round_within(sigmas * CD_QUANTA, CD_MOST_SIGMAS * CD_QUANTA);
#ifdef __CUDACC__
  using Word = std::conditional_t<CD_REAL_BITS == 32, unsigned, unsigned long long>;
  atomicAdd((Word*)sums, (Word)amount);
  atomicAdd((Word*)sums + field_samples, (Word)weight);
#else
  sums[0] += (real_bits)amount;
  sums[field_samples] += (real_bits)weight;
#endif
}

// Writes the values less their noise to the field before the sums. A sample that no patch covers
// keeps what that field has.
CD_FORMULA void cd_subtract_noise(const cd_strip* strip) {
  const cd_tile_args* on = &strip->params->on;
  const real* const noisy = cd_reals(strip, on->from);
  const real* const inverse_sigma = cd_reals(strip, on->with);
  real* const result = cd_reals(strip, on->to - 1);
  const real_bits* const sums = cd_words(strip, on->to);
  const real_bits* const weights = cd_words(strip, on->to + 1);
  CD_EACH(i, strip) {
    const real weight = (real)(int)weights[CD_AT(i)];
    const real noise = (real)(int)sums[CD_AT(i)] / (weight * CD_QUANTA * inverse_sigma[CD_AT(i)]);
    result[CD_AT(i)] = weight > 0 ? noisy[CD_AT(i)] - noise : result[CD_AT(i)];
  }
}

// Where a patch's sample lies in a field, from its first.
CD_FORMULA int64_t cd_place_in_patch(bool is_square, const cd_tile_args* on, int sample) {
  const int side = cd_patch_side(is_square, 0);
  const int* axes = on->patch.axes;
  return sample % side * cd_stride_along(&on->grid, axes[0]) +
         sample / side % side * cd_stride_along(&on->grid, axes[1]) +
         sample / side / side * cd_stride_along(&on->grid, axes[2]);
}
