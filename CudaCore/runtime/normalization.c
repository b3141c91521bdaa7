#include "runtime/normalization.h"

cd_field_source cd_plain_source(const cd_job* job, cd_content content, int component) {
  cd_field_source source = {content, job->problem->input};
  source.conversion.component = component;
  source.conversion.no_data = job->stats.no_data;
  source.conversion.scale = 1;
  cd_drop_bounds(&source.conversion);
  return source;
}

cdiff_status cd_check_magnitudes(const cd_job* job, cdiff_type real_type) {
  for (int component = 0; component < job->problem->components; component++) {
    const double* most = job->stats.extrema[component].most;
    if (fmax(most[CD_MINUS_LEAST], most[CD_GREATEST]) >= cd_no_data_size(real_type))
      return cd_fail(job->message, CDIFF_INVALID,
                     "The array has magnitudes of 1e36 or more, which float arithmetic cannot "
                     "diffuse. Set Output Type to Double.");
  }
  return CDIFF_OK;
}

void cd_widen_by_boundaries(const cd_problem* problem, double* least, double* greatest) {
  for (int face = 0; face < 6; face++) {
    *least = fmin(*least, problem->boundary[face].value);
    *greatest = fmax(*greatest, problem->boundary[face].value);
  }
}

// Subtracting an offset is exact where all values lie within a factor of two of it. Other data get
// none, so that small values beside large ones keep their digits.
static double choose_offset(double least, double greatest, bool stays_float) {
  const bool is_narrow =
      (least > 0 && greatest <= 2 * least) || (greatest < 0 && least >= 2 * greatest);
  const double middle = is_narrow ? least + (greatest - least) / 2 : 0;
  return stays_float ? (float)middle : middle;
}

// A power of four, which changes no digit even of a square root. It is 1 unless differences would
// come near the denormals, or squares and a solver's large steps near overflow.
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

cd_conversion cd_choose_conversion(const cd_job* job, int component, cdiff_type real_type,
                                   bool bounded) {
  const double* most = job->stats.extrema[component].most;
  double least = -most[CD_MINUS_LEAST], greatest = most[CD_GREATEST];
  cd_widen_by_boundaries(job->problem, &least, &greatest);
  cd_conversion conversion = cd_plain_source(job, CD_INPUT_VALUES, component).conversion;
  conversion.walls = most[CD_ANY_WALL] > 0 || job->problem->decomposition.has_gaps;
  conversion.peak = job->stats.greatest_diffusivity;
  if (least > greatest) // nothing but walls
    return conversion;
  conversion.offset = choose_offset(
      least, greatest, real_type == CDIFF_FLOAT32 && job->problem->input_type == CDIFF_FLOAT32);
  conversion.scale =
      choose_scale(fmax(conversion.offset - least, greatest - conversion.offset), real_type);
  if (bounded) {
    conversion.bounds[0] = least;
    conversion.bounds[1] = greatest;
  }
  return conversion;
}

void cd_choose_sources(const cd_job* job, int first, int count, cd_field_source* sources) {
  double widest = 0;
  bool walls = false;
  for (int i = 0; i < count; i++) {
    cd_conversion conversion = cd_choose_conversion(job, first + i, job->problem->real_type, true);
    for (int end = 0; end < 2; end++)
      conversion.bounds[end] = isinf(conversion.bounds[end]) ? 0 : conversion.bounds[end];
    widest = fmax(widest, conversion.bounds[1] - conversion.bounds[0]);
    walls |= conversion.walls;
    sources[i] = (cd_field_source){CD_INPUT_VALUES, conversion};
  }
  for (int i = 0; i < count; i++) {
    sources[i].conversion.scale = cd_power_to_normalise(widest);
    sources[i].conversion.walls = walls;
  }
}
