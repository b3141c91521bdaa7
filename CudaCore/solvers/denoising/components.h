// The principal components of an image's components, which gather what those have in common.
#pragma once

#include "solvers/denoising/patch_powers.h"

enum { CD_MOST_JOINT = 256 }; // components

// Its arrays belong to the caller.
typedef struct cd_principal_components {
  int count;
  // Row k has the weights of principal component k on the components, each times its scale. The
  // rows are orthonormal. A component that is like no other is its own, and has a scale of 1.
  double *basis, *scales;
  // -1, or one that holds nothing but noise, of which all that are mixtures have as much. There is
  // one where many components show a few signals, each under a noise of its own.
  double* pure_noise;
} cd_principal_components;

// The scales start as 1 / sigma, or as 0 for a component with no noise, and stay so if that
// `is_given`. False if memory is short.
bool cd_find_principal_components(const cd_principal_components* self,
                                  const cd_subsample* subsample, bool is_given, int threads);

static inline bool cd_is_unmixed(const cd_principal_components* self, int component) {
  return self->basis[(size_t)component * (self->count + 1)] == 1;
}

// The weights that give a principal component, and the brightness that its noise depends on.
cd_mixture cd_principal_mixture(const cd_principal_components* self, int number,
                                double weights[2][CD_MOST_JOINT]);
