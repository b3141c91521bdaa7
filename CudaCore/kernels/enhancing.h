// Edge- and coherence-enhancing diffusion (Weickert), with the eigenvalues of ITK's
// AnisotropicDiffusionLBR. The diffusivity has the structure tensor's eigenvectors.
#pragma once

#include "kernels/links.h"

// The model's settings, as a copy that no field can alias. Its choices are factors of 0, 1 and -1,
// since GCC does not vectorise a choice that is the same throughout a loop.
typedef struct cd_enhancement {
  real lambda, alpha, exponent, closeness[3];
  real of_value, of_least, of_greatest; // their factors in the contrast
  real in_threshold;                    // the value's factor in the threshold
  real at_rest;                         // the diffusivity where there is no contrast
  real is_line; // 1 in a 1D image, whose one eigenvalue is both the least and the greatest
} cd_enhancement;

// The diffusivity, from alpha to 1, for an eigenvalue of the structure tensor. The contrast is:
//
//   EED: value - least    cEED: value    CED and cCED: greatest - value
CD_FORMULA real cd_enhanced_diffusivity(bool squares, const cd_enhancement* with, real value,
                                        real least, real greatest) {
  const real contrast = real_fma(with->of_value, value,
                                 real_fma(with->of_least, least, with->of_greatest * greatest));
  const real threshold = real_fma(with->in_threshold, value, with->lambda);
  const real ratio = real_abs(threshold) * real_reciprocal(real_max(contrast, REAL_LIMIT(MIN)));
  const real power = squares ? ratio * ratio : REAL_MATH(pow)(ratio, with->exponent);
  const real rise = (1 - with->alpha) * real_decay(1, power);
  return real_fma(contrast > 0 ? -with->of_value : 0, rise, with->at_rest);
}

CD_FORMULA void cd_enhance_one(bool squares, bool planar, const cd_strip* strip,
                               const cd_enhancement* with, cd_simplices* all, int i) {
  cd_tensor structure = {{0}};
  const bool is_wall = isnan(cd_reals(strip, strip->params->on.to)[CD_AT(i)]);
  CD_UNROLL
  for (int n = 0; n < cd_link_count(planar); n++) {
    const real entry = cd_reals(strip, strip->params->on.to + n)[CD_AT(i)];
    structure.at[n] = isnan(entry) ? 0 : entry;
  }
  if (planar)
    structure.at[1] = real_fma(with->is_line, structure.at[0], structure.at[1]);
  cd_spectrum spectrum = cd_spectrum_of(planar, structure);
  const real least = cd_least_value(planar, &spectrum);
  const real greatest = cd_greatest_value(planar, &spectrum);
  CD_UNROLL
  for (int n = 0; n < cd_dimensions(planar); n++) {
    const real value = cd_enhanced_diffusivity(squares, with, spectrum.values[n], least, greatest);
    spectrum.values[n] = is_wall ? 0 : value;
  }
  const cd_tensor diffusivity = cd_tensor_of(planar, &spectrum);
  cd_put_tensor(planar, all, i, &diffusivity, with->closeness);
}

// Turns the structure tensors at `to` into links, between the walls of the field `with`.
CD_FORMULA_BY_DIMENSION(cd_link_structure) {
  const cd_tile_params* params = strip->params;
  const real* closeness = params->numbers.link.closeness;
  const bool coheres = params->on.follows_coherence, conserves = params->on.is_conservative;
  const cd_enhancement with = {params->numbers.link.lambda,
                               params->numbers.link.alpha,
                               params->numbers.link.exponent,
                               {closeness[0], closeness[1], closeness[2]},
                               (real)(coheres ? -1 : 1),
                               (real)(coheres || conserves ? 0 : -1),
                               (real)coheres,
                               (real)(coheres && conserves),
                               coheres ? params->numbers.link.alpha : 1,
                               (real)(closeness[2] == 0)};
  cd_simplices all;
  // NOLINTNEXTLINE(bugprone-branch-clone): the loops differ
  if (with.exponent == 2) { // pow() is slow, and does not vectorise
    CD_EACH(i, strip) cd_enhance_one(true, planar, strip, &with, &all, i);
  } else {
    CD_EACH(i, strip) cd_enhance_one(false, planar, strip, &with, &all, i);
  }
  cd_link(planar, strip, &all);
}
