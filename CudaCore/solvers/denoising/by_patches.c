// Each principal component is denoised by itself, in three stages, and its change goes back to the
// components. One pass over the tiles does it all. A tile's fields are:
//
//   [ values, then results ][ their cleaned copies ][ the fields below ]
#include "operators/gaussian.h"
#include "solvers/denoising/cleaning.h"
#include "solvers/denoising/tuning.h"

// Some kernels take the first two as a pair, and some the last three. Cleaning's scratch is MEAN.
enum { MEAN, INVERSE_SIGMA, NOISY, ESTIMATE, SUMS, WEIGHTS, WORK_FIELDS };

typedef struct denoiser {
  const cd_denoising* given;
  const cd_noise_model* model;
  cd_patch_shape shape;
  int work;      // the first of those fields
  double widest; // of the components' blurs of flat regions
  cd_cleaning cleaning;
} denoiser;

static cd_tile_launch launch_of(const denoiser* self, cd_tile_kernel kernel) {
  cd_tile_launch launch = {.on = {kernel, self->work + NOISY, self->work + SUMS,
                                  self->work + INVERSE_SIGMA, .patch = self->shape}};
  memcpy(launch.on.reach, self->model->side, sizeof launch.on.reach);
  return launch;
}

// How far from a sample the windows that cover it reach.
static int window_reach(const denoiser* self, int axis) {
  return self->model->side[axis] > 1 ? cd_search_window(self->shape.is_square, 0) - 1 : 0;
}

// And that of the box over which the mean is kept. The filters leave the noise of so wide a box
// alone.
static int keeping_reach(const denoiser* self, int axis) {
  return 2 * window_reach(self, axis) / 3;
}

static double smoothness_of(const denoiser* self, const cd_noise* noise) {
  return cd_smoothness(noise, self->model->side);
}

// Of the blur that flat regions get, which spans about as many samples in a picture as in a volume.
// It is up to twice as wide in a smooth image, or where the noise is correlated.
static double flat_width(const denoiser* self, const cd_noise* noise) {
  const double factor = (1 + smoothness_of(self, noise)) * pow(fmax(noise->spectrum[0], 1), 0.3);
  return (self->shape.is_square ? 3 : 4.0 / 3) * fmin(factor, 2);
}

// Of the mean that says whether a region is flat. It is narrower, so that one may end near an edge.
static double judging_width(double of_blur) {
  return 2 * of_blur / 3;
}

// Of the blur that texture is restored with.
static double texture_width(const denoiser* self) {
  return self->shape.is_square ? 0.7 : 0;
}

static cd_taps taps_along(const denoiser* self, double width, int axis) {
  return cd_gaussian_taps(self->model->side[axis] > 1 ? width : 0, false);
}

static int blur_reach(const denoiser* self, double width, int axis) {
  return taps_along(self, width, axis).count - 1;
}

// From a tile's own samples, how far the result of the groups is read.
static int reading_reach(const denoiser* self, int axis) {
  const int of_blurs = blur_reach(self, self->widest, axis) +
                       blur_reach(self, judging_width(self->widest), axis) +
                       blur_reach(self, texture_width(self), axis);
  return keeping_reach(self, axis) + (int)cd_max(of_blurs, CD_SPOT_REACH);
}

// Sums the noise that a launch's patches estimate, and leaves the values less that in ESTIMATE.
static cdiff_status run_stage(const denoiser* self, cd_tiles* tiles, const cd_tile_launch* launch,
                              cd_box box) {
  for (int field = self->work + SUMS; field <= self->work + WEIGHTS; field++)
    CD_TRY(cd_launch_on_tile(tiles, &(cd_tile_launch){.on = {CD_CLEAR, .to = field}},
                             cd_whole_tile(tiles)));
  CD_TRY(cd_launch_on_tile(tiles, launch, box));
  const cd_tile_launch subtract = launch_of(self, CD_SUBTRACT_NOISE);
  return cd_launch_on_tile(tiles, &subtract, cd_whole_tile(tiles));
}

// In the noise's sigmas at a frequency. What passes it where the image has nothing else
// is a false alarm. Where the image has about as much as the noise, it cuts the most detail.
static double threshold_at(const denoiser* self, const cd_noise* noise, int frequency) {
  const double least = self->shape.is_square ? 2.3 : 2.55, at_share = 0.38;
  const double share =
      frequency > 0 ? fmin(noise->spectrum[frequency] / noise->power[frequency], 1) : 0;
  return least * (1 + pow(share - at_share, 2));
}

