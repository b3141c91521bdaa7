// Even the flattest patches of a textured image hold detail, which would pass for correlated noise.
// Three things tell the two apart. Detail varies from patch to patch, its spectrum keeps rising
// towards the low frequencies, and its coefficients are not normal.
//
// The constants were chosen on the cases of `Tools/benchmark quality`, and on the same images with
// little or no noise.
#include "solvers/denoising/spectrum.h"

#include "solvers/denoising/dense.h"

enum { LEAST_PATCHES = 30 }; // fewer show no more than the noise's size

cd_noise_spectrum cd_white_spectrum(const int side[3]) {
  // A patch so small that it has no low frequency takes its lowest for that.
  const double lowest = 1 / (double)cd_max(cd_max(side[0], side[1]), side[2]);
  const double ends[] = {0, fmax(0.3, lowest), 0.49, 0.65, INFINITY}; // of the bands
  cd_noise_spectrum white = {.frequencies = side[0] * side[1] * side[2]};
  for (int k = 0; k < white.frequencies; k++) {
    const double frequency =
        hypot(hypot(cd_frequency_along(side, k, 0), cd_frequency_along(side, k, 1)),
              cd_frequency_along(side, k, 2));
    while (frequency > ends[white.bands[k]])
      white.bands[k]++;
    white.power[k] = 1;
  }
  return white;
}

double cd_mean_power(const cd_noise_spectrum* self) {
  double sum = 0;
  for (int k = 0; k < self->frequencies; k++)
    sum += self->power[k];
  return sum / self->frequencies;
}

// NaN if the band is empty.
static double mean_in(const cd_noise_spectrum* self, const double* values, cd_band band) {
  double sum = 0, count = 0;
  for (int k = 0; k < self->frequencies; k++)
    if (self->bands[k] == band)
      sum += values[k], count++;
  return sum / count;
}

// Of some patches' coefficients, over the level's root.
typedef struct moments {
  int count;
  double squares[CD_PATCH]; // their mean
  // For a normal distribution, the square of the mean size is 2 / pi of the mean square. Heavier
  // tails fall short of that by this share.
  double shortfall[CD_PATCH];
} moments;

// Of the patches that fit the level, and whose detail is in a range. In an image that was enlarged,
// the noise of each phase is normal by itself.
static moments find_moments(const cd_level_fit* fit, double least, double most) {
  enum { PHASES = 8 };
  const double worst_misfit = fit->powers->is_sparse ? INFINITY : 4;
  float sizes[PHASES][CD_PATCH] = {0}, squares[PHASES][CD_PATCH] = {0};
  int counts[PHASES] = {0};
  moments found = {0};
  CD_FOR_USABLE(i, fit->powers) {
    const cd_patch_power* patch = &fit->powers->patches[i];
    const cd_observation* seen = &fit->observations[i];
    const double ratio = seen->variance / seen->fitted;
    if (seen->detail <= least || seen->detail > most || fmax(ratio, 1 / ratio) > worst_misfit)
      continue;
    const float inverse = (float)(1 / sqrt(seen->fitted));
    for (int k = 0; k < CD_PATCH; k++) {
      const float size = inverse * fabsf(patch->cosines[k]);
      sizes[patch->phase][k] += size;
      squares[patch->phase][k] += size * size;
    }
    counts[patch->phase]++, found.count++;
  }
  for (int k = 0; found.count > 0 && k < CD_PATCH; k++) {
    double total = 0, of_sizes = 0; // both are sums of squares, and unbiased
    for (int phase = 0; phase < PHASES; phase++) {
      const double size = sizes[phase][k], square = squares[phase][k];
      total += square;
      of_sizes +=
          counts[phase] > 1 ? M_PI_2 * (size * size - square) / (counts[phase] - 1) : square;
    }
    found.squares[k] = total / found.count;
    found.shortfall[k] = total > 0 ? 1 - of_sizes / total : 0;
  }
  return found;
}

// ---- Telling detail from noise ------------------------------------------------------------------

// The most that noise has at the low frequencies, if it goes on rising as it does under a blur.
static double low_bound(const cd_noise_spectrum* self) {
  const double high = mean_in(self, self->power, CD_HIGH);
  const double middle = mean_in(self, self->power, CD_MIDDLE);
  return isnan(middle) ? high : 1.05 * middle * pow(fmin(fmax(middle / high, 1), 30), 0.4);
}

