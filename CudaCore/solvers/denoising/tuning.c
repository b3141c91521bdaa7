#include "solvers/denoising/tuning.h"

enum { TIMES = 87 }; // that are tried, up to 7
static const double shortest = 0.002, ratio = 1.1;

// At which linear diffusion damps a frequency.
static double rate_of(const int side[3], const cd_metric* metric, int frequency) {
  double rate = 0;
  for (int axis = 0; axis < 3; axis++)
    rate += cd_face_weight(metric, axis) *
            (2 - 2 * cos(M_PI * cd_frequency_along(side, frequency, axis)));
  return rate;
}

// At each time, the power of the detail that is lost and of the noise that is left.
static void add_errors(double rate, double detail, double noise, double errors[TIMES]) {
  for (int n = 0; n < TIMES; n++, rate *= ratio) {
    const double kept = exp(-rate * shortest);
    errors[n] += (1 - kept) * (1 - kept) * detail + kept * kept * noise;
  }
}

double cd_redundancy(const cd_noise* noise, const int side[3]) {
  const int frequencies = side[0] * side[1] * side[2];
  double sum = 0;
  for (int k = 0; k < frequencies; k++)
    sum += noise->spectrum[k] * noise->spectrum[k];
  return fmax(sum / frequencies, 1); // where no noise was found, the spectrum is 0
}

// A faint texture may have passed for correlated noise, so that counts as detail too.
double cd_smoothness(const cd_noise* noise, const int side[3]) {
  const double much_detail = 1.35; // times the noise
  const cd_noise_spectrum bands = cd_white_spectrum(side);
  const double white = cd_mean_in_band(&bands, noise->spectrum, CD_HIGHEST);
  double most = NAN;
  for (cd_band band = CD_MIDDLE; band <= CD_HIGH; band++)
    most = fmax(most, cd_mean_in_band(&bands, noise->power, band) /
                          fmin(cd_mean_in_band(&bands, noise->spectrum, band), white));
  return most > 0 ? cd_ramp(most, much_detail, 1) : 0; // 0 if only a given sigma is known
}

double cd_best_blur_time(const cd_noise* noise, const int side[3], const cd_metric* metric) {
  double errors[TIMES] = {0};
  for (int k = 1; k < side[0] * side[1] * side[2]; k++) {
    const double detail = fmax(noise->power[k] - noise->spectrum[k], 0);
    add_errors(rate_of(side, metric, k), detail, noise->spectrum[k], errors);
  }
  int best = 0;
  for (int n = 1; n < TIMES; n++)
    best = errors[n] < errors[best] ? n : best;
  return shortest * pow(ratio, best);
}

// A central difference hardly sees the highest frequencies. Edges have those too, but far more of
// the low ones.
double cd_longest_blur_time(const cd_noise* noise, const int side[3], const cd_metric* metric) {
  const double unseen = 0.75, of_edges = 0.3;
  const double by_chance = 4;     // in an image of a patch or two
  const double most_error = 0.15; // of the noise's variance
  const cd_noise_spectrum bands = cd_white_spectrum(side);
  const double low = fmax(cd_mean_in_band(&bands, noise->power, CD_LOW) -
                              cd_mean_in_band(&bands, noise->spectrum, CD_LOW),
                          0);
  double errors[TIMES] = {0};
  for (int k = 1; k < bands.frequencies; k++) {
    const double* place = bands.places[k];
    const double pattern = noise->power[k] - by_chance * noise->spectrum[k] - of_edges * low;
    if (pattern > 0 && fmax(fmax(place[0], place[1]), place[2]) >= unseen)
      add_errors(rate_of(side, metric, k), pattern / bands.frequencies, 0, errors);
  }
  for (int n = 0; n < TIMES; n++)
    if (errors[n] > most_error)
      return shortest * pow(ratio, n);
  return INFINITY;
}
