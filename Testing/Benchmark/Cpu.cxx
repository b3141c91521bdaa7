// The CPU's table. The library's times run from a host array to a fresh one; the plain loop's cover
// its steps alone.
#include "Fixture.h"
#include "Job.h"
#include "Tables.h"

#include <cstdio>
#include <cstring>
#include <utility>

void plainStep(const float* __restrict u, float* __restrict v, int64_t n, float rate);

namespace {

Job cube(int64_t side) {
  return {{side, side, side}, CDIFF_FLOAT32, CDIFF_BACKEND_CPU};
}

double plainRate(int64_t side) {
  Job job = cube(side);
  job.settings.iterations = 20;
  Memory from = allocate(job.bytes()), to = allocate(job.bytes());
  std::memcpy(from.get(), job.image.input.data, job.bytes());
  std::memcpy(to.get(), job.image.input.data, job.bytes());
  return job.rate(median([&] {
    return secondsOf([&] {
      for (int step = 0; step < job.settings.iterations; step++, std::swap(from, to))
        plainStep(reinterpret_cast<float*>(from.get()), reinterpret_cast<float*>(to.get()), side,
                  0.125F);
    });
  }));
}

void printRow(Job job, double plain, const char* note = "") {
  const Context context = makeContext();
  job.check(job.run(context.get()).get());
  const double rate = job.rate(median([&] { return job.hostToHost(context.get()); }));
  std::printf("| %s%s | %.2f | %.2f | %.2f | %s |\n", job.name().c_str(), note, rate, plain,
              rate / plain, job.report.device);
}

} // namespace

void printCpu() {
  std::puts("| CPU | Gvoxel-steps/s | Plain loop | x plain loop | Device |\n|---|---|---|---|---|");
  const double large = plainRate(512), small = plainRate(256);
  printRow(cube(512), large);
  Job zeros = cube(512);
  zeros.makeMostlyZero();
  printRow(std::move(zeros), large, ", mostly zeros");
  for (const cdiff_model model : {CDIFF_PERONA_MALIK, CDIFF_ITK_GRADIENT, CDIFF_ITK_CURVATURE}) {
    Job job = cube(256);
    job.settings.model = model;
    job.settings.contrast = 0.3;
    job.settings.time_step = 0.0625;
    job.settings.iterations = model == CDIFF_PERONA_MALIK ? 100 : 20;
    printRow(std::move(job), small);
  }
}