static cdiff_status threshold_patches(const denoiser* self, cd_tiles* tiles,
                                      const cd_noise* noise) {
  const int side = cd_patch_side(self->shape.is_square, 0);
  cd_tile_launch launch = launch_of(self, CD_THRESHOLD_PATCHES);
  for (int n = 0; n < side * side; n++)
    launch.numbers.patch.basis[n] = cd_cosine_basis(side, n / side, n % side);
  const double factor = pow(cd_redundancy(noise, self->model->side), 0.12);
  for (int k = 0; k < CD_PATCH; k++)
    launch.numbers.patch.limits[k] =
        factor * pow(threshold_at(self, noise, k), 2) * noise->spectrum[k];
  return run_stage(self, tiles, &launch, cd_starts_of_boxes(tiles, self->model->side));
}

// The first estimate has lost some of a picture's detail, unless it is smooth, and kept more of the
// noise the more that is correlated. So the filter is told of less noise or of more.
static cdiff_status filter_groups(const denoiser* self, cd_tiles* tiles, const cd_noise* noise) {
  const double of_white = self->shape.is_square ? 0.8 + 0.45 * smoothness_of(self, noise) : 1.05;
  const double factor = of_white * pow(cd_redundancy(noise, self->model->side), 0.4);
  cd_tile_launch launch = launch_of(self, CD_FILTER_GROUPS);
  cd_autocovariance(noise->spectrum, self->model->side, launch.numbers.covariance);
  for (int lag = 0; lag < CD_PATCH; lag++)
    launch.numbers.covariance[lag] *= factor;
  cd_box near = tiles->tile.own;
  for (int axis = 0; axis < 3; axis++) {
    near.low[axis] -= window_reach(self, axis) + reading_reach(self, axis);
    near.high[axis] += window_reach(self, axis) + reading_reach(self, axis);
  }
  return run_stage(self, tiles, &launch, cd_box_intersect(near, cd_whole_tile(tiles)));
}

// The second pass goes through SUMS, which may be the source too.
static cdiff_status blur(const denoiser* self, cd_tiles* tiles, double width, int from, int to) {
  for (int axis = 0; axis < 3; axis++) {
    const cd_taps taps = taps_along(self, width, axis);
    const cd_tile_launch pass =
        cd_blur_launch(&taps, 1, axis, from, axis == 1 ? self->work + SUMS : to);
    CD_TRY(cd_launch_on_tile(tiles, &pass, cd_whole_tile(tiles)));
    from = pass.on.to;
  }
  return CDIFF_OK;
}

// Leaves its result in MEAN. A group covers few samples, so it keeps some of the noise's low
// frequencies as a faint mottle. Where the estimate differs from its blur by no more than that, it
// is blurred.
static cdiff_status blur_flat_regions(const denoiser* self, cd_tiles* tiles,
                                      const cd_noise* noise) {
  const int estimate = self->work + ESTIMATE, blurred = self->work + MEAN;
  const int squares = self->work + SUMS, mean_square = self->work + WEIGHTS;
  const double width = flat_width(self, noise);
  const cd_tile_launch square = {.on = {CD_SQUARE_DIFFERENCE, estimate, squares, .with = blurred}};
  cd_tile_launch restore = {.on = {CD_RESTORE_DETAIL, estimate, blurred, .with = mean_square}};
  restore.numbers.factor =
      (0.01 + 0.02 * smoothness_of(self, noise)) * pow(noise->spectrum[0], 1.4);
  CD_TRY(blur(self, tiles, width, estimate, blurred));
  CD_TRY(cd_launch_on_tile(tiles, &square, cd_whole_tile(tiles)));
  CD_TRY(blur(self, tiles, judging_width(width), squares, mean_square));
  return cd_launch_on_tile(tiles, &restore, cd_whole_tile(tiles));
}

