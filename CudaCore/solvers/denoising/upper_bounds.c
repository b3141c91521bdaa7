#include "solvers/denoising/upper_bounds.h"

#include "solvers/denoising/dense.h"
#include "solvers/denoising/processing.h"

enum { ENOUGH_FOR_TAILS = 1000 }; // patches

static bool is_white(const cd_noise_spectrum* spectrum) {
  const double by_chance = 1.25, mean = cd_mean_power(spectrum);
  for (int k = 0; k < spectrum->frequencies; k++)
    if (!(spectrum->power[k] < by_chance * mean))
      return false;
  return true;
}

// The variance of the patches' brightnesses, over the usual level.
static double shading_of(const cd_level_fit* fit) {
  double sum = 0, squares = 0, levels = 0;
  CD_FOR_USABLE(i, fit->powers) {
    const double brightness = fit->powers->patches[i].brightness - fit->level.knots[0];
    sum += brightness, squares += brightness * brightness, levels += fit->observations[i].fitted;
  }
  return (squares - sum * sum / fit->powers->usable) / levels;
}

// The power of the patches' means, over that of their low frequencies. It is near 1 if the image
// has little that is larger than a patch.
static double coarseness_of(const cd_noise_spectrum* spectrum, const cd_level_fit* fit) {
  double low = 0, count = 0, level = 0;
  CD_FOR_USABLE(i, fit->powers) {
    level += fit->observations[i].fitted / fit->powers->usable;
    for (int k = 1; k < spectrum->frequencies; k++)
      if (spectrum->bands[k] == CD_LOW)
        low += pow(fit->powers->patches[i].cosines[k], 2), count++;
  }
  return spectrum->frequencies * shading_of(fit) * level / (low / count);
}

// Bright specks may be pores in such an image, and are photons in another.
static bool is_homogeneous(const cd_noise_spectrum* spectrum, const cd_level_fit* fit) {
  return coarseness_of(spectrum, fit) < 2.2;
}

// From 0 to 1, that it may be nothing but crowded beads, whose blur makes it a little coarser.
static double may_be_beads(const cd_noise_spectrum* spectrum, const cd_level_fit* fit) {
  return fit->powers->usable < ENOUGH_FOR_TAILS ? 0
                                                : cd_ramp(coarseness_of(spectrum, fit), 5.5, 4.5);
}

// Whether the patches have two levels, and even the flattest the steep spectrum of edges.
static bool is_foam(const cd_noise_spectrum* spectrum, const cd_patch_powers* powers) {
  const double most_peak = 0.9, least_fall = 12;
  return powers->usual_peak < most_peak && spectrum->fall > least_fall;
}

typedef struct tail {
  double value;
  double variance; // the most that noise can have there, unless it was clipped
  bool has_ties;
} tail;

// Two quantiles of an image lie at least as far apart as those of its normal noise (Lewis and
// Thompson, 1981), whatever the spectrum. A sign of -1 gives the bright tail.
static tail find_tail(const cd_patch_powers* powers, double sign) {
  const double shares[2] = {0.005, 0.06}, sigmas_apart = 1.02;
  double* const samples = powers->scratch;
  int count = 0;
  CD_FOR_USABLE(i, powers) samples[count++] = sign * powers->patches[i].sample;
  const double outer = cd_quantile(samples, count, shares[0]);
  const double inner = cd_quantile(samples, count, shares[1]);
  const bool has_ties = outer == cd_quantile(samples, count, 0) || outer == inner;
  return (tail){sign * inner, pow((inner - outer) / sigmas_apart, 2), has_ties};
}

// ---- Lattices -----------------------------------------------------------------------------------

