// Cuda Denoise: edge-enhancing diffusion that tunes itself.
//
// Photon counts have uniform noise in their roots. So those are tuned on and give the links, and
// the counts themselves flow along them, which keeps their mean.
#include "filters/filter.h"
#include "runtime/normalization.h"
#include "solvers/denoising/tuning.h"
#include "solvers/time.h"

#include <stdlib.h>

// All but its lambda, which the tuning finds.
static cd_enhancing_spec model_of(const cdiff_settings* settings, const cd_job* job) {
  cd_enhancing_spec model = {cd_get_enhancing_settings(settings),
                             .is_guided_by_roots = settings->noise_type == CDIFF_PHOTON_COUNTS,
                             .averages_orders = job->stats.walls,
                             .remedy = "Turn Use Image Spacing off"};
  model.settings.absolute_lambda = 1;
  model.settings.feature_scale = 1;
  return model;
}

// One rank tunes, since others' processors might round otherwise.
static cdiff_status find_tuning(const cdiff_settings* settings, const cd_job* job,
                                const cd_field_source* sources, cd_tuning* tuning) {
  const cdiff_team* comm = &job->problem->comm;
  const cd_enhancing_spec model = model_of(settings, job);
  cd_subsample subsample;
  cdiff_status status = cd_take_subsample(&subsample, job, sources);
  if (status == CDIFF_OK) {
    const bool tunes = comm->rank == 0 && subsample.samples > 0;
    status = cd_agree_on(
        job, tunes ? cd_tune(tuning, job, &model, settings->noise_level, &subsample, sources)
                   : CDIFF_OK);
  }
  free(subsample.values);
  if (status == CDIFF_OK) // the other ranks add zeros
    cd_allreduce(comm, (double*)tuning, sizeof *tuning / sizeof(double), CDIFF_SUM);
  return status;
}

static void report_tuning(const cdiff_settings* settings, const cd_job* job,
                          const cd_tuning* tuning, double scale) {
  cdiff_report* report = job->report;
  report->time_step = report->diffusion_time = settings->strength * tuning->time;
  report->lambda = tuning->lambda / scale / scale;
  report->noise[0] = tuning->noise[0] / scale;
  report->noise[1] = tuning->noise[1] / scale;
  report->tuning_reused = tuning->is_reused != 0;
  const bool counts_photons = settings->noise_type == CDIFF_PHOTON_COUNTS;
  const double least_noise = 1e-6; // of the range; less is the rounding of a clean image
  double least = 0;
  for (int component = 0; component < job->problem->components; component++)
    least = fmin(least, -job->stats.extrema[component].most[CD_MINUS_LEAST]);
  if (tuning->has_labels > 0.5)
    cd_warn(report, "The array looks like labels: flat regions with steps between them. Denoising "
                    "mixes those into values that are no labels.");
  else if (tuning->noise_grows != 0 && !counts_photons)
    cd_warn(report, "The noise grows with brightness, so bright regions stay noisy. If the values "
                    "are counts of photons or electrons, set Noise Type to Photon Counts.");
  else if (tuning->is_held_back != 0 && tuning->noise[0] > least_noise)
    cd_warn(
        report,
        "A few samples lie so far from the rest that they would spread, so denoising stopped "
        "early. If they are hot pixels or fill values, mask them or add them to No Data Values.");
  if (counts_photons && least < 0)
    cd_warn(
        report,
        "The array has negative values, down to %g, which counts have not. Take its offset out, "
        "or set Noise Type to Uniform.",
        least);
}

static cdiff_status denoise(const cdiff_settings* settings, cd_job* job, cd_field_source* sources) {
  const double samples = cd_image_volume(job->problem);
  const double tuned = 2 * fmin(samples, CD_SUBSAMPLE_SAMPLES); // with its twin
  const cd_enhancing_spec model = model_of(settings, job);
  cd_choose_sources(job, model.is_guided_by_roots ? CD_INPUT_ROOTS : CD_INPUT_VALUES, 0,
                    job->problem->components, sources);
  cd_tuning tuning = {0};
  cd_start_phase(job, 0, tuned / (tuned + samples));
  CD_TRY(find_tuning(settings, job, sources, &tuning));
  report_tuning(settings, job, &tuning, sources->conversion.scale);
  cd_start_phase(job, job->progress.end, 1);
  if (job->report->time_step == 0)
    return cd_copy_unchanged(job);
  cd_enhancer enhancer;
  cdiff_status status = cd_open_enhancer(&enhancer, job, &model);
  enhancer.lambda = tuning.lambda;
  if (status == CDIFF_OK)
    status = cd_enhance(&enhancer, job->report->time_step);
  cd_close_enhancer(&enhancer);
  return status;
}

static cdiff_status estimate(const cdiff_settings* settings, const cd_job* job,
                             cd_estimate* found) {
  (void)settings;
  const double usual_cost = 3000; // some 25 steps, and as much again for the tuning
  *found =
      (cd_estimate){job->problem->real_type, isinf(job->problem->metric.finest) ? 0 : usual_cost};
  return CDIFF_OK;
}

static cdiff_status run(const cdiff_settings* settings, cd_job* job) {
  job->report->noise_type = settings->noise_type;
  if (isinf(job->problem->metric.finest))
    return cd_copy_unchanged(job);
  CD_TRY(cd_open_input(job, CD_UPLOAD_AS_NEEDED));
  cd_set_method(job->report, "Steps");
  cd_field_source* const sources = calloc(job->problem->components, sizeof *sources);
  cdiff_status status = cd_agree_on_allocation(job, sources, "the components");
  if (status == CDIFF_OK && sources)
    status = denoise(settings, job, sources);
  free(sources);
  return status;
}

const cd_filter cd_denoise = {.check = cd_check_uniform, .estimate = estimate, .run = run};
