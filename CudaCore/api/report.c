// A report in words.
#include "api/check.h"
#include "grid/box.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct page {
  char* text;
  size_t capacity, length;
} page;

CD_PRINTF(2, 3) static void add(page* self, const char* format, ...) {
  const size_t room = self->length < self->capacity ? self->capacity - self->length : 0;
  va_list arguments;
  va_start(arguments, format);
  self->length += vsnprintf(room > 0 ? self->text + self->length : NULL, room, format, arguments);
  va_end(arguments);
}

static bool is_steady(const cdiff_report* report) {
  return report->filter >= CDIFF_FILTER_STEADY_STATE && report->filter <= CDIFF_FILTER_TRANSIENT;
}

// A caller who filters chunk by chunk does not know them.
static void add_relabelling(page* self, const cdiff_report* report) {
  if (!isnan(report->volume_change))
    add(self,
        "\nLabels: %" PRId64 "\nRelabelled: %" PRId64 " samples\nVolumes changed by at most %.2g%%",
        report->labels_found, report->relabelled, 100 * report->volume_change);
}

static void add_time(page* self, const cdiff_report* report) {
  add(self, "\nTime step: %.4g\nSteps: %" PRId64, report->time_step, report->steps);
  if (report->substeps > 1)
    add(self, " (dt split into %" PRId64 ")", report->substeps);
  else if (report->substeps == 1)
    add(self, " (dt not split)");
  if (report->method[0])
    add(self, "\nMethod: %s", report->method);
  add(self, "\nDiffusion time: %.4g", report->diffusion_time);
  if (report->gaussian_width > 0)
    add(self, "\nGaussian width: %.4g", report->gaussian_width);
}

static void add_range(page* self, const char* label, const double range[2]) {
  add(self, "\n%s: %.4g", label, range[0]);
  if (range[1] > range[0])
    add(self, " to %.4g", range[1]);
}

static void add_noise(page* self, const cdiff_report* report) {
  if (!report->has_noise) {
    add(self, "\nNoise: none found, or next to none");
  } else {
    add(self, "\nNoise: %.3g", report->noise[0]);
    if (report->noise[1] > report->noise[0])
      add(self, " to %.3g", report->noise[1]);
    add(self, report->noise_type == CDIFF_PHOTON_COUNTS ? " in the square root" : " (sigma)");
  }
  if (report->tuning_reused)
    add(self, ", tuning reused");
  if (report->gain > 0)
    add(self, "\nPhoton noise: gain %.3g, offset %.4g", report->gain, report->offset);
  if (report->correlation_length > 0)
    add(self, "\nCorrelation length: %.1f samples", report->correlation_length);
  if (report->hot_pixels > 0)
    add(self, "\nHot pixels replaced: %" PRId64, report->hot_pixels);
  if (report->steps == 0 && report->method[0])
    add(self, "\nMethod: %s", report->method);
}

static void add_labels(page* self, const cdiff_report* report) {
  double rest = 1;
  for (int i = 0; i < report->label_count; i++) {
    add(self, "\nLabel %.15g: %.4g%%, diffusivity %g", report->labels[i],
        100 * report->label_shares[i], report->label_diffusivities[i]);
    rest -= report->label_shares[i];
  }
  const double rounding = 1e-13;
  if (!isnan(report->conducting_range[0]))
    add(self, "\nThe values from %.15g to %.15g conduct.", report->conducting_range[0],
        report->conducting_range[1]);
  else if (report->label_count == 0)
    add(self, "\nThe values were read as diffusivities.");
  else if (rest > rounding)
    add(self, "\nOther values: %.4g%%, diffusivity 0", 100 * rest);
}

enum { TERMS = sizeof(cdiff_balance) / sizeof(double) };

static const struct {
  const char *field, *words;
} terms[TERMS] = {{"BalanceXLow", "x low"},      {"BalanceXHigh", "x high"},
                  {"BalanceYLow", "y low"},      {"BalanceYHigh", "y high"},
                  {"BalanceZLow", "z low"},      {"BalanceZHigh", "z high"},
                  {"BalanceSurface", "surface"}, {"BalanceHeld", "held"},
                  {"BalanceSource", "sources"},  {"BalanceReaction", "reactions"}};

static bool has_balance(const cdiff_report* report) {
  return report->filter == CDIFF_FILTER_STEADY_STATE || report->filter == CDIFF_FILTER_TRANSIENT;
}

static void add_balance(page* self, const cdiff_report* report) {
  double inflows[TERMS], stored = 0;
  memcpy(inflows, &report->balance, sizeof inflows);
  if (report->filter == CDIFF_FILTER_TRANSIENT)
    add(self, "\nTime: %g, after %" PRId64 " steps", report->diffusion_time, report->steps);
  add(self, "\nValues: %.5g to %.5g", report->least, report->greatest);
  int listed = 0;
  for (int term = 0; term < TERMS; term++) {
    stored += inflows[term];
    if (inflows[term] != 0)
      add(self, "%s %s %.5g", listed++ ? "," : "\nInflow:", terms[term].words, inflows[term]);
  }
  if (listed > 0 && report->filter == CDIFF_FILTER_TRANSIENT)
    add(self, "\nStored: %.5g", stored);
}

