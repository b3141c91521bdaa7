// The longest that a cancel could have to wait: the widest gap between two calls for progress, from
// the run's start on, and then the way out.
#include "Fixture.h"
#include "Job.h"
#include "Tables.h"

#include <algorithm>
#include <cstdio>
#include <omp.h>

namespace {

void printRow(Job job, cdiff_model model) {
  struct Watch {
    double start, last, widest;
  } watch{};
  job.settings.model = model;
  job.settings.time_step = 0;
  job.settings.iterations = CDIFF_MAX_ITERATIONS;
  job.settings.progress_user = &watch;
  job.settings.progress = [](void* user, double) {
    Watch& w = *static_cast<Watch*>(user);
    const double now = omp_get_wtime();
    w = {w.start, now, std::max(w.widest, now - w.last)};
    return int(now - w.start > 2);
  };
  const Context context = makeContext();
  const Memory output = allocate(job.bytes());
  job.image.output = output.get();
  watch.start = watch.last = omp_get_wtime();
  if (cdiff_run(context.get(), &job.settings, &job.image, nullptr) != CDIFF_CANCELLED)
    throw std::runtime_error(cdiff_message(context.get()));
  std::printf("| %s, %s | %.0f |\n", job.settings.backend == CDIFF_BACKEND_CPU ? "CPU" : "CUDA",
              job.name().c_str(), 1e3 * (watch.widest + omp_get_wtime() - watch.last));
}

} // namespace

void printCancel() {
  std::puts("| Longest wait for a cancel | ms |\n|---|---|");
  for (const cdiff_model model : {CDIFF_LINEAR, CDIFF_ITK_CURVATURE}) {
    printRow({{512, 512, 512}, CDIFF_FLOAT64, CDIFF_BACKEND_CPU}, model);
    if (whyNoGpu().empty())
      printRow({{1024, 1024, 1024}, CDIFF_FLOAT32, CDIFF_BACKEND_CUDA}, model);
  }
}