// What the next patches have more than the flattest is detail. Some of that is taken from the
// flattest: as much as brings their low frequencies down to the bound.
static void subtract_detail(cd_noise_spectrum* self, const moments* flattest, const moments* next) {
  const double chosen = 0.7; // of their power, in patches that were chosen for having least of it
  const double step = 0.05, least_share = 0.4;
  const int most_steps = next->count >= LEAST_PATCHES ? 30 : 0;
  int steps = 0;
  for (;; steps++) {
    for (int k = 0; k < self->frequencies; k++) {
      const double power = flattest->squares[k], detail = fmax(next->squares[k] - power, 0);
      self->power[k] =
          fmax(power - steps * step * detail, self->bands[k] == CD_LOW ? 0 : least_share * power);
    }
    if (steps == most_steps || mean_in(self, self->power, CD_LOW) <= chosen * low_bound(self))
      break;
  }
  const double bound = low_bound(self);
  for (int k = 0; k < self->frequencies; k++)
    if (self->bands[k] == CD_LOW)
      self->power[k] = steps > 0 ? bound : fmin(self->power[k] / chosen, bound);
}

// Lowers the powers that are above a limit towards it, by a share of their logarithms.
static void limit_power(cd_noise_spectrum* self, double limit, double share) {
  for (int k = 1; k < self->frequencies; k++)
    self->power[k] *= self->power[k] > limit ? pow(limit / self->power[k], share) : 1;
}

// In a fine foam no patch is flat. Even the flattest then have more at low frequencies than noise
// would, and most have two levels, so that no sample stands out from the rest as far as one of
// noise.
static double doubt_flatness(const cd_noise_spectrum* flattest, const cd_patch_powers* powers) {
  const double peak = powers->usual_peak;
  const double allowed = 0.3 + 1.3 * cd_ramp(peak, 0.5, 0.65) + 1.7 * cd_ramp(peak, 0.77, 0.82);
  return cd_ramp(mean_in(flattest, flattest->power, CD_LOW) / low_bound(flattest), allowed,
                 allowed + 0.3);
}

// Of any frequency. Among few patches, chance alone takes some far below the rest: a mean of n
// squares has this quantile (Wilson and Hilferty, 1931).
static double least_power(const cd_noise_spectrum* self, const moments* patches) {
  const double share = 0.03, deviations = 1.88, spread = 2.0 / (9 * patches->count);
  const double by_chance = pow(1 - spread - deviations * sqrt(spread), 3);
  double sorted[CD_PATCH];
  memcpy(sorted, patches->squares, sizeof sorted);
  const double least = cd_quantile(sorted + 1, self->frequencies - 1, share) / by_chance;
  return mean_in(self, self->power, CD_HIGHEST) *
         fmin(least / mean_in(self, patches->squares, CD_HIGHEST), 1);
}

// A band whose coefficients are not normal has no more noise than the frequencies above it. Nor has
// any, as far as no patch is flat. What compression leaves of noise is not normal either.
static void limit_to_normal(cd_noise_spectrum* self, const moments* patches) {
  const double sure = 0.05;
  // Shortfalls that noise has too.
  const double by_chance = fmax(0.013, 0.23 / sqrt(patches->count)), by_resampling = 0.06;
  const double* shortfall = patches->shortfall;
  const double of_middle = cd_ramp(mean_in(self, shortfall, CD_MIDDLE) - by_chance, 0, sure);
  const double allowed = 2 * by_chance + (1 - of_middle) * by_resampling;
  const double trust = 1 - self->compression;
  const double of_high =
      trust * fmax(cd_ramp(mean_in(self, shortfall, CD_HIGH) - allowed, 0, sure), self->doubt);
  const double least = least_power(self, patches);
  limit_power(self, mean_in(self, self->power, CD_HIGH), trust * of_middle);
  for (int k = 1; least > 0 && k < self->frequencies; k++)
    self->power[k] = pow(self->power[k], 1 - of_high) * pow(least, of_high);
}

// That limit is for whole bands, and a CT's noise lies far above it in some directions. Where
// detail differs widely between patches, a frequency that has one normal distribution in all of
// them holds noise. The frequencies below it have no less, and get back up to what they had before
// the limit.
static void restore_stationary(cd_noise_spectrum* self, const cd_noise_spectrum* before,
                               const moments* flattest, const cd_level_fit* fit) {
  const int* side = fit->powers->subsample->side;
  const moments all = find_moments(fit, 0, INFINITY);
  const double detail_differs = cd_ramp(
      mean_in(self, all.squares, CD_LOW) / mean_in(self, flattest->squares, CD_LOW), 2.1, 3.2);
  double least[CD_PATCH];
  for (int k = self->frequencies - 1; k > 0; k--) {
    const double shown = fmin(all.squares[k], flattest->squares[k]);
    const double share = detail_differs * cd_ramp(all.squares[k] / shown, 1.45, 1.2) *
                         cd_ramp(all.shortfall[k], 0.095, 0.045);
    least[k] = share > 0 ? pow(self->power[k], 1 - share) * pow(shown, share) : 0;
    for (int axis = 0, apart = 1; axis < 3; apart *= side[axis++])
      if (cd_coordinate(side, k, axis) + 1 < side[axis])
        least[k] = fmax(least[k], least[k + apart]);
    self->power[k] = fmax(self->power[k], fmin(least[k], before->power[k]));
  }
}

