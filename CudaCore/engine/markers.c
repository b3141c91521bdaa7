#include "engine/markers.h"

#include "engine/frame.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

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
  CD_TRY(cd_tally_image(job, backend, &without, &rest));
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

cdiff_status cd_warn_of_markers(const cd_census* census, const cd_job* job, cd_backend* backend) {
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
