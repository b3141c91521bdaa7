#include "runtime/wavefront_plan.h"

#include <inttypes.h>
#include <math.h>

// Whether kernels find the far side of a periodic axis in the field itself.
static bool wraps(const cd_problem* problem, const cd_plan* plan, cd_box subdomain, int axis) {
  return problem->boundary[axis] == CDIFF_PERIODIC && !plan->in_tiles &&
         cd_box_size(&subdomain, axis) == problem->size[axis] && !(axis == 2 && plan->streamed);
}

cd_box cd_field_box(const cd_problem* problem, const cd_plan* plan, cd_box subdomain) {
  cd_box box = subdomain;
  for (int axis = 0; axis < 3; axis++) {
    if (problem->metric.weight[axis] == 0 || wraps(problem, plan, subdomain, axis))
      continue;
    box.low[axis] -= plan->halo[axis];
    box.high[axis] += plan->halo[axis];
    if (problem->boundary[axis] != CDIFF_PERIODIC) {
      box.low[axis] = cd_max(box.low[axis], 0);
      box.high[axis] = cd_min(box.high[axis], problem->size[axis]);
    }
  }
  return box;
}

cd_grid cd_field_grid(const cd_problem* problem, const cd_plan* plan, cd_box subdomain) {
  const cd_box box = cd_field_box(problem, plan, subdomain);
  cd_grid grid = {.planar = cd_is_planar(problem)};
  for (int axis = 0; axis < 3; axis++) {
    const bool fixed = problem->boundary[axis] == CDIFF_FIXED;
    grid.size[axis] = (int)cd_box_size(&box, axis);
    grid.wraps[axis] = wraps(problem, plan, subdomain, axis);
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
  const cdiff_settings* settings;
  const cd_problem* problem;
  const cd_wavefront_spec* spec;
  const cd_traits* traits;
  int64_t budget; // bytes
  int64_t most_units;
  int streams;
} planner;

// Of this rank's fields, halos included. Sums are doubles, since a halo may be vast.
typedef struct footprint {
  int64_t widest_plane, most_planes;
  double samples;
} footprint;

static footprint measure(const cd_problem* problem, const cd_plan* plan) {
  footprint total = {.widest_plane = 1};
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_subdomain* subdomain = cd_own_subdomain(problem, i);
    const cd_grid grid = cd_field_grid(problem, plan, subdomain->box);
    total.widest_plane = cd_max(total.widest_plane, grid.plane);
    total.most_planes = cd_max(total.most_planes, grid.size[2]);
    total.samples += (double)grid.plane * grid.size[2];
  }
  return total;
}

double cd_halo_samples(const cd_problem* problem, const cd_plan* plan) {
  double borrowed = 0;
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_subdomain* subdomain = cd_own_subdomain(problem, i);
    const cd_box box = cd_field_box(problem, plan, subdomain->box);
    borrowed += cd_box_volume(&box) - (double)subdomain->owned;
  }
  return problem->comm.ranks > 1 ? 2 * borrowed : borrowed; // about as much is lent
}

static int64_t to_bytes(const planner* self, double samples) {
  return cd_cap_size(samples * (double)cd_type_bytes(self->spec->real_type));
}

// All but the spare one.
static int count_fields(const planner* self) {
  return 1 + self->spec->sides + self->problem->varying;
}

bool cd_is_limited(const cdiff_settings* settings, const cd_traits* traits) {
  return settings->memory_limit > 0 && settings->memory_limit <= (uint64_t)traits->free_bytes;
}

// A GPU's free memory does not hold the halos, but a limit covers them.
int64_t cd_counted_bytes(const cd_plan* plan, const cdiff_settings* settings,
                         const cd_traits* traits) {
  return plan->bytes + (cd_is_limited(settings, traits) || traits->is_host ? plan->halo_bytes : 0);
}

static int64_t counted_bytes(const planner* self, const cd_plan* plan) {
  return cd_counted_bytes(plan, self->settings, self->traits);
}

static bool fits(const planner* self, const cd_plan* plan) {
  return counted_bytes(self, plan) <= self->budget;
}

