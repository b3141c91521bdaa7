#include "runtime/input_stats.h"

#include "runtime/fill_values.h"
#include "runtime/normalization.h"

#include <stdlib.h>

static cdiff_status scan_own_parts(const cd_job* job, cd_backend* backend,
                                   const cd_conversion* conversion, cd_extrema* extrema) {
  const int64_t batch = (int64_t)1 << 28; // samples between two chances to cancel
  const cd_problem* problem = job->problem;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    const cd_view input = cd_view_of_part(problem, part, CD_INPUT_VALUES, conversion);
    const cd_chunks cut = cd_cut_by_samples(part->box, batch);
    for (int64_t number = 0; number < cut.count; number++) {
      if (number > 0)
        CD_TRY(cd_report_progress(job, 0));
      if (backend)
        CD_TRY(backend->operations->scan(backend, &input, cd_chunk_of(&cut, number), extrema));
      else
        cd_scan_on_host(&input, cd_chunk_of(&cut, number), job->node->threads, extrema);
    }
  }
  return CDIFF_OK;
}

cdiff_status cd_scan_image(const cd_job* job, cd_backend* backend, const cd_conversion* conversion,
                           cd_extrema* extrema) {
  *extrema = cd_empty_extrema();
  CD_TRY(cd_agree_on(job, scan_own_parts(job, backend, conversion, extrema)));
  cd_allreduce(&job->problem->comm, extrema->most, CD_EXTREMA_ENTRIES, CDIFF_MAX);
  return CDIFF_OK;
}

static cdiff_status weigh_coefficients(cd_input_stats* stats, const cd_job* job) {
  const double* most = stats->extrema->most;
  const bool of_capacity = !(most[CD_MINUS_LEAST_DIFFUSIVITY] > 0);
  const double lowest = -most[of_capacity ? CD_MINUS_LEAST_CAPACITY : CD_MINUS_LEAST_DIFFUSIVITY];
  if (lowest < 0)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The %s has negative values, down to %g; they must be at least 0. If they mark "
                   "missing data, add them to No Data Values.",
                   of_capacity             ? "Capacity Array"
                   : job->problem->varying ? "Diffusivity Array"
                                           : "array of diffusivities",
                   lowest);
  const double least = -most[CD_MINUS_LEAST_OPEN_DIFFUSIVITY];
  stats->peak = stats->greatest_diffusivity = fmax(most[CD_GREATEST_DIFFUSIVITY], 0);
  stats->ratio = fmax(1, stats->peak / least);
  stats->greatest_heating_rate = fmax(most[CD_GREATEST_HEATING_RATE], 0);
  if (job->problem->has_capacity && stats->peak > 0) {
    // A face conducts at most twice as well as either of its samples.
    stats->peak =
        fmin(stats->peak / -most[CD_MINUS_LEAST_OPEN_CAPACITY], 2 * most[CD_GREATEST_RATE]);
    stats->ratio = fmax(1, stats->peak * most[CD_GREATEST_CAPACITY] / least);
  }
  return CDIFF_OK;
}

// That of a uniform medium. It has no tallies if memory is short.
static cd_input_stats start_stats(const cd_job* job) {
  cd_input_stats stats = {.extrema = calloc(job->problem->components, sizeof(cd_extrema)),
                          .no_data.count = job->settings->no_data_count,
                          .walls = job->problem->decomposition.has_gaps,
                          .peak = 1,
                          .ratio = 1,
                          .greatest_diffusivity = 1};
  memcpy(stats.no_data.values, job->settings->no_data_values, sizeof stats.no_data.values);
  return stats;
}

static cdiff_status scan_components(cd_input_stats* stats, const cd_job* job, cd_backend* backend) {
  for (int component = 0; component < job->problem->components; component++) {
    const cd_conversion conversion = cd_plain_conversion(stats, job, component);
    CD_TRY(cd_scan_image(job, backend, &conversion, &stats->extrema[component]));
    stats->walls |= stats->extrema[component].most[CD_ANY_WALL] > 0;
  }
  return CDIFF_OK;
}

cdiff_status cd_gather_stats(cd_input_stats* stats, const cd_job* job, cd_backend* backend) {
  const cd_problem* problem = job->problem;
  *stats = start_stats(job);
  CD_TRY(cd_agree_on_memory(&problem->comm, stats->extrema, "the components", job->message));
  CD_TRY(scan_components(stats, job, backend));
  cd_no_data found = {0};
  if (stats->no_data.count == 0)
    CD_TRY(cd_find_fill_values(&found, stats, job, backend));
  if (found.count > 0) {
    stats->no_data = found;
    cd_report_fill_values(&found, job->report);
    CD_TRY(scan_components(stats, job, backend));
  }
  if (problem->varying || problem->has_source || problem->has_capacity ||
      job->settings->filter == CDIFF_FILTER_TORTUOSITY)
    CD_TRY(weigh_coefficients(stats, job));
  return CDIFF_OK;
}

void cd_release_stats(cd_input_stats* stats) {
  free(stats->extrema);
  *stats = (cd_input_stats){0};
}

// ---- Guesses ------------------------------------------------------------------------------------

void cd_guess_stats(cd_input_stats* stats, const cd_job* job) {
  const int64_t samples = 8192; // from the middle, where a scan has more than its background
  const cd_problem* problem = job->problem;
  const cd_chunks cut = cd_cut_by_samples(problem->pieces->box, samples);
  const cd_box box =
      cd_chunk_of(&cut, (cut.chunks[2] / 2 * cut.chunks[1] + cut.chunks[1] / 2) * cut.chunks[0]);
  *stats = start_stats(job);
  for (int component = 0; stats->extrema && component < problem->components; component++) {
    cd_conversion conversion = cd_plain_conversion(stats, job, component);
    cd_extrema* extrema = &stats->extrema[component];
    *extrema = cd_empty_extrema();
    cd_scan_on_host(&(cd_view){CD_INPUT_VALUES, box, problem->pieces, .conversion = &conversion},
                    box, 1, extrema);
    if (problem->pieces->arrays[CD_MASK].data || problem->pieces->arrays[CD_VALID].data)
      extrema->most[CD_ANY_WALL] = 1;
    conversion = cd_choose_conversion(stats, job, component, problem->real_type, false);
    if (conversion.offset != 0 || conversion.scale != 1)
      cd_release_stats(stats);
  }
  stats->is_guess = stats->extrema != NULL;
}

bool cd_stats_agree(const cd_input_stats* a, const cd_input_stats* b, const cd_job* job) {
  bool agree = a->no_data.count == b->no_data.count;
  for (int component = 0; component < job->problem->components; component++) {
    const cd_conversion first =
        cd_choose_conversion(a, job, component, job->problem->real_type, false);
    const cd_conversion second =
        cd_choose_conversion(b, job, component, job->problem->real_type, false);
    agree &=
        first.walls == second.walls && first.offset == second.offset && first.scale == second.scale;
  }
  return agree;
}
