#include "engine/census.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cd_reading cd_plain_reading(const cdiff_settings* settings, int component) {
  cd_reading reading = {.component = component,
                        .markers.count = settings->no_data_count,
                        .scale = 1,
                        .bounds = {-INFINITY, INFINITY},
                        .filter = settings->filter,
                        .phase_count = settings->phase_count};
  memcpy(reading.phases, settings->phases, sizeof reading.phases);
  memcpy(reading.markers.values, settings->no_data_values, sizeof reading.markers.values);
  return reading;
}

// ---- Counting -----------------------------------------------------------------------------------

static cdiff_status tally_own_parts(const cd_job* job, cd_backend* backend,
                                    const cd_reading* reading, cd_tally* tally) {
  const int64_t batch = (int64_t)1 << 28; // samples between two chances to cancel
  const cd_problem* problem = job->problem;
  for (int i = 0; i < problem->own_parts.count; i++) {
    const cd_part* part = cd_own_part(problem, i);
    const cd_view input = {CD_INPUT_VALUES, part->box, &problem->pieces[part->piece],
                           .reading = reading};
    const cd_cut cut = cd_cut_by_samples(part->box, batch);
    for (int64_t number = 0; number < cut.count; number++) {
      if (number > 0)
        CD_TRY(cd_report_progress(job, 0));
      if (backend)
        CD_TRY(backend->operations->tally(backend, &input, cd_cut_part(&cut, number), tally));
      else
        cd_tally_on_host(&input, cd_cut_part(&cut, number), job->node->threads, tally);
    }
  }
  return CDIFF_OK;
}

// Collective.
static cdiff_status count(const cd_job* job, cd_backend* backend, const cd_reading* reading,
                          cd_tally* tally) {
  *tally = cd_empty_tally();
  CD_TRY(cd_agree_on(job, tally_own_parts(job, backend, reading, tally)));
  cd_reduce(&job->problem->team, tally->most, CD_TALLY_ENTRIES, CDIFF_MAX);
  return CDIFF_OK;
}

// ---- Markers that were not declared -------------------------------------------------------------

// As a double, or as a float that may since have been widened.
static bool is_near(double value, double marker) {
  return value == marker || value == (float)marker;
}

// The usual marker that the value stands for, or 0. A magnitude that is no data in a float is one,
// as NetCDF's default is. Once markers are declared, only a near miss of one is suspected.
static double marker_like(const cdiff_settings* settings, double value) {
  static const double usual[] = {-99.9,  -99.99,  -999,      -999.9,       -999.99, -9999, -9999.9,
                                 -99999, -999999, -32767,    -32768,       9999,    99999, 32767,
                                 1e10,   -1e10,   1e15,      1e20,         -1e20,   1e30,  -1e30,
                                 1e35,   -1e34,   INT32_MIN, INT32_MIN + 1};
  const bool declared = settings->no_data_count > 0;
  const double* markers = declared ? settings->no_data_values : usual;
  for (int i = 0; i < (declared ? settings->no_data_count : (int)(sizeof usual / sizeof *usual));
       i++)
    if (is_near(value, markers[i]))
      return markers[i];
  return !declared && fabs(value) >= cd_no_data_size(CDIFF_FLOAT32) && fabs(value) <= FLT_MAX
             ? value
             : 0;
}

// Collective: finds a usual marker at an end of the range that starts at an entry of the tally, far
// from the other values.
static cdiff_status find_marker(const cd_job* job, cd_backend* backend, int component,
                                const cd_tally* tally, int entry, bool is_float, double* found) {
  const double least_gap = 0.25; // of the others' range
  cd_reading without = cd_plain_reading(job->settings, component);
  const double ends[2] = {-tally->most[entry], tally->most[entry + 1]};
  const double markers[2] = {marker_like(job->settings, ends[0]),
                             marker_like(job->settings, ends[1])};
  const int declared = without.markers.count;
  for (int end = 0; end < 2; end++)
    if (markers[end] != 0 && without.markers.count < CDIFF_MAX_NO_DATA)
      without.markers.values[without.markers.count++] = ends[end];
  if (without.markers.count == declared)
    return CDIFF_OK;
  cd_tally rest;
  CD_TRY(count(job, backend, &without, &rest));
  const double spread = rest.most[entry] + rest.most[entry + 1];
  for (int end = 1; end >= 0; end--)
    if (spread >= 0 && markers[end] != 0 &&
        tally->most[entry + end] - rest.most[entry + end] > least_gap * spread)
      *found = is_float ? markers[end] : ends[end];
  return CDIFF_OK;
}

