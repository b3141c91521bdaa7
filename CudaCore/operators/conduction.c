#include "operators/conduction.h"

#include "operators/boundary.h"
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

cd_level_launch cd_in_medium(const cd_conduction* self, cd_level_launch launch) {
  const cd_problem* problem = problem_of(self);
  cd_find_face_numbers(self->levels.job, &self->values.conversion, launch.numbers.faces);
  for (int axis = 0; axis < 3; axis++) {
    const double closeness = problem->metric.closeness[axis];
    for (int world = 0; world < 3 && closeness > 0; world++)
      launch.numbers.to_world[world][axis] =
          problem->direction[world][problem->order[axis]] / closeness;
  }
  return launch;
}

static cd_level_launch launch_of(const cd_conduction* self, cd_level_kernel kernel) {
  return cd_in_medium(self, (cd_level_launch){.on.kernel = kernel});
}

// ---- The medium ---------------------------------------------------------------------------------

// The conductivity of each label, for a medium that has only a few.
typedef struct label_table {
  double conductivities[CDIFF_MAX_PHASES + 2];
  int count;
} label_table;

static label_table list_labels(const cd_job* job, const cd_conversion* input) {
  if (input->role != CD_LABELS || cd_holds_diffusivities(input, job->problem->input_type))
    return (label_table){0};
  label_table table = {{0, job->stats.peak > 0 ? job->stats.peak * input->scale : 1}, 2};
  for (int i = 0; i < input->phase_count; i += 2) {
    const double conductivity = input->phases[i + 1] * input->scale;
    bool is_new = conductivity < table.conductivities[1]; // or else its phase is absent
    for (int label = 0; label < table.count; label++)
      is_new &= conductivity != table.conductivities[label];
    if (is_new)
      table.conductivities[table.count++] = conductivity;
  }
  table.count++; // for the faces
  return table;
}

static void load_labels(cd_conduction* self, label_table* table) {
  cd_levels* levels = &self->levels;
  if (levels->scratch) {
    cd_copy_bytes(levels, CD_UPLOAD, table->conductivities, levels->scratch,
                  sizeof table->conductivities);
    cd_launch_on_box(
        levels, NULL,
        (cd_level_launch){.on = {CD_TABULATE, .box.high = {table->count, table->count, 1},
                                 .array.data = levels->scratch}},
        NULL);
  }
  cd_launch_with_margins(levels, (cd_level_launch){.on = {CD_ZERO, .to = CD_DIRECTION}});
  cd_import_field(levels, CD_DIRECTION, &self->conductivities);
  cd_launch_with_margins(levels, (cd_level_launch){.on = {CD_ENCODE, CD_DIRECTION}});
  for (int face = 0; face < 6; face++) {
    int64_t inwards[3] = {0};
    inwards[face / 2] = face % 2 ? -1 : 1;
    const cd_box beyond = cd_box_relative(cd_box_face(levels->layout.domain, face), inwards);
    if (problem_of(self)->boundary[face].kind == CD_DIRICHLET)
      cd_launch_with_margins(levels, (cd_level_launch){.on = {CD_LABEL_FACE, .box = beyond}});
  }
}

// Returns whether a sample may be held.
static bool load_conductivities(cd_conduction* self) {
  cd_levels* levels = &self->levels;
  const cd_problem* problem = problem_of(self);
  cd_import_field(levels, CD_CONDUCTIVITY, &self->conductivities);
  bool may_hold = problem->has[CD_HELD] || problem->input.role == CD_FIELD_WITH_HOLES;
  for (int face = 0; face < 6; face++)
    if (problem->boundary[face].kind == CD_HELD_LAYER) {
      cd_launch_on_samples(
          levels,
          (cd_level_launch){.on = {CD_HOLD, .box = cd_box_face(levels->layout.domain, face)}});
      may_hold = true;
    }
  cd_exchange(levels, CD_CONDUCTIVITY);
  return may_hold;
}

// ---- What is held -------------------------------------------------------------------------------

// Loads the values, if any may be held, and finds the range of all that is held.
static void find_held(cd_conduction* self, bool may_hold) {
  const cd_conversion* values = &self->values.conversion;
  if (may_hold)
    cd_import_field(&self->levels, CD_SOLUTION, &self->values);
  const cd_reduction found =
      cd_reduce_on_samples(&self->levels, (cd_level_launch){.on.kernel = CD_SURVEY});
  self->found.conductivity = found.sums[0];
  self->found.open = found.sums[1];
  self->held[0] = values->offset - found.most[1] / values->scale;
  self->held[1] = values->offset + found.most[0] / values->scale;
  self->found.has_held = self->held[0] <= self->held[1];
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
  if (self->found.has_held)
    find_held(self, true);
  if (job->stats.greatest_heating_rate > 0 || cd_has_mean_gradient(job->problem))
    return;
  // With no source, no value lies beyond those that are held. Their range was rounded in working
  // memory, maybe past the input's.
  const cd_conversion input =
      cd_choose_conversion(job, values->component, self->levels.layout.real_type, true);
  values->bounds[0] = fmax(self->held[0], input.bounds[0]);
  values->bounds[1] = fmin(self->held[1], input.bounds[1]);
}

