// High frequencies hold little but noise, so they give its level. The patches that then have the
// least beside a frequency give its spectrum there. The two take turns.
#include "solvers/denoising/noise.h"

#include "solvers/denoising/dense.h"
#include "solvers/denoising/processing.h"
#include "solvers/denoising/spectrum_fit.h"
#include "solvers/denoising/upper_bounds.h"

#include <stdlib.h>

static const double tiny = 1e-30; // keeps a power that is 0 from a logarithm

typedef struct estimator {
  cd_patch_powers* powers;
  cd_level_fit fit;
  cd_noise_spectrum spectrum;
  double total[CD_PATCH];         // the power of all usable patches
  float detail_weights[CD_PATCH]; // on the frequencies that the level is not observed at
} estimator;

// ---- The level ----------------------------------------------------------------------------------

// From the high frequencies at which there is noise. Once its spectrum is known, those at which the
// whole image has least beside the noise count most. If that spectrum falls steeply, those may be
// middle ones.
static void observe_variances(estimator* self, bool knows_spectrum) {
  const cd_noise_spectrum* spectrum = &self->spectrum;
  const double least = 0.03 * spectrum->power[0], sharpness = 12, steep_fall = 4,
               least_weight = 0.3;
  const cd_band lowest = spectrum->fall > steep_fall ? CD_MIDDLE : CD_HIGH;
  double ratios[CD_PATCH] = {0}, sorted[CD_PATCH], sum = 0, squares = 0;
  int used = 0;
  for (int k = 0; k < spectrum->frequencies; k++)
    if (spectrum->bands[k] >= lowest &&
        (spectrum->bands[k] < CD_HIGHEST || spectrum->power[k] > least))
      sorted[used++] = ratios[k] = knows_spectrum ? self->total[k] / spectrum->power[k] + tiny : 1;
  const double cleanest = cd_quantile(sorted, used, 0.15);
  float weights[CD_PATCH] = {0};
  bool is_other[CD_PATCH];
  int others = 0;
  for (int k = 0; k < spectrum->frequencies; k++) {
    const double weight = ratios[k] > 0 ? pow(fmin(cleanest / ratios[k], 1), sharpness) : 0;
    weights[k] = (float)(weight / spectrum->power[k]);
    others += is_other[k] = k > 0 && weight < least_weight;
    sum += weight, squares += weight * weight;
  }
  for (int k = 0; k < spectrum->frequencies; k++)
    self->detail_weights[k] = is_other[k] ? (float)(1 / (others * spectrum->power[k])) : 0;
  self->fit.scatter = 2 * squares / (sum * sum);
#pragma omp parallel for num_threads(self->fit.threads)
  for (int i = 0; i < self->powers->count; i++)
    self->fit.observations[i].variance =
        cd_weighted_power(&self->powers->patches[i], weights) / sum + tiny;
}

// Leaves out what is constant but for rounding, such as a mask's outside after resampling.
static void choose_patches(estimator* self) {
  const double least = 1e-4 * CD_QUANTILE_OF(&self->fit, variance, 0.8);
  CD_FOR_USABLE(i, self->powers) {
    cd_patch_power* patch = &self->powers->patches[i];
    patch->is_usable = self->fit.observations[i].variance >= least;
    for (int k = 0; patch->is_usable && k < CD_PATCH; k++)
      self->total[k] += patch->cosines[k] * patch->cosines[k];
  }
}

// Patches with detail count for less, and so do those that do not fit. Detail only adds to a
// variance, so the fit leans to the lower ones. All of a small bright object has detail, so such
// patches still tilt the law, but hardly bend it.
static void weigh_patches(estimator* self) {
  const double above = sqrt(self->fit.scatter), below = 1.5; // usual misfits, in logarithms
  const double much_detail = 2.4 - 0.7 * self->fit.doubt;    // times the noise
#pragma omp parallel for num_threads(self->fit.threads)
  CD_FOR_USABLE(i, self->powers) {
    cd_observation* seen = &self->fit.observations[i];
    const double detail = cd_weighted_power(&self->powers->patches[i], self->detail_weights) /
                          (much_detail * seen->fitted);
    const double excess = log(seen->variance / seen->fitted);
    const double misfit = excess / (excess > 0 ? above : below);
    const double flatness = 1 / (1 + detail * detail);
    seen->weight = flatness / (1 + misfit * misfit);
    seen->trust = flatness * flatness;
  }
}

