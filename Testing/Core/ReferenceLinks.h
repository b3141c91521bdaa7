// The part of the reference in which a sample is linked to more than the neighbours at its faces.
#pragma once

#include "Image.h"

// Linear diffusion along the image's tensors, which must be positive definite.
Values diffuseAlongTensors(const Image& image, double time);

// Blurs that stop at walls do not commute, so with walls this defines the result only where both
// scales are 0.
Values enhance(const Image& image, const cdiff_settings& settings);

Values diffuseBelowThreshold(const Image& image, const cdiff_settings& settings);
