// The cosine series of a function of sin²(θ / 2), which gives both a convolution's taps and a
// Chebyshev series' coefficients.
#pragma once

#include <stdint.h>

// A function that is 1 at 0, and whose magnitude falls from each end of [0, 1] inwards.
typedef double cd_response(const void* parameters, double sine_squared);

// Sets terms[j], for j below `count`, to the mean of response * cos(j θ) over `period` equal
// angles. It costs `count` times the number of angles at which the response is not negligible.
void cd_expand_in_cosines(cd_response* response, const void* parameters, int64_t period,
                          int64_t count, double* terms);
