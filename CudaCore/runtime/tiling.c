#include "runtime/tiling.h"

// The greatest tile of a shape, with its halo, in a subdomain whose own halo ends at `field`.
static cd_box pad(const cd_plan* plan, const cd_box* field, const int64_t shape[3]) {
  cd_box padded = {0};
  for (int axis = 0; axis < 3; axis++)
    padded.high[axis] = cd_min(shape[axis] + 2 * plan->halo[axis], cd_box_size(field, axis));
  padded.high[0] = cd_round_up(padded.high[0], CD_ROW_ALIGNMENT);
  return padded;
}

// Thinner tiles would be nearly all halo.
static int64_t least_thickness(const cd_plan* plan, int axis) {
  return cd_max(plan->halo[axis], axis == 0 ? CD_ROW_ALIGNMENT : 1);
}

// The axis on which thinner tiles waste least, or -1. Long rows move and compute best.
static int find_axis_to_cut(const cd_plan* plan, const cd_box* field, const int64_t shape[3]) {
  int best = -1;
  double best_gain = 0;
  for (int axis = 0; axis < 3; axis++) {
    const int64_t least = least_thickness(plan, axis);
    const double gain = (double)shape[axis] / (double)least / (axis == 0 ? 2 : 1);
    if (shape[axis] > least && least + 2 * plan->halo[axis] < cd_box_size(field, axis) &&
        gain >= best_gain) {
      best = axis;
      best_gain = gain;
    }
  }
  return best;
}

cd_chunks cd_cut_subdomain(const cd_tiling* tiling, const cd_problem* problem, int subdomain) {
  const cd_plan* plan = &tiling->plan;
  const cd_box box = cd_own_subdomain(problem, subdomain)->box;
  const cd_box field = cd_field_box(problem, plan, box);
  int64_t shape[3] = {cd_box_size(&box, 0), cd_box_size(&box, 1), cd_box_size(&box, 2)};
  for (int axis; (axis = find_axis_to_cut(plan, &field, shape)) >= 0;) {
    const cd_box padded = pad(plan, &field, shape);
    if (cd_box_volume(&padded) <= (double)tiling->room)
      break;
    const int64_t size = cd_box_size(&box, axis), thinner = shape[axis] - 1 - shape[axis] / 16;
    shape[axis] =
        cd_max(cd_divide_up(size, cd_divide_up(size, thinner)), least_thickness(plan, axis));
  }
  for (int axis = 0; axis < 3; axis++) // a cut that saves nothing is undone
    if (shape[axis] + 2 * plan->halo[axis] >= cd_box_size(&field, axis))
      shape[axis] = cd_box_size(&box, axis);
  return cd_cut_by_shape(box, shape);
}

typedef struct tiler {
  const cd_job* job;
  const cd_tile_spec* spec;
  const cd_traits* traits;
  int64_t budget;
} tiler;

// The largest tiles that fit the budget, or if none do, the smallest. No steps stand for the
// whole.
static cd_tiling cut_for(const tiler* self, const int64_t reach[3], int steps) {
  const cd_problem* problem = self->job->problem;
  const cd_tile_spec* spec = self->spec;
  const double real_bytes = (double)cd_type_bytes(problem->real_type);
  cd_tiling tiling = {.is_whole = steps == 0,
                      .steps = steps > 0 ? steps : spec->most_steps,
                      .plan.in_tiles = steps > 0};
  cd_plan* plan = &tiling.plan;
  for (int axis = 0; steps > 0 && axis < 3; axis++)
    plan->halo[axis] =
        problem->metric.weight[axis] > 0 ? spec->margin[axis] + steps * reach[axis] : 0;
  const int supplied = spec->values + spec->basis + spec->has_held;
  plan->halo_bytes = cd_cap_size(cd_halo_samples(problem, plan) * supplied * real_bytes);
  const int64_t spare = self->budget - cd_counted_bytes(plan, self->job->settings, self->traits);
  tiling.room = tiling.is_whole || self->traits->must_fit
                    ? INT64_MAX
                    : spare / spec->fields / (int64_t)real_bytes - CD_FIELD_GAP;
  double largest = 0;
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_chunks cut = cd_cut_subdomain(&tiling, problem, i);
    const cd_box field = cd_field_box(problem, plan, cut.box);
    const cd_box padded = pad(plan, &field, cut.shape);
    largest = fmax(largest, cd_box_volume(&padded) + CD_FIELD_GAP);
    tiling.tiles += cut.count;
    tiling.samples += (double)cut.count * cd_box_volume(&padded);
  }
  plan->field_samples = cd_cap_size(largest);
  plan->bytes = cd_cap_size(largest * spec->fields * real_bytes);
  return tiling;
}

// Of `most_steps`, in linear steps. Infinite if it does not fit.
static double estimate_time(const tiler* self, const cd_tiling* tiling) {
  const cd_tile_spec* spec = self->spec;
  if (cd_counted_bytes(&tiling->plan, self->job->settings, self->traits) > self->budget)
    return INFINITY;
  if (tiling->is_whole)
    return self->job->problem->decomposition.subdomains.count == 1 ? 0 : INFINITY;
  const double of_pass =
      self->traits->move_cost * spec->values + (tiling->tiles > 1 ? spec->preparing_cost : 0);
  return tiling->samples * (of_pass * (double)cd_divide_up(spec->most_steps, tiling->steps) +
                            spec->step_cost * spec->most_steps);
}

static cdiff_status refuse(const tiler* self) {
  const cd_job* job = self->job;
  int64_t reach[3];
  for (int axis = 0; axis < 3; axis++)
    reach[axis] = cd_max(self->spec->reach[axis], self->spec->greatest_reach[axis]);
  tiler with_nothing = *self;
  with_nothing.budget = 0;
  const cd_tiling least = cut_for(&with_nothing, reach, 1), whole = cut_for(self, reach, 0);
  int64_t needed = cd_counted_bytes(&least.plan, job->settings, self->traits);
  if (job->problem->decomposition.subdomains.count == 1)
    needed = cd_min(needed, cd_counted_bytes(&whole.plan, job->settings, self->traits));
  needed = (int64_t)cd_allreduce_max(&job->problem->comm, (double)needed);
  return cd_agree_on(job, needed > self->budget ? cd_refuse_memory(job, self->traits, needed, 0)
                                                : CDIFF_OK);
}

cdiff_status cd_choose_tiling(cd_tiling* tiling, const cd_job* job, const cd_tile_spec* spec,
                              const cd_traits* traits) {
  const tiler self = {job, spec, traits, cd_budget(job->settings, traits)};
  double times[CD_MOST_PASS_STEPS + 1];
  for (int steps = 0; steps <= spec->most_steps; steps++) {
    const cd_tiling candidate = cut_for(&self, spec->reach, steps);
    times[steps] = estimate_time(&self, &candidate);
  }
  cd_allreduce(&job->problem->comm, times, spec->most_steps + 1, CDIFF_MAX);
  int best = 0;
  for (int steps = 1; steps <= spec->most_steps; steps++)
    best = times[steps] < times[best] ? steps : best;
  *tiling = cut_for(&self, spec->reach, best);
  CD_TRY(cd_agree_on(job, cd_check_extents(job->problem, &tiling->plan, job->message)));
  return isinf(times[best]) ? refuse(&self) : CDIFF_OK;
}
