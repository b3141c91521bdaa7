// Cuda Denoise: it finds a model of the noise, and takes that noise out by patches or by diffusion.
#include "solvers/denoising/denoise.h"
#include "filters/filter.h"
#include "runtime/normalization.h"
#include "runtime/transfer.h"

#include <stdlib.h>

// An image with no room for a patch is diffused at any quality.
static bool uses_patches(const cdiff_settings* settings, const cd_job* job) {
  cd_patch_shape shape;
  return settings->quality == CDIFF_QUALITY_BEST && cd_choose_patch(job->problem, &shape);
}

static cdiff_status check(const cdiff_settings* settings, const cd_job* job) {
  CD_TRY(cd_check_uniform(settings, job));
  return uses_patches(settings, job) ? CDIFF_OK : cd_refuse_chunks(job, "Denoising by diffusion");
}

// ---- The report ---------------------------------------------------------------------------------

// In samples: where a Gaussian with the correlation of neighbours has fallen to 1/e.
static double correlation_length(const cd_noise_model* model, const cd_noise* noise) {
  const double least = 0.15; // which some detail gives white noise too
  double correlation[CD_PATCH], most = 0;
  cd_autocovariance(noise->spectrum, model->side, correlation);
  for (int axis = 0, apart = 1; axis < 3; apart *= model->side[axis++])
    most = fmax(most, model->side[axis] > 1 ? correlation[apart] : 0);
  return most > least ? 1 / sqrt(-log(most)) : 0;
}

static void report_component(const cdiff_settings* settings, const cd_job* job,
                             const cd_noise_model* model, int component) {
  const double least_noise = 1e-3; // of the range
  cdiff_report* report = job->report;
  const cd_noise* noise = &model->noise[component];
  const cd_conversion* conversion = &model->sources[component].conversion;
  const double gain = noise->gain / conversion->scale, sigma = noise->sigma / conversion->scale;
  const double shown = settings->noise_type == CDIFF_PHOTON_COUNTS ? sqrt(gain) / 2 : sigma;
  report->noise[0] = conversion->component == 0 ? shown : fmin(report->noise[0], shown);
  report->noise[1] = fmax(report->noise[1], shown);
  if (sigma == 0)
    return;
  const double *knots = noise->level.knots, range = knots[CD_KNOTS - 2] - knots[0];
  if (noise->sigma > least_noise * range) {
    report->has_noise = 1;
    report->correlation_length = fmax(report->correlation_length, correlation_length(model, noise));
  }
  if (report->gain == 0 && gain > 0) {
    report->gain = gain;
    report->offset = noise->offset / conversion->scale + conversion->offset;
  }
  const cd_smoothing smoothing = cd_choose_smoothing(model, component, job->problem);
  report->lambda = fmax(report->lambda, smoothing.lambda * sigma * sigma);
  report->time_step = report->diffusion_time =
      fmax(report->time_step, settings->strength * smoothing.time);
}

// ---- Running ------------------------------------------------------------------------------------

static cdiff_status remove_noise(const cdiff_settings* settings, cd_job* job,
                                 const cd_noise_model* model, cd_field_source* sources) {
  const bool is_magnitude = settings->noise_type == CDIFF_MAGNITUDE_NOISE;
  bool has_noise = false;
  for (int component = 0; component < model->components; component++) {
    report_component(settings, job, model, component);
    has_noise |= model->noise[component].sigma > 0;
    double* const least = &sources[component].conversion.bounds[0];
    *least = is_magnitude ? fmin(*least, 0) : *least;
  }
  job->report->tuning_reused &= model->is_reused;
  if (!has_noise || settings->strength == 0)
    return cd_copy_components(job, sources->conversion.component, model->components);
  const cd_denoising denoising = {model, sources, settings->strength, settings->remove_hot_pixels,
                                  is_magnitude};
  return uses_patches(settings, job) ? cd_denoise_by_patches(job, &denoising)
                                     : cd_denoise_by_diffusion(job, &denoising);
}

static cdiff_status denoise(const cdiff_settings* settings, cd_job* job, int first, int count,
                            cd_field_source* sources) {
  const double measuring = 0.05, components = job->problem->components; // about, of the time
  cd_choose_sources(job, first, count, sources);
  cd_start_phase(job, first / components, (first + measuring * count) / components);
  cd_noise_model model;
  cdiff_status status =
      cd_find_noise_model(&model, job, settings->noise_type, settings->noise_level, sources, count);
  cd_start_phase(job, job->progress.end, (first + count) / components);
  if (status == CDIFF_OK)
    status = remove_noise(settings, job, &model, sources);
  cd_release_noise_model(&model);
  return status;
}

static cdiff_status estimate(const cdiff_settings* settings, const cd_job* job,
                             cd_estimate* found) {
  (void)settings;
  const double usual_cost = 2000;
  *found =
      (cd_estimate){job->problem->real_type, isinf(job->problem->metric.finest) ? 0 : usual_cost};
  return CDIFF_OK;
}

// Patches take many components jointly, and diffusion takes one at a time.
static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  const int64_t components = job->problem->components;
  job->report->noise_type = settings->noise_type;
  if (isinf(job->problem->metric.finest))
    return cd_copy_unchanged(job);
  CD_TRY(cd_open_input(job, CD_UPLOAD_AS_NEEDED));
  const bool by_patches = uses_patches(settings, job);
  cd_set_method(job->report, by_patches ? "Patches" : "Steps");
  job->report->tuning_reused = 1;
  const int64_t runs = by_patches ? cd_divide_up(components, CD_MOST_JOINT) : components;
  cd_field_source* const sources = calloc(cd_divide_up(components, runs), sizeof *sources);
  cdiff_status status = cd_agree_on_allocation(job, sources, "the components");
  for (int64_t i = 0; status == CDIFF_OK && sources && i < runs; i++) {
    const int first = (int)(components * i / runs), last = (int)(components * (i + 1) / runs);
    status = denoise(settings, job, first, last - first, sources);
  }
  free(sources);
  return status;
}

const cd_filter cd_denoise = {
    .takes_chunks = true, .check = check, .estimate = estimate, .run = run};
