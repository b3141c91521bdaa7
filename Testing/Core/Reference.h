// The mathematics in plain float64, sharing nothing with the library but its settings.
#pragma once

#include "Image.h"

Values reference(const Image& image, const cdiff_settings& settings);

// The largest stable time step for a diffusivity of 1.
double stabilityLimit(const Image& image, const cdiff_settings& settings);