// ---- The equations ------------------------------------------------------------------------------

cdiff_status cd_open_conduction(cd_conduction* self, cd_job* job, int component, cd_box domain,
                                cdiff_type real_type) {
  cd_levels* levels = &self->levels;
  *self = (cd_conduction){
      .values = {CD_INPUT_VALUES, cd_choose_conversion(job, component, real_type, false)},
      .conductivities = cd_plain_source(job, CD_INPUT_CONDUCTIVITIES, component)};
  self->values.conversion.walls = true;
  self->conductivities.conversion.scale = job->stats.peak > 0 ? 1 / job->stats.peak : 1;
  label_table labels = list_labels(job, &self->conductivities.conversion);
  const cd_level_layout layout = {real_type, domain, labels.count,
                                  .has_sources = job->stats.greatest_heating_rate > 0};
  CD_TRY(cd_open_levels(levels, job, &layout));
  if (labels.count > 0)
    load_labels(self, &labels);
  normalize(self, labels.count == 0 && load_conductivities(self));
  if (layout.has_sources) {
    const double scale = self->values.conversion.scale * unit_of_length(self) / unit_of_flux(self);
    cd_import_field(levels, CD_SOURCES,
                    &(cd_field_source){CD_INPUT_HEATING_RATES, {.scale = scale}});
  }
  if (labels.count == 0) {
    cd_launch_on_samples(levels, launch_of(self, CD_ASSEMBLE));
    for (cd_level_field field = CD_FACES; field < CD_DIAGONAL; field++)
      cd_exchange(levels, field);
  }
  cd_agree_on_levels(levels);
  return levels->status;
}

// A straight line between the last pair of faces that both have values, or else 0.
void cd_guess_solution(cd_conduction* self) {
  const cd_boundary_condition* faces = problem_of(self)->boundary;
  const cd_box* domain = &self->levels.layout.domain;
  cd_level_launch line = {.on.kernel = CD_GUESS};
  for (size_t axis = 0; axis < 3; axis++) {
    const double low = cd_normalized(&self->values.conversion, faces[2 * axis].value);
    const double high = cd_normalized(&self->values.conversion, faces[2 * axis + 1].value);
    const double slope = (high - low) / (double)cd_box_size(domain, (int)axis);
    if (!isnan(slope)) {
      line = (cd_level_launch){line.on,
                               .numbers.factor = low + slope * (0.5 - (double)domain->low[axis])};
      line.numbers.slope[axis] = slope;
    }
  }
  const cd_reduction found = cd_reduce_on_samples(&self->levels, line);
  self->found.unknown = (int64_t)found.sums[0];
  self->found.cut_off = (int64_t)found.sums[1];
  self->found.has_stray_source = found.most[0] > 0;
}

// ---- The results --------------------------------------------------------------------------------

double cd_total_flow(cd_conduction* self, int axis) {
  const cd_level_launch launch = cd_in_medium(self, (cd_level_launch){.on = {CD_SUM_FLOWS, axis}});
  return cd_reduce_on_samples(&self->levels, launch).sums[0] / self->values.conversion.scale;
}

void cd_store_solution(cd_conduction* self) {
  cd_levels* levels = &self->levels;
  const cd_problem* problem = problem_of(self);
  cd_field_source result = {CD_RESULT, self->values.conversion};
  result.conversion.walls = problem->input.role != CD_LABELS; // a solid gets NaN, and not its label
  cd_launch_on_samples(levels, (cd_level_launch){.on = {CD_FIND_RESULT, .to = CD_SCALED_RESIDUAL}});
  cd_export_field(levels, CD_DIRECTION, &result);
  result = cd_plain_source(levels->job, CD_FILLED_RESULT, 0);
  if (problem->has[CD_FILLED])
    cd_export_field(levels, CD_SCALED_RESIDUAL, &result);
  result.conversion.component = self->values.conversion.component;
  result.conversion.scale =
      self->found.open > 0 ? self->values.conversion.scale / unit_of_flux(self) : 1;
  if (problem->has[CD_FLUX])
    cd_export_flux(levels, launch_of(self, CD_FIND_FLUX), &result);
}
