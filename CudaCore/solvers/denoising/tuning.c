// Lambda follows from the noise. The time is where Stein's unbiased risk estimate stops falling,
// which is the squared error against the unknown clean image, up to a constant.
//
// That needs the share of the noise that survives. A twin measures it: the subsample plus a faint
// probe that resembles the noise. The two are stacked as one image, and so take the same steps.
#include "solvers/denoising/tuning.h"

#include "platform/memory.h"
#include "runtime/normalization.h"
#include "solvers/denoising/noise.h"

// Within 0.2 dB of the best lambda in 13 of 14 trials with white noise.
static const double lambda_per_variance = 0.2;
// Of the noise's size: small enough to act linearly, large enough for float.
static const double probe_share = 0.05;
enum { MOST_STEPS = 200, USUAL_STEPS = 30 }; // white noise takes 10 to 35, blurred noise up to 80

typedef struct tuner {
  const cd_job* job;
  const cd_enhancing_spec* model;
  double noise_level;
  const cd_subsample* subsample;
  cd_tuning* tuning;
  double *start, *now; // for each component, the subsample and then its twin
} tuner;

// ---- The noise ----------------------------------------------------------------------------------

static cdiff_status add_component(const tuner* self, int component,
                                  const cd_conversion* conversion) {
  const cd_job* job = self->job;
  const cd_subsample* subsample = self->subsample;
  const double given = self->noise_level * conversion->scale;
  cd_noise noise;
  if (!cd_measure_noise(&noise, subsample, component, cd_normalized(conversion, 0),
                        job->node->threads))
    return cd_fail_host_memory(job->message, "measuring the noise");
  if (!noise.is_measured && given == 0)
    return cd_fail(
        job->message, CDIFF_INVALID,
        "The image has too few samples with data side by side for its noise to be measured. Set "
        "Noise Level to the noise's standard deviation.");
  const double ample = 1e3; // times the range, past which all is noise alike
  noise.sigma = given > 0 ? fmin(given, ample) : noise.sigma;
  cd_tuning* tuning = self->tuning;
  tuning->lambda += lambda_per_variance * noise.sigma * noise.sigma;
  tuning->noise[0] = component == 0 ? noise.sigma : fmin(tuning->noise[0], noise.sigma);
  tuning->noise[1] = fmax(tuning->noise[1], noise.sigma);
  tuning->noise_grows = fmax(tuning->noise_grows, noise.grows);
  tuning->has_labels += cd_looks_like_labels(subsample, component) / (double)subsample->components;

  const double* const values = subsample->values + component * subsample->samples;
  double* const own = self->start + 2 * subsample->samples * component;
  double* const twin = own + subsample->samples;
  cd_make_probe(&noise, subsample, component, twin, own, job->node->threads);
#pragma omp parallel for num_threads(job->node->threads)
  for (int64_t i = 0; i < subsample->samples; i++) {
    own[i] = values[i];
    twin[i] = values[i] + probe_share * twin[i];
  }
  return cd_report_progress(job);
}

// ---- The time -----------------------------------------------------------------------------------

typedef struct risk {
  double of_all, of_most; // the second leaves out samples that moved further than noise would
} risk;

// The sum of change² + 2 noise * (what survives of it), for which the probe stands in. Its order
// does not depend on the threads.
static risk estimate_risk(const tuner* self, const double* now) {
  enum { PARTIAL_SUMS = 64 };
  const double far = 5 * self->tuning->noise[1]; // noise seldom reaches this
  const double* const start = self->start;
  const int64_t samples = self->subsample->samples;
  risk partial[PARTIAL_SUMS], total = {0};
#pragma omp parallel for num_threads(self->job->node->threads)
  for (int n = 0; n < PARTIAL_SUMS; n++) {
    risk sum = {0};
    for (int64_t first = 0; first < 2 * samples * self->subsample->components; first += 2 * samples)
      for (int64_t i = first + samples * n / PARTIAL_SUMS;
           i < first + samples * (n + 1) / PARTIAL_SUMS; i++) {
        const double probe = start[i + samples] - start[i], change = now[i] - start[i];
        const double term =
            change * change + 2 / (probe_share * probe_share) * probe * (now[i + samples] - now[i]);
        sum.of_all += isnan(term) ? 0 : term;
        sum.of_most += fabs(change) < far ? term : 0;
      }
    partial[n] = sum;
  }
  for (int n = 0; n < PARTIAL_SUMS; n++)
    total = (risk){total.of_all + partial[n].of_all, total.of_most + partial[n].of_most};
  return total;
}

