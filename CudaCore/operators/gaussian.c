#include "operators/gaussian.h"

cd_taps cd_gaussian_taps(double sigma, bool is_derivative) {
  if (sigma < 0.1) // their limit: no blur, or the central difference
    return is_derivative ? (cd_taps){2, {0, 0.5}} : (cd_taps){1, {1}};
  cd_taps taps = {.count = (int)ceil(3 * sigma - 1e-6) + 1};
  double response = 0;
  for (int k = 0; k < taps.count; k++) {
    const double moment = is_derivative ? k : 1;
    taps.at[k] = moment * exp(-0.5 * pow(k / sigma, 2));
    response += (k > 0 ? 2 : 1) * moment * taps.at[k];
  }
  for (int k = 0; k < taps.count; k++)
    taps.at[k] /= response;
  return taps;
}

cd_tile_launch cd_blur_launch(const cd_taps* taps, double share, int axis, int from, int to) {
  cd_tile_launch launch = {.on = {CD_BLUR, from, to, .count = taps->count, .axis = axis}};
  for (int k = 0; k < taps->count; k++)
    launch.numbers.taps[k] = share * taps->at[k];
  return launch;
}
