#include "filters/tortuosity.h"

#include <stdio.h>

// ---- What conducts ------------------------------------------------------------------------------

static bool holds_diffusivities(const cd_job* job) {
  return job->settings->phase_count == 0 && job->problem->input_type >= CDIFF_FLOAT32;
}

// Or NaN if it is not among the phases.
static double diffusivity_of(const cd_job* job, double label) {
  const cdiff_settings* settings = job->settings;
  for (int i = 0; i < settings->phase_count; i += 2)
    if (cd_as_stored(job->problem->input_type, settings->phases[i]) == label)
      return settings->phases[i + 1];
  return NAN;
}

// As in "the values 0, 1 and 2".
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
  const bool is_black_and_white =
      others == 1 && (labels->greatest == 255 || labels->greatest == 65535);
  const char* const remedy =
      job->settings->phase_count > 0
          ? phases > 0 ? NULL : "None is a label of Phases; correct that."
      : holds_diffusivities(job)
          ? is_black_and_white ? "As reals they would be read as diffusivities, but they look like "
                                 "labels. Give the pores' label and diffusivity in Phases."
                               : NULL
      : others > 1 ? "Without Phases, it must hold 0 for solid and one other value for pores. List "
                     "the labels that conduct in Phases, or segment the image first."
                   : NULL;
  return remedy ? cd_fail(job->message, CDIFF_INVALID, "The image holds %s. %s",
                          list_values(labels).text, remedy)
                : CDIFF_OK;
}

// ---- The extent ---------------------------------------------------------------------------------

// Collective: whether the census shows that all samples count, and hold 0 or one other value.
static bool is_whole_and_binary(const cd_engine* engine) {
  const cd_problem* problem = engine->job->problem;
  const double* most = engine->stats.extrema->most;
  bool is_whole = !problem->decomposition.has_gaps && engine->stats.no_data.count == 0;
  for (int i = 0; i < problem->own_pieces.count; i++) {
    const cd_array* arrays = cd_own_piece(problem, i)->arrays;
    is_whole &= !arrays[CD_MASK].data && !arrays[CD_VALID].data && !arrays[CD_FLAGS].data;
  }
  return cd_allreduce_max(&problem->comm, !is_whole) == 0 && problem->input_type < CDIFF_FLOAT32 &&
         engine->job->settings->phase_count == 0 && most[CD_GREATEST] == -most[CD_MINUS_LEAST];
}

// The faces are flat if each has at least half of the mean cross-subdomain.
static cdiff_status examine_faces(cd_specimen* self, const cd_engine* engine) {
  for (int face = 0; face < 6 && self->samples < cd_box_volume(&self->bounds); face++)
    if (engine->job->problem->boundary[face / 2] == CDIFF_VALUE) {
      cd_histogram layer = cd_make_histogram(NULL, 0);
      CD_TRY(cd_count_values(&layer, engine, cd_box_face(self->bounds, face)));
      self->has_flat_faces &=
          2 * layer.total * (double)cd_box_size(&self->bounds, face / 2) >= self->samples;
    }
  return CDIFF_OK;
}

cdiff_status cd_examine_specimen(cd_specimen* self, const cd_engine* engine) {
  const cd_job* job = engine->job;
  const cdiff_settings* settings = job->settings;
  *self = (cd_specimen){cd_image_volume(job->problem), cd_image_box(job->problem),
                        .has_flat_faces = true};
  if (is_whole_and_binary(engine)) { // the usual case, which needs no pass over the image
    const double labels[] = {0, engine->stats.extrema->most[CD_GREATEST]};
    self->labels = cd_make_histogram(labels, 2);
    return CDIFF_OK;
  }
  double listed[CDIFF_MAX_PHASES];
  for (size_t i = 0; i < (size_t)settings->phase_count / 2; i++)
    listed[i] = cd_as_stored(job->problem->input_type, settings->phases[2 * i]);
  self->labels = cd_make_histogram(listed, settings->phase_count / 2);
  CD_TRY(cd_count_values(&self->labels, engine, self->bounds));
  CD_TRY(check_labels(&self->labels, job));
  self->samples = self->labels.total;
  for (int axis = 0; axis < 3; axis++) {
    self->bounds.low[axis] = (int64_t)self->labels.low[axis];
    self->bounds.high[axis] = (int64_t)self->labels.high[axis];
  }
  return examine_faces(self, engine);
}

// ---- The report ---------------------------------------------------------------------------------

// A phase that is absent, beside a label that is not listed, is likely to be mistyped.
static void report_labels(const cd_specimen* self, const cd_job* job) {
  cdiff_report* report = job->report;
  const cd_histogram* labels = &self->labels;
  const bool has_phases = job->settings->phase_count > 0;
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

// With a drop of 1, what the specimen dissipates is the current through it.
void cd_report_transport(const cd_specimen* self, const cd_conduction* equations, double energy) {
  const cd_job* job = equations->job;
  const cd_problem* problem = job->problem;
  cdiff_report* report = job->report;
  const double share = equations->stats->peak / self->samples;
  report->porosity = equations->open / self->samples;
  if (report->label_count == 0 && !holds_diffusivities(job))
    report_labels(self, job);
  for (int axis = 0; axis < 3; axis++)
    if (problem->boundary[axis] == CDIFF_VALUE) {
      const int given = problem->order[axis];
      const double length = (double)cd_box_size(&self->bounds, axis) /
                            problem->metric.closeness[axis] / equations->values.conversion.scale;
      const double effective = share * energy * length * length;
      report->effective_diffusivity[given] = effective;
      report->tortuosity[given] =
          equations->has_path ? share * equations->conductivity / effective : INFINITY;
      if (!equations->has_path)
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
}
