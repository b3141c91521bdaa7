// Cuda Tortuosity: what diffuses through a specimen, between two faces that are held or as one cell
// of a lattice.
#include "filters/filter.h"
#include "operators/boundary.h"
#include "runtime/histogram.h"
#include "solvers/steady.h"

#include <stdio.h>

// The samples that are neither masked nor without data.
typedef struct specimen {
  double samples, volume; // the latter in spacings
  cd_box bounds;
  cd_histogram labels;
  bool has_flat_faces; // at the ends of the axis that is measured
} specimen;

// ---- What conducts ------------------------------------------------------------------------------

static bool holds_diffusivities(const cd_job* job) {
  return cd_holds_diffusivities(&job->problem->input, job->problem->input_type);
}

// A label's diffusivity, or NaN if it is not among the phases.
static double diffusivity_of(const cd_job* job, double label) {
  const cd_conversion* input = &job->problem->input;
  for (int i = 0; i < input->phase_count; i += 2)
    if (cd_as_stored(job->problem->input_type, input->phases[i]) == label)
      return input->phases[i + 1];
  return NAN;
}

// Words such as "the values 0, 1 and 2".
static cd_message list_values(const cd_histogram* labels) {
  enum { MOST_LISTED = 16 };
  double values[CDIFF_MAX_LABELS];
  int count = 0;
  for (int bin = 0; bin < (int)labels->bins; bin++)
    if (labels->counts[bin] > 0)
      values[count++] = labels->values[bin];
  cd_message list;
  if (labels->overflows > 0 || count > MOST_LISTED) {
    snprintf(list.text, sizeof list.text, "over %d values from %.15g to %.15g", MOST_LISTED,
             labels->least, labels->greatest);
    return list;
  }
  size_t length = snprintf(list.text, sizeof list.text, "the value%s", count > 1 ? "s" : "");
  for (int i = 0; i < count; i++)
    length += snprintf(list.text + length, sizeof list.text - length, "%s %.15g",
                       i == 0          ? ""
                       : i < count - 1 ? ","
                                       : " and",
                       values[i]);
  return list;
}

static cdiff_status check_labels(const cd_histogram* labels, const cd_job* job) {
  int others = 0, phases = 0; // of the values that occur: those that are not 0, and those listed
  for (int bin = 0; bin < (int)labels->bins; bin++) {
    others += labels->counts[bin] > 0 && labels->values[bin] != 0;
    phases += labels->counts[bin] > 0 && !isnan(diffusivity_of(job, labels->values[bin]));
  }
  if (labels->total == 0)
    return cd_fail(job->message, CDIFF_INVALID,
                   "No sample has data. Check the Mask Array, which is 0 outside the sample, and "
                   "No Data Values.");
  if (job->problem->input.has_range)
    return job->stats.peak > 0
               ? CDIFF_OK
               : cd_fail(job->message, CDIFF_INVALID,
                         "The image holds %s. None is in the Conducting Range; correct that.",
                         list_values(labels).text);
  const bool is_black_and_white =
      others == 1 && (labels->greatest == 255 || labels->greatest == 65535);
  const char* const remedy =
      job->problem->input.phase_count > 0
          ? phases > 0 ? NULL : "None is a label of Phases; correct that."
      : holds_diffusivities(job)
          ? is_black_and_white ? "As reals they would be read as diffusivities, but they look like "
                                 "labels. Give the pores' label and diffusivity in Phases."
                               : NULL
      : others > 1 ? "Without Phases, it must hold 0 for solid and one other value for pores. List "
                     "the labels that conduct in Phases, or give a Conducting Range."
                   : NULL;
  return remedy ? cd_fail(job->message, CDIFF_INVALID, "The image holds %s. %s",
                          list_values(labels).text, remedy)
                : CDIFF_OK;
}

// ---- The extent ---------------------------------------------------------------------------------

