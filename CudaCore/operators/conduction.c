#include "operators/conduction.h"

#include "operators/boundary.h"
#include "operators/medium.h"
#include "runtime/normalization.h"

static const cd_problem* problem_of(const cd_conduction* self) {
  return self->levels.job->problem;
}

// ---- Units --------------------------------------------------------------------------------------

// The finest spacing, or 1 if no axis diffuses.
static double unit_of_length(const cd_problem* problem) {
  return isinf(problem->metric.finest) ? 1 : problem->metric.finest;
}

double cd_unit_of_flow(const cd_materials* materials, const cd_problem* problem) {
  return problem->diffusivity * materials->peak / pow(unit_of_length(problem), 2);
}

static double unit_of_flow(const cd_conduction* self) {
  return cd_unit_of_flow(self->materials, problem_of(self));
}

cd_level_launch cd_in_medium(const cd_conduction* self, cd_level_launch launch) {
  const cd_problem* problem = problem_of(self);
  const cd_heat_settings* settings = &self->materials->settings;
  const cd_conversion* values = &self->values.conversion;
  cd_find_face_numbers(problem, values, self->loads.on_values, launch.numbers.faces);
  for (int axis = 0; axis < 3; axis++) {
    const double spacing = problem->thickness[axis] / unit_of_length(problem);
    launch.numbers.spacing[axis] = spacing;
    launch.numbers.inner_weight[axis] = problem->axis_weights[axis] / (spacing * spacing);
    launch.numbers.per_area[axis] = 1 / (problem->thickness[axis] * unit_of_flow(self));
    for (int world = 0; world < 3; world++)
      launch.numbers.to_world[world][axis] = problem->direction[world][problem->order[axis]];
  }
  launch.numbers.surface_coefficient = settings->surface_coefficient;
  if (settings->surface_coefficient > 0)
    launch.numbers.surface_value =
        cd_normalized(values, self->loads.on_values * settings->surface_value);
  if (self->materials->has_reactions)
    launch.numbers.reaction_value = cd_normalized(values, settings->reaction_value);
  launch.numbers.source_factor = self->loads.on_sources;
  launch.numbers.storage_rate = self->loads.storage_rate;
  return launch;
}

static cd_level_launch launch_of(const cd_conduction* self, cd_level_kernel kernel) {
  return cd_in_medium(self, (cd_level_launch){.on.kernel = kernel});
}

bool cd_has_weak_anchors(const cd_materials* materials, const cd_problem* problem) {
  bool found = materials->has_reactions || materials->settings.surface_coefficient > 0;
  for (int face = 0; face < 6; face++)
    found |= problem->boundary[face].kind == CD_ROBIN || problem->boundary[face].inflow != 0;
  return found;
}

// ---- The range of the values --------------------------------------------------------------------

static void widen(double range[2], double value) {
  range[0] = fmin(range[0], value);
  range[1] = fmax(range[1], value);
}

static void widen_by_outside(const cd_conduction* self, double range[2]) {
  cd_widen_by_boundaries(problem_of(self), &range[0], &range[1]);
  if (self->materials->settings.surface_coefficient > 0)
    widen(range, self->materials->settings.surface_value);
  if (self->materials->has_reactions)
    widen(range, self->materials->settings.reaction_value);
}

// From maxima that are the greatest value in working memory and minus the least.
static void find_range(const cd_conduction* self, const cd_reduction* found, double range[2]) {
  const cd_conversion* values = &self->values.conversion;
  range[0] = values->offset - found->most[1] / values->scale;
  range[1] = values->offset + found->most[0] / values->scale;
}

// Loads the values if they count, and finds their range: in time that of all, and else that of the
// held ones.
static void survey(cd_conduction* self, bool loads_values) {
  cd_levels* levels = &self->levels;
  if (loads_values)
    cd_import_field(levels, CD_SOLUTION, &self->values);
  cd_reduction found = cd_reduce_on_samples(levels, (cd_level_launch){.on.kernel = CD_SURVEY});
  self->found.conductivity = found.sums[0];
  self->found.open = found.sums[1];
  if (self->materials->stores_heat)
    found = cd_reduce_on_samples(levels, (cd_level_launch){.on.kernel = CD_START_IN_TIME});
  find_range(self, &found, self->held);
  self->found.has_held = self->held[0] <= self->held[1];
}

// How far the sources and the given flows move a value, roughly.
static double most_added(const cd_conduction* self) {
  double flow = self->materials->greatest_source;
  for (int face = 0; face < 6; face++)
    flow = fmax(flow, fabs(problem_of(self)->boundary[face].inflow) /
                          problem_of(self)->thickness[face / 2]);
  return flow / unit_of_flow(self);
}

// Other samples may be far larger than those that count. So the values are loaded once to find
// their normalization, and once more with it. In time the offset is that of the start, so that a
// small change keeps its digits.
static void normalize(cd_conduction* self, bool loads_values) {
  cd_conversion* values = &self->values.conversion;
  survey(self, loads_values);
  const double middle_of_start = self->held[0] / 2 + self->held[1] / 2;
  widen_by_outside(self, self->held);
  if (self->held[0] > self->held[1])
    return;
  const double added = most_added(self);
  values->offset = self->materials->stores_heat && self->found.has_held
                       ? middle_of_start
                       : self->held[0] / 2 + self->held[1] / 2;
  values->scale =
      cd_power_to_normalise(fmax(self->held[1] - self->held[0], isfinite(added) ? added : 0));
  if (self->found.has_held) {
    survey(self, true);
    widen_by_outside(self, self->held);
  }
  if (added > 0 || cd_has_mean_gradient(problem_of(self)))
    return;
  // With no source, no value lies beyond those. Their range was rounded in working memory, maybe
  // past the input's.
  cd_conversion input = cd_choose_conversion(self->levels.job, values->component,
                                             self->levels.layout.real_type, true);
  widen_by_outside(self, input.bounds);
  values->bounds[0] = fmax(self->held[0], input.bounds[0]);
  values->bounds[1] = fmin(self->held[1], input.bounds[1]);
}

