// What others need to know of the series.
#pragma once

#include "methods/method.h"

enum { CD_MOST_TERMS = 1 << 22 };

// (1 - decay)^steps, which is what the linear model does to a wave.
double cd_power_of_steps(double decay, double steps);