// ---- The model ----------------------------------------------------------------------------------

static bool fit_level_and_spectrum(estimator* self) {
  enum { FITS = 2 };
  for (int fit = 0; fit < FITS; fit++) {
    if (!cd_fit_level(&self->fit))
      return false;
    weigh_patches(self);
  }
  cd_fit_spectrum(&self->spectrum, &self->fit);
  return true;
}

// Correlated noise leaves the high frequencies to the detail. A level that is free to vary would
// follow that, so the first spectrum is found under one that is not.
static bool guess_spectrum(estimator* self) {
  const double of_detail = 1.12, of_noise = 1.22; // the blockiness that JPEG gives each
  const cdiff_noise type = self->fit.type;
  self->spectrum.compression = cd_ramp(cd_find_blockiness(self->powers), of_detail, of_noise);
  observe_variances(self, false);
  choose_patches(self);
  cd_start_level_fit(&self->fit);
  self->fit.type = type == CDIFF_AUTOMATIC_NOISE ? CDIFF_UNIFORM_NOISE : type;
  const bool is_done = fit_level_and_spectrum(self);
  self->fit.type = type;
  return is_done;
}

// If the patches still differ at the highest frequencies once the level is free, those hold detail.
static bool estimate(estimator* self) {
  if (!guess_spectrum(self))
    return false;
  observe_variances(self, true);
  cd_start_level_fit(&self->fit);
  if (!fit_level_and_spectrum(self))
    return false;
  observe_variances(self, true);
  self->fit.doubt = cd_ramp(self->spectrum.finest_detail, 0.13, 0.33);
  if (!fit_level_and_spectrum(self))
    return false;
  cd_limit_to_noise_floor(&self->spectrum, &self->fit);
  if (!cd_limit_to_histogram(&self->spectrum, &self->fit))
    return false;
  cd_limit_among_beads(&self->spectrum, &self->fit);
  cd_limit_to_flattest_blocks(&self->fit, &self->spectrum);
  cd_limit_among_walls(&self->spectrum, &self->fit);
  return true;
}

// From 0 to 1. The slopes of a smooth field leak into every frequency of a patch, but leave nothing
// in its high differences. Noise that is blurred by 1.5 samples has about this roughness over its
// variance.
static double share_of_noise(const estimator* self, double variance) {
  const double least_roughness = 0.4;
  const double ratio = self->powers->roughness / (least_roughness * variance);
  return ratio < 1 && !self->powers->is_sparse ? ratio * ratio : 1;
}

static void summarize(estimator* self, cd_noise* noise) {
  const double most_bend = 0.15, least_growth = 2.5,
               least_patches = 100; // of a variance that counts as a line
  const cd_noise_spectrum* spectrum = &self->spectrum;
  cd_level_fit* fit = &self->fit;
  const double variance = cd_mean_power(spectrum);
  double levels = 0;
  const double usual = CD_QUANTILE_OF(fit, fitted, 0.5);
  const double factor = variance * share_of_noise(self, variance * usual) + tiny;
  CD_FOR_USABLE(i, self->powers) levels += factor * fit->observations[i].fitted;
  for (int k = 0; k < spectrum->frequencies; k++) {
    noise->spectrum[k] = spectrum->power[k] / variance;
    noise->power[k] = self->total[k] / levels;
  }
  noise->sigma = sqrt(factor * usual);
  noise->texture = spectrum->texture;
  cd_finish_level_fit(fit, factor);
  noise->level = fit->level;
  noise->photon = fit->gain;
  noise->rician_variance = fit->rician_variance;
  if (fit->type == CDIFF_MAGNITUDE_NOISE) // of the parts, and not of air
    noise->sigma = sqrt(fit->rician_variance * exp2(fit->level.terms[0]));
  const double range = fit->level.knots[CD_KNOTS - 2] - fit->level.knots[0];
  const bool grows = self->powers->usable >= least_patches &&
                     fit->gain * range > (least_growth - 1) * fit->variance_at_first;
  noise->gain = noise->offset = 0;
  if (fit->gain > 0 && (fit->type == CDIFF_PHOTON_COUNTS ||
                        (fit->type == CDIFF_AUTOMATIC_NOISE && grows && fit->bend < most_bend))) {
    noise->gain = fit->gain;
    noise->offset = fit->level.knots[0] - fit->variance_at_first / fit->gain;
  }
}