// Of the gradients at two places so far apart, or 0 if the box has too few such pairs.
static double correlate_gradients(const cd_subsample* subsample, const double* values,
                                  const int lag[3]) {
  const int least_pairs = 400;
  int size[3], steps[3], first = 0, apart = 0;
  for (int axis = 0; axis < 3; axis++) {
    steps[axis] = subsample->box_size[axis] > 1 ? cd_step_in_box(subsample, axis) : 0;
    size[axis] = (int)cd_max(subsample->box_size[axis] - abs(lag[axis]) - (steps[axis] > 0), 0);
    first += lag[axis] < 0 ? -lag[axis] * steps[axis] : 0;
    apart += lag[axis] * steps[axis];
  }
  const int rows = size[0] * size[1] * size[2] >= least_pairs ? size[1] * size[2] : 0;
  double products = 0, squares = 0, pairs = 0;
  for (int row = 0; row < rows; row++) {
    const int start = first + row % size[1] * steps[1] + row / size[1] * steps[2];
    for (const double* at = values + start; at < values + start + size[0]; at++) {
      double product = 0, square = 0;
      for (int axis = 0; axis < 3; axis++) {
        const double a = at[steps[axis]] - at[0], b = at[apart + steps[axis]] - at[apart];
        product += a * b, square += a * a + b * b;
      }
      if (!isnan(square))
        products += product, squares += square / 2, pairs++;
    }
  }
  return pairs >= least_pairs ? products / squares : 0;
}

// The strongest of those correlations, at the lags that noise does not reach.
static double find_periodicity(const cd_subsample* subsample, const double* values) {
  enum { LEAST_LAG = 6, MOST_LAG = 13 };
  double most = 0;
  for (int z = 0; z <= MOST_LAG; z++)
    for (int y = z > 0 ? -MOST_LAG : 0; y <= MOST_LAG; y++)
      for (int x = -MOST_LAG; x <= MOST_LAG; x++)
        if (x * x + y * y + z * z >= LEAST_LAG * LEAST_LAG)
          most = fmax(most, fabs(correlate_gradients(subsample, values, (int[]){x, y, z})));
  return most;
}

// From 0 to 1. Noise does not recur, so it cannot have more of the patches' variance than a lattice
// or a tone leaves. Smooth noise seems to by chance, but not if a share of it is white.
static double doubt_by_periodicity(const cd_level_fit* fit, double share_of_noise,
                                   double share_of_white) {
  enum { BOXES = 7 };
  const cd_subsample* subsample = fit->powers->subsample;
  const int count = (int)cd_min(subsample->boxes, BOXES);
  double of_boxes[BOXES];
#pragma omp parallel for num_threads(fit->threads)
  for (int box = 0; box < count; box++) {
    double values[CD_MOST_BOX];
    cd_read_box(fit->powers, box, values);
    of_boxes[box] = find_periodicity(subsample, values);
  }
  const double periodicity = fmin(cd_quantile(of_boxes, count, 0.5), 0.999);
  const double by_chance = 0.55 - 0.25 * cd_ramp(share_of_white, 0.03, 0.1);
  return cd_ramp(periodicity, by_chance, by_chance + 0.1) *
         cd_ramp(share_of_noise / (1 - periodicity), 1, 2);
}

// ---- The noise floor ----------------------------------------------------------------------------

// Of the covariance of some thousand patches, over the level. Returns how many those are.
static int find_eigenvalues(const cd_level_fit* fit, double values[CD_PATCH]) {
  const int size = fit->powers->frequencies, step = fit->powers->usable / 8192 + 1;
  float sums[CD_PATCH][CD_PATCH] = {0};
  int passed = 0, count = 0;
  CD_FOR_USABLE(i, fit->powers) {
    if (passed++ % step != 0)
      continue;
    const float inverse = (float)(1 / sqrt(fit->observations[i].fitted));
    float scaled[CD_PATCH];
    for (int k = 0; k < CD_PATCH; k++)
      scaled[k] = inverse * fit->powers->patches[i].cosines[k];
    for (int row = 0; row < size; row++)
      for (int column = 0; column < CD_PATCH; column++)
        sums[row][column] += scaled[row] * scaled[column];
    count++;
  }
  double covariance[CD_PATCH * CD_PATCH], vectors[CD_PATCH * CD_PATCH];
  for (int n = 0; n < size * size; n++)
    covariance[n] = sums[n / size][n % size] / (float)count;
  cd_diagonalize(covariance, vectors, size);
  for (int k = 0; k < size; k++)
    values[k] = covariance[k * size + k];
  return count;
}