static cdiff_status search(const tuner* self, cd_enhancer* enhancer) {
  const double much = 0.04; // of the first risk, which is twice the noise's
  cd_links* links = &enhancer->links;
  const cd_tile_spec* spec = &links->tiles.spec;
  const risk first = estimate_risk(self, self->start);
  risk least = first;
  for (int step = 0; step < MOST_STEPS; step++) {
    // Past the usual count, what is thought to remain must still be an ever smaller share.
    const double left = fmax(USUAL_STEPS - step, 0.5 * step * (MOST_STEPS - step) / MOST_STEPS);
    cd_expect_tile_work(&links->tiles,
                        left * (spec->step_cost + spec->preparing_cost / CD_STEPS_AN_UPDATE));
    if (step % CD_STEPS_AN_UPDATE == 0)
      CD_TRY(cd_update_enhancer(enhancer));
    if (isinf(links->longest_step))
      break;
    CD_TRY(cd_step_along_links(links, links->longest_step, 1));
    CD_TRY(cd_store_results(&links->tiles, 0));
    const risk next = estimate_risk(self, self->now);
    if (!(next.of_all < least.of_all)) {
      self->tuning->is_held_back = least.of_most - next.of_most > much * first.of_most;
      break;
    }
    least = next;
    self->tuning->time += links->longest_step;
  }
  return CDIFF_OK;
}

// The twins are a job of their own, on the same back end.
static cdiff_status find_time(const tuner* self) {
  const cd_job* outer = self->job;
  const cd_subsample* subsample = self->subsample;
  const int64_t strides[4] = {1, cd_stride_in(subsample, 1), cd_stride_in(subsample, 2),
                              2 * subsample->samples};
  cdiff_image image = {.components = subsample->components,
                       .input = {self->start, CDIFF_FLOAT64},
                       .output = self->now,
                       .output_type = CDIFF_FLOAT64,
                       .strides = {.input = strides, .output = strides}};
  for (int axis = 0; axis < 3; axis++) {
    image.size[axis] = subsample->size[axis] * (axis == cd_last_axis(subsample->size) ? 2 : 1);
    image.spacing[axis] = outer->problem->metric.spacing[axis];
  }
  const cd_problem_spec spec = {.axis_weights = {1, 1, 1},
                                .precision = outer->problem->real_type == CDIFF_FLOAT32
                                                 ? CDIFF_PRECISION_FLOAT
                                                 : CDIFF_PRECISION_DOUBLE};
  // The walls among the boxes are whole planes, between which the blurs commute.
  cd_enhancing_spec model = {self->model->settings, .remedy = self->model->remedy};
  model.settings.lambda = self->tuning->lambda;
  const cdiff_team alone = cd_comm_self();
  cd_problem problem;
  cdiff_report report = {0};
  cd_job job = {&problem,
                outer->execution,
                outer->node,
                &report,
                outer->message,
                .progress = outer->progress,
                .traits = outer->traits};
  cd_enhancer enhancer = {0};
  cdiff_status status = cd_pose_problem(&problem, &spec, &image, 1, &alone, job.message);
  if (status == CDIFF_OK)
    status = cd_gather_stats(&job);
  job.backend = outer->backend;
  if (status == CDIFF_OK)
    status = cd_open_enhancer(&enhancer, &job, &model);
  if (status == CDIFF_OK)
    status = search(self, &enhancer);
  cd_close_enhancer(&enhancer);
  cd_reset_stats(&job);
  cd_release_problem(&problem);
  return status;
}

// ---- Both ---------------------------------------------------------------------------------------

static cdiff_status tune_anew(const tuner* self, const cd_field_source* sources) {
  if (!self->start)
    return cd_fail_host_memory(self->job->message, "the tuning");
  for (int component = 0; component < self->subsample->components; component++)
    CD_TRY(add_component(self, component, &sources[component].conversion));
  return self->tuning->lambda > 0 ? find_time(self) : CDIFF_OK;
}

// Of all that a tuning depends on.
static uint64_t key_of(const cd_job* job, double noise_level, const cd_subsample* subsample,
                       const cd_field_source* sources) {
  const cd_conversion* conversion = &sources->conversion;
  const double* closeness = job->problem->metric.closeness;
  const double numbers[] = {(double)subsample->size[0],
                            (double)subsample->size[1],
                            closeness[0],
                            closeness[1],
                            closeness[2],
                            conversion->offset * conversion->scale,
                            noise_level * conversion->scale,
                            sources->content,
                            job->problem->real_type,
                            job->report->backend};
  const uint64_t key = cd_hash_numbers(0, numbers, sizeof numbers / sizeof *numbers);
  return cd_hash_numbers(key, subsample->values, subsample->samples * subsample->components) | 1;
}

cdiff_status cd_tune(cd_tuning* tuning, const cd_job* job, const cd_enhancing_spec* model,
                     double noise_level, const cd_subsample* subsample,
                     const cd_field_source* sources) {
  _Static_assert(sizeof *tuning <= CD_CACHE_NUMBERS * sizeof(double), "a memo holds it");
  const uint64_t key = key_of(job, noise_level, subsample, sources);
  const double* known = cd_recall(job->cache, key);
  if (known) {
    memcpy(tuning, known, sizeof *tuning);
    tuning->is_reused = 1;
    return CDIFF_OK;
  }
  *tuning = (cd_tuning){0};
  const size_t values = 2 * subsample->samples * subsample->components;
  double* const memory = cd_host_allocate(2 * values * sizeof *memory);
  const cdiff_status status = tune_anew(
      &(tuner){job, model, noise_level, subsample, tuning, memory, memory ? memory + values : NULL},
      sources);
  cd_host_free(memory);
  if (status == CDIFF_OK)
    memcpy(cd_remember(job->cache, key), tuning, sizeof *tuning);
  return status;
}
