#include "solvers/denoising/processing.h"

#include "solvers/denoising/dense.h"

static bool has_constant_patch(const cd_patch_powers* powers, int box) {
  const int count = cd_patches_in_box(powers->subsample);
  for (int n = box * count; n < (box + 1) * count; n++)
    if (powers->patches[n].is_constant)
      return true;
  return false;
}

// From a sample of a box to the next along an axis. NaN at a wall or at the box's end.
static double step_at(const cd_subsample* subsample, const double* values, int sample, int axis) {
  return cd_coordinate(subsample->box_size, sample, axis) + 1 < subsample->box_size[axis]
             ? values[sample + cd_step_in_box(subsample, axis)] - values[sample]
             : NAN;
}

double cd_find_step_from_background(const cd_patch_powers* powers) {
  enum { ENOUGH = 1000 };
  const cd_subsample* subsample = powers->subsample;
  double values[CD_MOST_BOX], steps[ENOUGH];
  int count = 0;
  for (int box = 0; box < subsample->boxes && count < ENOUGH; box++) {
    if (!has_constant_patch(powers, box))
      continue;
    cd_read_box(powers, box, values);
    for (int n = 0; n < 3 * subsample->box_samples && count < ENOUGH; n++) {
      const int sample = n / 3, axis = n % 3;
      const double step = fabs(step_at(subsample, values, sample, axis));
      if (step > 0 && (values[sample] == powers->background ||
                       values[sample + cd_step_in_box(subsample, axis)] == powers->background))
        steps[count++] = step;
    }
  }
  return count > 0 ? cd_quantile(steps, count, 0.25) : 0;
}

bool cd_is_background_ragged(const cd_patch_powers* powers) {
  const double of_an_outline = 0.07; // the most, as a share of the steps
  const cd_subsample* subsample = powers->subsample;
  double values[CD_MOST_BOX];
  int crossings = 0;
  for (int box = 0; box < subsample->boxes; box++) {
    cd_read_box(powers, box, values);
    for (int i = 1; i < subsample->box_samples; i++)
      crossings += i % subsample->box_size[0] > 0 &&
                   (values[i] == powers->background) != (values[i - 1] == powers->background);
  }
  return crossings > of_an_outline * subsample->boxes * subsample->box_samples;
}

double cd_find_least_step(const cd_patch_powers* powers) {
  enum { ENOUGH_BOXES = 16 };
  double values[CD_MOST_BOX], least = INFINITY;
  for (int box = 0; box < cd_min(powers->subsample->boxes, ENOUGH_BOXES); box++) {
    cd_read_box(powers, box, values);
    for (int i = 1; i < powers->subsample->box_samples; i++) {
      const double step = fabs(values[i] - values[i - 1]);
      least = step > 0 && step < least ? step : least;
    }
  }
  return least;
}

// The finest Haar coefficient of the block that starts at a sample, which no slope reaches. NaN if
// the block has a wall or passes the box's end.
static double find_finest_detail(const cd_subsample* subsample, const double* values, int sample) {
  int block[3];
  for (int axis = 0; axis < 3; axis++) {
    block[axis] = (int)cd_min(subsample->side[axis], 2);
    if (cd_coordinate(subsample->box_size, sample, axis) + block[axis] > subsample->box_size[axis])
      return NAN;
  }
  const int count = block[0] * block[1] * block[2];
  double sum = 0;
  for (int n = 0; n < count; n++) {
    int at = sample, steps = 0;
    for (int axis = 0; axis < 3; axis++) {
      at += cd_coordinate(block, n, axis) * cd_step_in_box(subsample, axis);
      steps += cd_coordinate(block, n, axis);
    }
    sum += steps % 2 ? values[at] : -values[at];
  }
  return sum / sqrt(count);
}

double cd_find_finest_sigma(const cd_patch_powers* powers) {
  enum { LEAST = 100, ENOUGH = 4096 };
  const double of_normal_noise = 0.6745; // the median size
  const cd_subsample* subsample = powers->subsample;
  double values[CD_MOST_BOX], sizes[ENOUGH];
  int count = 0;
  for (int box = 0; box < subsample->boxes && count < ENOUGH; box++) {
    cd_read_box(powers, box, values);
    for (int sample = 0; sample < subsample->box_samples && count < ENOUGH; sample++) {
      sizes[count] = fabs(find_finest_detail(subsample, values, sample));
      count += !isnan(sizes[count]);
    }
  }
  return count >= LEAST ? cd_quantile(sizes, count, 0.5) / of_normal_noise : 0;
}

double cd_find_blockiness(const cd_patch_powers* powers) {
  enum { PERIOD = 8, ENOUGH_BOXES = 16 };
  const cd_subsample* subsample = powers->subsample;
  double values[CD_MOST_BOX], means[3][PERIOD] = {0}, counts[3][PERIOD] = {0}, factors[3];
  for (int box = 0; box < cd_min(subsample->boxes, ENOUGH_BOXES); box++) {
    cd_read_box(powers, box, values);
    for (int axis = 0; axis < 3; axis++)
      for (int sample = 0; sample < subsample->box_samples; sample++) {
        const double step = fabs(step_at(subsample, values, sample, axis));
        const int64_t phase =
            (subsample->corners[box][axis] + cd_coordinate(subsample->box_size, sample, axis)) %
            PERIOD;
        if (!isnan(step))
          means[axis][phase] += (step - means[axis][phase]) / ++counts[axis][phase];
      }
  }
  // Over the second greatest, since an image that was enlarged has a period of 2 or 4.
  for (int axis = 0; axis < 3; axis++) {
    const double second = cd_quantile(means[axis], PERIOD, (PERIOD - 2.0) / (PERIOD - 1));
    factors[axis] = second > 0 ? cd_quantile(means[axis], PERIOD, 1) / second : 1;
  }
  return cd_quantile(factors, 3, 0.5);
}