// A patch's mean says nothing of the noise, so that follows the trend. No frequency is quite free
// of noise, which keeps the filters well conditioned.
static void complete(cd_noise_spectrum* self) {
  const double least_share = 0.005;
  const double low = mean_in(self, self->power, CD_LOW);
  self->power[0] = low * sqrt(fmax(low / mean_in(self, self->power, CD_MIDDLE), 1));
  double greatest = 1e-12;
  for (int k = 1; k < self->frequencies; k++)
    greatest = fmax(greatest, self->power[k]);
  self->power[0] = fmin(self->power[0], 2 * greatest);
  for (int k = 0; k < self->frequencies; k++)
    self->power[k] = fmax(self->power[k], least_share * greatest);
}

void cd_fit_spectrum(cd_noise_spectrum* self, const cd_level_fit* fit) {
  const double share = fmin(fmax(0.12, (double)LEAST_PATCHES / fit->powers->usable), 0.75);
  const double flat =
      fmax(1.5 * CD_QUANTILE_OF(fit, detail, 0.05), CD_QUANTILE_OF(fit, detail, share));
  moments flattest = find_moments(fit, 0, fit->powers->is_sparse ? INFINITY : flat);
  if (flattest.count < LEAST_PATCHES || fit->powers->is_sparse) { // photons come one by one
    const double white = flattest.count < 10 * LEAST_PATCHES
                             ? mean_in(self, flattest.squares, CD_HIGH)
                             : cd_quantile(flattest.squares + 1, self->frequencies - 1, 0.3);
    for (int k = 0; k < self->frequencies; k++)
      self->power[k] = white > 0 ? white : 1;
    return;
  }
  const moments next = find_moments(fit, flat, 4 * flat);
  memcpy(self->power, flattest.squares, sizeof self->power);
  self->fall = mean_in(self, self->power, CD_LOW) / mean_in(self, self->power, CD_HIGHEST);
  self->doubt = fmax(self->doubt, doubt_flatness(self, fit->powers));
  subtract_detail(self, &flattest, &next);
  const cd_noise_spectrum before = *self;
  limit_to_normal(self, &flattest);
  restore_stationary(self, &before, &flattest, fit);
  complete(self);
}

// ---- The covariance -----------------------------------------------------------------------------

// The sums of a patch's covariance over all pairs of samples at each lag, along one axis.
static void sum_over_pairs(const int side[3], int axis, int apart, double values[CD_PATCH]) {
  const int count = side[0] * side[1] * side[2], length = side[axis];
  double given[CD_PATCH];
  memcpy(given, values, count * sizeof *given);
  memset(values, 0, count * sizeof *values);
  for (int lag = 0; lag < length; lag++)
    for (int k = 0; k < length; k++) {
      double sum = 0;
      for (int n = 0; n + lag < length; n++)
        sum += cd_cosine_basis(length, k, n) * cd_cosine_basis(length, k, n + lag);
      for (int i = 0; i < count; i++)
        values[i] += cd_coordinate(side, i, axis) == lag ? sum * given[i + (k - lag) * apart] : 0;
    }
}

static bool is_definite(const int side[3], const double covariance[CD_PATCH]) {
  const double margin = 1e-3;
  const int count = side[0] * side[1] * side[2];
  double matrix[CD_PATCH * CD_PATCH], solution[CD_PATCH] = {0};
  for (int row = 0; row < count; row++)
    for (int column = 0; column <= row; column++)
      matrix[row * count + column] =
          covariance[cd_lag_between(side, row, column)] * (row == column ? 1 - margin : 1);
  cd_solve_definite(matrix, solution, count);
  return !isnan(solution[0]);
}

// Dividing each sum by the count of its pairs is unbiased, and dividing it by the count of samples
// is sure to be definite. This goes from the first towards the second only as far as it must.
void cd_autocovariance(const double spectrum[CD_PATCH], const int side[3],
                       double covariance[CD_PATCH]) {
  enum { STEPS = 8 };
  double sums[CD_PATCH];
  memcpy(sums, spectrum, sizeof sums);
  for (int axis = 0, apart = 1; axis < 3; apart *= side[axis++])
    sum_over_pairs(side, axis, apart, sums);
  for (int step = STEPS; step >= 0; step--) {
    for (int lag = 0; lag < side[0] * side[1] * side[2]; lag++) {
      covariance[lag] = sums[lag];
      for (int axis = 0; axis < 3; axis++)
        covariance[lag] /= side[axis] - (double)step / STEPS * cd_coordinate(side, lag, axis);
    }
    if (is_definite(side, covariance))
      return;
  }
}