static int digits_to_match(double value) {
  char text[32];
  snprintf(text, sizeof text, "%.*g", DBL_DIG, value);
  return strtod(text, NULL) == value ? DBL_DIG : DBL_DECIMAL_DIG;
}

static cdiff_status warn_of_markers(const cd_census* census, const cd_job* job,
                                    cd_backend* backend) {
  double of_values = 0, of_diffusivities = 0;
  for (int component = 0; component < job->problem->components && of_values == 0; component++)
    CD_TRY(find_marker(job, backend, component, &census->tallies[component], CD_MINUS_LEAST,
                       job->problem->input_type == CDIFF_FLOAT32, &of_values));
  CD_TRY(find_marker(job, backend, 0, census->tallies, CD_MINUS_LEAST_DIFFUSIVITY, false,
                     &of_diffusivities));
  const double found = of_values != 0 ? of_values : of_diffusivities;
  if (found != 0)
    cd_warn(job->report,
            "The %s holds %.*g, far from its other values. If that marks missing data, add it to "
            "No Data Values; otherwise it spreads.",
            of_values != 0 ? "array" : "Diffusivity Array", digits_to_match(found), found);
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
  if (job->problem->has_capacity &&
      census->peak > 0) { // a face conducts at most twice as well as its samples
    census->peak =
        fmin(census->peak / -most[CD_MINUS_LEAST_OPEN_CAPACITY], 2 * most[CD_GREATEST_RATE]);
    census->ratio = fmax(1, census->peak * most[CD_GREATEST_CAPACITY] / least);
  }
  return CDIFF_OK;
}

cdiff_status cd_take_census(cd_census* census, const cd_job* job, cd_backend* backend) {
  const cd_problem* problem = job->problem;
  *census = (cd_census){.tallies = calloc(problem->components, sizeof *census->tallies),
                        .walls = problem->layout.has_gaps,
                        .peak = 1,
                        .ratio = 1,
                        .greatest_diffusivity = 1};
  CD_TRY(cd_agree_on_memory(&problem->team, census->tallies, "the components", job->message));
  for (int component = 0; component < problem->components; component++) {
    const cd_reading reading = cd_plain_reading(job->settings, component);
    CD_TRY(count(job, backend, &reading, &census->tallies[component]));
    census->walls |= census->tallies[component].most[CD_ANY_WALL] > 0;
  }
  if (problem->varying || problem->has_source || problem->has_capacity ||
      job->settings->filter == CDIFF_FILTER_TORTUOSITY)
    CD_TRY(weigh_coefficients(census, job));
  if (job->settings->filter == CDIFF_FILTER_TORTUOSITY) // a label may be any number
    return CDIFF_OK;
  return warn_of_markers(census, job, backend);
}

void cd_release_census(cd_census* census) {
  free(census->tallies);
  *census = (cd_census){0};
}

// ---- Frames -------------------------------------------------------------------------------------

cdiff_status cd_check_magnitudes(const cd_census* census, const cd_job* job, cdiff_type real_type) {
  for (int component = 0; component < job->problem->components; component++) {
    const double* most = census->tallies[component].most;
    if (fmax(most[CD_MINUS_LEAST], most[CD_GREATEST]) >= cd_no_data_size(real_type))
      return cd_fail(job->message, CDIFF_INVALID,
                     "The array has magnitudes of 1e36 or more, which float arithmetic cannot "
                     "diffuse. Set Output Type to Double.");
  }
  return CDIFF_OK;
}

void cd_widen_by_faces(const cd_problem* problem, double* least, double* greatest) {
  for (int face = 0; face < 6; face++) {
    *least = fmin(*least, problem->faces[face / 2][face % 2]);
    *greatest = fmax(*greatest, problem->faces[face / 2][face % 2]);
  }
}