// A faint, random texture has no patch like another, and the stages take it for noise. So a picture
// whose quiet patches have detail gets a little back of the lower frequencies that it lost. That
// costs little if they were noise after all, unless the image is smooth and little error is left.
static cdiff_status restore_texture(const denoiser* self, cd_tiles* tiles, const cd_noise* noise) {
  const double share = 0.2 * sqrt(noise->texture) * (1 - smoothness_of(self, noise));
  const int result = self->work + MEAN, lost = self->work + SUMS, blurred = self->work + WEIGHTS;
  if (texture_width(self) == 0 || share == 0)
    return CDIFF_OK;
  CD_TRY(cd_combine_fields(tiles, result, (double[]){-1, 0, 1}, 3, lost, false));
  CD_TRY(blur(self, tiles, texture_width(self), lost, blurred));
  return cd_combine_fields(tiles, blurred, &share, 1, result, true);
}

static cdiff_status fill_walls(cd_tiles* tiles, int from, int to) {
  const cd_tile_launch fill = {.on = {CD_FILL_WALLS, from, .to = to}};
  return cd_launch_on_tile(tiles, &fill, cd_whole_tile(tiles));
}

// Leaves the change in NOISY. A bead or a star is spread over all of a patch's frequencies, and has
// no other patch like it, so the stages dim it. It gets its own samples back.
static cdiff_status find_change(const denoiser* self, cd_tiles* tiles, const cd_noise* noise) {
  const int work = self->work, result = work + MEAN;
  for (int from = NOISY; from <= ESTIMATE; from++)
    CD_TRY(cd_wall_lone_spots(tiles, self->model, noise, from == NOISY, work + from, result,
                              work + INVERSE_SIGMA));
  CD_TRY(fill_walls(tiles, work + NOISY, result));
  return cd_combine_fields(tiles, result, (double[]){1, 0, -1}, 3, work + NOISY, false);
}

// Takes the local mean of a component's change out again. Where the noise is skewed, as with few
// photons, the patches that are most alike are darker than the rest.
static cdiff_status keep_mean(const denoiser* self, cd_tiles* tiles, int component) {
  const int work = self->work, copy = self->model->components + component;
  CD_TRY(cd_combine_fields(tiles, copy, &(double){1}, 1, work, false));
  CD_TRY(cd_combine_fields(tiles, component, &(double){-1}, 1, work, true));
  for (int axis = 0; axis < 3; axis++) {
    cd_tile_launch mean = {.on = {CD_LOCAL_MEAN, work + axis, .to = work + axis + 1}};
    mean.on.reach[axis] = keeping_reach(self, axis);
    CD_TRY(cd_launch_on_tile(tiles, &mean, cd_whole_tile(tiles)));
  }
  return cd_combine_fields(tiles, work + 3, &(double){1}, 1, component, true);
}

static cdiff_status denoise_principal(const denoiser* self, cd_tiles* tiles, int number) {
  const cd_noise_model* model = self->model;
  const cd_noise* noise = &model->mixed[number];
  const int components = model->components, work = self->work;
  double weights[2][CD_MOST_JOINT];
  const cd_mixture mixture = cd_principal_mixture(&model->principal, number, weights);
  CD_TRY(cd_combine_fields(tiles, components, mixture.brightness, components, work + NOISY, false));
  CD_TRY(cd_find_inverse_sigma(tiles, model, &noise->level, self->given->strength, work + NOISY,
                               work + MEAN));
  CD_TRY(cd_combine_fields(tiles, components, mixture.values, components, work + NOISY, false));
  CD_TRY(cd_combine_fields(tiles, work + NOISY, &(double){1}, 1, work + ESTIMATE, false));
  CD_TRY(threshold_patches(self, tiles, noise));
  CD_TRY(filter_groups(self, tiles, noise));
  CD_TRY(blur_flat_regions(self, tiles, noise));
  CD_TRY(restore_texture(self, tiles, noise));
  CD_TRY(find_change(self, tiles, noise));
  for (int component = 0; component < components; component++) {
    const double weight = model->principal.basis[number * components + component] /
                          model->principal.scales[component];
    if (weight != 0)
      CD_TRY(cd_combine_fields(tiles, work + NOISY, &weight, 1, component, true));
  }
  return CDIFF_OK;
}