// A plan with no fields yet.
static cd_plan start_plan(const planner* self, bool streamed, int64_t units, int streams,
                          footprint* fields) {
  const cd_wavefront_spec* spec = self->spec;
  const int64_t alignment = 256; // of the fields that follow the table
  cd_plan plan = {.streamed = streamed, .units_per_round = units, .streams = streams};
  for (int axis = 0; axis < 3; axis++)
    plan.halo[axis] = units * spec->reach[axis];
  *fields = measure(self->problem, &plan);
  plan.halo_bytes = to_bytes(self, cd_halo_samples(self->problem, &plan) * count_fields(self));
  plan.bytes = plan.table_bytes = cd_round_up(to_bytes(self, (double)spec->table_size), alignment);
  // A stage also reads its reach on either side of its slab. This holds that of a sweep to an
  // eighth.
  const int64_t least_planes_a_unit = 16;
  plan.slab = cd_max(self->traits->slab_bytes / to_bytes(self, (double)fields->widest_plane),
                     least_planes_a_unit * spec->group);
  return plan;
}

static void add_fields(const planner* self, cd_plan* plan, double samples) {
  plan->field_samples = cd_cap_size(samples);
  plan->bytes += to_bytes(self, samples * (count_fields(self) + 1));
}

static cd_plan plan_resident(const planner* self, int64_t units) {
  footprint fields;
  cd_plan plan = start_plan(self, false, units, self->streams, &fields);
  add_fields(self, &plan, fields.samples);
  return plan;
}

// The thickest slabs that fit the budget, or if none does, slabs of one plane.
static cd_plan plan_ring(const planner* self, int64_t units, int streams) {
  const cd_wavefront_spec* spec = self->spec;
  footprint fields;
  cd_plan plan = start_plan(self, true, units, streams, &fields);
  const int64_t trailing = // planes that stages still read
      (cd_round_up(units, spec->group) + spec->group) * spec->reach[2] + spec->slack;
  const int64_t room = (self->budget - counted_bytes(self, &plan)) /
                       to_bytes(self, (double)fields.widest_plane * (count_fields(self) + 1));
  if (room < fields.most_planes)
    plan.slab = cd_clamp((room - trailing) / streams, 1, plan.slab);
  plan.capacity = cd_min(streams * plan.slab + trailing, fields.most_planes);
  add_fields(self, &plan, (double)plan.capacity * (double)fields.widest_plane);
  return plan;
}

// More units a round mean fewer trips, but thinner slabs and deeper halos.
static double estimate_time(const planner* self, const cd_plan* plan) {
  const cd_wavefront_spec* spec = self->spec;
  const double computing = (double)cd_round_up(plan->units_per_round, spec->group) * spec->cost *
                           (1 + 2.0 * spec->group / (double)plan->slab);
  const double moving = self->traits->move_cost * (1 + spec->sides);
  // The share of the shorter of the two that shows. One slab at a time hides nothing; on an H100,
  // three hid about three quarters of the kernels' time.
  const double unhidden = plan->streams > 1 ? 0.25 : 1;
  return (double)cd_divide_up(spec->units, plan->units_per_round) *
         measure(self->problem, plan).samples *
         (fmax(computing, moving) + unhidden * fmin(computing, moving));
}

// The fastest that fits, or if none does, the smallest.
static cd_plan plan_streamed(const planner* self) {
  // Periodic halos lie on the host, and stay small beside the image.
  const int64_t planes_a_halo_plane = 8;
  int64_t most_units = self->most_units;
  if (self->problem->boundary[2] == CDIFF_PERIODIC)
    most_units = cd_clamp(self->problem->size[2] / planes_a_halo_plane, 1, most_units);
  for (int streams = self->streams; streams > 0; streams--) {
    cd_plan best = plan_ring(self, 1, streams);
    if (!fits(self, &best))
      continue;
    for (int64_t units = 2; units <= most_units; units++) {
      const cd_plan plan = plan_ring(self, units, streams);
      if (fits(self, &plan) && estimate_time(self, &plan) <= estimate_time(self, &best))
        best = plan;
    }
    return best;
  }
  return plan_ring(self, 1, 1);
}

static cd_plan choose(const planner* self, cd_plan_bounds bounds) {
  if (bounds.streamed)
    return plan_streamed(self);
  const cd_problem* problem = self->problem;
  const bool is_lone = problem->decomposition.subdomains.count == 1;
  cd_plan resident = plan_resident(self, self->most_units);
  while (!is_lone && !fits(self, &resident) && resident.units_per_round > 1) // thinner halos
    resident = plan_resident(self, resident.units_per_round - 1);
  if (self->traits->must_fit || bounds.device_copy_bytes > 0)
    return resident;
  if (!fits(self, &resident)) {
    const cd_plan streamed = plan_streamed(self);
    return counted_bytes(self, &streamed) < counted_bytes(self, &resident) ? streamed : resident;
  }
  // On the host, a ring that makes one trip does the same work in less fresh memory.
  if (self->traits->is_host && is_lone && problem->boundary[2] != CDIFF_PERIODIC &&
      !self->spec->sums && self->most_units == self->spec->units) {
    const cd_plan ring = plan_ring(self, self->most_units, self->streams);
    if (ring.bytes < resident.bytes)
      return ring;
  }
  return resident;
}

