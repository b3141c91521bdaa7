#include "runtime/input_stats.h"

#include "runtime/fill_values.h"
#include "runtime/normalization.h"

#include <stdlib.h>

static cdiff_status tally_own_parts(const cd_job* job, cd_backend* backend,
                                    const cd_reading* reading, cd_tally* tally) {
  const int64_t batch = (int64_t)1 << 28; // samples between two chances to cancel
  const cd_problem* problem = job->problem;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    const cd_view input = cd_view_of_part(problem, part, CD_INPUT_VALUES, reading);
    const cd_cut cut = cd_cut_by_samples(part->box, batch);
    for (int64_t number = 0; number < cut.count; number++) {
      if (number > 0)
        CD_TRY(cd_report_progress(job, 0));
      if (backend)
        CD_TRY(backend->operations->tally(backend, &input, cd_chunk_of(&cut, number), tally));
      else
        cd_tally_on_host(&input, cd_chunk_of(&cut, number), job->node->threads, tally);
    }
  }
  return CDIFF_OK;
}

cdiff_status cd_tally_image(const cd_job* job, cd_backend* backend, const cd_reading* reading,
                            cd_tally* tally) {
  *tally = cd_empty_tally();
  CD_TRY(cd_agree_on(job, tally_own_parts(job, backend, reading, tally)));
  cd_reduce(&job->problem->team, tally->most, CD_TALLY_ENTRIES, CDIFF_MAX);
  return CDIFF_OK;
}

static cdiff_status weigh_coefficients(cd_census* census, const cd_job* job) {
  const double* most = census->tallies->most;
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
  census->peak = census->greatest_diffusivity = fmax(most[CD_GREATEST_DIFFUSIVITY], 0);
  census->ratio = fmax(1, census->peak / least);
  census->greatest_gain = fmax(most[CD_GREATEST_GAIN], 0);
  if (job->problem->has_capacity && census->peak > 0) {
    // A face conducts at most twice as well as either of its samples.
    census->peak =
        fmin(census->peak / -most[CD_MINUS_LEAST_OPEN_CAPACITY], 2 * most[CD_GREATEST_RATE]);
    census->ratio = fmax(1, census->peak * most[CD_GREATEST_CAPACITY] / least);
  }
  return CDIFF_OK;
}

// That of a uniform medium. It has no tallies if memory is short.
static cd_census start_census(const cd_job* job) {
  cd_census census = {.tallies = calloc(job->problem->components, sizeof(cd_tally)),
                      .markers.count = job->settings->no_data_count,
                      .walls = job->problem->layout.has_gaps,
                      .peak = 1,
                      .ratio = 1,
                      .greatest_diffusivity = 1};
  memcpy(census.markers.values, job->settings->no_data_values, sizeof census.markers.values);
  return census;
}

static cdiff_status tally_components(cd_census* census, const cd_job* job, cd_backend* backend) {
  for (int component = 0; component < job->problem->components; component++) {
    const cd_reading reading = cd_plain_reading(census, job, component);
    CD_TRY(cd_tally_image(job, backend, &reading, &census->tallies[component]));
    census->walls |= census->tallies[component].most[CD_ANY_WALL] > 0;
  }
  return CDIFF_OK;
}

cdiff_status cd_take_census(cd_census* census, const cd_job* job, cd_backend* backend) {
  const cd_problem* problem = job->problem;
  *census = start_census(job);
  CD_TRY(cd_agree_on_memory(&problem->team, census->tallies, "the components", job->message));
  CD_TRY(tally_components(census, job, backend));
  cd_markers found = {0};
  if (census->markers.count == 0)
    CD_TRY(cd_find_fill_values(&found, census, job, backend));
  if (found.count > 0) {
    census->markers = found;
    cd_report_fill_values(&found, job->report);
    CD_TRY(tally_components(census, job, backend));
  }
  if (problem->varying || problem->has_source || problem->has_capacity ||
      job->settings->filter == CDIFF_FILTER_TORTUOSITY)
    CD_TRY(weigh_coefficients(census, job));
  return CDIFF_OK;
}

void cd_release_census(cd_census* census) {
  free(census->tallies);
  *census = (cd_census){0};
}

// ---- Guesses ------------------------------------------------------------------------------------

void cd_guess_census(cd_census* census, const cd_job* job) {
  const int64_t samples = 8192; // from the middle, where a scan has more than its background
  const cd_problem* problem = job->problem;
  const cd_cut cut = cd_cut_by_samples(problem->pieces->box, samples);
  const cd_box box =
      cd_chunk_of(&cut, (cut.chunks[2] / 2 * cut.chunks[1] + cut.chunks[1] / 2) * cut.chunks[0]);
  *census = start_census(job);
  for (int component = 0; census->tallies && component < problem->components; component++) {
    cd_reading reading = cd_plain_reading(census, job, component);
    cd_tally* tally = &census->tallies[component];
    *tally = cd_empty_tally();
    cd_tally_on_host(&(cd_view){CD_INPUT_VALUES, box, problem->pieces, .reading = &reading}, box, 1,
                     tally);
    if (problem->pieces->arrays[CD_MASK].data || problem->pieces->arrays[CD_VALID].data)
      tally->most[CD_ANY_WALL] = 1;
    reading = cd_choose_reading(census, job, component, problem->real_type, false);
    if (reading.offset != 0 || reading.scale != 1)
      cd_release_census(census);
  }
  census->is_guess = census->tallies != NULL;
}

bool cd_censuses_agree(const cd_census* a, const cd_census* b, const cd_job* job) {
  bool agree = a->markers.count == b->markers.count;
  for (int component = 0; component < job->problem->components; component++) {
    const cd_reading first = cd_choose_reading(a, job, component, job->problem->real_type, false);
    const cd_reading second = cd_choose_reading(b, job, component, job->problem->real_type, false);
    agree &=
        first.walls == second.walls && first.offset == second.offset && first.scale == second.scale;
  }
  return agree;
}