// Walls near data take its local mean, so that the patches beside them are whole. So does the
// outside of a mask, whose edge the filters would blur.
static cdiff_status make_copy(denoiser* self, cd_tiles* tiles, int component) {
  const int copy = self->model->components + component, mean = self->work + MEAN;
  CD_TRY(cd_clean_component(&self->cleaning, tiles, component, component, copy, mean));
  if (self->model->noise[component].is_masked == 0)
    return fill_walls(tiles, mean, copy);
  const int cleaned = self->work + NOISY;
  CD_TRY(cd_combine_fields(tiles, copy, &(double){1}, 1, cleaned, false));
  CD_TRY(cd_combine_fields(tiles, component, &(double){1}, 1, copy, false));
  CD_TRY(cd_find_local_mean(tiles, self->model, component, mean));
  CD_TRY(fill_walls(tiles, mean, copy));
  return fill_walls(tiles, cleaned, copy);
}

static cdiff_status denoise_tile(void* data, cd_tiles* tiles, int64_t done, int steps) {
  (void)done, (void)steps;
  denoiser* self = data;
  const int components = self->model->components, work = self->work;
  CD_TRY(cd_load_values(tiles));
  for (int component = 0; component < components; component++)
    CD_TRY(make_copy(self, tiles, component));
  for (int number = 0; number < components; number++)
    if (self->model->mixed[number].sigma > 0)
      CD_TRY(denoise_principal(self, tiles, number));
  for (int component = 0; component < components; component++) {
    CD_TRY(keep_mean(self, tiles, component));
    CD_TRY(cd_remove_bias(tiles, self->given, component, component, work));
  }
  return CDIFF_OK;
}

// The means read the blurs, which read the groups, which read the first estimate, which reads
// sigma, which reads cleaned and filled values. A margin for all that makes the result the same
// however the image is cut. Where memory is too short for it, one for the groups alone leaves
// differences far below the noise.
static cdiff_status open_tiles(const denoiser* self, cd_tiles* tiles, cd_job* job,
                               cd_tile_spec spec) {
  const cd_noise_model* model = self->model;
  bool is_masked = false;
  for (int component = 0; component < model->components; component++)
    is_masked |= model->noise[component].is_masked != 0;
  for (int axis = 0; axis < 3; axis++) {
    const int64_t of_filters = reading_reach(self, axis) + window_reach(self, axis) +
                               model->side[axis] + 2 * (int64_t)cd_mean_reach(model, axis);
    const int of_cleaning = cd_cleaning_reach(model, axis);
    spec.margin[axis] = is_masked ? of_filters + of_cleaning : cd_max(of_filters, of_cleaning);
    cd_ask_for_overlap(job, axis, (double)spec.margin[axis]);
  }
  const cdiff_status status = cd_open_tiles(tiles, job, &spec);
  if (status != CDIFF_OUT_OF_MEMORY)
    return status;
  cd_close_tiles(tiles);
  for (int axis = 0; axis < 3; axis++)
    spec.margin[axis] = cd_max(window_reach(self, axis) + cd_mean_reach(model, axis),
                               cd_cleaning_reach(model, axis));
  return cd_open_tiles(tiles, job, &spec);
}

static cdiff_status run(denoiser* self, cd_tiles* tiles) {
  cd_expect_tile_work(tiles, tiles->spec.step_cost);
  CD_TRY(cd_take_steps(tiles, denoise_tile, self, 1));
  cd_finish_cleaning(&self->cleaning, tiles);
  return cd_store_results(tiles, 0);
}

cdiff_status cd_denoise_by_patches(cd_job* job, const cd_denoising* denoising) {
  const cd_noise_model* model = denoising->model;
  const int components = model->components;
  denoiser self = {denoising, model, .work = 2 * components, .cleaning.given = denoising};
  cd_choose_patch(job->problem, &self.shape);
  for (int number = 0; number < components; number++)
    self.widest = fmax(self.widest, flat_width(&self, &model->mixed[number]));
  cd_tile_spec spec = {
      .real_type = job->problem->real_type,
      .fields = self.work + WORK_FIELDS,
      .values = components,
      .sources = denoising->sources,
      .most_steps = 1,
      .step_cost = components *
                   (2.0 * CD_CLEANING_COST + CD_THRESHOLD_PATCHES_COST + CD_FILTER_GROUPS_COST)};
  cd_tiles tiles;
  cdiff_status status = open_tiles(&self, &tiles, job, spec);
  if (status == CDIFF_OK)
    status = run(&self, &tiles);
  cd_close_tiles(&tiles);
  return status;
}
