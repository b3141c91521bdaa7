#include "runtime/wavefront_plan.h"

typedef struct planner {
  const cd_job* job;
  const cd_problem* problem;
  const cd_wavefront_spec* spec;
  int64_t most_steps; // in a round
  int streams;
} planner;

// The size of this rank's fields, halos included. The sum is a double, since a halo may be vast.
typedef struct extent {
  int64_t widest_plane, most_planes;
  double samples;
} extent;

static extent measure(const cd_problem* problem, const cd_padding* padding) {
  extent total = {.widest_plane = 1};
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_grid grid = cd_padded_grid(problem, padding, cd_own_subdomain(problem, i)->box);
    total.widest_plane = cd_max(total.widest_plane, grid.plane);
    total.most_planes = cd_max(total.most_planes, grid.size[2]);
    total.samples += (double)grid.plane * grid.size[2];
  }
  return total;
}

static int64_t to_bytes(const planner* self, double samples) {
  return cd_cap_size(samples * (double)cd_type_bytes(self->spec->real_type));
}

// The count of fields, without the spare one.
static int count_fields(const planner* self) {
  return 1 + self->spec->sides + self->problem->has[CD_DIFFUSIVITY];
}

// A plan with no fields yet.
static cd_wavefront_plan start_plan(const planner* self, bool streamed, int64_t steps, int streams,
                                    extent* fields) {
  const cd_wavefront_spec* spec = self->spec;
  const int64_t alignment = 256; // of the fields that follow the table
  cd_wavefront_plan plan = {streamed, steps, .padding.wraps = {true, true, !streamed},
                            .streams = streams};
  for (int axis = 0; axis < 3; axis++)
    plan.padding.halo[axis] = steps * spec->reach[axis];
  *fields = measure(self->problem, &plan.padding);
  plan.table_bytes = cd_round_up(to_bytes(self, (double)spec->table_size), alignment);
  plan.footprint = (cd_footprint){
      plan.table_bytes, plan.table_bytes,
      to_bytes(self, cd_halo_samples(self->problem, &plan.padding) * count_fields(self))};
  // A stage also reads its reach on either side of its slab. With this many planes for each step of
  // a sweep, that adds at most an eighth.
  const int64_t least_planes_a_step = 16;
  plan.slab = cd_max(self->job->traits.slab_bytes / to_bytes(self, (double)fields->widest_plane),
                     least_planes_a_step * spec->group);
  return plan;
}

static void add_fields(const planner* self, cd_wavefront_plan* plan, double samples) {
  plan->field_samples = cd_cap_size(samples);
  plan->footprint.working += to_bytes(self, samples * (count_fields(self) + 1));
  plan->footprint.constant += to_bytes(self, samples * self->problem->has[CD_DIFFUSIVITY]);
}

static cd_wavefront_plan plan_resident(const planner* self, int64_t steps) {
  extent fields;
  cd_wavefront_plan plan = start_plan(self, false, steps, self->streams, &fields);
  add_fields(self, &plan, fields.samples);
  return plan;
}

// The thickest slabs that fit the budget, or if none does, slabs of one plane.
static cd_wavefront_plan plan_ring(const planner* self, int64_t steps, int streams) {
  const cd_wavefront_spec* spec = self->spec;
  extent fields;
  cd_wavefront_plan plan = start_plan(self, true, steps, streams, &fields);
  const int64_t trailing = // planes that stages still read
      (cd_round_up(steps, spec->group) + spec->group) * spec->reach[2] + spec->slack;
  const int64_t room = (cd_budget(self->job) - cd_counted_bytes(self->job, plan.footprint)) /
                       to_bytes(self, (double)fields.widest_plane * (count_fields(self) + 1));
  if (room < fields.most_planes)
    plan.slab = cd_clamp((room - trailing) / streams, 1, plan.slab);
  plan.capacity = cd_min(streams * plan.slab + trailing, fields.most_planes);
  add_fields(self, &plan, (double)plan.capacity * (double)fields.widest_plane);
  return plan;
}

// More steps a round mean fewer passes, but thinner slabs and deeper halos.
static double estimate_time(const planner* self, const cd_wavefront_plan* plan) {
  const cd_wavefront_spec* spec = self->spec;
  const double computing = (double)cd_round_up(plan->steps_per_round, spec->group) * spec->cost *
                           (1 + 2.0 * spec->group / (double)plan->slab);
  const double copying = self->job->traits.transfer_cost * (1 + spec->sides);
  // The share of the shorter of the two that shows. One slab at a time hides nothing; on an H100,
  // three hid about three quarters of the kernels' time.
  const double unhidden = plan->streams > 1 ? 0.25 : 1;
  return (double)cd_divide_up(spec->steps, plan->steps_per_round) *
         measure(self->problem, &plan->padding).samples *
         (fmax(computing, copying) + unhidden * fmin(computing, copying));
}

