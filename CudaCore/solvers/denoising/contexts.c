#include "solvers/denoising/contexts.h"

// Bins are an eighth of an octave wide, and most lie below a context of 1.
enum { BINS = 256, BINS_IN_OCTAVE = 8, OCTAVES_BELOW = 24 };

typedef struct histogram {
  double squares[BINS], counts[BINS];
} histogram;

// A float's exponent and the first bits after it are nearly its logarithm.
static int bin_of(float context) {
  const int bits_after_bin = 20, exponent_of_1 = 127;
  int32_t bits;
  memcpy(&bits, &context, sizeof bits);
  const int bin = (bits >> bits_after_bin) - (exponent_of_1 - OCTAVES_BELOW) * BINS_IN_OCTAVE;
  return (int)cd_min(cd_max(bin, 0), BINS - 1);
}

static double mean_of_lowest(const histogram* self, double count) {
  double sum = 0, left = count;
  for (int bin = 0; bin < BINS && left > 0; left -= self->counts[bin++])
    sum += self->counts[bin] > 0 ? self->squares[bin] * fmin(left / self->counts[bin], 1) : 0;
  return sum / count;
}

// Resampling and compression make the noise itself vary between patches, at the frequencies that
// are high or have little of it. Those count for less.
static void weigh_frequencies(const cd_noise_spectrum* guess, double weights[CD_PATCH]) {
  const double least = 0.2 * cd_greatest_power(guess), steepness = 2 + 4 * guess->compression;
  for (int k = 1; k < guess->frequencies; k++)
    weights[k] = guess->bands[k] == CD_HIGHEST
                     ? 0
                     : pow(0.1 + sqrt(cd_square_distance(guess, k, 0)), -steepness) /
                           fmax(guess->power[k], least);
}

// Noise that is as guessed has a context of 1.
static void weigh_context(const cd_noise_spectrum* guess, const double* weights, int frequency,
                          float near[CD_PATCH]) {
  const double width = 2.5 * guess->reach;
  double given[CD_PATCH] = {0}, of_noise = 0;
  for (int k = 1; k < guess->frequencies; k++)
    if (k != frequency) {
      given[k] = weights[k] / (1 + cd_square_distance(guess, k, frequency) / (width * width));
      of_noise += given[k] * guess->power[k];
    }
  for (int k = 0; k < CD_PATCH; k++)
    near[k] = of_noise > 0 ? (float)(given[k] / of_noise) : 0;
}

// A patch with far less noise than its level, as where values were clipped, says nothing of the
// rest. An image looks sparse where it is clipped, so there a patch may have no such ties at all.
static bool shows_noise(const cd_level_fit* fit, int number) {
  const double worst_misfit = 3;
  const cd_observation* seen = &fit->observations[number];
  return worst_misfit * seen->variance > seen->fitted &&
         (!fit->powers->is_sparse || isfinite(fit->powers->patches[number].least_variance));
}

// Leaves 1 over each patch's level in the scratch, or 0 if it is left out. Returns how many are
// not.
static int invert_levels(const cd_level_fit* fit, bool takes_all) {
  int count = 0;
  for (int i = 0; i < fit->powers->count; i++) {
    const bool is_taken = fit->powers->patches[i].is_usable && (takes_all || shows_noise(fit, i));
    fit->powers->scratch[i] = is_taken ? 1 / fit->observations[i].fitted : 0;
    count += is_taken;
  }
  return count;
}

static void fill_histogram(const cd_patch_powers* powers, int frequency, const float near[CD_PATCH],
                           histogram* self) {
  for (int i = 0; i < powers->count; i++) {
    const double inverse = powers->scratch[i], coefficient = powers->patches[i].cosines[frequency];
    if (inverse == 0)
      continue;
    const int bin = bin_of((float)(inverse * cd_weighted_power(&powers->patches[i], near)));
    self->squares[bin] += inverse * coefficient * coefficient;
    self->counts[bin]++;
  }
}

cd_context_powers cd_find_context_powers(const cd_noise_spectrum* guess, const cd_level_fit* fit) {
  const int least_patches = 60; // fewer show no more than the noise's size
  // A small image needs greater shares, up to a point.
  static const struct {
    double usual, least_patches, most;
  } shares[CD_QUIET_SHARES] = {{0.025, 30, 0.3}, {0.2, 120, 1}};
  cd_context_powers found = {.patches = invert_levels(fit, false)};
  found.are_few = found.patches < least_patches;
  if (found.are_few)
    found.patches = invert_levels(fit, true);
  const double patches = found.patches;
  double weights[CD_PATCH];
  weigh_frequencies(guess, weights);
#pragma omp parallel for num_threads(fit->threads)
  for (int k = 1; k < guess->frequencies; k++) {
    float near[CD_PATCH];
    histogram sorted = {0};
    weigh_context(guess, weights, k, near);
    fill_histogram(fit->powers, k, near, &sorted);
    found.all[k] = mean_of_lowest(&sorted, patches);
    for (int n = 0; n < CD_QUIET_SHARES; n++) {
      const double wanted = fmax(shares[n].usual * patches, shares[n].least_patches);
      found.quiet[n][k] = mean_of_lowest(&sorted, fmin(wanted, shares[n].most * patches));
    }
  }
  return found;
}
