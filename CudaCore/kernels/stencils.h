// The formulas by which stencils step. Both back ends compile their kernels from these lists, and
// update.h includes the headers that define them.
#pragma once

#include <stdbool.h>

// X(stencil, conductance of a slope). A face's flux depends on the two samples beside it alone.
#define CD_FACE_STENCILS(X)                                                                        \
  X(CD_LINEAR, cd_linear_conductance)                                                              \
  X(CD_RATIONAL, cd_rational_conductance)                                                          \
  X(CD_EXPONENTIAL, cd_exponential_conductance)                                                    \
  X(CD_TUKEY, cd_tukey_conductance)                                                                \
  X(CD_HUBER, cd_huber_conductance)

// X(stencil, next value of a window's centre). It may read all 3 x 3 x 3 samples of the window.
#define CD_WINDOW_STENCILS(X)                                                                      \
  X(CD_ITK_GRADIENT, cd_itk_gradient_update)                                                       \
  X(CD_ITK_CURVATURE, cd_itk_curvature_update)

#define CD_STENCILS(X) CD_FACE_STENCILS(X) CD_WINDOW_STENCILS(X)
#define CD_ENUMERATOR(STENCIL, formula) STENCIL,
enum { CD_STENCILS(CD_ENUMERATOR) CD_STENCIL_COUNT };

typedef int cd_stencil; // one of those

static inline bool cd_is_face_stencil(cd_stencil stencil) {
#define CD_OR_IS(STENCIL, conductance) || stencil == (STENCIL)
  return false CD_FACE_STENCILS(CD_OR_IS);
}
