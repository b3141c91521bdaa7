#include "operators/conduction.h"

#include "operators/boundary.h"
#include "operators/flood_fill.h"
#include "runtime/normalization.h"

static const cd_problem* problem_of(const cd_conduction* self) {
  return self->levels.job->problem;
}

// The finest spacing, or 1 if no axis diffuses.
static double unit_of_length(const cd_conduction* self) {
  const double finest = problem_of(self)->metric.finest;
  return isinf(finest) ? 1 : finest;
}

// The flux, in the image's units, that a difference of 1 over that length drives.
static double unit_of_flux(const cd_conduction* self) {
  return problem_of(self)->diffusivity * self->levels.job->stats.peak / unit_of_length(self);
}

// A launch with the axes' weights, the boundary conditions, and the rotation to the world's axes.
static cd_level_launch in_medium(const cd_conduction* self, cd_level_kernel kernel) {
  const cd_problem* problem = problem_of(self);
  cd_level_launch launch = {.on = {kernel, .domain = self->domain}};
  cd_find_face_numbers(self->levels.job, &self->values.conversion, launch.numbers.faces);
  for (int axis = 0; axis < 3; axis++) {
    const double closeness = problem->metric.closeness[axis];
    launch.numbers.weight[axis] = cd_face_weight(&problem->metric, axis);
    for (int world = 0; world < 3 && closeness > 0; world++)
      launch.numbers.to_world[world][axis] =
          problem->direction[world][problem->order[axis]] / closeness;
  }
  return launch;
}

// ---- What is held -------------------------------------------------------------------------------

// Returns whether a sample may be held.
static bool load_conductivities(cd_conduction* self) {
  const cd_problem* problem = problem_of(self);
  cd_import_field(&self->levels, CD_CONDUCTIVITY, &self->conductivities);
  bool may_hold = problem->has[CD_HELD] || problem->input.role == CD_FIELD_WITH_HOLES;
  for (int face = 0; face < 6; face++)
    if (problem->boundary[face].kind == CD_HELD_LAYER) {
      cd_launch_on_level(
          &self->levels, 0,
          (cd_level_launch){.on = {CD_HOLD, .box = cd_box_face(self->domain, face)}});
      may_hold = true;
    }
  cd_exchange(&self->levels, 0, CD_CONDUCTIVITY);
  return may_hold;
}

// Loads the values, if any may be held, and finds the range of all that is held.
static void find_held(cd_conduction* self, bool may_hold) {
  const cd_conversion* values = &self->values.conversion;
  if (may_hold)
    cd_import_field(&self->levels, CD_SOLUTION, &self->values);
  const cd_reduction found =
      cd_reduce_on_finest(&self->levels, (cd_level_launch){.on.kernel = CD_MARK});
  self->found.conductivity = found.sums[0];
  self->found.open = found.sums[1];
  self->held[0] = values->offset - found.most[1] / values->scale;
  self->held[1] = values->offset + found.most[0] / values->scale;
  self->found.has_anchor = self->held[0] <= self->held[1];
  cd_widen_by_boundaries(problem_of(self), &self->held[0], &self->held[1]);
}

// The free samples may be far larger than those that are held, and only the latter count. So the
// values are loaded once to find their normalization, and once more with it.
static void normalize(cd_conduction* self, bool may_hold) {
  const cd_job* job = self->levels.job;
  cd_conversion* values = &self->values.conversion;
  find_held(self, may_hold);
  if (self->held[0] > self->held[1])
    return;
  const double most_added =
      job->stats.greatest_heating_rate * unit_of_length(self) / unit_of_flux(self);
  values->offset = self->held[0] / 2 + self->held[1] / 2;
  values->scale = cd_power_to_normalise(
      fmax(self->held[1] - self->held[0], isfinite(most_added) ? most_added : 0));
  if (self->found.has_anchor)
    find_held(self, true);
  if (job->stats.greatest_heating_rate > 0)
    return;
  // With no source, no value lies beyond those that are held. Their range was rounded in working
  // memory, maybe past the input's.
  const cd_conversion input =
      cd_choose_conversion(job, values->component, self->levels.real_type, true);
  values->bounds[0] = fmax(self->held[0], input.bounds[0]);
  values->bounds[1] = fmin(self->held[1], input.bounds[1]);
}