// A spectrum that was measured stays if the size that was measured with it is near the given one.
// Otherwise it is more likely that of the detail.
static void impose_sigma(cd_noise* noise, const cd_noise_spec* spec, int frequencies) {
  const bool counts_photons = spec->type == CDIFF_PHOTON_COUNTS;
  const double measured = counts_photons ? sqrt(noise->gain) / 2 : noise->sigma;
  const double ratio = measured / spec->sigma, variance = spec->sigma * spec->sigma;
  const bool is_near = ratio > 2.0 / 3 && ratio < 1.5;
  noise->texture = is_near ? noise->texture : 0;
  for (int k = 0; k < frequencies; k++) {
    noise->spectrum[k] = is_near ? noise->spectrum[k] : 1;
    noise->power[k] *= ratio * ratio;
  }
  noise->photon = noise->gain = counts_photons ? 4 * variance : 0;
  noise->offset = spec->zero;
  noise->rician_variance = variance;
  noise->level = (cd_noise_level){0};
  const double top = fmax(spec->greatest - spec->zero, 0), least_photons = 1.0 / CD_PATCH;
  for (int n = 0; n < CD_KNOTS; n++) {
    const double brightness = fmax(least_photons * noise->gain, n == 0 ? 0 : top);
    noise->level.knots[n] = spec->zero + brightness;
    noise->level.variances[n] = counts_photons ? noise->gain * brightness : variance;
  }
  noise->sigma = counts_photons ? sqrt(noise->level.variances[1] / 2) : spec->sigma;
}

// Leaves the noise as it is if no patch is usable. Release the powers either way.
static bool measure(cd_noise* noise, cd_patch_powers* powers, const cd_noise_spec* spec,
                    const cd_subsample* subsample, cd_mixture mixture, int threads) {
  if (!cd_find_patch_powers(powers, subsample, mixture, threads))
    return false;
  if (powers->usable == 0)
    return true;
  const bool is_uniform = spec->sigma > 0 && spec->type == CDIFF_AUTOMATIC_NOISE;
  estimator self = {powers,
                    {powers, is_uniform ? CDIFF_UNIFORM_NOISE : spec->type, spec->zero,
                     spec->greatest, threads,
                     .observations = calloc(powers->count, sizeof(cd_observation))},
                    .spectrum = cd_white_spectrum(subsample->side)};
  const bool is_done = self.fit.observations && estimate(&self);
  if (is_done)
    summarize(&self, noise);
  free(self.fit.observations);
  return is_done;
}

static void describe_background(cd_noise* noise, const cd_patch_powers* powers) {
  noise->is_sparse = powers->is_sparse;
  if (isnan(powers->background))
    return;
  noise->background = powers->background;
  // Noise that was clipped starts at the background.
  noise->is_masked = noise->sigma > 0 && cd_find_step_from_background(powers) > 2 * noise->sigma;
  noise->background_run = noise->is_masked != 0             ? 2
                          : cd_is_background_ragged(powers) ? 0
                                                            : CD_BACKGROUND_RUN;
}

cdiff_status cd_measure_noise(cd_noise* noise, const cd_job* job, const cd_noise_spec* spec,
                              const cd_subsample* subsample, cd_mixture mixture) {
  const int threads = job->node->threads;
  *noise = (cd_noise){0};
  cd_patch_powers powers, inside;
  bool has_memory = measure(noise, &powers, spec, subsample, mixture, threads);
  if (has_memory)
    describe_background(noise, &powers);
  cd_release_patch_powers(&powers);
  if (noise->is_masked != 0 && !powers.is_sparse) { // its outline has passed for noise
    mixture.outside = &noise->background;
    has_memory = measure(noise, &inside, spec, subsample, mixture, threads);
    cd_release_patch_powers(&inside);
  }
  if (!has_memory)
    return cd_fail_host_memory(job->message, "measuring the noise");
  if (spec->sigma > 0)
    impose_sigma(noise, spec, powers.frequencies);
  else if (!powers.has_data)
    return cd_fail(job->message, CDIFF_INVALID,
                   "The image has too few samples with data side by side for its noise to be "
                   "measured. Set Noise Level to the noise's standard deviation.");
  return cd_report_progress(job);
}

void cd_scale_noise(cd_noise* noise, double factor) {
  const double square = factor * factor;
  noise->sigma *= factor;
  noise->gain *= square, noise->photon *= square, noise->rician_variance *= square;
  for (int n = 0; n < CD_KNOTS; n++)
    noise->level.variances[n] *= square;
}
