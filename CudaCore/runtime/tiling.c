#include "runtime/tiling.h"

// The greatest tile of a shape, with its halo, in a subdomain whose own halo ends at `field`.
static cd_box pad(const cd_padding* padding, const cd_box* field, const int64_t shape[3]) {
  cd_box padded = {0};
  for (int axis = 0; axis < 3; axis++)
    padded.high[axis] = cd_min(shape[axis] + 2 * padding->halo[axis], cd_box_size(field, axis));
  padded.high[0] = cd_round_up(padded.high[0], CD_ROW_ALIGNMENT);
  return padded;
}

// Thinner tiles would be nearly all halo.
static int64_t least_thickness(const cd_padding* padding, int axis) {
  return cd_max(padding->halo[axis], axis == 0 ? CD_ROW_ALIGNMENT : 1);
}

// The axis on which thinner tiles waste least, or -1. Long rows move and compute best.
static int find_axis_to_cut(const cd_padding* padding, const cd_box* field,
                            const int64_t shape[3]) {
  int best = -1;
  double best_slack = 0;
  for (int axis = 0; axis < 3; axis++) {
    const int64_t least = least_thickness(padding, axis);
    const double slack = (double)shape[axis] / (double)least / (axis == 0 ? 2 : 1);
    if (shape[axis] > least && least + 2 * padding->halo[axis] < cd_box_size(field, axis) &&
        slack >= best_slack) {
      best = axis;
      best_slack = slack;
    }
  }
  return best;
}

cd_chunks cd_cut_subdomain(const cd_tiling* tiling, const cd_problem* problem, int subdomain) {
  const cd_padding* padding = &tiling->padding;
  const cd_box box = cd_own_subdomain(problem, subdomain)->box;
  const cd_box field = cd_padded_box(problem, padding, box);
  int64_t shape[3] = {cd_box_size(&box, 0), cd_box_size(&box, 1), cd_box_size(&box, 2)};
  for (int axis; (axis = find_axis_to_cut(padding, &field, shape)) >= 0;) {
    const cd_box padded = pad(padding, &field, shape);
    if (cd_box_volume(&padded) <= (double)tiling->room)
      break;
    const int64_t size = cd_box_size(&box, axis), thinner = shape[axis] - 1 - shape[axis] / 16;
    shape[axis] =
        cd_max(cd_divide_up(size, cd_divide_up(size, thinner)), least_thickness(padding, axis));
  }
  for (int axis = 0; axis < 3; axis++) // a cut that saves nothing is undone
    if (shape[axis] + 2 * padding->halo[axis] >= cd_box_size(&field, axis))
      shape[axis] = cd_box_size(&box, axis);
  return cd_cut_by_shape(box, shape);
}

// The largest tiles that fit the budget, or if none do, the smallest. With no steps, the whole
// image.
static cd_tiling cut_for(const cd_job* job, const cd_tile_spec* spec, int steps, int64_t budget) {
  const cd_problem* problem = job->problem;
  const double real_bytes = (double)cd_type_bytes(spec->real_type);
  const bool is_whole = steps == 0;
  cd_tiling tiling = {is_whole, is_whole ? spec->most_steps : steps,
                      .padding.wraps = {is_whole, is_whole, is_whole}};
  cd_padding* padding = &tiling.padding;
  for (int axis = 0; !is_whole && axis < 3; axis++)
    padding->halo[axis] =
        problem->metric.weight[axis] > 0 ? spec->margin[axis] + steps * spec->reach[axis] : 0;
  const int loaded = spec->values + spec->coefficients + spec->has_held;
  tiling.footprint.halos = cd_cap_size(cd_halo_samples(problem, padding) * loaded * real_bytes);
  const int64_t spare = budget - cd_counted_bytes(job, tiling.footprint);
  tiling.room = is_whole || job->traits.must_fit
                    ? INT64_MAX
                    : spare / spec->fields / (int64_t)real_bytes - CD_FIELD_GAP;
  double largest = 0;
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_chunks cut = cd_cut_subdomain(&tiling, problem, i);
    const cd_box field = cd_padded_box(problem, padding, cut.box);
    const cd_box padded = pad(padding, &field, cut.shape);
    largest = fmax(largest, cd_box_volume(&padded) + CD_FIELD_GAP);
    tiling.tiles += cut.count;
    tiling.samples += (double)cut.count * cd_box_volume(&padded);
  }
  tiling.field_samples = cd_cap_size(largest);
  tiling.footprint.working = cd_cap_size(largest * spec->fields * real_bytes);
  return tiling;
}

// The time that `most_steps` steps take, in linear steps. Infinite if the tiling does not fit.
static double estimate_time(const cd_job* job, const cd_tile_spec* spec, const cd_tiling* tiling) {
  if (!cd_fits(job, tiling->footprint))
    return INFINITY;
  if (tiling->is_whole)
    return job->problem->decomposition.subdomains.count == 1 ? 0 : INFINITY;
  const double of_pass =
      job->traits.transfer_cost * spec->values + (tiling->tiles > 1 ? spec->preparing_cost : 0);
  return tiling->samples * (of_pass * (double)cd_divide_up(spec->most_steps, tiling->steps) +
                            spec->step_cost * spec->most_steps);
}

static cdiff_status refuse(const cd_job* job, cd_tile_spec spec) {
  for (int axis = 0; axis < 3; axis++)
    spec.reach[axis] = cd_max(spec.reach[axis], spec.greatest_reach[axis]);
  int64_t needed = cd_counted_bytes(job, cut_for(job, &spec, 1, 0).footprint);
  if (job->problem->decomposition.subdomains.count == 1)
    needed = cd_min(needed, cd_counted_bytes(job, cut_for(job, &spec, 0, 0).footprint));
  needed = (int64_t)cd_allreduce_max(&job->problem->comm, (double)needed);
  return cd_agree_on(job, needed > cd_budget(job) ? cd_refuse_memory(job, needed, true) : CDIFF_OK);
}

cdiff_status cd_choose_tiling(cd_tiling* tiling, const cd_job* job, const cd_tile_spec* spec) {
  double times[CD_MOST_PASS_STEPS + 1];
  for (int steps = 0; steps <= spec->most_steps; steps++) {
    *tiling = cut_for(job, spec, steps, cd_budget(job));
    times[steps] = estimate_time(job, spec, tiling);
  }
  cd_allreduce(&job->problem->comm, times, spec->most_steps + 1, CDIFF_MAX);
  int best = 0;
  for (int steps = 1; steps <= spec->most_steps; steps++)
    best = times[steps] < times[best] ? steps : best;
  *tiling = cut_for(job, spec, best, cd_budget(job));
  CD_TRY(cd_agree_on(job, cd_check_extents(job, &tiling->padding)));
  return isinf(times[best]) ? refuse(job, *spec) : CDIFF_OK;
}
