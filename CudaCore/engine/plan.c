#include "engine/plan.h"

#include <inttypes.h>
#include <math.h>

// Whether kernels find the far side of a periodic axis in the field itself.
static bool wraps(const cd_problem* problem, const cd_plan* plan, cd_box piece, int axis) {
  return problem->boundary[axis] == CDIFF_PERIODIC &&
         cd_box_size(&piece, axis) == problem->size[axis] && !(axis == 2 && plan->streamed);
}

cd_box cd_field_box(const cd_problem* problem, const cd_plan* plan, cd_box piece) {
  cd_box box = piece;
  for (int axis = 0; axis < 3; axis++) {
    if (problem->metric.weight[axis] == 0 || wraps(problem, plan, piece, axis))
      continue;
    box.low[axis] -= plan->steps_per_round;
    box.high[axis] += plan->steps_per_round;
    if (problem->boundary[axis] != CDIFF_PERIODIC) {
      box.low[axis] = cd_max(box.low[axis], 0);
      box.high[axis] = cd_min(box.high[axis], problem->size[axis]);
    }
  }
  return box;
}

cd_grid cd_field_grid(const cd_problem* problem, const cd_plan* plan, cd_box piece) {
  const cd_box box = cd_field_box(problem, plan, piece);
  cd_grid grid = {.planar = cd_is_planar(problem)};
  for (int axis = 0; axis < 3; axis++) {
    const bool fixed = problem->boundary[axis] == CDIFF_FIXED;
    grid.size[axis] = (int)cd_box_size(&box, axis);
    grid.wraps[axis] = wraps(problem, plan, piece, axis);
    grid.held[axis][0] = fixed && box.low[axis] == 0 ? 0 : CD_NOT_HELD;
    grid.held[axis][1] =
        fixed && box.high[axis] == problem->size[axis] ? grid.size[axis] - 1 : CD_NOT_HELD;
  }
  grid.pitch = (int)cd_round_up(grid.size[0], CD_ROW_ALIGNMENT);
  grid.plane = (int64_t)grid.pitch * grid.size[1];
  grid.capacity = plan->streamed ? (int)cd_min(plan->capacity, grid.size[2]) : grid.size[2];
  return grid;
}

typedef struct planner {
  const cd_problem* problem;
  const cd_schedule* schedule;
  const cd_traits* traits;
  int64_t budget; // bytes
  int64_t most_steps;
  int streams;
} planner;

// Of the local fields, halos included.
typedef struct footprint {
  int64_t widest_plane, most_planes, samples;
} footprint;

static footprint measure(const cd_problem* problem, const cd_plan* plan) {
  footprint total = {.widest_plane = 1};
  for (int i = 0; i < problem->local_count; i++) {
    const cd_grid grid = cd_field_grid(problem, plan, problem->local[i].box);
    total.widest_plane = cd_max(total.widest_plane, grid.plane);
    total.most_planes = cd_max(total.most_planes, grid.size[2]);
    total.samples += grid.plane * grid.size[2];
  }
  return total;
}

static int64_t bytes_per_sample(const planner* self, const cd_plan* plan) {
  return (2 + plan->constant_fields) * cd_type_bytes(self->problem->real_type);
}

static int64_t best_slab(const planner* self, const footprint* fields) {
  const int64_t plane_bytes = fields->widest_plane * cd_type_bytes(self->problem->real_type);
  // A launch also reads a plane a step on either side of its slab. This holds that to an eighth.
  const int64_t least_planes_a_step = 16;
  return cd_max(self->traits->slab_bytes / plane_bytes,
                least_planes_a_step * self->traits->steps_per_launch);
}

static cd_plan plan_resident(const planner* self, bool keeps_input) {
  cd_plan plan = {.steps_per_round = self->most_steps,
                  .streams = self->streams,
                  .keeps_input = keeps_input,
                  .constant_fields = self->problem->varying};
  if (keeps_input)
    plan.constant_fields += self->problem->components;
  const footprint fields = measure(self->problem, &plan);
  plan.slab = best_slab(self, &fields);
  plan.field_samples = fields.samples;
  plan.bytes = plan.field_samples * bytes_per_sample(self, &plan);
  return plan;
}

// The thickest slabs that fit the budget, or if none does, slabs of one plane.
static cd_plan plan_ring(const planner* self, int64_t steps, int streams) {
  cd_plan plan = {.streamed = true,
                  .steps_per_round = steps,
                  .streams = streams,
                  .constant_fields = self->problem->varying};
  const footprint fields = measure(self->problem, &plan);
  const int64_t launch = self->traits->steps_per_launch;
  const int64_t trailing = cd_round_up(steps, launch) + launch; // planes that launches still read
  const int64_t room = self->budget / (fields.widest_plane * bytes_per_sample(self, &plan));
  plan.slab = best_slab(self, &fields);
  if (room < fields.most_planes)
    plan.slab = cd_clamp((room - trailing) / streams, 1, plan.slab);
  plan.capacity = cd_min(streams * plan.slab + trailing, fields.most_planes);
  plan.field_samples = plan.capacity * fields.widest_plane;
  plan.bytes = plan.field_samples * bytes_per_sample(self, &plan);
  return plan;
}

