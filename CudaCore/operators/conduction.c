#include "operators/conduction.h"

#include "operators/flood_fill.h"

// The finest spacing, or 1 if no axis diffuses.
static double unit_of_length(const cd_conduction* self) {
  const double finest = self->job->problem->metric.finest;
  return isinf(finest) ? 1 : finest;
}

double cd_unit_of_flux(const cd_conduction* self) {
  return self->job->settings->diffusivity * self->stats->peak / unit_of_length(self);
}

cd_level_launch cd_chore_in_medium(const cd_conduction* self, cd_level_kernel kernel) {
  const cd_problem* problem = self->job->problem;
  const cd_conversion* frame = &self->values.conversion;
  cd_level_launch params = {.on = {kernel, .domain = self->domain}};
  for (int axis = 0; axis < 3; axis++) {
    const double closeness = problem->metric.closeness[axis];
    params.numbers.weight[axis] = cd_face_weight(&problem->metric, axis);
    for (int end = 0; end < 2; end++)
      params.numbers.ends[axis][end] = cd_normalized(frame, problem->faces[axis][end]);
    for (int world = 0; world < 3 && closeness > 0; world++)
      params.numbers.turn[world][axis] =
          problem->direction[world][problem->order[axis]] / closeness;
  }
  return params;
}

// ---- What is held -------------------------------------------------------------------------------

bool cd_load_conductivities(cd_conduction* self) {
  const cd_problem* problem = self->job->problem;
  cd_import_field(&self->levels, CD_CONDUCTIVITY, &self->conductivities);
  bool may_hold = problem->has_held || self->job->settings->filter == CDIFF_FILTER_FILL_HOLES;
  for (int face = 0; face < 6; face++)
    if (problem->boundary[face / 2] == CDIFF_FIXED) {
      cd_launch_on_level(
          &self->levels, 0,
          (cd_level_launch){.on = {CD_HOLD, .box = cd_box_face(self->domain, face)}});
      may_hold = true;
    }
  cd_exchange(&self->levels, 0, CD_CONDUCTIVITY);
  return may_hold;
}

static void choose_feeds(cd_conduction* self, int component) {
  const cd_job* job = self->job;
  self->values =
      (cd_field_source){CD_INPUT_VALUES, cd_choose_conversion(self->stats, job, component,
                                                              self->levels.real_type, false)};
  self->values.conversion.walls = true;
  self->conductivities =
      (cd_field_source){CD_INPUT_CONDUCTIVITIES, cd_plain_conversion(self->stats, job, component)};
  self->conductivities.conversion.scale = self->stats->peak > 0 ? 1 / self->stats->peak : 1;
}

// Reads the values in their frame, if any may be held, and finds the range of all that is held.
// Returns whether a sample is.
static bool find_held(cd_conduction* self, bool may_hold) {
  const cd_conversion* frame = &self->values.conversion;
  if (may_hold)
    cd_import_field(&self->levels, CD_SOLUTION, &self->values);
  const cd_reduction found =
      cd_reduce_on_finest(&self->levels, (cd_level_launch){.on.kernel = CD_MARK});
  self->conductivity = found.sums[0];
  self->open = found.sums[1];
  self->held[0] = frame->offset - found.most[1] / frame->scale;
  self->held[1] = frame->offset + found.most[0] / frame->scale;
  const bool holds_samples = self->held[0] <= self->held[1];
  cd_widen_by_faces(self->job->problem, &self->held[0], &self->held[1]);
  return holds_samples;
}

// What is not held may be far larger, so only a first look at the values gives their frame. Returns
// whether a sample is held.
static bool choose_frame(cd_conduction* self, bool may_hold) {
  cd_conversion* frame = &self->values.conversion;
  const bool holds_samples = find_held(self, may_hold);
  if (self->held[0] > self->held[1])
    return false;
  const double most_added =
      self->stats->greatest_heating_rate * unit_of_length(self) / cd_unit_of_flux(self);
  frame->offset = self->held[0] / 2 + self->held[1] / 2;
  frame->scale = cd_power_to_normalise(
      fmax(self->held[1] - self->held[0], isfinite(most_added) ? most_added : 0));
  if (holds_samples)
    find_held(self, true);
  return holds_samples;
}