// The fastest streamed plan that fits, or if none does, the smallest.
static cd_wavefront_plan plan_streamed(const planner* self) {
  // Periodic halos lie on the host, and stay small beside the image.
  const int64_t planes_a_halo_plane = 8;
  int64_t most_steps = self->most_steps;
  if (cd_is_periodic(self->problem, 2))
    most_steps = cd_clamp(self->problem->size[2] / planes_a_halo_plane, 1, most_steps);
  for (int streams = self->streams; streams > 0; streams--) {
    cd_wavefront_plan best = plan_ring(self, 1, streams);
    if (!cd_fits(self->job, best.footprint))
      continue;
    for (int64_t steps = 2; steps <= most_steps; steps++) {
      const cd_wavefront_plan plan = plan_ring(self, steps, streams);
      if (cd_fits(self->job, plan.footprint) &&
          estimate_time(self, &plan) <= estimate_time(self, &best))
        best = plan;
    }
    return best;
  }
  return plan_ring(self, 1, 1);
}

static cd_wavefront_plan choose(const planner* self) {
  const cd_job* job = self->job;
  const bool is_lone = self->problem->decomposition.subdomains.count == 1;
  cd_wavefront_plan resident = plan_resident(self, self->most_steps);
  while (!is_lone && !cd_fits(job, resident.footprint) && resident.steps_per_round > 1)
    resident = plan_resident(self, resident.steps_per_round - 1); // for thinner halos
  if (job->traits.must_fit || job->device_copy_bytes > 0)
    return resident;
  if (!cd_fits(job, resident.footprint)) {
    const cd_wavefront_plan streamed = plan_streamed(self);
    return cd_counted_bytes(job, streamed.footprint) < cd_counted_bytes(job, resident.footprint)
               ? streamed
               : resident;
  }
  // On the host, a ring that makes one pass does the same work in less fresh memory.
  if (job->traits.is_host && is_lone && !cd_is_periodic(self->problem, 2) && !self->spec->sums &&
      self->most_steps == self->spec->steps) {
    const cd_wavefront_plan ring = plan_ring(self, self->most_steps, self->streams);
    if (ring.footprint.working < resident.footprint.working)
      return ring;
  }
  return resident;
}

static cdiff_status check(const cd_job* job, const cd_wavefront_plan* plan) {
  CD_TRY(cd_check_extents(job, &plan->padding));
  return cd_fits(job, plan->footprint)
             ? CDIFF_OK
             : cd_refuse_memory(job, cd_counted_bytes(job, plan->footprint), true);
}

cdiff_status cd_plan_wavefront(cd_wavefront_plan* plan, cd_job* job,
                               const cd_wavefront_spec* spec) {
  const int64_t most_alone =
      4096; // steps: twenty times a pass's cost on a GPU, so more gain little
  const int64_t most_with_halos = 8; // deeper ones cost more work than they save passes
  const cdiff_team* comm = &job->problem->comm;
  const int64_t most_steps = spec->sums_each_step                               ? 1
                             : job->problem->decomposition.subdomains.count > 1 ? most_with_halos
                                                                                : most_alone;
  planner self = {job, job->problem, spec, cd_min(spec->steps, most_steps), job->traits.streams};
  if (job->execution->streams > 0 && !job->traits.must_fit)
    self.streams = (int)cd_min(job->execution->streams, CD_MAX_STREAMS);
  *plan = choose(&self);
  if (job->device_copy_bytes > 0 && !cd_fits(job, plan->footprint)) {
    job->backend->operations->device_copy->close(job->backend);
    job->device_copy_bytes = job->report->input_reused = 0;
    *plan = choose(&self);
  }
  // Ranks must stream alike and exchange after the same steps, so they plan again until they do.
  for (;;) {
    CD_TRY(cd_agree_on(job, check(job, plan)));
    const bool streamed = cd_allreduce_max(comm, plan->streamed) != 0;
    self.most_steps = (int64_t)-cd_allreduce_max(comm, (double)-plan->steps_per_round);
    const bool differs = plan->streamed != streamed || plan->steps_per_round != self.most_steps;
    if (cd_allreduce_max(comm, differs) == 0)
      return CDIFF_OK;
    *plan = streamed ? plan_streamed(&self) : choose(&self);
  }
}