// More steps a round mean fewer trips, but thinner slabs and deeper halos.
static double estimate_time(const planner* self, const cd_plan* plan) {
  const int64_t launch = self->traits->steps_per_launch;
  const double stepping = (double)cd_round_up(plan->steps_per_round, launch) *
                          self->schedule->model.cost *
                          (1 + 2.0 * (double)launch / (double)plan->slab);
  const double moving = self->traits->move_cost;
  // The share of the shorter of the two that shows. One slab at a time hides nothing; on an H100,
  // three hid about three quarters of the kernels' time.
  const double unhidden = plan->streams > 1 ? 0.25 : 1;
  return (double)cd_divide_up(self->schedule->steps, plan->steps_per_round) *
         (double)measure(self->problem, plan).samples *
         (fmax(stepping, moving) + unhidden * fmin(stepping, moving));
}

// The fastest that fits, or if none does, the smallest.
static cd_plan plan_streamed(const planner* self) {
  // Twenty times a trip's cost on a GPU, so more would gain little.
  const int64_t ample_steps = 4096;
  // Periodic halos lie on the host, and stay small beside the image.
  const int64_t planes_a_halo_plane = 8;
  int64_t most_steps = cd_min(self->most_steps, ample_steps);
  if (self->problem->boundary[2] == CDIFF_PERIODIC)
    most_steps = cd_clamp(self->problem->size[2] / planes_a_halo_plane, 1, most_steps);
  for (int streams = self->streams; streams > 0; streams--) {
    cd_plan best = plan_ring(self, 1, streams);
    if (best.bytes > self->budget)
      continue;
    for (int64_t steps = 2; steps <= most_steps; steps++) {
      const cd_plan plan = plan_ring(self, steps, streams);
      if (plan.bytes <= self->budget && estimate_time(self, &plan) <= estimate_time(self, &best))
        best = plan;
    }
    return best;
  }
  return plan_ring(self, 1, 1);
}

static cd_plan choose(const planner* self, bool must_stream) {
  if (must_stream)
    return plan_streamed(self);
  const cd_problem* problem = self->problem;
  if (problem->count == 1 && problem->local_count == 1 && problem->local->image->version != 0) {
    const cd_plan keeping = plan_resident(self, true);
    if (keeping.bytes <= cd_min(self->budget, self->traits->keep_bytes))
      return keeping;
  }
  const cd_plan resident = plan_resident(self, false);
  if (self->traits->must_fit)
    return resident;
  const cd_plan streamed = plan_streamed(self);
  if (resident.bytes > self->budget)
    return streamed.bytes < resident.bytes ? streamed : resident;
  // On the host, a ring that makes one trip does the same work in less fresh memory.
  const bool one_trip = problem->count == 1 && problem->boundary[2] != CDIFF_PERIODIC &&
                        streamed.steps_per_round == self->schedule->steps &&
                        self->schedule->model.statistic == CD_NO_STATISTIC;
  return self->traits->is_host && one_trip && streamed.bytes < resident.bytes ? streamed : resident;
}

static cdiff_status refuse(const planner* self, int64_t needed, bool by_limit,
                           cd_message* message) {
  const int64_t needed_mib = cd_divide_up(needed, CD_MIB);
  const double budget_mib = (double)self->budget / (double)CD_MIB;
  if (self->traits->must_fit)
    return cd_fail(message, CDIFF_OUT_OF_MEMORY,
                   "Transfer = Unified needs %" PRId64 " MiB at once, and %s %.0f MiB. Choose "
                   "Pinned, which takes the image in slabs.",
                   needed_mib, by_limit ? "the Memory Limit is" : "the GPU can spare", budget_mib);
  if (by_limit)
    return cd_fail(message, CDIFF_OUT_OF_MEMORY,
                   "A Memory Limit of %g MiB is too small for one slab of this image. The least "
                   "that will do is %" PRId64 " MiB.",
                   budget_mib, needed_mib);
  return cd_fail(message, self->traits->is_host ? CDIFF_OUT_OF_MEMORY : CDIFF_DEVICE_FAILED,
                 "One slab of this image needs %" PRId64
                 " MiB, and the %s can spare %.0f MiB. Free some memory.",
                 needed_mib, self->traits->is_host ? "host" : "GPU", budget_mib);
}

cdiff_status cd_make_plan(cd_plan* plan, const cd_job* job, const cd_traits* traits,
                          cd_plan_bounds bounds) {
  const cdiff_settings* settings = job->settings;
  const bool by_limit =
      settings->memory_limit > 0 && settings->memory_limit <= (uint64_t)traits->free_bytes;
  planner self = {.problem = job->problem,
                  .schedule = job->schedule,
                  .traits = traits,
                  .budget = by_limit ? (int64_t)settings->memory_limit : traits->free_bytes,
                  .most_steps = cd_min(job->schedule->steps, bounds.steps_per_round),
                  .streams = traits->streams};
  if (job->schedule->model.every_step)
    self.most_steps = 1;
  else if (job->problem->count > 1)
    self.most_steps = cd_min(self.most_steps, CD_PIECE_HALO);
  if (settings->streams > 0 && !traits->must_fit)
    self.streams = (int)cd_min(settings->streams, CD_MAX_STREAMS);
  *plan = choose(&self, bounds.streamed);
  return plan->bytes <= self.budget ? CDIFF_OK : refuse(&self, plan->bytes, by_limit, job->message);
}
