// How long a run will still take, for a progress bar.
#include "cuda_diffusion.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>

const char* cdiff_time_left(cdiff_timer* timer, double fraction) {
  const double seconds_to_judge_by = 0.5, now = omp_get_wtime();
  // The clock starts at the first report of progress, so that starting the GPU does not count.
  if (!timer->is_running)
    *timer = (cdiff_timer){.is_running = 1, .first_time = now, .first_fraction = fraction};
  const double seconds = now - timer->first_time, done = fraction - timer->first_fraction;
  if (seconds <= seconds_to_judge_by || done <= 0)
    return NULL;
  const double left = ceil(seconds * (1 - fraction) / done);
  snprintf(timer->text, sizeof timer->text, "%.0f min %.0f s left", floor(left / 60),
           fmod(left, 60));
  return timer->text;
}
