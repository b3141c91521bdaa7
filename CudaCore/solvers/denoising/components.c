#include "solvers/denoising/components.h"

#include "solvers/denoising/dense.h"

#include <stdlib.h>

enum { LEAST_MIXED = 12 }; // among which one may be pure noise

cd_mixture cd_principal_mixture(const cd_principal_components* self, int number,
                                double weights[2][CD_MOST_JOINT]) {
  const bool shares_noise = *self->pure_noise >= 0 && !cd_is_unmixed(self, number);
  for (int component = 0; component < self->count; component++) {
    const double weight = self->basis[number * self->count + component];
    const double share =
        shares_noise ? (double)!cd_is_unmixed(self, component) / self->count : weight * weight;
    weights[0][component] = weight * self->scales[component];
    weights[1][component] = share * self->scales[component];
  }
  return (cd_mixture){weights[0], .brightness = weights[1]};
}

// Of the differences between samples two apart. Those stand for the detail, which is what a filter
// must keep, and unrelated images have less of it in common than of their shading.
static double covariance_of(const cd_subsample* subsample, int first, int second) {
  double sum = 0;
  for (int box = 0; box < subsample->boxes; box++) {
    const int axis = subsample->box_size[box % 3] > 2 ? box % 3 : 0;
    const int apart = 2 * cd_step_in_box(subsample, axis);
    const int run = subsample->box_size[axis] * cd_step_in_box(subsample, axis);
    const double* const a = cd_values_of_box(subsample, box, first);
    const double* const b = cd_values_of_box(subsample, box, second);
    for (int start = 0; start < subsample->box_samples; start += run)
      for (int i = start; i < start + run - apart; i++) {
        const double product = (a[i + apart] - a[i]) * (b[i + apart] - b[i]);
        sum += isnan(product) ? 0 : product;
      }
  }
  return sum;
}

// Components that no chain of correlations joins are never mixed.
static void separate_unrelated(double* covariance, int count) {
  const double least_correlation = 0.1;
  int sets[CD_MOST_JOINT] = {0};
  for (int row = 0; row < count; row++) {
    sets[row] = row;
    for (int column = 0; column < row; column++) {
      const double size =
          sqrt(covariance[(size_t)row * (count + 1)] * covariance[(size_t)column * (count + 1)]);
      const int joined = sets[column];
      if (fabs(covariance[row * count + column]) > least_correlation * size)
        for (int other = 0; other < row; other++)
          sets[other] = sets[other] == joined ? row : sets[other];
    }
  }
  for (int pair = 0; pair < count * count; pair++)
    covariance[pair] *= sets[pair / count] == sets[pair % count];
}

// Finds the basis for these scales, and the variance along each of its rows.
static void diagonalize(const cd_principal_components* self, const double* scales,
                        const double* covariance, double* scratch, double* variances) {
  const int count = self->count;
  for (int pair = 0; pair < count * count; pair++)
    scratch[pair] = covariance[pair] * scales[pair / count] * scales[pair % count];
  cd_diagonalize(scratch, self->basis, count);
  for (int row = 0; row < count; row++)
    variances[row] = scratch[(size_t)row * (count + 1)];
}

// Rescales each component by what the others cannot predict of it. Unlike its sigma, that owes
// nothing to detail as fine as noise.
static void scale_by_residuals(const cd_principal_components* self, const double* variances,
                               double* scales) {
  enum { NEAR = 9 };              // components, whose noise differs by no more than
  const double most_ratio = 1.15; // this
  double found[CD_MOST_JOINT];
  for (int component = 0; component < self->count; component++) {
    double inverse = 0;
    for (int row = 0; row < self->count; row++) {
      const double weight = self->basis[row * self->count + component];
      inverse += weight != 0 ? weight * weight / fmax(variances[row], 1e-30) : 0;
    }
    found[component] = self->scales[component] * sqrt(inverse);
  }
  // What one alone shows, as the unweighted volume of a diffusion MRI does, cannot be predicted
  // either.
  for (int component = 0; component < self->count; component++) {
    const int count = (int)cd_min(NEAR, self->count);
    double near[NEAR];
    memcpy(near, found + cd_clamp(component - NEAR / 2, 0, self->count - count),
           count * sizeof *near);
    scales[component] = fmax(found[component], cd_quantile(near, count, 0.75) / most_ratio);
  }
}

// Independent noise gives many principal components one small variance (Marchenko and Pastur).
// Returns one of those, or -1.
static int find_pure_noise(const cd_principal_components* self, const double* variances) {
  const double most_spread = 2;
  double mixed[CD_MOST_JOINT];
  int count = 0;
  for (int row = 0; row < self->count; row++)
    if (!cd_is_unmixed(self, row))
      mixed[count++] = variances[row];
  if (count < LEAST_MIXED)
    return -1;
  const double least = cd_quantile(mixed, count, 0), usual = cd_quantile(mixed, count, 0.3);
  for (int row = 0; usual < most_spread * least && row < self->count; row++)
    if (variances[row] == usual)
      return row;
  return -1;
}

bool cd_find_principal_components(const cd_principal_components* self,
                                  const cd_subsample* subsample, bool is_given, int threads) {
  const int count = self->count, pairs = count * count;
  double* const covariance = calloc(2 * (size_t)pairs, sizeof *covariance);
  if (!covariance)
    return false;
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (count > 1)
  for (int pair = 0; pair < pairs; pair++) {
    const int row = pair / count, column = pair % count;
    if (count > 1 && column <= row && self->scales[row] > 0 && self->scales[column] > 0)
      covariance[pair] = covariance[column * count + row] = covariance_of(subsample, row, column);
  }
  separate_unrelated(covariance, count);
  double variances[CD_MOST_JOINT], scales[CD_MOST_JOINT];
  diagonalize(self, self->scales, covariance, covariance + pairs, variances);
  *self->pure_noise = -1;
  if (!is_given && count >= LEAST_MIXED) {
    scale_by_residuals(self, variances, scales);
    diagonalize(self, scales, covariance, covariance + pairs, variances);
    *self->pure_noise = find_pure_noise(self, variances);
    if (*self->pure_noise < 0)
      diagonalize(self, self->scales, covariance, covariance + pairs, variances);
  }
  // The residuals are of sums over the subsample.
  const double samples = (double)subsample->boxes * subsample->box_samples;
  for (int component = 0; component < count; component++)
    self->scales[component] = cd_is_unmixed(self, component) ? 1
                              : *self->pure_noise < 0        ? self->scales[component]
                                                             : scales[component] * sqrt(samples);
  free(covariance);
  return true;
}
