#include "runtime/normalization.h"

#include <string.h>

cd_reading cd_plain_reading(const cd_census* census, const cd_job* job, int component) {
  const cdiff_settings* settings = job->settings;
  cd_reading reading = {.component = component,
                        .markers = census->markers,
                        .scale = 1,
                        .bounds = {-INFINITY, INFINITY},
                        .filter = settings->filter,
                        .phase_count = settings->phase_count};
  memcpy(reading.phases, settings->phases, sizeof reading.phases);
  return reading;
}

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
  const int least = real_type == CDIFF_FLOAT32 ? -40 : -200;
  const int most = real_type == CDIFF_FLOAT32 ? 90 : 400;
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
  cd_reading reading = cd_plain_reading(census, job, component);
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

void cd_choose_feeds(const cd_census* census, const cd_job* job, cd_content content, int first,
                     int count, cd_feed* feeds) {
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
    feeds[i] = (cd_feed){content, reading};
  }
  for (int i = 0; i < count; i++) {
    feeds[i].reading.scale = cd_power_to_normalise(widest);
    feeds[i].reading.walls = walls;
  }
}