// Whether the statistics show that all samples count, and what conducts: a range of them, or the
// one value that is not 0.
static bool is_whole_and_binary(const cd_job* job) {
  const cd_problem* problem = job->problem;
  const double* most = job->stats.extrema->most;
  return !problem->decomposition.has_gaps && job->stats.no_data.count == 0 &&
         !problem->has[CD_MASK] && !problem->has[CD_VALID] && !problem->has[CD_FLAGS] &&
         problem->input_type < CDIFF_FLOAT32 && problem->input.phase_count == 0 &&
         (problem->input.has_range ? job->stats.peak > 0
                                   : most[CD_GREATEST] == -most[CD_MINUS_LEAST]);
}

// The faces are flat if each has at least half of the mean cross-section.
static cdiff_status examine_faces(specimen* self, const cd_job* job) {
  for (int face = 0; face < 6 && self->samples < cd_box_volume(&self->bounds); face++)
    if (job->problem->boundary[face].kind == CD_DIRICHLET) {
      cd_histogram layer = cd_make_histogram(NULL, 0);
      CD_TRY(cd_count_values(&layer, job, CD_INPUT_VALUES, cd_box_face(self->bounds, face)));
      self->has_flat_faces &=
          2 * layer.total * (double)cd_box_size(&self->bounds, face / 2) >= self->samples;
    }
  return CDIFF_OK;
}

// Finds the specimen's extent and labels. It fails if it is not clear what conducts.
static cdiff_status examine(specimen* self, const cd_job* job) {
  const cd_conversion* input = &job->problem->input;
  *self = (specimen){cd_image_volume(job->problem), .bounds = cd_image_box(job->problem),
                     .has_flat_faces = true};
  if (is_whole_and_binary(job)) { // the usual case, which needs no pass over the image
    const double labels[] = {0, job->stats.extrema->most[CD_GREATEST]};
    self->labels = cd_make_histogram(labels, 2);
    return CDIFF_OK;
  }
  double listed[CDIFF_MAX_PHASES];
  for (size_t i = 0; i < (size_t)input->phase_count / 2; i++)
    listed[i] = cd_as_stored(job->problem->input_type, input->phases[2 * i]);
  self->labels = cd_make_histogram(listed, input->phase_count / 2);
  CD_TRY(cd_count_values(&self->labels, job, CD_INPUT_VALUES, self->bounds));
  CD_TRY(check_labels(&self->labels, job));
  self->samples = self->labels.total;
  for (int axis = 0; axis < 3; axis++) {
    self->bounds.low[axis] = (int64_t)self->labels.low[axis];
    self->bounds.high[axis] = (int64_t)self->labels.high[axis];
  }
  return examine_faces(self, job);
}

// In spacings.
static double extent_of(const specimen* self, const cd_job* job, int axis) {
  const double* halves = job->problem->half_widths[axis];
  double sum = 0;
  for (int64_t i = self->bounds.low[axis]; halves && i < self->bounds.high[axis]; i++)
    sum += halves[2 * i + 2] + halves[2 * i + 3];
  return halves ? sum : (double)cd_box_size(&self->bounds, axis);
}

static cdiff_status find_volume(specimen* self, const cd_job* job) {
  const bool is_box = self->samples == cd_box_volume(&self->bounds);
  self->volume = is_box
                     ? extent_of(self, job, 0) * extent_of(self, job, 1) * extent_of(self, job, 2)
                     : self->samples;
  if (is_box || !cd_is_stretched(job->problem))
    return CDIFF_OK;
  return cd_fail(job->message, CDIFF_INVALID,
                 "On a grid of uneven spacing, the samples that have data and are not masked must "
                 "fill a box. Crop the image, or apply Resample To Image.");
}

static cdiff_status check_period(const specimen* self, const cd_job* job) {
  for (int axis = 0; axis < 3; axis++)
    if (cd_is_periodic(job->problem, axis) &&
        cd_box_size(&self->bounds, axis) < job->problem->size[axis])
      return cd_fail(job->message, CDIFF_INVALID,
                     "A periodic boundary joins the image's own ends, and along %c the sample does "
                     "not reach them. Crop away the layers that are masked or have no data.",
                     cd_axis_name(job->problem->order[axis]));
  return CDIFF_OK;
}

