// A W-cycle. A correction that is constant on each aggregate is too stiff and falls short, so it is
// scaled up. That keeps the cycle positive definite while no level's eigenvalues pass 2, and a
// second visit brings them back below 1.
#include "solvers/multigrid/multigrid.h"

// Over pores, islands and flakes, a tenth more or less of either changes the iterations by a tenth.
static const double finest_damping = 0.9, overcorrection = 1.6;

// ---- The coarse levels --------------------------------------------------------------------------

static void launch_and_exchange(const cd_multigrid* self, int level, cd_level_launch launch) {
  cd_launch_on_box(self->levels, NULL, launch, NULL);
  cd_exchange_ghosts(self->levels, &self->coarse[level], launch.on.to);
}

// Two Jacobi steps that are a Chebyshev polynomial of the fourth kind (Lottes, 2023).
static void smooth(const cd_multigrid* self, int level, bool is_from_zero) {
  for (int step = 0; step < 2; step++) {
    cd_level_launch launch = cd_on_nodes(
        &self->coarse[level], is_from_zero && step == 0 ? CD_START_NODE : CD_SMOOTH_NODE);
    launch.on.from = step == 0 ? CD_NODE_X : CD_NODE_SPARE;
    launch.on.to = step == 0 ? CD_NODE_SPARE : CD_NODE_X;
    launch.numbers.damping = 0.5 / pow(sin(M_PI * (step + 1) / 5), 2);
    launch_and_exchange(self, level, launch);
  }
}

static void restrict_residual(const cd_multigrid* self, int level) {
  const cd_coarse_level *own = &self->coarse[level], *coarser = own + 1;
  cd_level_launch launch = cd_on_nodes(coarser, CD_RESTRICT_NODE);
  launch.on.level = own->data;
  launch.on.coarser = coarser->data;
  cd_launch_on_box(self->levels, NULL, launch, NULL);
  if (coarser->is_whole && !own->is_whole)
    cd_sum_over_ranks(self->levels, coarser, self->rhs_of_ranks);
}

static void prolong(const cd_multigrid* self, int level) {
  const bool is_accurate = self->visits[level + 1] > 1 || level + 2 == self->count;
  cd_level_launch launch = cd_on_nodes(&self->coarse[level], CD_PROLONG_NODE);
  launch.on.to = CD_NODE_X;
  launch.on.coarser = self->coarse[level + 1].data;
  launch.numbers.overcorrection = is_accurate ? overcorrection : 1;
  launch_and_exchange(self, level, launch);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as there are levels
static void solve(const cd_multigrid* self, int level) {
  if (level + 1 == self->count) {
    cd_level_launch launch = cd_on_nodes(&self->coarse[level], CD_INVERT_NODE);
    launch.on.array.data = self->inverse;
    cd_launch_on_box(self->levels, NULL, launch, NULL);
    return;
  }
  for (int visit = 0; visit < self->visits[level]; visit++) {
    smooth(self, level, visit == 0);
    restrict_residual(self, level);
    solve(self, level + 1);
    prolong(self, level);
    smooth(self, level, false);
  }
}

// ---- The finest level ---------------------------------------------------------------------------

cd_level_launch cd_on_finest(const cd_multigrid* self, cd_level_kernel kernel) {
  return (cd_level_launch){
      .on = {kernel, .coarser = self->coarse->data},
      .numbers = {.damping = finest_damping, .overcorrection = overcorrection}};
}

cd_correction cd_cycle_into_direction(const cd_multigrid* self, double last_product) {
  cd_levels* levels = self->levels;
  cd_level_launch clear = cd_on_nodes(self->coarse, CD_ZERO_NODE);
  clear.on.to = CD_NODE_RHS;
  cd_launch_on_box(levels, NULL, clear, NULL);
  cd_exchange(levels, CD_SCALED_RESIDUAL);
  const cd_reduction of_samples = cd_reduce_on_samples(levels, cd_on_finest(self, CD_RESTRICT));
  solve(self, 0);
  cd_reduction of_nodes = cd_empty_reduction();
  cd_launch_on_box(levels, NULL, cd_on_nodes(self->coarse, CD_MULTIPLY_NODE), &of_nodes);
  const double product =
      of_samples.sums[0] + overcorrection * cd_reduce_over_ranks(levels, of_nodes).sums[0];
  cd_level_launch update = cd_on_finest(self, CD_UPDATE_DIRECTION);
  update.numbers.factor = product / last_product;
  return (cd_correction){product, of_samples.most[0], cd_reduce_on_samples(levels, update).most[0]};
}
