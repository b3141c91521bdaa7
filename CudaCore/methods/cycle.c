// The steps on the way up are those of the way down in reverse, so that the cycle is symmetric, as
// conjugate gradients need it to be.
#include "methods/cycle.h"

// Two steps of Jacobi's method with these weights damp the upper part of the spectrum about evenly.
static const double gentle = 0.56, bold = 1.7;

// Samples that are twice as large conduct half as well as the sum of their faces.
static const double softening = 0.5;

static void exchange_equations(cd_levels* levels, int level) {
  for (cd_level_field field = CD_FACES; field <= CD_GROUND; field++)
    cd_exchange(levels, level, field);
}

// The ground may lie along any axis, so it is softened only if all that conduct were halved.
static cd_chore coarsening(const cd_level* level) {
  cd_chore chore = {.on.verb = CD_COARSEN, .numbers.factor = softening};
  for (int axis = 0; axis < 3; axis++) {
    if (level->problem.size[axis] == 1) // a periodic face would join a sample to itself
      continue;
    chore.numbers.weight[axis] = level->from_finer[axis] ? softening : 1;
    if (!level->from_finer[axis] && level->problem.metric.weight[axis] > 0)
      chore.numbers.factor = 1;
  }
  return chore;
}

void cd_prepare_cycle(cd_levels* levels) {
  exchange_equations(levels, 0);
  for (int level = 1; level < levels->hierarchy.count; level++) {
    cd_work(levels, level, coarsening(&levels->hierarchy.levels[level]));
    exchange_equations(levels, level);
  }
}

// z += damping (r - A z) / diagonal, where z takes turns between two fields.
static cd_chore relaxation(cd_chore_verb verb, cd_level_field to, double damping) {
  return (cd_chore){.on = {verb, .from = to == CD_SPARE ? CD_CORRECTION : CD_SPARE, .to = to},
                    .numbers.factor = damping};
}

cd_correction cd_cycle(cd_levels* levels) {
  const cd_chore find_rest = {.on = {CD_FIND_RESIDUAL, CD_CORRECTION, CD_RESIDUAL, .to = CD_SPARE}};
  const int coarsest = levels->hierarchy.count - 1;
  for (int level = 0;; level++) {
    cd_work_and_exchange(levels, level, relaxation(CD_RELAX_FIRST, CD_SPARE, gentle));
    cd_work_and_exchange(levels, level, relaxation(CD_RELAX, CD_CORRECTION, bold));
    if (level == coarsest)
      break;
    cd_work_and_exchange(levels, level, find_rest);
    cd_work(levels, level + 1, (cd_chore){.on.verb = CD_RESTRICT});
  }
  for (int level = coarsest; level > 0; level--) {
    cd_work_and_exchange(levels, level, relaxation(CD_RELAX, CD_SPARE, bold));
    cd_work_and_exchange(levels, level, relaxation(CD_RELAX, CD_CORRECTION, gentle));
    cd_work_and_exchange(levels, level - 1, (cd_chore){.on = {CD_PROLONG, .to = CD_CORRECTION}});
  }
  cd_work_and_exchange(levels, 0, relaxation(CD_RELAX, CD_SPARE, bold));
  const cd_yield yield = cd_reap(levels, relaxation(CD_RELAX_LAST, CD_CORRECTION, gentle));
  return (cd_correction){.product = yield.sums[0], .size = yield.most[0]};
}