// ---- The report ---------------------------------------------------------------------------------

// A phase that is absent, beside a label that is not listed, is likely to be mistyped.
static void report_labels(const specimen* self, const cd_job* job) {
  cdiff_report* report = job->report;
  const cd_histogram* labels = &self->labels;
  const bool has_phases = job->problem->input.phase_count > 0;
  double absent = NAN, unlisted = NAN;
  for (int bin = 0; bin < (int)labels->bins; bin++) {
    const double label = labels->values[bin];
    const double diffusivity = has_phases ? diffusivity_of(job, label) : label != 0;
    if (isnan(diffusivity) && labels->overflows > 0)
      continue;
    const int row = report->label_count++;
    report->labels[row] = label;
    report->label_diffusivities[row] = isnan(diffusivity) ? 0 : diffusivity;
    report->label_shares[row] = has_phases   ? labels->counts[bin] / self->samples
                                : label != 0 ? report->porosity
                                             : 1 - report->porosity;
    absent = has_phases && labels->counts[bin] == 0 && diffusivity > 0 ? label : absent;
    unlisted = isnan(diffusivity) && label != 0 ? label : unlisted;
  }
  if (!isnan(absent) && !isnan(unlisted))
    cd_warn(report,
            "Phases lists the label %.15g, which does not occur, and not %.15g, which is therefore "
            "solid.",
            absent, unlisted);
}

static double length_of(const specimen* self, const cd_job* job, int axis) {
  return extent_of(self, job, axis) / job->problem->metric.closeness[axis];
}

// Adds the mean flux under a mean gradient along one axis, turned into the world's axes. Half goes
// to its column and half to its row, which keeps the tensor symmetric.
static void add_to_tensor(const specimen* self, const cd_job* job, const cd_steady_result* result,
                          int axis) {
  const cd_problem* problem = job->problem;
  double* const tensor = job->report->effective_tensor;
  const double share = job->stats.peak / self->volume * length_of(self, job, axis);
  if (isnan(tensor[0]))
    memset(tensor, 0, sizeof job->report->effective_tensor);
  for (int along = 0; along < 3; along++) {
    if (problem->metric.weight[along] == 0)
      continue;
    const double flux =
        share * (along == axis ? result->energy * length_of(self, job, axis)
                               : result->flows[along] / problem->metric.closeness[along]);
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 3; j++) {
        const double half = flux / 2 * problem->direction[i][problem->order[along]] *
                            problem->direction[j][problem->order[axis]];
        tensor[3 * i + j] += half;
        tensor[3 * j + i] += half;
      }
  }
}

// With a drop of 1, what the specimen dissipates is the current through it.
static void report_axis(const specimen* self, const cd_job* job, const cd_steady_result* result,
                        int axis) {
  cdiff_report* report = job->report;
  const int given = job->problem->order[axis];
  const double share = job->stats.peak / self->volume;
  const double effective = share * result->energy * pow(length_of(self, job, axis), 2);
  report->effective_diffusivity[given] = effective;
  report->tortuosity[given] =
      effective > 0 ? share * result->found.conductivity / effective : INFINITY;
  report->cut_off = cd_max(report->cut_off, result->found.cut_off);
  if (effective == 0)
    cd_warn(report,
            "No path leads through the sample along %c, so its effective diffusivity is 0. "
            "Check which labels conduct.",
            cd_axis_name(given));
  if (!self->has_flat_faces)
    cd_warn(report,
            "The masked sample has no flat faces along %c, so its shape lowers the effective "
            "diffusivity there. Crop the image to a box inside it.",
            cd_axis_name(given));
}

// ---- The filter ---------------------------------------------------------------------------------

