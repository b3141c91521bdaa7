// Finds the extrema of a line of samples, and of its coefficients.
#pragma once

#include "backends/staging/walls.h"

// Ignores a NaN in x.
CD_FORMULA double cd_greater(double most, double x) {
  return x > most ? x : most;
}

// Merges minus the least value and the greatest into `most`. Returns whether it met a NaN.
CD_LINE_FORMULA bool cd_scan_range(const cd_line* line, const double* values, double most[2]) {
  double minus_least = most[0], greatest = most[1], wall = 0;
  CD_ALONG_REDUCING(reduction(max : minus_least, greatest, wall), i, line) {
    minus_least = cd_greater(minus_least, -values[i]);
    greatest = cd_greater(greatest, values[i]);
    wall = cd_greater(wall, isnan(values[i]) ? 1 : 0);
  }
  most[0] = minus_least;
  most[1] = greatest;
  return wall > 0;
}

CD_LINE_FORMULA void cd_scan_heat(const cd_piece* piece, const cd_conversion* conversion,
                                  const cd_line* line, const double* diffusivities, double* most) {
  double capacities[CD_LINE], sources[CD_LINE];
  cd_read_coefficient(&piece->arrays[CD_CAPACITY], 1, &conversion->no_data, line, capacities);
  cd_read_coefficient(&piece->arrays[CD_SOURCE], 0, &conversion->no_data, line, sources);
  double minus_least = most[CD_MINUS_LEAST_CAPACITY];
  double minus_open = most[CD_MINUS_LEAST_OPEN_CAPACITY], greatest = most[CD_GREATEST_CAPACITY];
  double rate = most[CD_GREATEST_RATE], heating = most[CD_GREATEST_HEATING_RATE];
  CD_ALONG_REDUCING(reduction(max : minus_least, minus_open, greatest, rate, heating), i, line) {
    const double open = diffusivities[i] > 0 ? capacities[i] : NAN;
    minus_least = cd_greater(minus_least, isnan(diffusivities[i]) ? NAN : -capacities[i]);
    minus_open = cd_greater(minus_open, -open);
    greatest = cd_greater(greatest, open);
    rate = cd_greater(rate, diffusivities[i] / open);
    heating = cd_greater(heating, fabs(sources[i]) / open);
  }
  most[CD_MINUS_LEAST_CAPACITY] = minus_least;
  most[CD_MINUS_LEAST_OPEN_CAPACITY] = minus_open;
  most[CD_GREATEST_CAPACITY] = greatest;
  most[CD_GREATEST_RATE] = rate;
  most[CD_GREATEST_HEATING_RATE] = heating;
  CD_ALONG(i, line) sources[i] = isnan(diffusivities[i]) ? NAN : sources[i];
  cd_scan_range(line, sources, &most[CD_MINUS_LEAST_SOURCE]);
}

// Without `masks`, only NaN or a huge magnitude in the input itself counts as a wall.
CD_LINE_FORMULA void cd_scan_line(bool masks, const cd_piece* piece,
                                  const cd_conversion* conversion, const cd_line* line,
                                  cd_extrema* extrema) {
  double values[CD_LINE], diffusivities[CD_LINE];
  if (masks)
    cd_read_samples(piece, conversion, line, values, diffusivities);
  else
    cd_read_finite(&piece->arrays[CD_INPUT], conversion->component, line, values);
  if (cd_scan_range(line, values, &extrema->most[CD_MINUS_LEAST]))
    extrema->most[CD_ANY_WALL] = 1;
  if (!masks || !cd_has_coefficients(piece, conversion))
    return;
  if (piece->arrays[CD_SOURCE].data || piece->arrays[CD_CAPACITY].data)
    cd_scan_heat(piece, conversion, line, diffusivities, extrema->most);
  cd_scan_range(line, diffusivities, &extrema->most[CD_MINUS_LEAST_DIFFUSIVITY]);
  double most = extrema->most[CD_MINUS_LEAST_OPEN_DIFFUSIVITY];
  CD_ALONG_REDUCING(reduction(max : most), i, line)
  most = cd_greater(most, diffusivities[i] > 0 ? -diffusivities[i] : NAN);
  extrema->most[CD_MINUS_LEAST_OPEN_DIFFUSIVITY] = most;
}
