// The models of Cuda Diffusion as the host knows them: their stability limits, and how to find the
// coefficients of their steps.
#pragma once

#include "runtime/job.h"

typedef struct cd_model {
  cd_stencil stencil;
  cdiff_model id;
  int time_power;   // the stability limit goes with this power of the spacing
  int weight_power; // and a weight with this power of the closeness
  cd_statistic statistic;
  bool every_step;       // the statistic is needed before each step, not only the first
  double automatic_step; // or 0, for half the stability limit
  // 1 / the stability limit, for D = 1 and a finest spacing of 1. NULL if a step is never split.
  double (*stiffness)(const struct cd_model* model, const cd_metric* metric);
  // Sets all coefficients but the weights, for a field that holds the image times `scale`. Returns
  // the contrast in world units, or 0.
  double (*tune)(const cd_edge_settings* settings, const cd_metric* metric, double scale,
                 const double sums[2], cd_coefficients* coefficients);
  double cost; // of a step on the CPU, in linear steps

  cd_edge_settings edges;
  cd_threshold_settings threshold;
} cd_model;

// The caller fills in the model's `threshold`.
cd_model cd_make_model(cdiff_model id, cd_edge_settings edges);

// One explicit step of a model.
typedef struct cd_step {
  cd_model model;
  cdiff_type real_type;
  double dt;
  double weight[3]; // of the net flux along each axis, at the peak diffusivity; 0 if none flows

  // Optional, for the linear model: the steps are the terms of a Chebyshev series, with these
  // shares in its sum, for a spectrum from 1 - decay to 1.
  const double* shares;
  double decay;
} cd_step;

// Finds a step's coefficients from the model's sums over a component, which working memory holds
// times `scale`. It also reports the contrast.
cd_coefficients cd_find_coefficients(const cd_job* job, const cd_step* step, int component,
                                     double scale, const double sums[2]);

// Sets the scales so that a difference of `unit` over the finest spacing is a slope of 1.
void cd_scale_slopes(const cd_metric* metric, double unit, cd_coefficients* coefficients);