cdiff_status cd_refuse_memory(const cd_job* job, const cd_traits* traits, int64_t needed,
                              int64_t taken) {
  cd_message* message = job->message;
  const bool by_limit = cd_is_limited(job->settings, traits);
  const int64_t needed_mib = cd_divide_up(needed, CD_MIB);
  const double budget_mib = (double)(cd_budget(job->settings, traits) - taken) / (double)CD_MIB;
  const char* const budget = by_limit ? "the Memory Limit is" : "the GPU can spare";
  if (job->problem->on_device)
    return cd_fail(message, CDIFF_OUT_OF_MEMORY,
                   "An image in device memory needs %" PRId64 " MiB more at once, and %s %.0f MiB. "
                   "One in host memory is taken in slabs.",
                   needed_mib, budget, budget_mib);
  if (traits->must_fit)
    return cd_fail(message, CDIFF_OUT_OF_MEMORY,
                   "Transfer = Unified needs %" PRId64 " MiB at once, and %s %.0f MiB. Choose "
                   "Pinned, which takes the image in slabs.",
                   needed_mib, budget, budget_mib);
  if (by_limit)
    return cd_fail(message, CDIFF_OUT_OF_MEMORY,
                   "A Memory Limit of %g MiB is too small for one slab of this image. The least "
                   "that will do is %" PRId64 " MiB.",
                   budget_mib, needed_mib);
  return cd_fail(message, traits->is_host ? CDIFF_OUT_OF_MEMORY : CDIFF_DEVICE_FAILED,
                 "One slab of this image needs %" PRId64
                 " MiB, and the %s can spare %.0f MiB. Free some memory.",
                 needed_mib, traits->is_host ? "host" : "GPU", budget_mib);
}

// Kernels count the samples of a plane, and along an axis, in 32 bits.
cdiff_status cd_check_extents(const cd_problem* problem, const cd_plan* plan, cd_message* message) {
  for (int i = 0; i < problem->own_subdomains.count; i++) {
    const cd_box box = cd_field_box(problem, plan, cd_own_subdomain(problem, i)->box);
    const double plane =
        (double)cd_round_up(cd_box_size(&box, 0), CD_ROW_ALIGNMENT) * (double)cd_box_size(&box, 1);
    if (plane > CDIFF_MAX_PLANE)
      return cd_fail(message, CDIFF_INVALID,
                     "An xy plane of the volume has %g samples, padding included; the limit is %g.",
                     plane, (double)CDIFF_MAX_PLANE);
    if (cd_box_size(&box, cd_longest_axis(&box)) > 2 * (int64_t)CDIFF_MAX_AXIS)
      return cd_fail(message, CDIFF_INVALID,
                     "With their halo, the pieces of one rank span more than %g samples.",
                     2.0 * CDIFF_MAX_AXIS);
  }
  return CDIFF_OK;
}

int64_t cd_budget(const cdiff_settings* settings, const cd_traits* traits) {
  return cd_is_limited(settings, traits) ? (int64_t)settings->memory_limit : traits->free_bytes;
}

cdiff_status cd_make_plan(cd_plan* plan, const cd_job* job, const cd_wavefront_spec* spec,
                          const cd_traits* traits, cd_plan_bounds bounds) {
  const int64_t most_units_among_subdomains = 8; // deeper halos cost more work than they save trips
  const cdiff_settings* settings = job->settings;
  planner self = {.settings = settings,
                  .problem = job->problem,
                  .spec = spec,
                  .traits = traits,
                  .budget = cd_budget(settings, traits) - bounds.device_copy_bytes,
                  .most_units =
                      cd_min(cd_min(spec->units, spec->most_per_round), bounds.units_per_round),
                  .streams = traits->streams};
  if (job->problem->decomposition.subdomains.count > 1)
    self.most_units = cd_min(self.most_units, most_units_among_subdomains);
  if (settings->streams > 0 && !traits->must_fit)
    self.streams = (int)cd_min(settings->streams, CD_MAX_STREAMS);
  *plan = choose(&self, bounds);
  CD_TRY(cd_check_extents(job->problem, plan, job->message));
  return fits(&self, plan)
             ? CDIFF_OK
             : cd_refuse_memory(job, traits, counted_bytes(&self, plan), bounds.device_copy_bytes);
}