typedef struct noise_floor {
  double white, total; // what the least eigenvalues stand for, and the mean of all
  double is_level;     // from 0 to 1, that the least are alike
} noise_floor;

// Optics leave no detail in some directions of the space of patches. White noise gives those one
// variance, and resampling, a filter or compression do not. Few patches cannot show that.
static noise_floor find_floor(const cd_level_fit* fit) {
  const int size = fit->powers->frequencies;
  double values[CD_PATCH] = {0}, total = 0;
  const int count = find_eigenvalues(fit, values);
  for (int k = 0; k < size; k++)
    total += values[k] / size;
  const double low = fmax(cd_quantile(values + 1, size - 1, 1 / 16.0), 1e-12);
  const double next = cd_quantile(values + 1, size - 1, 3 / 16.0);

  // Chance spreads equal eigenvalues so far to either side (Marchenko and Pastur).
  const double spread = 2 * sqrt((double)size / count), rise = next / low - 1 - 0.26 * spread;
  return (noise_floor){low / pow(1 - 0.39 * spread, 2), total,
                       count < 8 * size ? 0 : cd_ramp(rise, 0.16, 0.1)};
}

static bool may_have_floor(const cd_noise_spectrum* spectrum, const cd_level_fit* fit) {
  return !is_white(spectrum) && 2 * fit->powers->usable >= 3 * spectrum->frequencies;
}

// By a share of the logarithms.
static void lower_to_white(cd_noise_spectrum* spectrum, double white, double share) {
  if (white >= cd_mean_power(spectrum))
    return;
  for (int k = 0; k < spectrum->frequencies; k++)
    spectrum->power[k] = pow(spectrum->power[k], 1 - share) * pow(white, share);
}

// From 0 to 1, that what the spectrum has above a white floor is detail. Correlated noise may lie
// on a floor too: that of rounding, or just above that of a sensor. It is also small beside the
// image's shading. If it was blurred along one axis, its least eigenvalues are alike too, but lie
// well below the highest band of a gentle spectrum. A very low floor counts only under beads.
static double doubt_above_floor(const cd_noise_spectrum* spectrum, const cd_level_fit* fit,
                                double white) {
  const double variance = cd_mean_power(spectrum), over_shading = variance / shading_of(fit);
  const double by_shading = fmax(cd_ramp(over_shading, 1, 2),
                                 cd_ramp(over_shading, 0.3, 0.6) * cd_ramp(spectrum->fall, 20, 40));
  const double highest = cd_mean_in_band(spectrum, spectrum->power, CD_HIGHEST);
  const double is_isotropic =
      fmax(cd_ramp(white / highest, 0.55, 0.7), cd_ramp(spectrum->fall, 10, 20));
  const double of_rounding = pow(cd_find_least_step(fit->powers), 2) / 12;
  const double over_rounding = white * CD_QUANTILE_OF(fit, fitted, 0.5) / of_rounding;
  const double is_real = cd_ramp(over_rounding, 1.5, 3) *
                         fmax(cd_ramp(white / variance, 0.005, 0.015), may_be_beads(spectrum, fit));
  return fmax(cd_ramp(spectrum->doubt, 0.4, 0.7), by_shading * is_isotropic * is_real);
}

void cd_limit_to_noise_floor(cd_noise_spectrum* spectrum, const cd_level_fit* fit) {
  if (!may_have_floor(spectrum, fit))
    return;
  const noise_floor found = find_floor(fit);
  const double variance = cd_mean_power(spectrum);
  const double by_floor =
      found.is_level > 0 ? found.is_level * doubt_above_floor(spectrum, fit, found.white) : 0;
  const double by_lattice =
      doubt_by_periodicity(fit, variance / found.total, found.white / variance);
  lower_to_white(spectrum, found.white, fmax(by_floor, by_lattice));
}