// Taking it out is exact where all values lie within a factor of two of it. Other data stay as they
// are, so that small values beside large ones keep their digits.
static double choose_offset(double least, double greatest, bool stays_float) {
  const bool is_narrow =
      (least > 0 && greatest <= 2 * least) || (greatest < 0 && least >= 2 * greatest);
  const double middle = is_narrow ? least + (greatest - least) / 2 : 0;
  return stays_float ? (float)middle : middle;
}

// A power of four, which changes no digit even of a square root. It is 1 unless differences would
// come near the denormals, or squares and a method's large steps near overflow.
static double choose_scale(double magnitude, cdiff_type real_type) {
  const int least = real_type == CDIFF_FLOAT32 ? -40 : -200,
            most = real_type == CDIFF_FLOAT32 ? 90 : 400;
  const int greatest_power = 1000;
  if (!(magnitude > 0))
    return 1;
  const int exponent = ilogb(magnitude);
  const int power = exponent < least ? -exponent : exponent > most ? most - exponent : 0;
  return ldexp(1, (int)cd_min(power, greatest_power) / 2 * 2);
}

cd_reading cd_choose_reading(const cd_census* census, const cd_job* job, int component,
                             cdiff_type real_type, bool bounded) {
  const double* most = census->tallies[component].most;
  double least = -most[CD_MINUS_LEAST], greatest = most[CD_GREATEST];
  cd_widen_by_faces(job->problem, &least, &greatest);
  cd_reading reading = cd_plain_reading(job->settings, component);
  reading.walls = most[CD_ANY_WALL] > 0 || job->problem->layout.has_gaps;
  reading.peak = census->greatest_diffusivity;
  if (least > greatest) // nothing but walls
    return reading;
  reading.offset = choose_offset(
      least, greatest, real_type == CDIFF_FLOAT32 && job->problem->input_type == CDIFF_FLOAT32);
  reading.scale = choose_scale(fmax(reading.offset - least, greatest - reading.offset), real_type);
  if (bounded) {
    reading.bounds[0] = least;
    reading.bounds[1] = greatest;
  }
  return reading;
}

void cd_choose_sources(const cd_census* census, const cd_job* job, cd_content content, int first,
                       int count, cd_source* sources) {
  double widest = 0;
  bool walls = false;
  for (int i = 0; i < count; i++) {
    cd_reading reading = cd_choose_reading(census, job, first + i, job->problem->real_type, true);
    for (int end = 0; end < 2; end++) {
      const double bound = isinf(reading.bounds[end]) ? 0 : reading.bounds[end];
      reading.bounds[end] = content == CD_INPUT_ROOTS ? sqrt(fmax(bound, 0)) : bound;
    }
    if (content == CD_INPUT_ROOTS)
      reading.offset = choose_offset(reading.bounds[0], reading.bounds[1], false);
    widest = fmax(widest, reading.bounds[1] - reading.bounds[0]);
    walls |= reading.walls;
    sources[i] = (cd_source){content, reading};
  }
  for (int i = 0; i < count; i++) {
    sources[i].reading.scale = cd_power_to_normalise(widest);
    sources[i].reading.walls = walls;
  }
}

// ---- Guesses ------------------------------------------------------------------------------------

void cd_guess_census(cd_census* census, const cd_job* job) {
  const int64_t samples = 8192; // from the middle, where a scan has more than its background
  const cd_problem* problem = job->problem;
  const cd_cut cut = cd_cut_by_samples(problem->pieces->box, samples);
  const cd_box box =
      cd_cut_part(&cut, (cut.parts[2] / 2 * cut.parts[1] + cut.parts[1] / 2) * cut.parts[0]);
  *census = (cd_census){.tallies = calloc(problem->components, sizeof *census->tallies),
                        .peak = 1,
                        .ratio = 1,
                        .greatest_diffusivity = 1};
  for (int component = 0; census->tallies && component < problem->components; component++) {
    cd_reading reading = cd_plain_reading(job->settings, component);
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
  bool agree = true;
  for (int component = 0; component < job->problem->components; component++) {
    const cd_reading first = cd_choose_reading(a, job, component, job->problem->real_type, false);
    const cd_reading second = cd_choose_reading(b, job, component, job->problem->real_type, false);
    agree &=
        first.walls == second.walls && first.offset == second.offset && first.scale == second.scale;
  }
  return agree;
}
