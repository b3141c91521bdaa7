// Every model, and the laws that they step by. Both back ends compile their kernels from these.
//
// A model's header has two halves. Kernels, which are compiled for a real type, see its formulas.
// model.c sees the function that describes it to the host.
#pragma once

// X(law, conductance of a slope). A face's flux depends on the two samples beside it alone.
#define CD_FACE_LAWS(X)                                                                            \
  X(CD_LINEAR, cd_linear_conductance)                                                              \
  X(CD_RATIONAL, cd_rational_conductance)                                                          \
  X(CD_EXPONENTIAL, cd_exponential_conductance)                                                    \
  X(CD_TUKEY, cd_tukey_conductance)                                                                \
  X(CD_HUBER, cd_huber_conductance)

// X(law, next value of a window's centre). It may read all 3 x 3 x 3 samples of the window.
#define CD_WINDOW_LAWS(X)                                                                          \
  X(CD_ITK_GRADIENT, cd_itk_gradient_update)                                                       \
  X(CD_ITK_CURVATURE, cd_itk_curvature_update)

// X(cdiff_model, its cd_model for some settings)
#define CD_MODELS(X)                                                                               \
  X(CDIFF_LINEAR, cd_describe_linear)                                                              \
  X(CDIFF_PERONA_MALIK, cd_describe_perona_malik)                                                  \
  X(CDIFF_ITK_GRADIENT, cd_describe_itk_gradient)                                                  \
  X(CDIFF_ITK_CURVATURE, cd_describe_itk_curvature)                                                \
  X(CDIFF_EDGE_ENHANCING, cd_describe_enhancing)                                                   \
  X(CDIFF_COHERENCE_ENHANCING, cd_describe_enhancing)                                              \
  X(CDIFF_VTK_THRESHOLD, cd_describe_threshold)

#define CD_LAWS(X) CD_FACE_LAWS(X) CD_WINDOW_LAWS(X)
#define CD_ENUMERATOR(LAW, formula) LAW,
enum { CD_LAWS(CD_ENUMERATOR) };

#include "models/itk.h"
#include "models/linear.h"
#include "models/perona_malik.h"