// Beads give every patch the steep spectrum of the optics. But they only add light, so the dark
// tail is far too narrow for noise of their size.
void cd_limit_among_beads(cd_noise_spectrum* spectrum, const cd_level_fit* fit) {
  if (!may_have_floor(spectrum, fit))
    return;
  const double variance = cd_mean_power(spectrum) * CD_QUANTILE_OF(fit, fitted, 0.5);
  const double doubt = cd_ramp(spectrum->fall, 50, 80) * may_be_beads(spectrum, fit) *
                       cd_ramp(find_tail(fit->powers, 1).variance / variance, 0.45, 0.3);
  if (doubt > 0)
    lower_to_white(spectrum, find_floor(fit).white, doubt);
}

// ---- The histogram ------------------------------------------------------------------------------

// Pores in a solid leave its tail far narrower than the noise that was fitted to any patch. This is
// the variance that such a tail allows, or infinity. Noise may grow with the brightness, so a dark
// tail says less.
static double bound_by_one_tail(const cd_noise_spectrum* spectrum, const cd_level_fit* fit,
                                tail dark, tail bright) {
  const double least_fall = 10, far_below = 0.15, most_growth = 6;
  const double on_bright = far_below + 0.35 * cd_ramp(spectrum->fall, 20, 40);
  if (!(spectrum->fall > least_fall))
    return INFINITY;
  const double by_dark = is_homogeneous(spectrum, fit) ? most_growth * dark.variance : INFINITY;
  const double least_fitted = cd_mean_power(spectrum) * CD_QUANTILE_OF(fit, fitted, 0.05);
  return by_dark < far_below * least_fitted || bright.variance < on_bright * least_fitted
             ? fmin(by_dark, bright.variance)
             : INFINITY;
}

// The level that was fitted rises at the edges, so the line between the tails takes its place.
bool cd_limit_to_histogram(cd_noise_spectrum* spectrum, cd_level_fit* fit) {
  const double share_of_noise = 0.75; // edges widen the tails
  const cd_patch_powers* powers = fit->powers;
  if (powers->usable < ENOUGH_FOR_TAILS || is_white(spectrum))
    return true;
  tail dark = find_tail(powers, 1), bright = find_tail(powers, -1);
  dark.variance = dark.has_ties ? INFINITY : dark.variance;
  bright.variance = bright.has_ties ? INFINITY : bright.variance;
  const double everywhere = bound_by_one_tail(spectrum, fit, dark, bright);
  if (!is_foam(spectrum, powers)) // air, a mask or clipping make a tail narrow in any image
    dark.variance = bright.variance = INFINITY;
  dark.variance = fmin(dark.variance, everywhere);
  bright.variance = fmin(bright.variance, everywhere);
  if (isinf(dark.variance + bright.variance))
    return true;
  const double usual = CD_QUANTILE_OF(fit, fitted, 0.5);
  double* const allowed = powers->scratch;
  double mean = 0;
  CD_FOR_USABLE(i, powers) {
    const double share = cd_ramp(powers->patches[i].sample, dark.value, bright.value);
    allowed[i] = (1 - share) * dark.variance + share * bright.variance;
    mean += allowed[i] / powers->usable;
  }
  const double bound = share_of_noise * mean / usual;
  if (!(cd_mean_power(spectrum) > bound))
    return true;
  while (cd_mean_power(spectrum) > bound) {
    const double limit = 0.9 * spectrum->power[0];
    for (int k = 0; k < spectrum->frequencies; k++)
      spectrum->power[k] = fmin(spectrum->power[k], limit);
  }
  CD_FOR_USABLE(i, powers)
  fit->observations[i] = cd_plain_observation(usual * allowed[i] / mean, usual);
  return cd_fit_level(fit);
}

// ---- The flattest blocks ------------------------------------------------------------------------