// ---- The equations ------------------------------------------------------------------------------

void cd_assemble_matrix(cd_conduction* self) {
  self->diagonal = cd_reduce_on_samples(&self->levels, launch_of(self, CD_ASSEMBLE)).sums[0];
  for (cd_level_field field = CD_FACES; field < CD_DIAGONAL; field++)
    cd_exchange(&self->levels, field);
}

cdiff_status cd_open_conduction(cd_conduction* self, cd_job* job, const cd_materials* materials,
                                int component, cd_box domain, cdiff_type real_type) {
  cd_levels* levels = &self->levels;
  *self = (cd_conduction){
      .materials = materials,
      .loads = {1, 1, 0},
      .values = {CD_INPUT_VALUES, cd_choose_conversion(job, component, real_type, false)}};
  self->values.conversion.walls = true;
  cd_level_layout layout = cd_lay_out_medium(materials, job);
  layout.real_type = real_type;
  layout.domain = domain;
  CD_TRY(cd_open_levels(levels, job, &layout));
  normalize(self, cd_load_conductivities(self) || materials->stores_heat);
  cd_load_volume_terms(self);
  if (layout.has[CD_SURFACE_SHARES])
    cd_measure_surface(self);
  if (layout.label_count == 0 && !materials->stores_heat)
    cd_assemble_matrix(self);
  cd_agree_on_levels(levels);
  return levels->status;
}

void cd_count_samples(cd_conduction* self) {
  const cd_reduction found =
      cd_reduce_on_samples(&self->levels, launch_of(self, CD_COUNT_UNKNOWNS));
  self->found.unknown = (int64_t)found.sums[0];
  self->found.cut_off = (int64_t)found.sums[1];
  self->found.has_stray_source = found.most[0] > 0;
  if (self->materials->settings.surface_coefficient > 0 && found.most[1] == 0)
    cd_warn(self->levels.job->report,
            "No sample meets a wall, so the Surface Coefficient cools nothing. To cool the image's "
            "own faces, choose the boundary Convection.");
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
  cd_launch_on_samples(&self->levels, line);
}

// ---- The results --------------------------------------------------------------------------------

void cd_cancel_imbalance(cd_conduction* self, double imbalance) {
  if (!(self->diagonal > 0))
    return;
  cd_launch_on_samples(
      &self->levels,
      (cd_level_launch){.on.kernel = CD_SHIFT, .numbers.factor = imbalance / self->diagonal});
  cd_exchange(&self->levels, CD_SOLUTION);
}

double cd_total_flow(cd_conduction* self, int axis) {
  const cd_level_launch launch =
      cd_in_medium(self, (cd_level_launch){.on = {CD_SUM_FLOWS, .axis = axis}});
  return cd_reduce_on_samples(&self->levels, launch).sums[0] / self->values.conversion.scale;
}

// Returns the reduction, with its sums in the input's units.
static cd_reduction sum_terms(cd_conduction* self, int first, cd_box box) {
  const double* thickness = problem_of(self)->thickness;
  const cd_level_launch launch = {.on = {CD_SUM_TERMS, first, first + 1, .box = box}};
  cd_reduction found = cd_reduce_on_samples(&self->levels, cd_in_medium(self, launch));
  for (int i = 0; i < 2; i++)
    found.sums[i] = found.sums[i] / self->values.conversion.scale * unit_of_flow(self) *
                        (thickness[0] * thickness[1] * thickness[2]) +
                    0;
  return found;
}

void cd_report_balance(cd_conduction* self) {
  const cd_box domain = self->levels.layout.domain;
  cdiff_report* report = self->levels.job->report;
  cdiff_balance* balance = &report->balance;
  for (int face = 0; face < 6; face++)
    balance->faces[2 * problem_of(self)->order[face / 2] + face % 2] =
        sum_terms(self, face, cd_box_face(domain, face)).sums[0];
  const cd_reduction at_faces = sum_terms(self, CD_SURFACE_TERM, domain);
  balance->surface = at_faces.sums[0];
  balance->held = at_faces.sums[1];
  const cd_reduction within = self->materials->greatest_source > 0 || self->materials->has_reactions
                                  ? sum_terms(self, CD_SOURCE_TERM, domain)
                                  : cd_empty_reduction();
  balance->source = within.sums[0];
  balance->reaction = within.sums[1];
  const double* bounds = self->values.conversion.bounds;
  double range[2];
  find_range(self, &at_faces, range);
  report->least = range[0] <= range[1] ? fmax(range[0], bounds[0]) : NAN;
  report->greatest = range[0] <= range[1] ? fmin(range[1], bounds[1]) : NAN;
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
      self->values.conversion.scale / (unit_of_flow(self) * unit_of_length(problem));
  if (problem->has[CD_FLUX])
    cd_export_flux(levels, launch_of(self, CD_FIND_FLUX), &result);
}
