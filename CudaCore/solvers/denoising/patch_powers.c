// Noise is in every sample of a patch. An edge, a spot or a hot pixel is in a few, so patches whose
// variance comes from a few samples are left out. The exception is light so dim that most samples
// have no photon.
#include "solvers/denoising/patch_powers.h"

#include "solvers/denoising/dense.h"

#include <stdlib.h>

enum { MOST_SIDE = 16, LEAST_FREQUENCIES = 16 };

// Of some samples of a box, from the first.
typedef struct offsets {
  int count, at[CD_PATCH];
} offsets;

typedef struct reader {
  cd_patch_powers* powers;
  const cd_subsample* subsample;
  int most_walls;                       // in a patch
  offsets patch, block, block_starts;   // the last lie in a patch
  float basis[3][MOST_SIDE][MOST_SIDE]; // by axis, sample and frequency
} reader;

// ---- One patch ----------------------------------------------------------------------------------

// Each pass transforms the first axis and makes it the last, so three leave the order as it was.
static void transform(const reader* self, float values[CD_PATCH]) {
  for (int axis = 0; axis < 3; axis++) {
    const int side = self->subsample->side[axis], lines = self->powers->frequencies / side;
    float turned[CD_PATCH] = {0};
    for (int line = 0; side > 1 && line < lines; line++) {
      float sums[MOST_SIDE] = {0};
      for (int n = 0; n < side; n++)
        for (int k = 0; k < MOST_SIDE; k++)
          sums[k] += self->basis[axis][n][k] * values[line * side + n];
      for (int k = 0; k < side; k++)
        turned[k * lines + line] = sums[k];
    }
    if (side > 1)
      memcpy(values, turned, self->powers->frequencies * sizeof *values);
  }
}

// It is usable if many of the differences along some axis are near their root mean square.
static void judge_differences(const reader* self, const float values[CD_PATCH],
                              cd_patch_power* patch) {
  const float near = 0.1F;        // which 92% of normal noise passes
  const float least_share = 0.4F; // an edge has at most a third, and doubled pixels 43%
  const int count = self->powers->frequencies;
  patch->repeats = 1;
  for (int axis = 0, apart = 1; axis < 3; apart *= self->subsample->side[axis++]) {
    const int run = apart * self->subsample->side[axis];
    float squares[CD_PATCH], sum = 0;
    int pairs = 0, large = 0, equal = 0;
    for (int first = 0; first < count; first += run)
      for (int i = first; i < first + run - apart; i++) {
        const float difference = values[i + apart] - values[i];
        sum += squares[pairs++] = difference * difference;
      }
    for (int i = 0; i < pairs; i++) {
      large += squares[i] * (float)pairs > near * near * sum;
      equal += squares[i] == 0;
    }
    patch->is_usable |= (float)large > least_share * (float)pairs;
    patch->repeats = fminf(patch->repeats, (float)equal / (float)pairs);
  }
}

// Whether several samples share the least or the greatest value.
static bool is_clipped(const float values[CD_PATCH], int count) {
  float least = values[0], greatest = values[0];
  for (int n = 1; n < count; n++) {
    least = values[n] < least ? values[n] : least;
    greatest = values[n] > greatest ? values[n] : greatest;
  }
  int ties = -2;
  for (int n = 0; n < count; n++)
    ties += values[n] == least || values[n] == greatest;
  return ties >= 3;
}

// Blocks that are constant or have a wall do not count.
static double find_least_variance(const reader* self, const double* values) {
  const int count = self->block.count;
  double least = INFINITY;
  for (int start = 0; start < self->block_starts.count; start++) {
    const double* const first = values + self->block_starts.at[start];
    double sum = 0, squares = 0;
    for (int n = 1; n < count; n++) {
      const double value = first[self->block.at[n]] - *first;
      sum += value, squares += value * value;
    }
    const double variance = (squares - sum * sum / count) / (count - 1);
    least = variance > 0 && variance < least ? variance : least;
  }
  return least;
}

