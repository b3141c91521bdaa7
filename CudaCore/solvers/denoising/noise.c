// Second differences along all axes in turn leave little but noise. Doubling their stride along one
// axis leaves white noise the same size and makes blurred noise larger, by a ratio that gives the
// blur.
#include "solvers/denoising/noise.h"

#include "operators/gaussian.h"

#include <stdlib.h>
#include <string.h>

// A window is the samples of one difference. A set of axes has a bit for each.
enum { LEAST_SIDE = 5, LEAST_WINDOWS = 16, NO_AXIS = 3 };

enum { SECOND_DIFFERENCE = -2, PLAIN_SUM = 1 }; // the weight of the middle one of three samples

static const double* values_of(const cd_subsample* subsample, int component) {
  return subsample->values + component * subsample->samples;
}

// ---- Windows ------------------------------------------------------------------------------------

// Replaces each value with a weighted sum of three, from it on along each of some axes. Those that
// pass an end become NaN, as do those that meet a wall.
static void filter(const cd_subsample* subsample, int axes, int doubled_axis, double middle_weight,
                   double* values) {
  for (int axis = 0; axis < 3; axis++) {
    const int64_t line = cd_stride_in(subsample, axis) * subsample->size[axis];
    const int64_t apart = cd_stride_in(subsample, axis) * (axis == doubled_axis ? 2 : 1);
    for (double* v = values; axes >> axis & 1 && v < values + subsample->samples; v += line) {
      for (int64_t i = 0; i < line - 2 * apart; i++)
        v[i] = (v[i] + v[i + 2 * apart]) + middle_weight * v[i + apart];
      for (int64_t i = line - 2 * apart; i < line; i++)
        v[i] = NAN;
    }
  }
}

// The value that sorting would put at `rank`. It reorders them.
static double select_value(double* values, int64_t count, int64_t rank) {
  for (int64_t low = 0, high = count - 1; low < high;) {
    const double pivot = values[rank];
    int64_t i = low, j = high;
    while (i <= j) {
      while (values[i] < pivot)
        i++;
      while (values[j] > pivot)
        j--;
      if (i <= j) {
        const double kept = values[i];
        values[i++] = values[j];
        values[j--] = kept;
      }
    }
    low = j < rank ? i : low;
    high = rank < i ? j : high;
  }
  return values[rank];
}

static double median_of(double* values, int64_t count) {
  return (select_value(values, count, count / 2) + select_value(values, count, (count - 1) / 2)) /
         2;
}

// Of normal noise with these magnitudes, which it overwrites. Edges add large ones, so the median
// is taken again without those that noise seldom reaches.
static double sigma_of(double* sizes, int64_t count) {
  const double quartile = 0.6745, cutoff = 2.5, quartile_below_cutoff = 0.6647; // in sigmas
  const int64_t enough = 1 << 16;           // for half a per cent
  const int64_t apart = count / enough | 1; // odd, so as not to fall in step with the rows
  if (count == 0)
    return 0;
  count = cd_divide_up(count, apart);
  for (int64_t i = 0; i < count; i++)
    sizes[i] = sizes[i * apart];
  double sigma = median_of(sizes, count) / quartile;
  for (int round = 0; round < 3; round++) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
      sizes[kept] = sizes[i];
      kept += sizes[i] <= cutoff * sigma;
    }
    count = kept;
    sigma = median_of(sizes, count) / quartile_below_cutoff;
  }
  return sigma;
}

// A masked or saturated region says nothing about the noise, so differences of 0 do not count. NaN
// if there are too few windows.
static double typical_difference(const cd_subsample* subsample, int component, int axes,
                                 int doubled_axis, double* scratch) {
  memcpy(scratch, values_of(subsample, component), subsample->samples * sizeof *scratch);
  filter(subsample, axes, doubled_axis, SECOND_DIFFERENCE, scratch);
  int64_t windows = 0, count = 0;
  for (int64_t i = 0; i < subsample->samples; i++) {
    const double size = fabs(scratch[i]);
    windows += !isnan(size);
    scratch[count] = size;
    count += size > 0;
  }
  return windows >= LEAST_WINDOWS ? sigma_of(scratch, count) : NAN;
}

// ---- Blur ---------------------------------------------------------------------------------------

static double tap_at(const cd_taps* taps, int k) {
  return abs(k) < taps->count ? taps->at[abs(k)] : 0;
}

// Of white noise after a blur, and after second differences too if they have a stride.
static double size_after(double blur, int stride) {
  const cd_taps taps = cd_gaussian_taps(blur, false);
  double squares = 0;
  for (int k = -taps.count - stride; k <= taps.count + stride; k++) {
    const double beside = tap_at(&taps, k - stride) + tap_at(&taps, k + stride);
    squares += pow(stride > 0 ? beside - 2 * tap_at(&taps, k) : tap_at(&taps, k), 2);
  }
  return sqrt(squares);
}

