#include "operators/materials.h"

#include "runtime/histogram.h"
#include "runtime/normalization.h"

enum { MATERIAL_COLUMNS = sizeof(cd_material_row) / sizeof(double), CONTACT_COLUMNS = 3 };

static int count_rows(const cd_heat_settings* settings) {
  return settings->material_count / MATERIAL_COLUMNS;
}

static cd_material_row row_of(const cd_heat_settings* settings, size_t number) {
  cd_material_row row;
  memcpy(&row, &settings->materials[number * MATERIAL_COLUMNS], sizeof row);
  return row;
}

// The first row with a label, as an array of that type stores it, or -1.
static int find_row(const cd_heat_settings* settings, cdiff_type type, double label) {
  for (int number = 0; number < count_rows(settings); number++)
    if (cd_as_stored(type, row_of(settings, number).label) == label)
      return number;
  return -1;
}

static double greatest_diffusivity(const cd_material_row* row) {
  return fmax(row->diffusivity[0], fmax(row->diffusivity[1], row->diffusivity[2]));
}

// ---- Checks -------------------------------------------------------------------------------------

static cdiff_status check_row(const cd_heat_settings* settings, int number, bool stores_heat,
                              cd_message* message) {
  static const char* const names[MATERIAL_COLUMNS] = {
      "label", "diffusivity", "diffusivity", "diffusivity", "capacity", "source", "reaction rate"};
  const cd_material_row row = row_of(settings, number);
  for (int column = 0; column < MATERIAL_COLUMNS; column++) {
    const double value = settings->materials[number * MATERIAL_COLUMNS + column];
    const bool has_sign = column == 0 || column == offsetof(cd_material_row, source) / sizeof value;
    if (!isfinite(value) || (value < 0 && !has_sign))
      return cd_fail(message, CDIFF_INVALID,
                     "The material %.15g has a %s of %g; it must be finite%s.", row.label,
                     names[column], value, has_sign ? "" : ", and not negative");
  }
  if (stores_heat && row.capacity == 0 && greatest_diffusivity(&row) > 0)
    return cd_fail(
        message, CDIFF_INVALID,
        "The material %.15g has a capacity of 0. Give it one; a diffusivity of 0 makes a wall.",
        row.label);
  if (find_row(settings, CDIFF_FLOAT64, row.label) < number)
    return cd_fail(message, CDIFF_INVALID,
                   "Materials lists the label %.15g twice. Keep one of them.", row.label);
  return CDIFF_OK;
}

static cdiff_status check_contact(const cd_heat_settings* settings, const double* row,
                                  cd_message* message) {
  for (int end = 0; end < 2; end++)
    if (find_row(settings, CDIFF_FLOAT64, row[end]) < 0)
      return cd_fail(message, CDIFF_INVALID,
                     "Contact Resistances names the label %.15g, which is not among the Materials.",
                     row[end]);
  if (isfinite(row[2]) && row[2] >= 0)
    return CDIFF_OK;
  return cd_fail(message, CDIFF_INVALID,
                 "The contact resistance between %.15g and %.15g is %g; it must be finite, and not "
                 "negative.",
                 row[0], row[1], row[2]);
}

cdiff_status cd_check_materials(const cd_heat_settings* settings, bool stores_heat,
                                const cd_job* job) {
  const cd_problem* problem = job->problem;
  if (settings->material_count % MATERIAL_COLUMNS || settings->contact_count % CONTACT_COLUMNS)
    return cd_fail(job->message, CDIFF_INVALID,
                   "A row of Materials has %d values, and one of Contact Resistances %d.",
                   MATERIAL_COLUMNS, CONTACT_COLUMNS);
  for (int number = 0; number < count_rows(settings); number++)
    CD_TRY(check_row(settings, number, stores_heat, job->message));
  for (int i = 0; i < settings->contact_count; i += CONTACT_COLUMNS)
    CD_TRY(check_contact(settings, &settings->contact_resistances[i], job->message));
  if (problem->count > 0 && problem->has[CD_MATERIAL] != (settings->material_count > 0))
    return cd_fail(
        job->message, CDIFF_INVALID,
        problem->has[CD_MATERIAL]
            ? "There is a Material Array, and no Materials. Give each label a row."
            : "There are Materials, and no Material Array. Choose the array of their labels.");
  if (!isfinite(settings->surface_value) || !isfinite(settings->reaction_value))
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Surface Value and the Reaction Value must be finite.");
  return CDIFF_OK;
}