static void describe(const cdiff_settings* settings, int solve, cd_problem_spec* spec) {
  const size_t axis = settings->axis == CDIFF_ALL_AXES ? solve : (int)settings->axis;
  const cd_boundary_kind ends =
      settings->sample_boundary == CDIFF_PERIODIC_CELL ? CD_PERIODIC : CD_DIRICHLET;
  for (int face = 0; face < 6 && settings->sample_boundary != CDIFF_INSULATED_SIDES; face++)
    spec->boundary[face].kind = CD_PERIODIC;
  spec->boundary[2 * axis] = (cd_boundary_condition){ends, .value = 1};
  spec->boundary[2 * axis + 1] = (cd_boundary_condition){ends, .value = 0};
  spec->input.phase_count = settings->phase_count;
  memcpy(spec->input.phases, settings->phases, sizeof settings->phases);
  spec->input.has_range = settings->range_count > 0;
  memcpy(spec->input.range, settings->conducting_range, sizeof settings->conducting_range);
}

static cdiff_status check_range(const cdiff_settings* settings, const cd_job* job) {
  const double* range = settings->conducting_range;
  if (settings->range_count != 2 || !(range[0] <= range[1]))
    return cd_fail(job->message, CDIFF_INVALID,
                   "The Conducting Range takes a low value and then a high one.");
  if (settings->phase_count > 0)
    return cd_fail(job->message, CDIFF_INVALID,
                   "Phases and the Conducting Range both say what conducts. Keep one of them.");
  return CDIFF_OK;
}

static cdiff_status check(const cdiff_settings* settings, const cd_job* job) {
  if (settings->axis != CDIFF_ALL_AXES && job->problem->count > 0 &&
      !cd_has_face_values(job->problem))
    return cd_fail(job->message, CDIFF_INVALID,
                   "The image is one sample thick along %c. Choose another Axis.",
                   cd_axis_name(settings->axis));
  if (settings->range_count > 0)
    CD_TRY(check_range(settings, job));
  return cd_check_uniform(settings, job);
}

// The width of a label's type says nothing about the digits of a concentration.
static cd_steady_spec spec_of(const cd_problem* problem) {
  const bool has_labels = problem->input_type < CDIFF_FLOAT32;
  return (cd_steady_spec){
      .tolerance = 1e-3,
      .energy_tolerance = 5e-5, // half of what is promised of the effective diffusivity
      .real_type =
          has_labels ? cd_working_type(CDIFF_FLOAT32, problem->precision) : problem->real_type};
}

static cdiff_status estimate(const cdiff_settings* settings, const cd_job* job,
                             cd_estimate* found) {
  (void)settings;
  *found = (cd_estimate){spec_of(job->problem).real_type, CD_STEADY_COST};
  return CDIFF_OK;
}

static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  if (job->problem->count == 0)
    return CDIFF_OK;
  specimen self;
  CD_TRY(cd_open_input(job, CD_UPLOAD_AS_NEEDED));
  CD_TRY(examine(&self, job));
  CD_TRY(find_volume(&self, job));
  CD_TRY(check_period(&self, job));
  cd_steady_spec spec = spec_of(job->problem);
  spec.domain = self.bounds;
  const bool has_tensor =
      settings->sample_boundary == CDIFF_PERIODIC_CELL && settings->axis == CDIFF_ALL_AXES;
  spec.flow_tolerance = has_tensor ? 2 * spec.energy_tolerance : 0;
  cd_steady_result result;
  CD_TRY(cd_solve_steady(job, &spec, &result));
  job->report->porosity = result.found.open / self.volume;
  if (job->problem->input.has_range)
    memcpy(job->report->conducting_range, settings->conducting_range,
           sizeof settings->conducting_range);
  else if (job->report->label_count == 0 && !holds_diffusivities(job))
    report_labels(&self, job);
  const int axis = cd_driven_axis(job->problem);
  if (axis >= 0)
    report_axis(&self, job, &result, axis);
  if (axis >= 0 && has_tensor)
    add_to_tensor(&self, job, &result, axis);
  return CDIFF_OK;
}

const cd_filter cd_tortuosity = {CD_LABELS,
                                 .has_flux = true,
                                 .takes_uneven_grids = true,
                                 .describe = describe,
                                 .check = check,
                                 .estimate = estimate,
                                 .run = run};