// From 0.5 to 1 sample. Texture passes for a smaller blur, so that counts as none.
static double blur_for(double ratio) {
  const double least = 0.5, step = 0.05;
  const int steps = 10;
  double before = NAN;
  for (int i = 0; i <= steps; i++) {
    const double blur = least + i * step, expected = size_after(blur, 2) / size_after(blur, 1);
    if (!(ratio >= expected))
      return i == 0 ? 0 : blur - step * (expected - ratio) / (expected - before);
    before = expected;
  }
  return least + steps * step;
}

// ---- Brightness ---------------------------------------------------------------------------------

enum { BINS = 8 };

typedef struct shade {
  double brightness, sigma;
} shade;

static shade shade_of(int bin, const double* bins, const double* sizes, const double* means,
                      int64_t samples, double* scratch) {
  double sum = 0;
  int64_t count = 0;
  for (int64_t i = 0; i < samples; i++)
    if (bins[i] == bin) {
      sum += means[i];
      scratch[count++] = fabs(sizes[i]);
    }
  return (shade){sum / (double)count, sigma_of(scratch, count)};
}

// Sorts the windows by their means into bins of equal width, and counts those in each. One with no
// noise gets a bin of -1.
static void sort_into_bins(const double* sizes, const double* means, int64_t samples, double* bins,
                           double counts[BINS]) {
  double least = INFINITY, greatest = -INFINITY;
  for (int64_t i = 0; i < samples; i++) {
    least = means[i] < least ? means[i] : least;
    greatest = means[i] > greatest ? means[i] : greatest;
  }
  const double top = BINS - 0.001; // so that the greatest falls in the last
  for (int64_t i = 0; i < samples; i++) {
    const bool has_noise = fabs(sizes[i]) > 0 && greatest > least;
    const int bin = has_noise ? (int)((means[i] - least) / (greatest - least) * top) : 0;
    bins[i] = has_noise ? bin : -1;
    counts[bin] += has_noise;
  }
}

// The fullest bin on either side of the mean, since the rarer shades are mostly those of edges.
// Returns whether both have enough windows.
static bool find_usual_bins(const double counts[BINS], int usual[2]) {
  const double least_share = 0.02, least_count = 100;
  double total = 0, centre = 0;
  for (int bin = 0; bin < BINS; bin++)
    total += counts[bin];
  for (int bin = 0; bin < BINS; bin++)
    centre += bin * counts[bin] / total;
  usual[0] = 0;
  usual[1] = BINS - 1;
  for (int bin = 0; bin < BINS; bin++) {
    int* const fullest = &usual[bin > centre];
    *fullest = counts[bin] > counts[*fullest] ? bin : *fullest;
  }
  return fmin(counts[usual[0]], counts[usual[1]]) >= fmax(least_count, least_share * total);
}

// Compares the usual dark windows with the usual bright ones. A square root must make their noise
// more alike, which it does not for the background of a magnitude image. It takes four scratch
// arrays.
static bool grows_with_brightness(const cd_subsample* subsample, int component, int axes,
                                  double zero, double* scratch) {
  const int64_t samples = subsample->samples;
  double *const sizes = scratch, *const means = sizes + samples, *const bins = means + samples;
  for (int64_t i = 0; i < samples; i++) {
    sizes[i] = values_of(subsample, component)[i];
    means[i] = sizes[i] - zero;
  }
  filter(subsample, axes, NO_AXIS, SECOND_DIFFERENCE, sizes);
  filter(subsample, axes, NO_AXIS, PLAIN_SUM, means);
  double counts[BINS] = {0};
  int usual[2];
  sort_into_bins(sizes, means, samples, bins, counts);
  if (!find_usual_bins(counts, usual))
    return false;
  const shade dark = shade_of(usual[0], bins, sizes, means, samples, bins + samples);
  const shade bright = shade_of(usual[1], bins, sizes, means, samples, bins + samples);

  // Logarithms of the bright noise over the dark.
  const double harmless = log(1.4), certain = log(2.5);
  const double of_counts =
      dark.brightness > 0 ? log(bright.brightness / dark.brightness) / 2 : INFINITY;
  return log(bright.sigma / dark.sigma) > fmax(harmless, fmin(of_counts / 2, certain));
}

// ---- Measuring ----------------------------------------------------------------------------------