// ---- What occurs --------------------------------------------------------------------------------

// A cell that is left blank in ParaView's table reads as 0.
static void warn_of_blanks(const cd_material_row* row, const cd_job* job) {
  const cd_problem* problem = job->problem;
  bool has_other_axis = false;
  for (int axis = 0; axis < 3; axis++)
    has_other_axis |= problem->order[axis] > 0 && problem->size[axis] > 1;
  if (has_other_axis && row->diffusivity[0] > 0 && row->diffusivity[1] + row->diffusivity[2] == 0)
    cd_warn(job->report,
            "The material %.15g conducts along x alone. If it should along y and z too, give it "
            "all three diffusivities.",
            row->label);
}

static cdiff_status find_rows(cd_materials* self, const cd_job* job) {
  const cdiff_type type = job->problem->material_type;
  cd_histogram labels = cd_make_histogram(NULL, 0);
  CD_TRY(cd_count_values(&labels, job, CD_INPUT_MATERIALS, cd_image_box(job->problem)));
  for (int bin = 0; bin < (int)labels.bins; bin++) {
    const double label = labels.values[bin];
    const int number = find_row(&self->settings, type, label);
    if (number < 0 && label != 0)
      return cd_fail(job->message, CDIFF_INVALID,
                     "The Material Array holds the label %.15g, which is not among the Materials. "
                     "Give it a row; a diffusivity of 0 makes it a wall.",
                     label);
    self->has_wide_labels |= (float)label != label;
    if (number >= 0) {
      self->rows[self->count] = row_of(&self->settings, number);
      warn_of_blanks(&self->rows[self->count], job);
      self->count += greatest_diffusivity(&self->rows[self->count]) > 0;
    }
  }
  return CDIFF_OK;
}

static void include_rows(cd_materials* self) {
  double least = INFINITY, peak = 0, capacity = 0, source = 0;
  for (const cd_material_row* row = self->rows; row < self->rows + self->count; row++) {
    for (int axis = 0; axis < 3; axis++)
      least = row->diffusivity[axis] > 0 ? fmin(least, row->diffusivity[axis]) : least;
    peak = fmax(peak, greatest_diffusivity(row));
    capacity = fmax(capacity, row->capacity);
    source = fmax(source, fabs(row->source));
    self->has_reactions |= row->reaction_rate > 0;
  }
  self->peak *= peak;
  self->ratio *= peak / least;
  self->greatest_capacity *= capacity;
  self->greatest_source += source;
}

cdiff_status cd_find_materials(cd_materials* self, const cd_heat_settings* settings,
                               bool stores_heat, const cd_job* job) {
  const double* most = job->stats.extrema->most;
  const double peak = job->stats.greatest_diffusivity;
  *self = (cd_materials){
      .stores_heat = stores_heat,
      .peak = peak > 0 ? peak : 1,
      .ratio = fmax(1, peak / -most[CD_MINUS_LEAST_OPEN_DIFFUSIVITY]),
      .greatest_capacity = most[CD_GREATEST_CAPACITY] > 0 ? most[CD_GREATEST_CAPACITY] : 1,
      .greatest_source = fmax(0, fmax(most[CD_MINUS_LEAST_SOURCE], most[CD_GREATEST_SOURCE]))};
  if (settings)
    self->settings = *settings;
  self->has_reactions = self->settings.reaction_rate > 0;
  if (job->problem->has[CD_MATERIAL])
    CD_TRY(find_rows(self, job));
  if (self->count > 0)
    include_rows(self);
  return CDIFF_OK;
}

// Rows that name one pair add up, as joints in series do.
double cd_contact_resistance(const cd_materials* self, int row, int other) {
  const double one = self->rows[row].label, two = self->rows[other].label;
  double sum = 0;
  for (int i = 0; i < self->settings.contact_count; i += CONTACT_COLUMNS) {
    const double* const contact = &self->settings.contact_resistances[i];
    const bool joins =
        (contact[0] == one && contact[1] == two) || (contact[0] == two && contact[1] == one);
    sum += joins ? contact[2] : 0;
  }
  return sum;
}
