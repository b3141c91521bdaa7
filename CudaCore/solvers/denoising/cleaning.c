#include "solvers/denoising/cleaning.h"

#include "runtime/normalization.h"

cdiff_status cd_combine_fields(cd_tiles* tiles, int from, const double* weights, int count, int to,
                               bool adds) {
  for (int first = 0; first < count; first += CD_MOST_TAPS) {
    cd_tile_launch launch = {.on = {CD_COMBINE, from + first, to,
                                    .count = (int)cd_min(count - first, CD_MOST_TAPS),
                                    .adds = adds || first > 0}};
    memcpy(launch.numbers.taps, weights + first, launch.on.count * sizeof *weights);
    CD_TRY(cd_launch_on_tile(tiles, &launch, cd_whole_tile(tiles)));
  }
  return CDIFF_OK;
}

static cdiff_status evaluate_level(cd_tiles* tiles, const cd_noise_level* level, double factor,
                                   int from, int to) {
  const double least = 1e-18; // with a range near 1, so that squares in sigmas stay floats
  cd_tile_launch launch = {.on = {CD_INVERSE_SIGMA, from, .to = to}};
  memcpy(&launch.numbers.level, level, sizeof *level);
  for (int n = 0; n < CD_KNOTS; n++)
    launch.numbers.level.variances[n] = fmax(factor * level->variances[n], least);
  return cd_launch_on_tile(tiles, &launch, cd_whole_tile(tiles));
}

cdiff_status cd_find_local_mean(cd_tiles* tiles, const cd_noise_model* model, int from, int to) {
  cd_tile_launch mean = {.on = {CD_LOCAL_MEAN, from, .to = to}};
  for (int axis = 0; axis < 3; axis++)
    mean.on.reach[axis] = cd_mean_reach(model, axis);
  return cd_launch_on_tile(tiles, &mean, cd_whole_tile(tiles));
}

cdiff_status cd_find_inverse_sigma(cd_tiles* tiles, const cd_noise_model* model,
                                   const cd_noise_level* level, double factor, int brightness,
                                   int scratch) {
  CD_TRY(cd_find_local_mean(tiles, model, brightness, scratch));
  return evaluate_level(tiles, level, factor, scratch, scratch + 1);
}

static cdiff_status replace_hot_pixels(cd_tiles* tiles, const cd_noise* noise, int values, int copy,
                                       int scratch, double* count) {
  cd_tile_launch replace = {.on = {CD_REPLACE_HOT_PIXELS, values, copy, .with = scratch}};
  replace.numbers.factor = noise->photon;
  CD_TRY(cd_launch_on_tile(tiles, &replace, cd_whole_tile(tiles)));
  double sums[2] = {0, 0}; // of the roots of zeros and ones
  CD_TRY(
      cd_sum_tile(tiles, CD_ROOT_SIZES, scratch + 2, tiles->job->problem->metric.closeness, sums));
  *count += round(sums[0]);
  return cd_combine_fields(tiles, copy, &(double){1}, 1, values, false);
}

cd_box cd_starts_of_boxes(const cd_tiles* tiles, const int side[3]) {
  cd_box starts = cd_whole_tile(tiles);
  for (int axis = 0; axis < 3; axis++)
    starts.high[axis] -= side[axis] - 1;
  return starts;
}

// Any constant patch is background. So is a run of the usual background's value, as where a CT's
// circle nears the image's border.
static cdiff_status wall_background(cd_tiles* tiles, const cd_noise_model* model,
                                    const cd_noise* noise, int from, int to) {
  cd_tile_launch wall = {.on = {CD_WALL_CONSTANT_BOXES, from, .to = to}};
  memcpy(wall.on.reach, model->side, sizeof wall.on.reach);
  CD_TRY(cd_launch_on_tile(tiles, &wall, cd_starts_of_boxes(tiles, wall.on.reach)));
  wall.on.count = 1;
  wall.numbers.factor = noise->background;
  for (int along = 0; noise->background_run > 0 && along < 3; along++) {
    for (int axis = 0; axis < 3; axis++)
      wall.on.reach[axis] = axis == along ? (int)noise->background_run : 1;
    CD_TRY(cd_launch_on_tile(tiles, &wall, cd_starts_of_boxes(tiles, wall.on.reach)));
  }
  return CDIFF_OK;
}

cdiff_status cd_clean_component(cd_cleaning* self, cd_tiles* tiles, int component, int values,
                                int copy, int scratch) {
  const cd_noise_model* model = self->given->model;
  const cd_noise* noise = &model->noise[component];
  CD_TRY(cd_find_inverse_sigma(tiles, model, &noise->level, 1, values, scratch));
  // Where most samples have no photon, neither a lone one nor a patch without any is special.
  const bool is_dense = noise->sigma > 0 && noise->is_sparse == 0;
  CD_TRY(is_dense && self->given->removes_hot_pixels
             ? replace_hot_pixels(tiles, noise, values, copy, scratch, &self->hot_pixels)
             : cd_combine_fields(tiles, values, &(double){1}, 1, copy, false));
  if (!is_dense)
    return CDIFF_OK;
  CD_TRY(wall_background(tiles, model, noise, copy, values));
  return cd_collect_maxima(tiles, self->found);
}

void cd_finish_cleaning(const cd_cleaning* self, const cd_tiles* tiles) {
  double sums[2] = {self->hot_pixels, self->found[CD_MOST]};
  cd_allreduce(&tiles->job->problem->comm, sums, 2, CDIFF_SUM);
  tiles->job->report->hot_pixels += (int64_t)sums[0];
  for (int value = 0; value < tiles->spec.values; value++)
    tiles->spec.sources[value].conversion.walls |= sums[1] > 0;
  tiles->job->copies_input |= sums[1] > 0;
}

cdiff_status cd_wall_lone_spots(cd_tiles* tiles, const cd_noise_model* model, const cd_noise* noise,
                                bool is_noisy, int from, int to, int inverse_sigma) {
  cd_tile_launch wall = {
      .on = {CD_WALL_SPOTS, from, to, inverse_sigma, .count = CD_SPOT_REACH - 1}};
  wall.numbers.spot.sigmas = is_noisy ? 4 : 2;
  wall.numbers.spot.height = (is_noisy ? 4 : 2) * noise->photon;
  wall.numbers.spot.ranges = is_noisy ? 1 : 2;
  for (int axis = 0; axis < 3; axis++)
    wall.on.reach[axis] = model->side[axis] > 1;
  return noise->is_sparse != 0 ? CDIFF_OK : cd_launch_on_tile(tiles, &wall, cd_whole_tile(tiles));
}

cdiff_status cd_remove_bias(cd_tiles* tiles, const cd_denoising* denoising, int component,
                            int values, int scratch) {
  const cd_noise* noise = &denoising->model->noise[component];
  if (!denoising->removes_rician_bias || noise->sigma == 0)
    return CDIFF_OK;
  cd_noise_level level = noise->level;
  for (int n = 0; n < CD_KNOTS; n++)
    level.variances[n] = noise->rician_variance;
  CD_TRY(evaluate_level(tiles, &level, 1, values, scratch));
  cd_tile_launch remove = {.on = {CD_REMOVE_RICIAN_BIAS, .to = values, .with = scratch}};
  remove.numbers.factor = cd_normalized(&denoising->sources[component].conversion, 0);
  return cd_launch_on_tile(tiles, &remove, cd_whole_tile(tiles));
}
