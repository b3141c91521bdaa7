// Even the quiet patches of a textured image hold detail, which would pass for correlated noise.
// Two things tell them apart. Detail varies from patch to patch, and its spectrum keeps rising
// towards the low frequencies, where that of noise levels off.
//
// The constants were chosen on photographs, scans and foams, under the kinds of noise that
// `Tools/benchmark quality` has and under noise that was blurred, sharpened, mixed or rounded.
#include "solvers/denoising/spectrum_fit.h"

#include "solvers/denoising/contexts.h"
#include "solvers/denoising/dense.h"

// The quiet patches' power, or about that of the quietest if it is much less. Those are few, so
// their ratio is averaged over neighbouring frequencies, but for the low ones, where it is steep.
static void take_quiet_power(cd_noise_spectrum* self, const cd_context_powers* powers) {
  const double tiny = 1e-20, by_chance = 1.35, width = 1.4 * self->reach;
  const double bias = 1.02; // the lesser of two estimates is a little low
  const double *quiet = powers->quiet[CD_QUIET], *quietest = powers->quiet[CD_QUIETEST];
  double logs[CD_PATCH];
  for (int k = 1; k < self->frequencies; k++)
    logs[k] = log((quietest[k] + tiny) / (quiet[k] + tiny));
  for (int k = 1; k < self->frequencies; k++) {
    double sum = 0, total = 0;
    for (int other = 1; other < self->frequencies; other++) {
      const double weight = exp(-cd_square_distance(self, k, other) / (2 * width * width));
      sum += weight * logs[other], total += weight;
    }
    const double smoothed =
        by_chance * quiet[k] * exp(self->bands[k] == CD_LOW ? logs[k] : sum / total);
    self->power[k] = bias * fmin(fmax(smoothed, quietest[k]), quiet[k]) + tiny;
  }
}

// The most that noise has at the low frequencies, if it goes on rising as it does under a blur.
static double low_bound(const cd_noise_spectrum* self) {
  const double high = cd_mean_in_band(self, self->power, CD_HIGH);
  const double middle = cd_mean_in_band(self, self->power, CD_MIDDLE);
  return isnan(middle) ? high : middle * pow(fmin(fmax(middle / high, 1), 30), 0.58);
}

// What the low band has above its bound is detail that is in every patch. That is taken to have the
// spectrum of what all patches have more than the quiet ones. What is left is no less than the
// bound in the low band, and than the highest band's power elsewhere.
static void subtract_texture(cd_noise_spectrum* self, const cd_context_powers* powers) {
  enum { ROUNDS = 4 };
  const double least_share = 0.4, most_amount = 1.5, by_chance = 1.08;
  const cd_noise_spectrum before = *self;
  double detail[CD_PATCH], amount = 0;
  for (int k = 1; k < self->frequencies; k++)
    detail[k] = fmax(powers->all[k] - powers->quiet[CD_QUIET][k], 1e-20);
  for (int round = 0; round < ROUNDS; round++) {
    const double excess = cd_mean_in_band(self, self->power, CD_LOW) - by_chance * low_bound(self);
    amount = fmin(amount + fmax(excess, 0) / cd_mean_in_band(self, detail, CD_LOW), most_amount);
    for (int k = 1; k < self->frequencies; k++)
      self->power[k] = fmax(before.power[k] - amount * detail[k],
                            self->bands[k] == CD_LOW ? 0 : least_share * before.power[k]);
  }
  const double white = cd_mean_in_band(self, self->power, CD_HIGHEST);
  const double bound = fmax(low_bound(self), white);
  for (int k = 1; k < self->frequencies; k++) {
    const double least = self->bands[k] == CD_LOW ? bound : white;
    self->power[k] = fmax(self->power[k], fmin(before.power[k], least));
  }
}

// From 0 to 1. In a fine foam or a dense texture no patch is flat, and all have about as much
// detail. They have the steep spectrum of edges. They also have two levels, so that no sample
// stands out as far as one of noise, or far too much at all low frequencies, where a slope has it
// at one.
static double doubt_flatness(const cd_noise_spectrum* self, const cd_patch_powers* powers) {
  double logs[CD_PATCH];
  for (int k = 1; k < self->frequencies; k++)
    logs[k] = log(self->power[k]);
  const double excess = exp(cd_mean_in_band(self, logs, CD_LOW)) / low_bound(self);
  return cd_ramp(self->fall, 5, 15) *
         fmax(cd_ramp(powers->usual_peak, 0.8, 0.6), cd_ramp(excess, 2.3, 4.6));
}

