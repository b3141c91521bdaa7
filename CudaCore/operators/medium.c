#include "operators/medium.h"

#include "runtime/normalization.h"

static const cd_problem* problem_of(const cd_conduction* self) {
  return self->levels.job->problem;
}

static cd_field_source conductivities_of(const cd_job* job, int component) {
  cd_field_source source = cd_plain_source(job, CD_INPUT_CONDUCTIVITIES, component);
  const double peak = job->stats.greatest_diffusivity;
  source.conversion.scale = peak > 0 ? 1 / peak : 1;
  return source;
}

// NULL after a failure.
static const void* upload_table(cd_levels* levels, void* table, int64_t bytes) {
  char* const there = cd_allocate_on_levels(levels, bytes);
  cd_copy_bytes(levels, CD_UPLOAD, table, there, bytes);
  return there;
}

// ---- Labels that stand for the matrix -----------------------------------------------------------

typedef struct label_table {
  double conductivities[CDIFF_MAX_PHASES + 2];
  int count; // 0 if the medium has more than a few conductivities
} label_table;

static label_table list_labels(const cd_job* job) {
  const cd_conversion input = conductivities_of(job, 0).conversion;
  const double peak = job->stats.greatest_diffusivity;
  if (input.role != CD_LABELS || cd_holds_diffusivities(&input, job->problem->input_type) ||
      cd_is_stretched(job->problem))
    return (label_table){0};
  label_table table = {{0, peak > 0 ? peak * input.scale : 1}, 2};
  for (int i = 0; i < input.phase_count; i += 2) {
    const double conductivity = input.phases[i + 1] * input.scale;
    bool is_new = conductivity < table.conductivities[1]; // or else its phase is absent
    for (int label = 0; label < table.count; label++)
      is_new &= conductivity != table.conductivities[label];
    if (is_new)
      table.conductivities[table.count++] = conductivity;
  }
  table.count++; // for the faces
  return table;
}

static void load_labels(cd_conduction* self, const cd_field_source* conductivities) {
  cd_levels* levels = &self->levels;
  label_table table = list_labels(levels->job);
  if (levels->scratch) {
    cd_copy_bytes(levels, CD_UPLOAD, table.conductivities, levels->scratch,
                  sizeof table.conductivities);
    const cd_level_launch launch = {.on = {CD_TABULATE, .box.high = {table.count, table.count, 1},
                                           .array.data = levels->scratch}};
    cd_launch_on_box(levels, NULL, launch, NULL);
  }
  cd_clear_scratch(levels);
  cd_import_field(levels, CD_DIRECTION, conductivities);
  cd_launch_with_margins(levels, (cd_level_launch){.on = {CD_ENCODE, .from = CD_DIRECTION}});
  for (int face = 0; face < 6; face++) {
    int64_t inwards[3] = {0};
    inwards[face / 2] = face % 2 ? -1 : 1;
    const cd_box beyond = cd_box_relative(cd_box_face(levels->layout.domain, face), inwards);
    if (problem_of(self)->boundary[face].kind == CD_DIRICHLET)
      cd_launch_with_margins(levels, (cd_level_launch){.on = {CD_LABEL_FACE, .box = beyond}});
  }
}

// ---- Materials ----------------------------------------------------------------------------------

// The fields of the volume terms hold their arrays in the units of working memory, or else 0.
static cd_material normalize_row(const cd_conduction* self, const cd_material_row* row) {
  const cd_problem* problem = problem_of(self);
  const cd_materials* materials = self->materials;
  const double flow = cd_unit_of_flow(materials, problem);
  const double of_array = self->levels.job->stats.greatest_diffusivity;
  const double reaction =
      row->reaction_rate + (problem->has[CD_REACTION] ? 0 : materials->settings.reaction_rate);
  cd_material material = {
      cd_as_stored(problem->material_type, row->label), .factors = {1, 1, row->capacity},
      .addends = {row->source * self->values.conversion.scale / flow, reaction / flow,
                  problem->has[CD_CAPACITY] ? 0 : row->capacity / materials->greatest_capacity}};
  for (int axis = 0; axis < 3; axis++)
    material.conductivity[axis] =
        row->diffusivity[problem->order[axis]] * of_array / materials->peak;
  return material;
}

