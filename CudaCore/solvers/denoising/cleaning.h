// What both denoisers do to a tile before and after they filter it.
#pragma once

#include "runtime/tiles.h"
#include "solvers/denoising/denoise.h"

enum {
  CD_CLEANING_COST = 100, // in linear steps
  CD_SPOT_REACH = 4       // from a sample, of all that decides whether it is in a spot
};

// The samples on either side that a local mean reads, and that cleaning reads.
static inline int cd_mean_reach(const cd_noise_model* model, int axis) {
  return model->side[axis] / 2;
}

static inline int cd_cleaning_reach(const cd_noise_model* model, int axis) {
  return cd_mean_reach(model, axis) + (int)cd_max(model->side[axis], CD_BACKGROUND_RUN);
}

cdiff_status cd_find_local_mean(cd_tiles* tiles, const cd_noise_model* model, int from, int to);

// For a variance that is `factor` times the level's, from the local mean of a brightness. That mean
// goes to the field `scratch`, and 1 / sigma to the next.
cdiff_status cd_find_inverse_sigma(cd_tiles* tiles, const cd_noise_model* model,
                                   const cd_noise_level* level, double factor, int brightness,
                                   int scratch);

// What cleaning found in this rank's tiles.
typedef struct cd_cleaning {
  const cd_denoising* given;
  double hot_pixels;
  double found[CD_MAXIMA]; // the first is 1 if it made walls
} cd_cleaning;

// Replaces the hot pixels of a component's values. `copy` gets the result. So do the values, but
// with walls for their constant background. It takes three fields of scratch, and leaves the first
// two as cd_find_inverse_sigma does.
cdiff_status cd_clean_component(cd_cleaning* self, cd_tiles* tiles, int component, int values,
                                int copy, int scratch);

// Collective, after a pass that cleaned: tells the report of the hot pixels, and the tiles' sources
// of the walls.
void cd_finish_cleaning(const cd_cleaning* self, const cd_tiles* tiles);

// The samples of a tile at which a whole box with these sides starts.
cd_box cd_starts_of_boxes(const cd_tiles* tiles, const int side[3]);

// Makes walls in `to` of the beads and stars in `from`, which is an estimate or else still noisy.
cdiff_status cd_wall_lone_spots(cd_tiles* tiles, const cd_noise_model* model, const cd_noise* noise,
                                bool is_noisy, int from, int to, int inverse_sigma);

// Makes the denoised values of a magnitude those of its amplitude.
cdiff_status cd_remove_bias(cd_tiles* tiles, const cd_denoising* denoising, int component,
                            int values, int scratch);

// Adds a weighted sum of the fields from `from` on to another, or sets that.
cdiff_status cd_combine_fields(cd_tiles* tiles, int from, const double* weights, int count, int to,
                               bool adds);
