// The noise of one component of an subsample, taken as white noise under a Gaussian blur.
#pragma once

#include "solvers/denoising/subsample.h"

typedef struct cd_noise {
  bool is_measured; // or else too few samples have neighbours
  double sigma;
  double blur[3]; // its sigma along each axis, in samples
  bool grows;     // with brightness, as that of photon counts does
} cd_noise;

// `zero` is where the values' own 0 lies among these. False if memory is short.
bool cd_measure_noise(cd_noise* noise, const cd_subsample* subsample, int component, double zero,
                      int threads);

// Whether a component changes mostly in lone steps between flat stretches.
bool cd_looks_like_labels(const cd_subsample* subsample, int component);

// Writes noise of this kind that depends on the position alone, and 0 where the component is flat
// and so has none. `scratch` has as many samples.
void cd_make_probe(const cd_noise* noise, const cd_subsample* subsample, int component,
                   double* probe, double* scratch, int threads);