// Row 0 serves an image with no materials.
static void upload_materials(cd_conduction* self) {
  const cd_materials* materials = self->materials;
  cd_material table[CDIFF_MAX_MATERIALS + 1];
  table[0] = normalize_row(self, &(cd_material_row){.diffusivity = {1, 1, 1}, .capacity = 1});
  for (int i = 0; i < materials->count; i++)
    table[i + 1] = normalize_row(self, &materials->rows[i]);
  self->levels.medium.material_count = materials->count + 1;
  self->levels.medium.materials =
      upload_table(&self->levels, table, (materials->count + 1) * (int64_t)sizeof *table);
}

static void upload_contacts(cd_conduction* self) {
  const int count = self->materials->count + 1;
  double table[(CDIFF_MAX_MATERIALS + 1) * (CDIFF_MAX_MATERIALS + 1)] = {0};
  for (int row = 1; row < count; row++)
    for (int other = 1; other < count; other++)
      table[row * count + other] = cd_contact_resistance(self->materials, row - 1, other - 1);
  self->levels.medium.contacts =
      upload_table(&self->levels, table, (int64_t)sizeof *table * count * count);
}

// ---- The fields ---------------------------------------------------------------------------------

cd_level_layout cd_lay_out_medium(const cd_materials* materials, const cd_job* job) {
  const cd_heat_settings* settings = &materials->settings;
  const int labels = list_labels(job).count;
  cd_level_layout layout = {
      .label_count = labels,
      .has_labels = labels > 0 || job->problem->has[CD_MATERIAL],
      .has = {[CD_SOURCES] = materials->greatest_source > 0,
              [CD_REACTIONS] = materials->has_reactions,
              [CD_CAPACITIES] = materials->stores_heat,
              [CD_PREVIOUS] = materials->stores_heat,
              [CD_SURFACE_SHARES] = settings->surface_coefficient > 0 &&
                                    settings->surface_area == CDIFF_AREA_SMOOTH}};
  for (cd_level_field field = 0; field < CD_SOURCES; field++)
    layout.has[field] = field < CD_VECTORS || labels == 0;
  return layout;
}

bool cd_load_conductivities(cd_conduction* self) {
  cd_levels* levels = &self->levels;
  const cd_problem* problem = problem_of(self);
  cd_field_source source = conductivities_of(levels->job, self->values.conversion.component);
  levels->medium.is_plain = !problem->has[CD_MATERIAL] && !cd_is_stretched(problem) &&
                            !self->materials->stores_heat &&
                            !cd_has_weak_anchors(self->materials, problem);
  if (levels->layout.label_count > 0) {
    load_labels(self, &source);
    return false;
  }
  for (int axis = 0; axis < 3; axis++)
    if (problem->half_widths[axis])
      levels->medium.half_widths[axis] =
          upload_table(levels, problem->half_widths[axis],
                       2 * (problem->size[axis] + 2) * (int64_t)sizeof(double));
  if (self->materials->settings.contact_count > 0)
    upload_contacts(self);
  cd_import_field(levels, CD_CONDUCTIVITY, &source);
  if (problem->has[CD_MATERIAL]) {
    upload_materials(self);
    source.content = CD_INPUT_MATERIALS;
    source.conversion.scale = 1;
    cd_import_field(levels, CD_DIRECTION, &source);
    cd_launch_with_margins(levels,
                           (cd_level_launch){.on = {CD_FIND_MATERIAL, .from = CD_DIRECTION}});
  }
  bool may_hold = problem->has[CD_HELD] || problem->input.role == CD_FIELD_WITH_HOLES;
  for (int face = 0; face < 6; face++)
    if (problem->boundary[face].kind == CD_HELD_LAYER) {
      const cd_box layer = cd_box_face(levels->layout.domain, face);
      cd_launch_on_samples(levels, (cd_level_launch){.on = {CD_HOLD, .box = layer}});
      may_hold = true;
    }
  cd_exchange(levels, CD_CONDUCTIVITY);
  return may_hold;
}

