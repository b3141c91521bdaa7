// A coarse sample joins pores that do not meet, so it cannot correct how they differ. The levels
// just above it must, and they are cheap, so they take many Jacobi steps and the finest takes one.
// The way up repeats the steps of the way down, so that the cycle is symmetric, as conjugate
// gradients need it to be.
#include "solvers/vcycle.h"

// ---- Coarsening ---------------------------------------------------------------------------------

// Samples that are twice as large conduct half as well as the sum of their faces.
static const double softening = 0.5;

static void exchange_equations(cd_levels* levels, int level) {
  for (cd_level_field field = CD_FACES; field <= CD_DIAGONAL; field++)
    cd_exchange(levels, level, field);
}

// The diagonal term may come from any axis, so it is softened only if all that conduct were halved.
static cd_level_launch coarsening(const cd_level* level) {
  cd_level_launch launch = {.on.kernel = CD_COARSEN, .numbers.factor = softening};
  for (int axis = 0; axis < 3; axis++) {
    if (level->problem.size[axis] == 1) // a periodic face would join a sample to itself
      continue;
    launch.numbers.weight[axis] = level->from_finer[axis] ? softening : 1;
    if (!level->from_finer[axis] && level->problem.metric.weight[axis] > 0)
      launch.numbers.factor = 1;
  }
  return launch;
}

void cd_set_up_vcycle(cd_levels* levels) {
  exchange_equations(levels, 0);
  for (int level = 1; level < levels->hierarchy.count; level++) {
    cd_launch_on_level(levels, level, coarsening(&levels->hierarchy.levels[level]));
    exchange_equations(levels, level);
  }
}

// ---- Relaxing -----------------------------------------------------------------------------------

// The smoothing steps on the way down, and again going up. No level works more than the finest.
static int count_steps(const cd_levels* levels, int level) {
  const double least = 2, most = 24, samples_a_step = 4;
  const cd_box finest = cd_image_box(&levels->hierarchy.levels->problem);
  const cd_box own = cd_image_box(&levels->hierarchy.levels[level].problem);
  const double affordable = cd_box_volume(&finest) / cd_box_volume(&own);
  const double useful = (double)own.high[cd_longest_axis(&own)] / samples_a_step;
  return (int)rint(fmin(affordable, fmin(fmax(useful, least), most)));
}

static int greatest_common_divisor(int a, int b) {
  for (int rest; b > 0; a = b, b = rest)
    rest = a % b;
  return a;
}

// Together the steps are a Chebyshev polynomial of the fourth kind (Lottes, 2023), and each has one
// of its roots. The roots are taken in an order that strides by the golden ratio, which lets no
// mode and no rounding grow far on the way.
static double damping_of(int step, int steps) {
  const double of_one_step = 0.8, golden_cut = 0.382;
  const int period = 2 * steps + 1;
  int stride = (int)rint(golden_cut * period);
  while (greatest_common_divisor(period, stride) > 1)
    stride++;
  return steps == 1 ? of_one_step : 0.5 / pow(sin(M_PI * (step + 1) * stride / period), 2);
}

// z takes turns between two fields, so that an even count of steps leaves it as the correction.
static cd_level_field field_after(int steps) {
  return steps % 2 ? CD_SPARE : CD_CORRECTION;
}

// z += damping (r - A z) / diagonal, after `done` steps of the level's cycle.
static cd_level_launch smoothing(cd_level_kernel kernel, int done, int steps) {
  return (cd_level_launch){.on = {kernel, .from = field_after(done), .to = field_after(done + 1)},
                           .numbers.factor = damping_of(done % steps, steps)};
}

// ---- The cycle ----------------------------------------------------------------------------------

static void descend(cd_levels* levels, int level) {
  const int steps = count_steps(levels, level);
  for (int done = 0; done < steps; done++)
    cd_launch_and_exchange(levels, level,
                           smoothing(done ? CD_SMOOTH : CD_SMOOTH_FIRST, done, steps));
  if (level + 1 == levels->hierarchy.count)
    return;
  const cd_level_field z = field_after(steps), rest = field_after(steps + 1);
  cd_launch_and_exchange(levels, level,
                         (cd_level_launch){.on = {CD_FIND_RESIDUAL, z, CD_RESIDUAL, .to = rest}});
  cd_launch_on_level(levels, level + 1, (cd_level_launch){.on = {CD_RESTRICT, .from = rest}});
}

// Smooths a level again, and adds its correction to the finer level's.
static void ascend(cd_levels* levels, int level) {
  const int steps = count_steps(levels, level);
  for (int done = steps; done < 2 * steps; done++)
    cd_launch_and_exchange(levels, level, smoothing(CD_SMOOTH, done, steps));
  const cd_level_field finer_z = field_after(count_steps(levels, level - 1));
  cd_launch_and_exchange(levels, level - 1, (cd_level_launch){.on = {CD_PROLONG, .to = finer_z}});
}

cd_correction cd_vcycle(cd_levels* levels) {
  for (int level = 0; level < levels->hierarchy.count; level++)
    descend(levels, level);
  for (int level = levels->hierarchy.count - 1; level > 0; level--)
    ascend(levels, level);
  const cd_reduction reduction = cd_reduce_on_finest(levels, smoothing(CD_SMOOTH_LAST, 1, 1));
  return (cd_correction){.product = reduction.sums[0], .size = reduction.most[0]};
}
