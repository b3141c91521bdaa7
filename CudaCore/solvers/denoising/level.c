// The noise's type gives a law in the brightness: a constant, the line of photon counts, or that of
// a magnitude. What the law leaves, in logarithms, is fitted by a hat at each knot and by the
// series in the position, with penalties that keep both small where the data say little.
#include "solvers/denoising/level.h"

#include "solvers/denoising/dense.h"

#include <stdlib.h>

enum { MOST_TERMS = CD_KNOTS + CD_POSITION_TERMS, PARTIAL_SUMS = 16 };

double cd_quantile_at(const cd_level_fit* self, size_t offset, double share) {
  double* const values = self->powers->scratch;
  int count = 0;
  CD_FOR_USABLE(i, self->powers)
  memcpy(&values[count++], (const char*)&self->observations[i] + offset, sizeof *values);
  return cd_quantile(values, count, share);
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

// Seven knots follow the quantiles, four more share out the range, and the last is the image's top.
void cd_start_level_fit(cd_level_fit* self) {
  enum { QUANTILES = 7 };
  double *const knots = self->level.knots, *const scratch = self->powers->scratch;
  int count = 0;
  CD_FOR_USABLE(i, self->powers) {
    cd_observation* seen = &self->observations[i];
    *seen = cd_plain_observation(seen->variance, seen->variance);
    scratch[count++] = self->powers->patches[i].brightness;
  }
  for (int n = 0; n < QUANTILES; n++)
    knots[n] = cd_quantile(scratch, count, n / (QUANTILES - 1.0));
  const double range = knots[QUANTILES - 1] - knots[0];
  for (int n = QUANTILES; n < CD_KNOTS - 1; n++)
    knots[n] = knots[0] + range * (n + 1 - QUANTILES) / (CD_KNOTS - QUANTILES);
  knots[CD_KNOTS - 1] = fmax(self->greatest, knots[QUANTILES - 1]);
  qsort(knots, CD_KNOTS, sizeof *knots, ascending);
}

// ---- The law ------------------------------------------------------------------------------------

// The variance of a magnitude, over that of its parts. It rises so steeply from that of air that
// chance in a patch's mean would bias it, so the mean is taken a little low. With no guess, all is
// air.
static double rician_share(const cd_level_fit* self, double brightness) {
  const double mean = 0.88 * fmax(brightness - self->zero, 0);
  const double variance = self->rician_variance;
  return 2 - cd_rician_excess(variance > 0 ? (float)(mean * mean / variance) : 0);
}

static double law_at(const cd_level_fit* self, double brightness) {
  return self->type == CDIFF_MAGNITUDE_NOISE
             ? self->rician_variance * rician_share(self, brightness)
             : self->variance_at_first + self->gain * (brightness - self->level.knots[0]);
}

// The weight of a relative error, and the variance that it is relative to.
static double weight_of(const cd_observation* seen, double* guess) {
  *guess = seen->fitted / seen->by_position;
  return seen->weight / (*guess * *guess);
}

// Least squares of the relative error. Brightnesses that differ by no more than noise makes them
// say nothing of a slope, and a wide background of those would hide a few bright objects. So the
// slope's instrument is how far a brightness lies from the mean beyond that. A line that would fall
// is level, and one that would pass through 0 starts just above it.
static void fit_law(cd_level_fit* self) {
  const double by_noise = 0.4;    // sigmas, which is three times what white noise gives a patch
  const double level_patches = 3; // that are imagined a sigma away, and show no slope
  double total = 0, x = 0, y = 0, shares = 0, least = INFINITY, guess;
  CD_FOR_USABLE(i, self->powers) {
    const cd_observation* seen = &self->observations[i];
    const double brightness = self->powers->patches[i].brightness, weight = weight_of(seen, &guess);
    total += weight, x += weight * (brightness - self->level.knots[0]);
    y += weight * seen->variance / seen->by_position;
    least = fmin(least, guess);
    if (self->type == CDIFF_MAGNITUDE_NOISE)
      shares += weight * rician_share(self, brightness);
  }
  double spread = level_patches * y / self->powers->usable, rise = 0;
  CD_FOR_USABLE(i, self->powers) {
    const cd_observation* seen = &self->observations[i];
    const double weight = weight_of(seen, &guess);
    const double offset = self->powers->patches[i].brightness - self->level.knots[0] - x / total;
    const double instrument = copysign(fmax(fabs(offset) - by_noise * sqrt(y / total), 0), offset);
    spread += weight * instrument * offset;
    rise += weight * instrument * (seen->variance / seen->by_position - y / total);
  }
  self->gain = self->type == CDIFF_UNIFORM_NOISE ? 0 : fmax(rise / spread, 0);
  self->variance_at_first = fmax((y - self->gain * x) / total, least / 4);
  self->rician_variance = shares > 0 ? y / shares : 0;
}

// ---- What it leaves -----------------------------------------------------------------------------

// The hats come first. A law that is imposed has one hat for all brightnesses.
typedef struct term_list {
  int hats, count;
  int position[CD_POSITION_TERMS]; // which of the series' terms the others are
  int orders[CD_POSITION_TERMS][3];
} term_list;

static term_list choose_terms(const cd_level_fit* self) {
  const int least_size = 32; // of an axis along which the level may vary
  const int64_t* size = self->powers->subsample->image_size;
  const bool varies = self->type == CDIFF_AUTOMATIC_NOISE || self->type == CDIFF_MAGNITUDE_NOISE;
  term_list chosen = {.hats = self->type == CDIFF_AUTOMATIC_NOISE ? CD_KNOTS : 1};
  int number = 0, count = 0;
  CD_FOR_POSITION_TERMS(x, y, z) {
    const int orders[3] = {x, y, z};
    bool is_used = varies && number > 0;
    for (int axis = 0; axis < 3; axis++)
      is_used &= orders[axis] == 0 || size[axis] >= least_size;
    if (is_used) {
      chosen.position[count] = number;
      memcpy(chosen.orders[count++], orders, sizeof orders);
    }
    number++;
  }
  chosen.count = chosen.hats + count;
  return chosen;
}

static void evaluate_terms(const cd_level_fit* self, const term_list* terms,
                           const cd_patch_power* patch, double values[MOST_TERMS]) {
  const double* knots = self->level.knots;
  memset(values, 0, terms->hats * sizeof *values);
  int knot = 0;
  while (knot + 2 < terms->hats && patch->brightness > knots[knot + 1])
    knot++;
  const double width = terms->hats > 1 ? knots[knot + 1] - knots[knot] : 0;
  values[knot + 1] = width > 0 ? (patch->brightness - knots[knot]) / width : 0;
  values[knot] = 1 - values[knot + 1];
  float cosines[3][CD_ORDERS];
  for (int axis = 0; axis < 3; axis++)
    cd_cosines_at(patch->place[axis], cosines[axis]);
  for (int n = 0; n < terms->count - terms->hats; n++) {
    const int* orders = terms->orders[n];
    values[terms->hats + n] = cosines[0][orders[0]] * cosines[1][orders[1]] * cosines[2][orders[2]];
  }
}

typedef struct equations {
  double matrix[MOST_TERMS * MOST_TERMS], right[MOST_TERMS];
} equations;

static void add_patch(const cd_level_fit* self, const term_list* terms, int number,
                      equations* sums) {
  const cd_patch_power* patch = &self->powers->patches[number];
  const cd_observation* seen = &self->observations[number];
  const double left = log(seen->variance / law_at(self, patch->brightness));
  double values[MOST_TERMS];
  evaluate_terms(self, terms, patch, values);
  for (int row = 0; row < terms->count; row++) {
    const double weighted = seen->weight * seen->trust * values[row];
    sums->right[row] += weighted * left;
    for (int column = 0; weighted != 0 && column <= row; column++)
      sums->matrix[row * terms->count + column] += weighted * values[column];
  }
}

// They outweigh chance, and patches that count for little. A bend or a term that the last fit found
// to be large is held less, so that it is not shrunk. But strokes and stripes have a brightness
// between those of their two sides, and would pass for a hump in the curve.
static void add_penalties(const cd_level_fit* self, const term_list* terms, equations* sums) {
  const int diagonal = terms->count + 1;
  sums->matrix[0] += 1e-6 * self->scatter; // where no patch is trusted, the law stands
  for (int n = 1; n < terms->hats; n++) {
    const double bend = (self->over_law[n] - self->over_law[n - 1]) / 0.25;
    const double penalty = self->scatter * (120 / (1 + bend * bend) + 1000 * pow(self->doubt, 3));
    sums->matrix[(ptrdiff_t)(n - 1) * diagonal] += penalty;
    sums->matrix[(ptrdiff_t)n * diagonal] += penalty;
    sums->matrix[(ptrdiff_t)n * diagonal - 1] -= penalty;
  }
  for (int n = terms->hats; n < terms->count; n++) {
    const double term = self->level.terms[terms->position[n - terms->hats]] / 0.5;
    sums->matrix[(ptrdiff_t)n * diagonal] += 150 * self->scatter / (1 + term * term);
  }
}

// The partial sums do not depend on the threads. The solution is the first one's `right`.
static void solve(const cd_level_fit* self, const term_list* terms, equations sums[PARTIAL_SUMS]) {
  const int count = self->powers->count;
#pragma omp parallel for num_threads(self->threads)
  for (int part = 0; part < PARTIAL_SUMS; part++)
    for (int i = count * part / PARTIAL_SUMS; i < count * (part + 1) / PARTIAL_SUMS; i++)
      if (self->powers->patches[i].is_usable)
        add_patch(self, terms, i, &sums[part]);
  for (const equations* part = sums + 1; part < sums + PARTIAL_SUMS; part++) {
    for (int n = 0; n < terms->count; n++)
      sums->right[n] += part->right[n];
    for (int n = 0; n < terms->count * terms->count; n++)
      sums->matrix[n] += part->matrix[n];
  }
  add_penalties(self, terms, sums);
  cd_solve_definite(sums->matrix, sums->right, terms->count);
}

static void take_solution(cd_level_fit* self, const term_list* terms, const double* solution) {
#pragma omp parallel for num_threads(self->threads)
  for (int i = 0; i < self->powers->count; i++) {
    const cd_patch_power* patch = &self->powers->patches[i];
    if (!patch->varies)
      continue;
    double values[MOST_TERMS], sums[2] = {0, 0};
    evaluate_terms(self, terms, patch, values);
    for (int n = 0; n < terms->count; n++)
      sums[n >= terms->hats] += solution[n] * values[n];
    const double* knots = self->level.knots;
    const double brightness = fmin(fmax(patch->brightness, knots[0]), knots[CD_KNOTS - 1]);
    self->observations[i].by_position = exp(sums[1]);
    self->observations[i].fitted = law_at(self, brightness) * exp(sums[0] + sums[1]);
  }
  double mean = 0, squares = 0;
  for (int n = 0; n < CD_KNOTS; n++) {
    const double bend = self->over_law[n] = solution[n % terms->hats];
    self->level.variances[n] = law_at(self, self->level.knots[n]) * exp(bend);
    mean += bend / CD_KNOTS, squares += bend * bend / CD_KNOTS;
  }
  self->bend = sqrt(fmax(squares - mean * mean, 0));
  self->gain *= exp(mean), self->variance_at_first *= exp(mean), self->rician_variance *= exp(mean);
  for (int n = terms->hats; n < terms->count; n++)
    self->level.terms[terms->position[n - terms->hats]] = solution[n] * M_LOG2E;
}

bool cd_fit_level(cd_level_fit* self) {
  equations* const sums = calloc(PARTIAL_SUMS, sizeof *sums);
  if (!sums)
    return false;
  const term_list terms = choose_terms(self);
  fit_law(self);
  solve(self, &terms, sums);
  take_solution(self, &terms, sums->right);
  free(sums);
  return true;
}

// The series is kept within what it was at the patches, and its greatest value is made 0.
void cd_finish_level_fit(cd_level_fit* self, double factor) {
  double least = INFINITY, greatest = 0;
  CD_FOR_USABLE(i, self->powers) {
    least = fmin(least, self->observations[i].by_position);
    greatest = fmax(greatest, self->observations[i].by_position);
  }
  self->level.terms[0] = -log2(greatest);
  self->level.least_power = log2(least / greatest);
  for (int n = 0; n < CD_KNOTS; n++)
    self->level.variances[n] *= factor * greatest;
  self->gain *= factor, self->variance_at_first *= factor;
  self->rician_variance *= factor * greatest;
}