static void add_solution(page* self, const cdiff_report* report) {
  if (has_balance(report) && !isnan(report->least))
    add_balance(self, report);
  if (!isnan(report->porosity)) {
    add_labels(self, report);
    add(self, "\nPorosity: %.5g", report->porosity);
  }
  for (int axis = 0; axis < 3; axis++)
    if (!isnan(report->tortuosity[axis]))
      add(self, "\nAlong %c: tortuosity %.5g, effective diffusivity %.5g", cd_axis_name(axis),
          report->tortuosity[axis], report->effective_diffusivity[axis]);
  for (size_t i = 0; i < 9 && !isnan(report->effective_tensor[0]); i++)
    add(self, "%s %.5g",
        i == 0  ? "\nEffective tensor:"
        : i % 3 ? ","
                : ";",
        report->effective_tensor[i]);
  add(self, "\n%s: %" PRId64 " samples, and %" PRId64 " cut off",
      report->filter == CDIFF_FILTER_FILL_HOLES ? "Filled" : "Solved", report->solved,
      report->cut_off);
  add(self, "\nSolver iterations: %" PRId64 "\nResidual: %.2g", report->solver_iterations,
      report->residual);
}

static cdiff_field field_of(const char* name, const void* reals, int count) {
  cdiff_field field = {name, .count = count};
  memcpy(field.reals, reals, count * sizeof(double));
  return field;
}

int cdiff_report_field(const cdiff_report* given, int index, cdiff_field* field) {
  cd_message unread;
  if (CD_CHECK_STRUCT(cdiff_report, given, &unread) != CDIFF_OK)
    return 0;
  const cdiff_filter filter = given->filter;
  cdiff_field fields[6 + TERMS];
  int count = 0;
  if (filter <= CDIFF_FILTER_DENOISE || filter == CDIFF_FILTER_TRANSIENT) {
    fields[count++] = field_of("DiffusionTime", &given->diffusion_time, 1);
    fields[count++] = (cdiff_field){"DiffusionSteps", .whole = given->steps};
  }
  if (is_steady(given)) {
    fields[count++] = (cdiff_field){"SolverIterations", .whole = given->solver_iterations};
    fields[count++] = field_of("Residual", &given->residual, 1);
  }
  if (filter == CDIFF_FILTER_TORTUOSITY) {
    fields[count++] = field_of("Porosity", &given->porosity, 1);
    fields[count++] = field_of("EffectiveDiffusivity", given->effective_diffusivity, 3);
    fields[count++] = field_of("Tortuosity", given->tortuosity, 3);
    if (!isnan(given->effective_tensor[0]))
      fields[count++] = field_of("EffectiveTensor", given->effective_tensor, 9);
  }
  if (has_balance(given)) {
    for (size_t term = 0; term < TERMS; term++)
      fields[count++] =
          field_of(terms[term].field, (const char*)&given->balance + term * sizeof(double), 1);
    fields[count++] = field_of("Least", &given->least, 1);
    fields[count++] = field_of("Greatest", &given->greatest, 1);
  }
  if (index < 0 || index >= count)
    return 0;
  *field = fields[index];
  return 1;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the page writes to it
size_t cdiff_report_text(const cdiff_report* given, char* text, size_t capacity) {
  page self = {text, text ? capacity : 0, 0};
  cd_message message;
  if (CD_CHECK_STRUCT(cdiff_report, given, &message) != CDIFF_OK) {
    add(&self, "%s", message.text);
    return self.length;
  }
  const cdiff_report report = *given;
  if (report.warning[0])
    add(&self, "Warning: %s\n", report.warning);
  add(&self, "Device: %s", report.device);
  for (int i = 0; i < report.no_data_count; i++)
    add(&self, "%s %.10g", i == 0 ? "\nTaken as no data:" : ",", report.no_data_values[i]);
  if (report.filter == CDIFF_FILTER_DENOISE)
    add_noise(&self, &report);
  if (is_steady(&report))
    add_solution(&self, &report);
  else if (report.filter == CDIFF_FILTER_SMOOTH_LABELS)
    add_relabelling(&self, &report);
  else if (report.filter != CDIFF_FILTER_DENOISE || report.steps > 0)
    add_time(&self, &report);
  if (report.contrast[1] > 0)
    add_range(&self, "Contrast", report.contrast);
  if (report.reach > 0)
    add(&self, "\nReach: %d", report.reach);
  if (report.block_size > 0)
    add(&self, "\nBlock size: %d", report.block_size);
  if (report.passes > 0)
    add(&self, "\nMemory: %.1f MiB, %" PRId64 " %s%s",
        (double)report.working_bytes / (double)CD_MIB, report.passes,
        report.passes == 1 ? "pass" : "passes", report.input_reused ? ", input reused" : "");
  if (report.milliseconds < 999.5)
    add(&self, "\nTook: %.3g ms", report.milliseconds);
  else
    add(&self, "\nTook: %.1f s", report.milliseconds / 1000);
  if (report.images > 1)
    add(&self, "\nThis was the first of %" PRId64 " images.", report.images);
  return self.length;
}
