// The CPU's table. The library's times cover a whole call, into an output that was written before,
// as the plain loop's arrays were. The plain loop's cover its steps alone.
#include "Fixture.h"
#include "Job.h"
#include "Tables.h"

#include <cstdio>
#include <cstring>
#include <utility>

void plainStep(const float* __restrict u, float* __restrict v, int64_t n, float rate);

namespace {

Job cubeOnCpu(int64_t side) {
  return {{side, side, side}, CDIFF_FLOAT32, CDIFF_BACKEND_CPU};
}

void printRow(Job job, const char* note = "") {
  const Context context = makeContext();
  const Memory output = job.run(context.get());
  job.check(output.get());
  Memory from = allocate(job.bytes()), to = allocate(job.bytes());
  std::memset(to.get(), 0, job.bytes());
  const int plainSteps = 20;
  const auto plainLoop = [&] {
    for (int step = 0; step < plainSteps; step++, std::swap(from, to))
      plainStep(reinterpret_cast<float*>(from.get()), reinterpret_cast<float*>(to.get()),
                job.image.size[0], 0.125F);
  };
  const Timed timePlainLoop = [&] {
    std::memcpy(from.get(), cubeOnCpu(job.image.size[0]).image.input.data,
                job.bytes()); // always noise
    return secondsOf(plainLoop);
  };
  const Timed timeLibrary = [&] {
    return secondsOf([&] { job.runInto(context.get(), output.get()); });
  };
  const std::vector<double> seconds = medians({timePlainLoop, timeLibrary});
  const double plain = job.samples() * plainSteps / seconds[0] / 1e9, rate = job.rate(seconds[1]);
  std::printf("| %s%s | %.2f | %.2f | %.2f | %s |\n", job.name().c_str(), note, rate, plain,
              rate / plain, job.report.device);
}

} // namespace

void printCpu() {
  std::puts("| CPU | Gvoxel-steps/s | Plain loop | x plain loop | Device |\n|---|---|---|---|---|");
  printRow(cubeOnCpu(512));
  Job zeros = cubeOnCpu(512);
  zeros.makeMostlyZero();
  printRow(std::move(zeros), ", mostly zeros");
  for (const cdiff_model model : {CDIFF_PERONA_MALIK, CDIFF_ITK_GRADIENT, CDIFF_ITK_CURVATURE}) {
    Job job = cubeOnCpu(256);
    job.settings.model = model;
    job.settings.contrast = 0.3;
    job.settings.time_step = 0.0625;
    job.settings.iterations = model == CDIFF_PERONA_MALIK ? 100 : 20;
    printRow(std::move(job));
  }
}

void printCpuBlurs() {
  std::puts("| 256x256x256 float, into a fresh array | Method | ms | Device |\n|---|---|---|---|");
  const Context context = makeContext();
  for (const double width : {1, 2, 4, 5, 10, 20}) {
    Job job = cubeOnCpu(256);
    job.blurBy(width);
    job.check(job.run(context.get()).get());
    const double seconds = median([&] { return job.hostToHost(context.get()); });
    std::printf("| Width %g | %s | %.0f | %s |\n", width, job.report.method, seconds * 1e3,
                job.report.device);
  }
}