// The variance that the patches' flattest blocks allow white noise. A sign of 1 takes the darkest
// patches, -1 the brightest, and 0 all.
static double bound_by_blocks(const cd_level_fit* fit, double sign) {
  const double share_of_end = 0.1, share = 0.3, of_white_noise = 0.21; // at that quantile
  const cd_patch_power* const patches = fit->powers->patches;
  double* const scratch = fit->powers->scratch;
  int count = 0;
  CD_FOR_USABLE(i, fit->powers) scratch[count++] = sign * patches[i].brightness;
  const double end = cd_quantile(scratch, count, share_of_end);
  count = 0;
  CD_FOR_USABLE(i, fit->powers)
  if (sign * patches[i].brightness <= end)
    scratch[count++] = patches[i].least_variance / fit->observations[i].by_position;
  return cd_quantile(scratch, count, share) / of_white_noise;
}

// Whether most patches have a block far flatter than correlated noise would leave one. What passed
// for such noise is then fine detail on a flat ground.
static bool has_flat_ground(const cd_level_fit* fit, const cd_noise_spectrum* spectrum) {
  const double far_below = 0.08, least_correlation = 0.25;
  const int* side = fit->powers->subsample->side;
  double covariance[CD_PATCH], variogram = 0; // of neighbours
  cd_autocovariance(spectrum->power, side, covariance);
  for (int axis = 0, apart = 1; axis < 3; apart *= side[axis++])
    variogram += side[axis] > 1 ? (covariance[0] - covariance[apart]) / cd_count_axes(side) : 0;
  int flat = 0;
  CD_FOR_USABLE(i, fit->powers)
  flat +=
      fit->powers->patches[i].least_variance < far_below * variogram * fit->observations[i].fitted;
  return variogram < (1 - least_correlation) * covariance[0] && 2 * flat > fit->powers->usable &&
         is_homogeneous(spectrum, fit);
}

static void limit_level(cd_level_fit* fit, double bound) {
  for (int n = 0; n < CD_KNOTS; n++)
    fit->level.variances[n] = fmin(fit->level.variances[n], bound);
  fit->rician_variance = fmin(fit->rician_variance, bound);
  CD_FOR_USABLE(i, fit->powers) {
    cd_observation* seen = &fit->observations[i];
    seen->fitted = fmin(seen->fitted, bound * seen->by_position);
  }
}

// Counts of photons and clipped values have flat blocks too. So an image that does not look like a
// foam keeps its level unless that is far above the bound.
void cd_limit_to_flattest_blocks(cd_level_fit* fit, cd_noise_spectrum* spectrum) {
  const double far_below = 0.15, variance = cd_mean_power(spectrum);
  if (fit->powers->is_sparse)
    return;
  if (has_flat_ground(fit, spectrum)) {
    cd_make_white(spectrum, variance);
    limit_level(fit, bound_by_blocks(fit, 0) / variance);
    return;
  }
  double least_power = INFINITY;
  for (int k = 1; k < spectrum->frequencies; k++)
    least_power = fmin(least_power, spectrum->power[k]);
  const double in_blocks = least_power * pow(variance / least_power, spectrum->doubt);
  const double bound = fmax(bound_by_blocks(fit, 1), bound_by_blocks(fit, -1)) / in_blocks;
  if (is_foam(spectrum, fit->powers) || bound <= far_below * CD_QUANTILE_OF(fit, fitted, 0.5))
    limit_level(fit, bound);
}

// ---- Thin masks ---------------------------------------------------------------------------------

void cd_limit_among_walls(cd_noise_spectrum* spectrum, const cd_level_fit* fit) {
  const double far_below = 0.7;
  if (!fit->powers->has_walls)
    return;
  const double white = pow(cd_find_finest_sigma(fit->powers), 2) / CD_QUANTILE_OF(fit, fitted, 0.5);
  if (white > 0 && white < far_below * cd_mean_power(spectrum))
    cd_make_white(spectrum, white);
}
