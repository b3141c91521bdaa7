// Edge-enhancing diffusion whose slopes are measured in the noise's sigmas.
#include "solvers/denoising/cleaning.h"
#include "solvers/denoising/tuning.h"
#include "solvers/time.h"

// The enhancer's values. The fields after them are free until it links them.
enum { INVERSE_SIGMA, VALUES, COPY, SCRATCH };

// Fitted to scans, photographs and foams with many kinds of noise. Edges slow the diffusion, so its
// time follows that of a plain blur only in part. Correlated noise takes longer to average, and has
// gentler slopes. The slopes of a smooth volume pass for detail in its small patches, so it has a
// least time. A line has no direction along an edge, so it needs a steeper slope to stop it.
cd_smoothing cd_choose_smoothing(const cd_noise_model* model, int component,
                                 const cd_problem* problem) {
  const cd_noise* noise = &model->noise[component];
  const int* side = model->side;
  const int axes = cd_count_axes(side);
  const double blur = cd_best_blur_time(noise, side, &problem->metric);
  const double redundancy = cd_redundancy(noise, side);
  const double time = (0.35 + 0.04 * blur) * blur + pow(redundancy, 0.8);
  const double least_time = 1.4 * pow(cd_smoothness(noise, side), 4);
  const double lambda = pow(redundancy, -0.35);
  cd_smoothing chosen = axes == 3   ? (cd_smoothing){fmax(0.45 * time, least_time), 1.3 * lambda}
                        : axes == 2 ? (cd_smoothing){1.3 * time, 0.5 * lambda}
                                    : (cd_smoothing){2 * blur, 4};
  chosen.time = fmin(chosen.time, cd_longest_blur_time(noise, side, &problem->metric));
  return chosen;
}

static cdiff_status clean_tile(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done, (void)steps;
  cd_cleaning* self = data;
  const cd_noise_model* model = self->given->model;
  CD_TRY(cd_load_values(tiles));
  CD_TRY(cd_clean_component(self, tiles, 0, VALUES, COPY, SCRATCH));
  CD_TRY(cd_find_inverse_sigma(tiles, model, &model->noise->level, 1, COPY, SCRATCH));
  CD_TRY(cd_wall_lone_spots(tiles, model, model->noise, true, COPY, VALUES, SCRATCH + 1));
  CD_TRY(cd_collect_maxima(tiles, self->found));
  CD_TRY(cd_combine_fields(tiles, SCRATCH + 1, &(double){1}, 1, INVERSE_SIGMA, false));
  const cd_tile_launch join = {.on = {CD_JOIN_WALLS, .to = INVERSE_SIGMA, .count = 2}};
  return cd_launch_on_tile(tiles, &join, cd_whole_tile(tiles));
}

static cdiff_status finish_tile(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done, (void)steps;
  const cd_cleaning* self = data;
  CD_TRY(cd_load_values(tiles));
  return cd_remove_bias(tiles, self->given, 0, VALUES, INVERSE_SIGMA);
}

static cdiff_status run(cd_cleaning* self, cd_enhancer* enhancer, double time) {
  cd_tiles* tiles = &enhancer->links.tiles;
  CD_TRY(cd_take_steps(tiles, clean_tile, self, 1));
  cd_finish_cleaning(self, tiles);
  CD_TRY(cd_enhance(enhancer, time));
  if (self->given->removes_rician_bias)
    CD_TRY(cd_take_steps(tiles, finish_tile, self, 1));
  return cd_store_results(tiles, VALUES);
}

cdiff_status cd_denoise_by_diffusion(cd_job* job, const cd_denoising* denoising) {
  const cd_noise_model* model = denoising->model;
  const cd_smoothing smoothing = cd_choose_smoothing(model, 0, job->problem);
  cd_enhancing_spec spec = {{.lambda = smoothing.lambda,
                             .absolute_lambda = 1,
                             .noise_scale = 0.5,
                             .feature_scale = 1,
                             .conservative = 1,
                             .alpha = 0.01,
                             .exponent = 2},
                            .averages_orders = job->stats.walls,
                            .remedy = "Turn Use Image Spacing off",
                            .weighted = denoising->sources};
  for (int axis = 0; axis < 3; axis++)
    spec.least_margin[axis] = cd_cleaning_reach(model, axis);
  cd_cleaning self = {.given = denoising};
  cd_enhancer enhancer;
  cdiff_status status = cd_open_enhancer(&enhancer, job, &spec);
  if (status == CDIFF_OK)
    status = run(&self, &enhancer, denoising->strength * smoothing.time);
  cd_close_enhancer(&enhancer);
  return status;
}