// Lowers the powers that are above a bound, by a share of their logarithms.
static void lower_towards(cd_noise_spectrum* self, double bound, double share) {
  for (int k = 1; k < self->frequencies; k++)
    self->power[k] *= self->power[k] > bound ? pow(bound / self->power[k], share) : 1;
}

// By the doubt, to the power of the highest band. The low band then keeps to its bound.
static void limit_power(cd_noise_spectrum* self) {
  lower_towards(self, cd_mean_in_band(self, self->power, CD_HIGHEST), self->doubt);
  const double most = low_bound(self);
  for (int k = 1; k < self->frequencies; k++)
    if (self->bands[k] == CD_LOW)
      self->power[k] = fmin(self->power[k], most);
}

// Stripes and lattices stand far above the usual power of every band. So does a scanner's banding,
// which is noise, but that has less power than the rest of the noise.
static void limit_peaks(cd_noise_spectrum* self) {
  const double most_ratio = 2;
  double greatest = 0;
  for (cd_band band = CD_LOW; band <= CD_HIGHEST; band++) {
    double powers[CD_PATCH];
    int count = 0;
    for (int k = 1; k < self->frequencies; k++)
      if (self->bands[k] == band)
        powers[count++] = self->power[k];
    greatest = count > 0 ? fmax(greatest, cd_quantile(powers, count, 0.5)) : greatest;
  }
  const double bound = most_ratio * greatest;
  double above = 0, below = 0;
  for (int k = 1; k < self->frequencies; k++)
    above += fmax(self->power[k] - bound, 0), below += fmin(self->power[k], bound);
  lower_towards(self, bound, cd_ramp(above / below, 0.4, 0.7));
}

// A patch's mean says nothing of the noise, so that follows the trend. No frequency is quite free
// of noise, which keeps the filters well conditioned.
static void complete(cd_noise_spectrum* self) {
  const double least_share = 0.005, greatest = fmax(cd_greatest_power(self), 1e-12);
  const double low = cd_mean_in_band(self, self->power, CD_LOW);
  const double rise = fmax(low / cd_mean_in_band(self, self->power, CD_MIDDLE), 1);
  self->power[0] = fmin(low * sqrt(rise), 2 * greatest);
  for (int k = 0; k < self->frequencies; k++)
    self->power[k] = fmax(self->power[k], least_share * greatest);
}

// Detail is in few frequencies. Chance takes a low quantile of means of n squares to this share of
// their variance (Wilson and Hilferty, 1931). It reorders the powers.
static double find_white_power(cd_context_powers* powers, int frequencies) {
  const double share = 0.3, deviations = 0.524, spread = 2.0 / (9 * powers->patches);
  const double by_chance = pow(1 - spread - deviations * sqrt(spread), 3);
  const double white = cd_quantile(powers->all + 1, frequencies - 1, share) / by_chance;
  return white > 0 ? white : 1;
}

void cd_fit_spectrum(cd_noise_spectrum* self, const cd_level_fit* fit) {
  cd_context_powers powers = cd_find_context_powers(self, fit);
  if (powers.are_few) {
    cd_make_white(self, find_white_power(&powers, self->frequencies));
    return;
  }
  const double low = cd_mean_in_band(self, powers.quiet[CD_QUIET], CD_LOW);
  const double highest = cd_mean_in_band(self, powers.quiet[CD_QUIET], CD_HIGHEST);
  self->fall = low / highest;
  self->finest_detail = 1 - highest / cd_mean_in_band(self, powers.all, CD_HIGHEST);
  take_quiet_power(self, &powers);
  subtract_texture(self, &powers);
  self->doubt = doubt_flatness(self, fit->powers);
  limit_power(self);
  limit_peaks(self);
  complete(self);
  self->texture = fmax(1 - cd_mean_in_band(self, self->power, CD_LOW) / low, 0);
}
