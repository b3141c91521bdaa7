#include "runtime/field.h"

static bool wraps(const cd_problem* problem, const cd_padding* padding, cd_box box, int axis) {
  return cd_is_periodic(problem, axis) && padding->wraps[axis] &&
         cd_box_size(&box, axis) == problem->size[axis];
}

cd_box cd_padded_box(const cd_problem* problem, const cd_padding* padding, cd_box box) {
  cd_box padded = box;
  for (int axis = 0; axis < 3; axis++) {
    if (problem->metric.weight[axis] == 0 || wraps(problem, padding, box, axis))
      continue;
    padded.low[axis] -= padding->halo[axis];
    padded.high[axis] += padding->halo[axis];
    if (!cd_is_periodic(problem, axis)) {
      padded.low[axis] = cd_max(padded.low[axis], 0);
      padded.high[axis] = cd_min(padded.high[axis], problem->size[axis]);
    }
  }
  return padded;
}

cd_grid cd_padded_grid(const cd_problem* problem, const cd_padding* padding, cd_box box) {
  const cd_box padded = cd_padded_box(problem, padding, box);
  cd_grid grid = {.planar = cd_is_planar(problem)};
  for (int axis = 0; axis < 3; axis++) {
    grid.size[axis] = (int)cd_box_size(&padded, axis);
    grid.wraps[axis] = wraps(problem, padding, box, axis);
    for (int end = 0; end < 2; end++) {
      const bool is_at_face =
          end ? padded.high[axis] == problem->size[axis] : padded.low[axis] == 0;
      const bool is_held = is_at_face && problem->boundary[2 * axis + end].kind == CD_HELD_LAYER;
      grid.held[axis][end] = is_held ? end * (grid.size[axis] - 1) : CD_NOT_HELD;
    }
  }
  grid.pitch = (int)cd_round_up(grid.size[0], CD_ROW_ALIGNMENT);
  grid.plane = (int64_t)grid.pitch * grid.size[1];
  grid.capacity = grid.size[2];
  return grid;
}

double cd_halo_samples(const cd_problem* problem, const cd_padding* padding) {
  double received = 0;
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_subdomain* subdomain = cd_own_subdomain(problem, i);
    const cd_box box = cd_padded_box(problem, padding, subdomain->box);
    received += cd_box_volume(&box) - (double)subdomain->owned;
  }
  return problem->comm.ranks > 1 ? 2 * received : received; // about as much is sent
}

// Kernels count the samples of a plane, and along an axis, in 32 bits.
cdiff_status cd_check_extents(const cd_job* job, const cd_padding* padding) {
  const cd_problem* problem = job->problem;
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_box box = cd_padded_box(problem, padding, cd_own_subdomain(problem, i)->box);
    const double plane =
        (double)cd_round_up(cd_box_size(&box, 0), CD_ROW_ALIGNMENT) * (double)cd_box_size(&box, 1);
    if (plane > CDIFF_MAX_PLANE)
      return cd_fail(job->message, CDIFF_INVALID,
                     "An xy plane of the volume has %g samples, padding included; the limit is %g.",
                     plane, (double)CDIFF_MAX_PLANE);
    if (cd_box_size(&box, cd_longest_axis(&box)) > 2 * (int64_t)CDIFF_MAX_AXIS)
      return cd_fail(job->message, CDIFF_INVALID,
                     "With their halo, the pieces of one rank span more than %g samples.",
                     2.0 * CDIFF_MAX_AXIS);
  }
  return CDIFF_OK;
}

cdiff_status cd_sum_subdomain(cd_job* job, cd_sum_launch launch, const cd_subdomain* subdomain,
                              const int64_t corner[3], cd_box within, double sums[2]) {
  const double cost = 4; // in linear steps; it only sizes batches
  const cd_part* parts = job->problem->decomposition.parts.items;
  const bool owns_all = subdomain->owned == cd_box_samples(&subdomain->box);
  const int last_part = owns_all ? subdomain->first_part + 1 : subdomain->last_part;
  within = cd_box_intersect(within, cd_box_relative(job->problem->measured, corner));
  const cd_chunks batches = cd_cut_by_samples(within, (int64_t)(job->traits.batch_work / cost));
  for (int64_t number = 0; number < batches.count; number++) {
    const cd_box batch = cd_chunk_of(&batches, number);
    for (int i = subdomain->first_part; i < last_part; i++) {
      const cd_box owned = owns_all ? subdomain->box : parts[i].box;
      launch.box = cd_box_intersect(cd_box_relative(owned, corner), batch);
      if (cd_box_samples(&launch.box) > 0)
        CD_TRY(job->backend->operations->sum(job->backend, &launch, sums));
    }
    CD_TRY(cd_throttle(job, cost * cd_box_volume(&batch)));
  }
  return CDIFF_OK;
}