static void find_anchored(cd_conduction* self) {
  for (int face = 0; face < 6; face++)
    if (!isnan(problem_of(self)->boundary[face].value)) {
      if (self->seeks_path && face % 2 == 1) // to see whether the low face reaches this one
        cd_flood_fill(&self->levels);
      const cd_reduction seeds = cd_reduce_on_finest(
          &self->levels,
          (cd_level_launch){.on = {CD_SEED, .box = cd_box_face(self->domain, face)}});
      const double open = seeds.sums[0], reached_before = seeds.sums[1];
      self->found.has_anchor |= open > 0;
      self->found.has_path = reached_before > 0;
    }
  cd_flood_fill(&self->levels);
}

// ---- The equations ------------------------------------------------------------------------------

// A straight line between the last pair of faces that both have values, or else 0.
static void guess(cd_conduction* self) {
  const cd_boundary_condition* faces = problem_of(self)->boundary;
  cd_level_launch line = {.on = {CD_GUESS, .to = CD_SOLUTION}};
  for (size_t axis = 0; axis < 3; axis++) {
    const double low = cd_normalized(&self->values.conversion, faces[2 * axis].value);
    const double high = cd_normalized(&self->values.conversion, faces[2 * axis + 1].value);
    const double slope = (high - low) / (double)cd_box_size(&self->domain, (int)axis);
    if (!isnan(slope)) {
      line = (cd_level_launch){line.on, .numbers.factor =
                                            low + slope * (0.5 - (double)self->domain.low[axis])};
      line.numbers.weight[axis] = slope;
    }
  }
  cd_launch_and_exchange(&self->levels, 0, line);
}

void cd_assemble_conduction(cd_conduction* self, int component) {
  const cd_job* job = self->levels.job;
  self->values = (cd_field_source){
      CD_INPUT_VALUES, cd_choose_conversion(job, component, self->levels.real_type, false)};
  self->values.conversion.walls = true;
  self->conductivities = cd_plain_source(job, CD_INPUT_CONDUCTIVITIES, component);
  self->conductivities.conversion.scale = job->stats.peak > 0 ? 1 / job->stats.peak : 1;
  normalize(self, load_conductivities(self));
  find_anchored(self);
  guess(self);
  if (job->stats.greatest_heating_rate > 0) {
    const double scale = self->values.conversion.scale * unit_of_length(self) / unit_of_flux(self);
    cd_import_field(&self->levels, CD_RHS,
                    &(cd_field_source){CD_INPUT_HEATING_RATES, {.scale = scale}});
  }
  const cd_reduction found = cd_reduce_on_finest(&self->levels, in_medium(self, CD_ASSEMBLE));
  self->found.unknown = (int64_t)found.sums[0];
  self->found.cut_off = (int64_t)found.sums[1];
  self->found.has_stray_source = found.most[0] > 0;
}

// ---- The results --------------------------------------------------------------------------------

void cd_store_solution(cd_conduction* self) {
  cd_levels* levels = &self->levels;
  const cd_problem* problem = problem_of(self);
  cd_field_source result = {CD_RESULT, self->values.conversion};
  result.conversion.walls = problem->input.role != CD_LABELS; // a solid gets NaN, and not its label
  cd_launch_on_level(levels, 0, (cd_level_launch){.on = {CD_FIND_RESULT, .to = CD_STATE}});
  cd_export_field(levels, CD_SPARE, &result);
  result = cd_plain_source(levels->job, CD_FILLED_RESULT, 0);
  if (problem->has[CD_FILLED])
    cd_export_field(levels, CD_STATE, &result);
  if (!problem->has[CD_FLUX])
    return;
  load_conductivities(self); // the solver took their field
  cd_launch_on_level(levels, 0, in_medium(self, CD_FIND_FLUX));
  result.content = CD_FLUX_RESULT;
  result.conversion.scale =
      self->found.open > 0 ? self->values.conversion.scale / unit_of_flux(self) : 1;
  for (int world = 0; world < 3; world++) {
    result.conversion.component = 3 * self->values.conversion.component + world;
    cd_export_field(levels, CD_FACES + world, &result);
  }
}
