#include "solvers/denoising/model.h"

#include "runtime/normalization.h"

#include <stdlib.h>

typedef struct measurer {
  cd_noise_model* model;
  const cd_job* job;
  cdiff_noise type;
  double sigma;
  cd_subsample subsample;
} measurer;

static size_t count_bytes(size_t components) {
  return 2 * components * sizeof(cd_noise) +
         (components * components + components + 1) * sizeof(double);
}

// ---- Measuring ----------------------------------------------------------------------------------

static cdiff_status measure_mixture(const measurer* self, cd_noise* noise, cdiff_noise type,
                                    double sigma, cd_mixture mixture) {
  cd_noise_spec spec = {type, .sigma = sigma};
  for (int component = 0; component < self->model->components; component++) {
    const cd_conversion* conversion = &self->model->sources[component].conversion;
    const double greatest = isinf(conversion->bounds[1]) ? 0 : conversion->bounds[1];
    spec.zero += mixture.brightness[component] * cd_normalized(conversion, 0);
    spec.greatest += mixture.brightness[component] * cd_normalized(conversion, greatest);
  }
  return cd_measure_noise(noise, self->job, &spec, &self->subsample, mixture);
}

// A mixture of counts or of magnitudes is neither, but one of uniform noises is uniform.
static cdiff_status measure_principal(const measurer* self, int number) {
  const bool is_given = self->sigma > 0 && self->type != CDIFF_PHOTON_COUNTS;
  const bool is_uniform = is_given || self->type == CDIFF_UNIFORM_NOISE;
  const cd_noise_model* model = self->model;
  double weights[2][CD_MOST_JOINT], variance = 0;
  const cd_mixture mixture = cd_principal_mixture(&model->principal, number, weights);
  for (int component = 0; is_given && component < model->components; component++)
    variance += pow(mixture.values[component] * model->noise[component].sigma, 2);
  return measure_mixture(self, &model->mixed[number],
                         is_uniform ? CDIFF_UNIFORM_NOISE : CDIFF_AUTOMATIC_NOISE, sqrt(variance),
                         mixture);
}

// Where one principal component is pure noise, it stands for all, and bounds that of the
// components.
static cdiff_status measure_principals(const measurer* self) {
  const cd_noise_model* model = self->model;
  const int pure = (int)*model->principal.pure_noise;
  if (pure >= 0)
    CD_TRY(measure_principal(self, pure));
  for (int number = 0; number < model->components; number++) {
    cd_noise* own = &model->noise[number];
    if (cd_is_unmixed(&model->principal, number)) {
      model->mixed[number] = *own;
    } else if (pure < 0) {
      CD_TRY(measure_principal(self, number));
    } else {
      model->mixed[number] = model->mixed[pure];
      const double sigma = model->mixed[pure].sigma / model->principal.scales[number];
      cd_scale_noise(own, fmin(sigma / own->sigma, 1));
    }
  }
  return CDIFF_OK;
}

static cdiff_status measure(const measurer* self) {
  const double ample = 1e3; // times the range, past which all is noise alike
  const cd_noise_model* model = self->model;
  const double scale = model->sources->conversion.scale;
  const double sigma =
      fmin(self->sigma * (self->type == CDIFF_PHOTON_COUNTS ? sqrt(scale) : scale), ample);
  for (int component = 0; component < model->components; component++) {
    cd_noise* noise = &model->noise[component];
    double weights[CD_MOST_JOINT] = {0};
    weights[component] = 1;
    CD_TRY(measure_mixture(self, noise, self->type, sigma,
                           (cd_mixture){weights, .brightness = weights}));
    model->principal.scales[component] = noise->sigma > 0 ? 1 / noise->sigma : 0;
  }
  if (!cd_find_principal_components(&model->principal, &self->subsample, sigma > 0,
                                    self->job->node->threads))
    return cd_fail_host_memory(self->job->message, "measuring the noise");
  return measure_principals(self);
}

// Of all that a model depends on.
static uint64_t key_of(const measurer* self) {
  const cd_subsample* subsample = &self->subsample;
  const int64_t* size = subsample->image_size;
  const double numbers[] = {(double)size[0],    (double)size[1],    (double)size[2],
                            subsample->side[0], subsample->side[1], self->type,
                            self->sigma};
  uint64_t key = cd_hash_numbers(0, numbers, sizeof numbers / sizeof *numbers);
  for (int component = 0; component < subsample->components; component++) {
    const cd_conversion* conversion = &self->model->sources[component].conversion;
    key = cd_hash_numbers(key, (double[]){conversion->bounds[0], conversion->bounds[1]}, 2);
  }
  key +=
      (uint64_t)cd_fingerprint(subsample->corners, subsample->boxes * sizeof *subsample->corners);
  return cd_hash_numbers(key, subsample->values,
                         (size_t)subsample->boxes * subsample->components * subsample->box_samples);
}

static cdiff_status recall_or_measure(const measurer* self) {
  cd_noise_model* model = self->model;
  const size_t bytes = count_bytes(model->components);
  const uint64_t key = key_of(self);
  model->is_reused = cd_recall(self->job->cache, key, model->noise, bytes);
  if (model->is_reused)
    return CDIFF_OK;
  CD_TRY(measure(self));
  cd_remember(self->job->cache, key, model->noise, bytes);
  return CDIFF_OK;
}

// One rank measures, since others' processors might round otherwise. The others add zeros.
cdiff_status cd_find_noise_model(cd_noise_model* self, cd_job* job, cdiff_noise type, double sigma,
                                 const cd_field_source* sources, int components) {
  const cdiff_team* comm = &job->problem->comm;
  *self =
      (cd_noise_model){components, .sources = sources, .noise = calloc(1, count_bytes(components))};
  CD_TRY(cd_agree_on_allocation(job, self->noise, "the noise"));
  self->mixed = self->noise + components;
  double* const scales = (double*)(self->mixed + components);
  self->principal =
      (cd_principal_components){components, scales + components + 1, scales, scales + components};
  measurer measuring = {self, job, type, .sigma = sigma};
  cdiff_status status = cd_take_subsample(&measuring.subsample, job, sources, components);
  memcpy(self->side, measuring.subsample.side, sizeof self->side);
  if (status == CDIFF_OK) {
    const bool measures = comm->rank == 0 && measuring.subsample.boxes > 0;
    status = cd_agree_on(job, measures ? recall_or_measure(&measuring) : CDIFF_OK);
  }
  cd_release_subsample(&measuring.subsample);
  CD_TRY(status);
  cd_allreduce(comm, (double*)self->noise, count_bytes(components) / sizeof(double), CDIFF_SUM);
  self->is_reused = cd_allreduce_max(comm, self->is_reused) != 0;
  return CDIFF_OK;
}

void cd_release_noise_model(cd_noise_model* self) {
  free(self->noise);
}
