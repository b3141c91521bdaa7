#include "runtime/normalization.h"

#include <stdlib.h>

static cdiff_status scan_own_parts(const cd_job* job, const cd_field_source* source, cd_box box,
                                   cd_extrema* extrema) {
  const int64_t batch = (int64_t)1 << 28; // samples between two chances to cancel
  const cd_problem* problem = job->problem;
  cd_backend* backend = job->backend;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_view input = cd_view_of_part(problem, cd_own_part(problem, i), source);
    const cd_chunks chunks = cd_cut_by_samples(cd_box_intersect(input.box, box), batch);
    for (int64_t number = 0; number < chunks.count; number++) {
      if (number > 0)
        CD_TRY(cd_report_progress(job));
      if (backend)
        CD_TRY(backend->operations->scan(backend, &input, cd_chunk_of(&chunks, number), extrema));
      else
        cd_scan_on_host(&input, cd_chunk_of(&chunks, number), job->node->threads, extrema);
    }
  }
  return CDIFF_OK;
}

cdiff_status cd_scan_box(cd_job* job, cd_field_source source, int components, cd_box box,
                         cd_extrema* extrema) {
  for (int i = 0; i < components; i++, source.conversion.component++) {
    extrema[i] = cd_empty_extrema();
    CD_TRY(cd_agree_on(job, scan_own_parts(job, &source, box, &extrema[i])));
  }
  return cd_reduce_over_image(job, (double*)extrema, (size_t)components * CD_EXTREMA_ENTRIES,
                              CDIFF_MAX);
}

static cdiff_status summarize_coefficients(cd_job* job) {
  cd_input_stats* stats = &job->stats;
  const double* most = stats->extrema->most;
  const bool of_capacity = !(most[CD_MINUS_LEAST_DIFFUSIVITY] > 0);
  const double lowest = -most[of_capacity ? CD_MINUS_LEAST_CAPACITY : CD_MINUS_LEAST_DIFFUSIVITY];
  if (lowest < 0)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The %s has negative values, down to %g; they must be at least 0. If they mark "
                   "missing data, add them to No Data Values.",
                   of_capacity                         ? "Capacity Array"
                   : job->problem->has[CD_DIFFUSIVITY] ? "Diffusivity Array"
                                                       : "array of diffusivities",
                   lowest);
  const double least = -most[CD_MINUS_LEAST_OPEN_DIFFUSIVITY];
  stats->peak = stats->greatest_diffusivity = fmax(most[CD_GREATEST_DIFFUSIVITY], 0);
  stats->ratio = fmax(1, stats->peak / least);
  stats->greatest_heating_rate = fmax(most[CD_GREATEST_HEATING_RATE], 0);
  if (job->problem->has[CD_CAPACITY] && stats->peak > 0) {
    // A face conducts at most twice as well as either of its samples.
    stats->peak =
        fmin(stats->peak / -most[CD_MINUS_LEAST_OPEN_CAPACITY], 2 * most[CD_GREATEST_RATE]);
    stats->ratio = fmax(1, stats->peak * most[CD_GREATEST_CAPACITY] / least);
  }
  return CDIFF_OK;
}

void cd_reset_stats(cd_job* job) {
  free(job->stats.extrema);
  job->stats = (cd_input_stats){.no_data = job->problem->input.no_data,
                                .walls = job->problem->decomposition.has_gaps,
                                .greatest_diffusivity = 1,
                                .peak = 1,
                                .ratio = 1};
}

static bool allocate_extrema(cd_job* job) {
  job->stats.extrema = calloc(job->problem->components + (size_t)1, sizeof(cd_extrema));
  return job->stats.extrema;
}

static cdiff_status scan_components(cd_job* job) {
  const cd_problem* problem = job->problem;
  CD_TRY(cd_scan_box(job, cd_plain_source(job, CD_INPUT_VALUES, 0), problem->components,
                     cd_image_box(problem), job->stats.extrema));
  for (int component = 0; component < problem->components; component++)
    job->stats.walls |= job->stats.extrema[component].most[CD_ANY_WALL] > 0;
  return CDIFF_OK;
}

cdiff_status cd_gather_stats(cd_job* job) {
  const cd_problem* problem = job->problem;
  cd_reset_stats(job);
  CD_TRY(cd_agree_on_allocation(job, allocate_extrema(job), "the components"));
  CD_TRY(scan_components(job));
  cd_no_data found = {0};
  if (job->stats.no_data.count == 0)
    CD_TRY(cd_find_fill_values(job, &found));
  if (found.count > 0) {
    job->stats.no_data = found;
    cd_report_fill_values(&found, job->report);
    CD_TRY(scan_components(job));
  }
  const bool has_coefficients = problem->has[CD_DIFFUSIVITY] || problem->has[CD_SOURCE] ||
                                problem->has[CD_CAPACITY] || problem->input.role == CD_LABELS;
  return has_coefficients ? summarize_coefficients(job) : CDIFF_OK;
}

// ---- Guesses ------------------------------------------------------------------------------------

void cd_guess_stats(cd_job* job) {
  const int64_t samples = 8192; // from the middle, where a scan has more than its background
  const cd_problem* problem = job->problem;
  const cd_chunks cut = cd_cut_by_samples(problem->pieces->box, samples);
  const cd_box box =
      cd_chunk_of(&cut, (cut.chunks[2] / 2 * cut.chunks[1] + cut.chunks[1] / 2) * cut.chunks[0]);
  job->stats.is_guess = allocate_extrema(job);
  for (int component = 0; job->stats.is_guess && component < problem->components; component++) {
    const cd_field_source source = cd_plain_source(job, CD_INPUT_VALUES, component);
    const cd_view view = cd_view_of_part(problem, cd_own_part(problem, 0), &source);
    cd_extrema* extrema = &job->stats.extrema[component];
    *extrema = cd_empty_extrema();
    cd_scan_on_host(&view, box, 1, extrema);
    if (problem->has[CD_MASK] || problem->has[CD_VALID])
      extrema->most[CD_ANY_WALL] = 1;
    const cd_conversion conversion =
        cd_choose_conversion(job, component, problem->real_type, false);
    if (conversion.offset != 0 || conversion.scale != 1)
      cd_reset_stats(job);
  }
}

cdiff_status cd_check_guess(cd_job* job, bool* was_right) {
  *was_right = true;
  if (!job->stats.is_guess)
    return CDIFF_OK;
  cd_job guess = *job;
  job->stats.extrema = NULL;
  const cdiff_status status = cd_gather_stats(job);
  const cdiff_type real_type = job->problem->real_type;
  for (int component = 0; status == CDIFF_OK && component < job->problem->components; component++) {
    const cd_conversion used = cd_choose_conversion(&guess, component, real_type, false);
    const cd_conversion right = cd_choose_conversion(job, component, real_type, false);
    *was_right &= used.walls == right.walls && used.offset == right.offset &&
                  used.scale == right.scale && used.no_data.count == right.no_data.count;
  }
  cd_reset_stats(&guess);
  return status;
}