// With no source, no value lies beyond those that are held. Their range was rounded in the frame,
// maybe past the input's.
static void bound_result(cd_conduction* self) {
  cd_conversion* frame = &self->values.conversion;
  const cd_conversion input =
      cd_choose_conversion(self->stats, self->job, frame->component, self->levels.real_type, true);
  frame->bounds[0] = fmax(self->held[0], input.bounds[0]);
  frame->bounds[1] = fmin(self->held[1], input.bounds[1]);
}

// Returns whether any open sample lies at a face that is held.
static bool flood_from_faces(cd_conduction* self) {
  const cd_problem* problem = self->job->problem;
  bool holds = false;
  for (int face = 0; face < 6; face++)
    if (!isnan(problem->faces[face / 2][face % 2])) {
      if (cd_is_tortuosity(self->job) &&
          face % 2 == 1) // to see whether the other face reaches this
        cd_flood_fill(&self->levels);
      const cd_reduction seeds = cd_reduce_on_finest(
          &self->levels,
          (cd_level_launch){.on = {CD_SEED, .box = cd_box_face(self->domain, face)}});
      const double open = seeds.sums[0], reached_before = seeds.sums[1];
      holds |= open > 0;
      self->has_path = reached_before > 0;
    }
  cd_flood_fill(&self->levels);
  return holds;
}

// ---- The equations ------------------------------------------------------------------------------

// A straight line between the last pair of faces that are both held, or else 0.
static void guess(cd_conduction* self) {
  const cd_problem* problem = self->job->problem;
  cd_level_launch line = {.on = {CD_GUESS, .to = CD_SOLUTION}};
  for (int axis = 0; axis < 3; axis++) {
    const double low = cd_normalized(&self->values.conversion, problem->faces[axis][0]);
    const double high = cd_normalized(&self->values.conversion, problem->faces[axis][1]);
    const double slope = (high - low) / (double)cd_box_size(&self->domain, axis);
    if (!isnan(slope)) {
      line = (cd_level_launch){line.on, .numbers.factor =
                                            low + slope * (0.5 - (double)self->domain.low[axis])};
      line.numbers.weight[axis] = slope;
    }
  }
  cd_launch_and_exchange(&self->levels, 0, line);
}

static void assemble(cd_conduction* self) {
  if (self->stats->greatest_heating_rate > 0) {
    const double scale =
        self->values.conversion.scale * unit_of_length(self) / cd_unit_of_flux(self);
    cd_import_field(&self->levels, CD_RHS,
                    &(cd_field_source){CD_INPUT_HEATING_RATES, {.scale = scale}});
  }
  const cd_reduction found =
      cd_reduce_on_finest(&self->levels, cd_chore_in_medium(self, CD_ASSEMBLE));
  self->unknown = (int64_t)found.sums[0];
  self->cut_off = (int64_t)found.sums[1];
  self->has_stray_source = found.most[0] > 0;
}

static cdiff_status refuse_nothing_held(const cd_job* job) {
  if (job->settings->filter == CDIFF_FILTER_FILL_HOLES)
    return cd_fail(job->message, CDIFF_INVALID,
                   "No sample has data to fill the others from, in the image or in one of its "
                   "blocks. Check No Data Values, the Hole Array and the Mask Array.");
  return cd_fail(job->message, CDIFF_INVALID,
                 "Nothing that conducts is held, so there is no steady state. Choose a Held Array, "
                 "or a Value or Fixed boundary on an axis of more than one sample.");
}

cdiff_status cd_pose_equations(cd_conduction* self, int component) {
  choose_feeds(self, component);
  const bool holds_samples = choose_frame(self, cd_load_conductivities(self));
  if (self->held[0] <= self->held[1] && self->stats->greatest_heating_rate == 0)
    bound_result(self);
  const bool holds_faces = flood_from_faces(self);
  if (!cd_agree_on_levels(&self->levels))
    return self->levels.status;
  if (!holds_samples && !holds_faces && !cd_is_tortuosity(self->job))
    return refuse_nothing_held(self->job);
  guess(self);
  assemble(self);
  return CDIFF_OK;
}
