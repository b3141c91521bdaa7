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
    cd_mix_box(subsample, box, powers->mixture.values, values);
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

double cd_find_blockiness(const cd_patch_powers* powers) {
  enum { PERIOD = 8, ENOUGH_BOXES = 16 };
  const cd_subsample* subsample = powers->subsample;
  double values[CD_MOST_BOX], means[3][PERIOD] = {0}, counts[3][PERIOD] = {0}, factors[3];
  for (int box = 0; box < cd_min(subsample->boxes, ENOUGH_BOXES); box++) {
    cd_mix_box(subsample, box, powers->mixture.values, values);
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