// A wall takes the patch's mean. Returns whether there are few enough of those.
static bool read_patch(const reader* self, const double* values, const double* brightness,
                       cd_patch_power* patch) {
  const int count = self->powers->frequencies;
  double first = NAN, sum = 0, shine = 0;
  int known = 0;
  for (int n = 0; n < count; n++)
    if (!isnan(values[self->patch.at[n]])) {
      first = known++ == 0 ? values[self->patch.at[n]] : first;
      sum += values[self->patch.at[n]] - first;
      shine += brightness[self->patch.at[n]];
    }
  if (known < count - self->most_walls)
    return false;
  float centred[CD_PATCH] = {0}, squares = 0, greatest = 0;
  for (int n = 0; n < count; n++) {
    const float value = (float)(values[self->patch.at[n]] - first - sum / known);
    centred[n] = isnan(value) ? 0 : value;
    squares += centred[n] * centred[n];
    greatest = centred[n] * centred[n] > greatest ? centred[n] * centred[n] : greatest;
  }
  patch->varies = squares > 0;
  patch->sample = first;
  patch->brightness = patch->is_constant ? first : shine / known;
  patch->peak = greatest * (float)known / squares;
  patch->is_constant = !patch->varies && known == count;
  judge_differences(self, centred, patch);
  patch->least_variance = is_clipped(centred, count) ? INFINITY : find_least_variance(self, values);
  transform(self, centred);
  for (int k = 1; k < count; k++)
    patch->cosines[k] = centred[k] * sqrtf((float)count / (float)known);
  return true;
}

// ---- One box ------------------------------------------------------------------------------------

void cd_read_box(const cd_patch_powers* self, int box, double values[CD_MOST_BOX]) {
  cd_mix_box(self->subsample, box, self->mixture.values, values);
  for (int i = 0; self->mixture.outside && i < self->subsample->box_samples; i++)
    values[i] = values[i] == *self->mixture.outside ? NAN : values[i];
}

// The samples that differ from their neighbours, which all have one value.
static int count_lone(const cd_subsample* subsample, const double* values) {
  int lone = 0;
  for (int i = 1; i < subsample->box_samples - 1; i++) {
    bool is_lone = values[i - 1] == values[i + 1] && fabs(values[i] - values[i - 1]) > 0;
    for (int axis = 1; is_lone && axis < 3; axis++) {
      const int step = cd_step_in_box(subsample, axis);
      if (subsample->box_size[axis] > 1)
        is_lone = i >= step && i + step < subsample->box_samples &&
                  values[i - step] == values[i - 1] && values[i + step] == values[i - 1];
    }
    lone += is_lone;
  }
  return lone;
}

// The median square of the sixth differences that are not 0, along the axis where it is greatest.
// Some hundred of them stand for all.
static double find_roughness(const cd_subsample* subsample, const double* values) {
  enum { WIDTH = 7, MOST = 128 };
  static const double taps[WIDTH] = {1, -6, 15, -20, 15, -6, 1};
  double greatest = NAN;
  for (int axis = 0; axis < 3; axis++) {
    const int step = cd_step_in_box(subsample, axis);
    double squares[MOST];
    int count = 0;
    for (int i = 0; i < subsample->box_samples; i += (subsample->box_samples / MOST + 1) | 1) {
      if (cd_coordinate(subsample->box_size, i, axis) + WIDTH > subsample->box_size[axis])
        continue;
      double sum = 0;
      for (int n = 1; n < WIDTH; n++)
        sum += taps[n] * (values[i + n * step] - values[i]);
      if (fabs(sum) > 0)
        squares[count++] = sum * sum;
    }
    greatest = count > 0 ? fmax(greatest, cd_quantile(squares, count, 0.5)) : greatest;
  }
  return greatest;
}

// Leaves its roughness in the scratch. Returns how many of its patches have data.
static int read_box(const reader* self, int box, int* lone) {
  const cd_subsample* subsample = self->subsample;
  const int along[3] = {cd_patches_along(subsample, 0), cd_patches_along(subsample, 1),
                        cd_patches_along(subsample, 2)};
  double values[CD_MOST_BOX], brightness[CD_MOST_BOX];
  cd_read_box(self->powers, box, values);
  cd_mix_box(subsample, box, self->powers->mixture.brightness, brightness);
  *lone += count_lone(subsample, values);
  self->powers->scratch[box] = find_roughness(subsample, values);
  int with_data = 0;
  for (int number = 0; number < cd_patches_in_box(subsample); number++) {
    cd_patch_power* patch = &self->powers->patches[box * cd_patches_in_box(subsample) + number];
    *patch = (cd_patch_power){0};
    int start = 0;
    for (int axis = 0; axis < 3; axis++) {
      // Every other one is moved by a sample, since resampling and JPEG leave a period in the
      // noise.
      const int index = cd_coordinate(along, number, axis);
      const int at = (int)cd_min(index * subsample->stride[axis] + index % 2,
                                 subsample->box_size[axis] - subsample->side[axis]);
      start += at * cd_step_in_box(subsample, axis);
      patch->place[axis] =
          (float)(((double)(subsample->corners[box][axis] + at) + subsample->side[axis] / 2.0) /
                  (double)subsample->image_size[axis]);
    }
    with_data += read_patch(self, values + start, brightness + start, patch);
  }
  return with_data;
}

// ---- All ----------------------------------------------------------------------------------------

