// Edge-enhancing diffusion that tunes itself.
//
// Photon counts have uniform noise in their roots. So those are tuned on and give the links, and
// the counts themselves flow along them, which keeps their mean.
#include "operators/enhancing.h"
#include "solvers/denoising/tuning.h"
#include "solvers/method.h"

#include <stdlib.h>

// One rank tunes, since others' processors might round otherwise.
static cdiff_status find_tuning(cd_tuning* tuning, const cd_engine* engine,
                                const cd_field_source* sources) {
  const cd_job* job = engine->job;
  const cdiff_team* comm = &job->problem->comm;
  cd_subsample subsample;
  cdiff_status status = cd_take_subsample(&subsample, engine, sources);
  if (status == CDIFF_OK) {
    const bool tunes = comm->rank == 0 && subsample.samples > 0;
    status = cd_agree_on(job, tunes ? cd_tune(tuning, engine, &subsample, sources) : CDIFF_OK);
  }
  free(subsample.values);
  if (status == CDIFF_OK) // the other ranks add zeros
    cd_allreduce(comm, (double*)tuning, sizeof *tuning / sizeof(double), CDIFF_SUM);
  return status;
}

static void report_tuning(const cd_engine* engine, const cd_tuning* tuning, double scale) {
  const cd_job* job = engine->job;
  cdiff_report* report = job->report;
  report->time_step = report->diffusion_time = job->settings->strength * tuning->time;
  report->steps = report->substeps = 0;
  report->lambda = tuning->lambda / scale / scale;
  report->noise[0] = tuning->noise[0] / scale;
  report->noise[1] = tuning->noise[1] / scale;
  report->tuning_reused = tuning->is_reused != 0;
  const bool counts_photons = job->settings->noise_type == CDIFF_PHOTON_COUNTS;
  const double least_noise = 1e-6; // of the range; less is the rounding of a clean image
  double least = 0;
  for (int component = 0; component < job->problem->components; component++)
    least = fmin(least, -engine->stats.extrema[component].most[CD_MINUS_LEAST]);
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

static cdiff_status denoise(cd_engine* engine, const cd_field_source* sources,
                            double tuning_share) {
  const cd_job* job = engine->job;
  cd_tuning tuning = {0};
  const cd_progress wide = cd_narrow_progress(job, 0, tuning_share);
  cdiff_status status = find_tuning(&tuning, engine, sources);
  cd_widen_progress(job, wide);
  CD_TRY(status);
  report_tuning(engine, &tuning, sources->conversion.scale);
  if (job->report->time_step == 0)
    return cd_copy_unchanged(engine);
  cd_narrow_progress(job, tuning_share, 1);
  cd_enhancer enhancer;
  status = cd_start_enhancer(&enhancer, engine, engine->stats.walls);
  enhancer.lambda = tuning.lambda;
  if (status == CDIFF_OK)
    status = cd_enhance(&enhancer, job->report->time_step);
  cd_stop_enhancer(&enhancer);
  cd_widen_progress(job, wide);
  return status;
}

// Tuning costs about as much as the run.
static double estimate(const cd_task* task) {
  return 2 * cd_estimate_steps(task);
}

static cdiff_status run(const cd_task* task, cd_engine* engine) {
  const cd_job* job = task->job;
  const cd_problem* problem = job->problem;
  const double samples = cd_image_volume(problem);
  const double tuned = 2 * fmin(samples, CD_SUBSAMPLE_SAMPLES); // with its twin
  cd_field_source* sources = calloc(problem->components, sizeof *sources);
  cdiff_status status = cd_agree_on_memory(&problem->comm, sources, "the components", job->message);
  if (status == CDIFF_OK && sources) {
    cd_choose_sources(&engine->stats, job,
                      job->settings->noise_type == CDIFF_PHOTON_COUNTS ? CD_INPUT_ROOTS
                                                                       : CD_INPUT_VALUES,
                      0, problem->components, sources);
    status = denoise(engine, sources, tuned / (tuned + samples));
  }
  free(sources);
  return status;
}

const cd_method cd_denoising_method = {"Steps", CD_DENOISING, estimate, .run = run};
