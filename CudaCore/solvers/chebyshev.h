// What others need to know of the series.
#pragma once

#include "solvers/method.h"

enum { CD_MOST_TERMS = 1 << 22 };

// (1 - decay)^steps, which is what the linear model does to a wave.
double cd_power_of_steps(double decay, double steps);

typedef struct cd_series {
  cdiff_type real_type;
  double steps, decay;
  double degree; // odd, so that the last term adds
  cd_coefficients coefficients;
  double* shares; // of each change in the sum, from 0 to the degree
} cd_series;

// The estimate of a series whose terms have this cost.
double cd_cost_of_series(const cd_task* task, double cost);

cdiff_type cd_real_type_of_series(const cd_task* task);

// With no shares yet.
cd_series cd_design_series(const cd_task* task);

// Collective. Free the shares whether or not this succeeds.
cdiff_status cd_find_shares(cd_series* self, const cd_job* job);

// If it stands for fewer steps than were asked for.
void cd_warn_of_rest(const cd_series* self, const cd_task* task);
