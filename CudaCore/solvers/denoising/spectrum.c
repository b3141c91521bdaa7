#include "solvers/denoising/spectrum.h"

#include "solvers/denoising/dense.h"

cd_noise_spectrum cd_white_spectrum(const int side[3]) {
  // A patch so small that it has no low frequency takes its lowest for that.
  const double lowest = 1 / (double)cd_max(cd_max(side[0], side[1]), side[2]);
  const double ends[] = {0, fmax(0.3, lowest), 0.49, 0.65, INFINITY}; // of the bands
  cd_noise_spectrum white = {side[0] * side[1] * side[2],
                             .reach = cd_count_axes(side) == 3 ? 0.135 : 0.1};
  for (int k = 0; k < white.frequencies; k++) {
    for (int axis = 0; axis < 3; axis++)
      white.places[k][axis] = cd_frequency_along(side, k, axis);
    while (sqrt(cd_square_distance(&white, k, 0)) > ends[white.bands[k]])
      white.bands[k]++;
  }
  cd_make_white(&white, 1);
  return white;
}

void cd_make_white(cd_noise_spectrum* self, double power) {
  for (int k = 0; k < self->frequencies; k++)
    self->power[k] = power;
}

double cd_mean_power(const cd_noise_spectrum* self) {
  double sum = 0;
  for (int k = 0; k < self->frequencies; k++)
    sum += self->power[k];
  return sum / self->frequencies;
}

double cd_greatest_power(const cd_noise_spectrum* self) {
  double greatest = 0;
  for (int k = 1; k < self->frequencies; k++)
    greatest = fmax(greatest, self->power[k]);
  return greatest;
}

double cd_mean_in_band(const cd_noise_spectrum* self, const double* values, cd_band band) {
  double sum = 0, count = 0;
  for (int k = 0; k < self->frequencies; k++)
    if (self->bands[k] == band)
      sum += values[k], count++;
  return sum / count;
}

double cd_square_distance(const cd_noise_spectrum* self, int frequency, int other) {
  double sum = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double apart = self->places[frequency][axis] - self->places[other][axis];
    sum += apart * apart;
  }
  return sum;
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
