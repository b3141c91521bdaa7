#include "solvers/cosine.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static void add_wave(double amplitude, int64_t mode, int64_t period, int64_t count, double* terms) {
  const int64_t run = 64; // terms from the recurrence, before cos and sin clear its error
  const double unit = 2 * M_PI / (double)period;
  const double turn[2] = {cos(unit * (double)mode), sin(unit * (double)mode)};
  for (int64_t first = 0; first < count; first += run) {
    const double angle = unit * (double)(mode * first % period);
    double x = amplitude * cos(angle), y = amplitude * sin(angle);
    for (int64_t j = first; j < count && j < first + run; j++) {
      terms[j] += x;
      const double next = x * turn[0] - y * turn[1];
      y = x * turn[1] + y * turn[0];
      x = next;
    }
  }
}

void cd_expand_in_cosines(cd_response* response, const void* parameters, int64_t period,
                          int64_t count, double* terms) {
  const double negligible = 1e-18;
  memset(terms, 0, count * sizeof *terms);
  int64_t next[2] = {0, period / 2}; // from each end
  for (int end = 0; end < 2; end++)
    for (; next[0] <= next[1]; next[end] += end == 0 ? 1 : -1) {
      const int64_t mode = next[end];
      const double sine = sin(M_PI * (double)mode / (double)period);
      const double value = response(parameters, sine * sine);
      if (fabs(value) < negligible)
        break;
      const bool has_twin = mode > 0 && 2 * mode < period;
      add_wave((has_twin ? 2 : 1) * value / (double)period, mode, period, count, terms);
    }
}