// Returns whether the noise is white, as the detail of a clean image is not.
static bool measure_along(cd_noise* noise, const cd_subsample* subsample, int component, int axes,
                          double* scratch, int threads) {
  double sizes[NO_AXIS + 1] = {0};
#pragma omp parallel for num_threads((int)cd_min(threads, NO_AXIS + 1))
  for (int doubled = 0; doubled <= NO_AXIS; doubled++)
    if (doubled == NO_AXIS || axes >> doubled & 1)
      sizes[doubled] = typical_difference(subsample, component, axes, doubled,
                                          scratch + doubled * subsample->samples);
  noise->is_measured = !isnan(sizes[NO_AXIS]);
  noise->sigma = noise->is_measured ? sizes[NO_AXIS] : 0;
  const double white_ratio = 1.2;
  bool is_white = noise->sigma > 0;
  for (int axis = 0; noise->sigma > 0 && axis < 3; axis++)
    if (axes >> axis & 1) {
      const double ratio = sizes[axis] / sizes[NO_AXIS], blur = blur_for(ratio);
      noise->blur[axis] = blur;
      noise->sigma *= size_after(blur, 0) / size_after(blur, 1);
      is_white &= ratio < white_ratio;
    }
  return is_white;
}

bool cd_measure_noise(cd_noise* noise, const cd_subsample* subsample, int component, double zero,
                      int threads) {
  *noise = (cd_noise){0};
  double* const scratch = malloc((NO_AXIS + 1) * subsample->samples * sizeof *scratch);
  if (!scratch)
    return false;
  int long_axes = 0;
  for (int axis = 0; axis < 3; axis++)
    long_axes |= (subsample->box_size[axis] >= LEAST_SIDE) << axis;
  enum { X = 1, Y = 2, Z = 4 }; // walls may leave windows on fewer axes only
  static const int choices[] = {X | Y | Z, X | Y, X | Z, Y | Z, X, Y, Z};
  for (size_t i = 0; i < sizeof choices / sizeof *choices && !noise->is_measured; i++)
    if ((choices[i] & ~long_axes) == 0)
      noise->grows = measure_along(noise, subsample, component, choices[i], scratch, threads) &&
                     grows_with_brightness(subsample, component, choices[i], zero, scratch);
  free(scratch);
  return true;
}

bool cd_looks_like_labels(const cd_subsample* subsample, int component) {
  const double* v = values_of(subsample, component);
  int64_t changes = 0, steps = 0;
  for (const double* row = v; row < v + subsample->samples; row += subsample->size[0])
    for (int64_t x = 2; x < subsample->size[0] - 3; x++) {
      const bool changes_here = fabs(row[x + 1] - row[x]) > 0;
      changes += changes_here;
      steps += changes_here & (row[x - 1] == row[x]) & (row[x + 1] == row[x + 2]) &
               ((row[x - 2] == row[x]) | (row[x + 1] == row[x + 3])); // not merely doubled pixels
    }
  return 3 * steps > 2 * changes;
}

// ---- The probe ----------------------------------------------------------------------------------

static void blur_along(const cd_subsample* subsample, int axis, double blur, const double* from,
                       double* to, int threads) {
  const cd_taps taps = cd_gaussian_taps(blur, false);
  const int64_t stride = cd_stride_in(subsample, axis), size = subsample->size[axis];
#pragma omp parallel for num_threads(threads)
  for (int64_t i = 0; i < subsample->samples; i++) {
    const int64_t at = i / stride % size;
    to[i] = 0;
    for (int k = 1 - taps.count; k < taps.count; k++)
      to[i] += tap_at(&taps, k) * from[i + (cd_clamp(at + k, 0, size - 1) - at) * stride];
  }
}

static bool is_flat_at(const cd_subsample* subsample, const double* values, int64_t i) {
  for (int axis = 0; axis < 3; axis++) {
    const int64_t stride = cd_stride_in(subsample, axis), at = i / stride % subsample->size[axis];
    if ((at > 0 && fabs(values[i - stride] - values[i]) > 0) ||
        (at + 1 < subsample->size[axis] && fabs(values[i + stride] - values[i]) > 0))
      return false;
  }
  return true;
}

void cd_make_probe(const cd_noise* noise, const cd_subsample* subsample, int component,
                   double* probe, double* scratch, int threads) {
  double size = noise->sigma;
  for (int axis = 0; axis < 3; axis++)
    size /= size_after(noise->blur[axis], 0);
#pragma omp parallel for num_threads(threads)
  for (int64_t i = 0; i < subsample->samples; i++) {
    const uint64_t bits =
        cd_mix((uint64_t)(i * subsample->components + component + 1) * CD_GOLDEN_BITS);
    probe[i] = bits >> 63 ? -size : size;
  }
  for (int axis = 0; axis < 3; axis++)
    if (noise->blur[axis] > 0) {
      memcpy(scratch, probe, subsample->samples * sizeof *probe);
      blur_along(subsample, axis, noise->blur[axis], scratch, probe, threads);
    }
#pragma omp parallel for num_threads(threads)
  for (int64_t i = 0; i < subsample->samples; i++)
    probe[i] = is_flat_at(subsample, values_of(subsample, component), i) ? 0 : probe[i];
}