// Returns how many patches have data.
static int read_boxes(const reader* self, int threads) {
  const double usual = 0.004; // lone samples, as at 0.005 photons a sample
  const cd_subsample* subsample = self->subsample;
  int with_data = 0, lone = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : with_data, lone)
  for (int box = 0; box < subsample->boxes; box++)
    with_data += read_box(self, box, &lone);
  self->powers->is_sparse = lone > usual * subsample->boxes * subsample->box_samples;
  // Some boxes may lie outside a mask, where they are smooth.
  double* const scratch = self->powers->scratch;
  int count = 0;
  for (int box = 0; box < subsample->boxes; box++)
    if (!isnan(scratch[box]))
      scratch[count++] = scratch[box];
  self->powers->roughness = count > 0 ? cd_quantile(scratch, count, 0.8) : INFINITY;
  return with_data;
}

static double find_background(const cd_patch_powers* self) {
  int count = 0;
  for (const cd_patch_power* patch = self->patches; patch < self->patches + self->count; patch++)
    if (patch->is_constant)
      self->scratch[count++] = patch->brightness;
  return count > 0 ? cd_quantile(self->scratch, count, 0.5) : NAN;
}

static void choose_usable(cd_patch_powers* self) {
  const double peaked = 3.5; // times the peak of the smoothest tenth, which is 4.3 for noise
  const double least_share = 0.1, most_repeats = 0.6; // labels have more
  int varying = 0, count = 0;
  double repeats = 0;
  for (cd_patch_power* patch = self->patches; patch < self->patches + self->count; patch++) {
    varying += patch->varies;
    repeats += patch->varies ? patch->repeats : 0;
    patch->is_usable |= patch->varies && self->is_sparse;
    if (patch->is_usable)
      self->scratch[count++] = patch->peak;
  }
  if (count == 0 || count < least_share * varying ||
      (!self->is_sparse && repeats > most_repeats * varying))
    return;
  const double most = self->is_sparse ? INFINITY : peaked * cd_quantile(self->scratch, count, 0.1);
  for (cd_patch_power* patch = self->patches; patch < self->patches + self->count; patch++) {
    patch->is_usable &= patch->peak <= most;
    if (patch->is_usable)
      self->scratch[self->usable++] = patch->peak;
  }
  const double of_white_noise = 2 * log(self->frequencies) - 2;
  self->usual_peak = cd_quantile(self->scratch, self->usable, 0.5) / of_white_noise;
}

static offsets list_offsets(const cd_subsample* subsample, const int size[3]) {
  offsets list = {.count = size[0] * size[1] * size[2]};
  for (int n = 0; n < list.count; n++)
    for (int axis = 0; axis < 3; axis++)
      list.at[n] += cd_coordinate(size, n, axis) * cd_step_in_box(subsample, axis);
  return list;
}

bool cd_find_patch_powers(cd_patch_powers* self, const cd_subsample* subsample, cd_mixture mixture,
                          int threads) {
  const int* side = subsample->side;
  const int count = subsample->boxes * cd_patches_in_box(subsample);
  *self = (cd_patch_powers){subsample,
                            mixture,
                            malloc(count * sizeof *self->patches),
                            count,
                            side[0] * side[1] * side[2],
                            .scratch = malloc(count * sizeof(double))};
  if (!self->patches || !self->scratch)
    return false;
  const int axes = cd_count_axes(side);
  int block[3], starts[3];
  for (int axis = 0; axis < 3; axis++) {
    block[axis] = (int)cd_min(side[axis], axes == 3 ? 2 : axes == 2 ? 3 : 7);
    starts[axis] = side[axis] - block[axis] + 1;
  }
  reader read = {self, subsample, .patch = list_offsets(subsample, side),
                 .block = list_offsets(subsample, block),
                 .block_starts = list_offsets(subsample, starts)};
  for (int axis = 0; axis < 3; axis++)
    for (int n = 0; n < side[axis] * side[axis]; n++)
      read.basis[axis][n / side[axis]][n % side[axis]] =
          (float)cd_cosine_basis(side[axis], n % side[axis], n / side[axis]);
  // Patches with walls count only where few have none.
  int with_data = read_boxes(&read, threads);
  self->has_walls = 20 * with_data < count;
  if (self->has_walls) {
    read.most_walls = 2 * self->frequencies / 3;
    with_data = read_boxes(&read, threads);
  }
  self->background = find_background(self);
  self->has_data = with_data > 0 && self->frequencies >= LEAST_FREQUENCIES;
  if (self->has_data)
    choose_usable(self);
  return true;
}

void cd_release_patch_powers(cd_patch_powers* self) {
  free(self->patches);
  free(self->scratch);
}