void cd_load_volume_terms(cd_conduction* self) {
  cd_levels* levels = &self->levels;
  const cd_materials* materials = self->materials;
  const double flow = cd_unit_of_flow(materials, problem_of(self));
  const cd_conversion arrays[CD_VOLUME_TERMS] = {
      {.array = CD_SOURCE, .scale = self->values.conversion.scale / flow},
      {.array = CD_REACTION, .scale = materials->settings.reaction_rate / flow},
      {.array = CD_CAPACITY, .scale = 1 / materials->greatest_capacity}};
  bool has_any = false;
  for (int term = 0; term < CD_VOLUME_TERMS; term++) {
    has_any |= levels->layout.has[CD_SOURCES + term];
    if (levels->layout.has[CD_SOURCES + term] && problem_of(self)->has[arrays[term].array])
      cd_import_field(levels, CD_SOURCES + term, &(cd_field_source){CD_INPUT_ARRAY, arrays[term]});
  }
  if (has_any || !levels->medium.is_plain)
    upload_materials(self); // again, since its sources go with the values' scale
  if (has_any &&
      cd_reduce_on_samples(levels, (cd_level_launch){.on.kernel = CD_APPLY_MATERIAL}).most[0] > 0)
    levels->status = cd_fail(levels->job->message, CDIFF_INVALID,
                             "The array of reaction rates has negative values; they must be at "
                             "least 0. If they mark missing data, add them to No Data Values.");
}

// ---- The surface --------------------------------------------------------------------------------

// Two passes along each axis, which leave the result in the field where it started.
static void pass_twice(cd_conduction* self, cd_level_kernel kernel, int field) {
  const int spare = CD_DIRECTION;
  for (int pass = 0; pass < 6; pass++) {
    const cd_level_launch launch = {.on = {kernel, pass % 2 ? spare : field,
                                           pass % 2 ? field : spare, .axis = pass / 2,
                                           .pass = pass % 2}};
    cd_exchange(&self->levels, launch.on.from);
    cd_launch_on_samples(&self->levels, cd_in_medium(self, launch));
  }
}

void cd_measure_surface(cd_conduction* self) {
  const cd_level_field body = CD_SCALED_RESIDUAL, faces = CD_DIAGONAL;
  cd_level_launch launch =
      cd_in_medium(self, (cd_level_launch){.on = {CD_FIND_SURFACE, body, .to = faces}});
  cd_clear_scratch(&self->levels);
  cd_launch_on_samples(&self->levels, launch);
  for (int axis = 0; axis < 3; axis++)
    cd_exchange(&self->levels, CD_FACES + axis);
  for (int round = 0; round < 2; round++) // which make a sigma of 1.4
    pass_twice(self, CD_BLUR_BODY, body);
  pass_twice(self, CD_ERODE_FACES, faces);
  pass_twice(self, CD_DILATE_FACES, faces);
  cd_exchange(&self->levels, body);
  for (int axis = 0; axis < 3; axis++) {
    const cd_level_launch slope = {.on = {CD_FIND_SLOPE, body, CD_FACES + axis, .axis = axis}};
    cd_launch_on_samples(&self->levels, cd_in_medium(self, slope));
    cd_exchange(&self->levels, CD_FACES + axis);
  }
  launch.on.kernel = CD_FIND_SURFACE_SHARE;
  cd_launch_on_samples(&self->levels, launch);
  cd_exchange(&self->levels, CD_SURFACE_SHARES);
}
