// The GPU's tables.
#include "OnDevice.h"
#include "Tables.h"

#include <cmath>

extern "C" {
#include "backends/cuda/launcher.h"
}

#include <cstdio>
#include <cstring>
#include <stdexcept>

namespace {

// The rate of a device-to-device copy, which no kernel that takes one step a launch can pass.
double roof(const Job& job) {
  void *from = nullptr, *to = nullptr;
  require(cudaMalloc(&from, job.bytes()));
  require(cudaMalloc(&to, job.bytes()));
  require(cudaMemcpy(from, job.image.input.data, job.bytes(), cudaMemcpyDefault));
  const int repeats = 10;
  const double seconds = median([&] {
    return secondsOf([&] {
      for (int i = 0; i < repeats; i++)
        require(cudaMemcpyAsync(to, from, job.bytes(), cudaMemcpyDeviceToDevice));
      require(cudaDeviceSynchronize());
    });
  });
  require(cudaFree(from));
  require(cudaFree(to));
  return repeats * job.samples() / seconds / 1e9;
}

Job cube(int64_t side, cdiff_type type = CDIFF_FLOAT32) {
  return {{side, side, side}, type, CDIFF_BACKEND_CUDA};
}

void printKernel(Job job, const std::function<void(Job&)>& adjust = {}) {
  if (adjust)
    adjust(job);
  const double rate = job.rate(OnDevice(job).stepSeconds()), ceiling = roof(job);
  std::printf("| %s | %.0f | %.0f | %.2f |\n", job.name().c_str(), rate, ceiling, rate / ceiling);
}

double checkedHostToHost(Job& job) {
  const Context context = makeContext();
  job.check(job.run(context.get()).get());
  return median([&] { return job.hostToHost(context.get()); });
}

} // namespace

void printKernels() {
  std::puts("| Kernel | Gvoxel-steps/s | Roof | x roof |\n|---|---|---|---|");
  printKernel(cube(512));
  printKernel(cube(1024));
  printKernel({{501, 487, 301}, CDIFF_FLOAT32, CDIFF_BACKEND_CUDA});
  printKernel(cube(512, CDIFF_FLOAT64));
  for (const cdiff_type type : realTypes)
    printKernel({{16384, 16384, 1}, type, CDIFF_BACKEND_CUDA});
  printKernel(cube(512), &Job::addMask);
  printKernel(cube(512), &Job::addDiffusivity);
  printKernel(cube(512), &Job::addHeat);
  printKernel(cube(512), [](Job& job) {
    job.settings.model = CDIFF_PERONA_MALIK;
    job.settings.contrast = 0.3;
  });
  for (const cdiff_model model : {CDIFF_ITK_GRADIENT, CDIFF_ITK_CURVATURE})
    printKernel(cube(512), [=](Job& job) {
      job.settings.model = model;
      job.settings.time_step = 0.0625;
      job.settings.iterations = model == CDIFF_ITK_GRADIENT ? 100 : 3;
    });
}

void printBlurs() {
  std::puts("| 512x512x512 float, device to device | Method | ms |\n|---|---|---|");
  const auto row = [](const Job& job, double seconds) {
    std::printf("| Width %g%s | %s | %.2f |\n", job.settings.gaussian_width,
                job.image.mask.data ? ", mask" : "", job.report.method, seconds * 1e3);
  };
  for (const double width : {1, 2, 4, 5, 10, 20, 50}) {
    Job job = cube(512);
    job.blurBy(width);
    row(job, OnDevice(job).checkedSeconds());
  }
  Job job = cube(512);
  job.addMask();
  job.blurBy(50);
  OnDevice gpu(job);
  Memory results[] = {allocate(job.bytes()), allocate(job.bytes())};
  for (const cdiff_method method : {CDIFF_METHOD_AUTOMATIC, CDIFF_METHOD_STEPS}) {
    job.settings.method = method;
    gpu.hostToHost(results[method].get(), false);
    row(job, gpu.seconds());
  }
  job.settings.precision = CDIFF_PRECISION_DOUBLE; // against which the CPU would take minutes
  gpu.hostToHost(results[1].get(), false);
  job.compare(results[0].get(), results[1].get());
}

void printBlockSizes() {
  std::puts("| Block Size | Steps a launch | Occupancy | Gvoxel-steps/s |\n|---|---|---|---|");
  Job job = cube(512);
  OnDevice gpu(job);
  cudaDeviceProp device{};
  require(cudaGetDeviceProperties(&device, 0));
  for (const int threads : {32, 64, 128, 192, 256, 512, 1024}) {
    job.settings.block_size = threads;
    const double rate = job.rate(gpu.stepSeconds());
    cd_kernel_set needs{};
    needs.real_type = CDIFF_FLOAT32;
    needs.operations[CD_SWEEP] = true;
    cd_device described;
    cd_launcher launcher;
    require(cd_describe_device(0, &described));
    require(cd_prepare_launcher(&launcher, &needs, threads, &described));
    std::printf("| %d | %d | %.0f%% | %.0f |\n", threads, launcher.depth,
                100.0 * launcher.sweeps.resident_blocks[CD_OPEN] * threads /
                    device.multiProcessorCount / device.maxThreadsPerMultiProcessor,
                rate);
  }
}

void printTransfers() {
  std::puts("| 512x512x512 float, host array to fresh host array | ms |\n|---|---|");
  const auto row = [](const char* name, double seconds) {
    std::printf("| %s | %.1f |\n", name, seconds * 1e3);
  };
  Job job = cube(512);
  const auto ring = [&job](cdiff_transfer transfer, int streams) -> Timed {
    return [&job, transfer, streams, context = std::shared_ptr<cdiff_context>(makeContext())] {
      job.settings.transfer = transfer;
      job.settings.streams = streams;
      job.check(job.run(context.get()).get());
      return job.hostToHost(context.get());
    };
  };
  const std::vector<double> rings = medians({ring(CDIFF_PAGEABLE, 0), ring(CDIFF_PINNED, 1),
                                             ring(CDIFF_PINNED, 2), ring(CDIFF_PINNED, 0)});
  row("Pinned ring", rings[3]);
  row("Pinned ring, Streams = 2", rings[2]);
  row("Pinned ring, Streams = 1", rings[1]);
  row("Transfer = Pageable", rings[0]);
  for (const bool registers : {false, true}) {
    OnDevice gpu(job);
    row(registers ? "cudaHostRegister and cudaMemcpy around it"
                  : "Plain cudaMemcpy around a run on device arrays",
        median([&] {
          const Memory output = allocate(job.bytes());
          const double seconds = gpu.hostToHost(output.get(), registers);
          job.check(output.get());
          return seconds;
        }));
  }

  void *pinned = nullptr, *onDevice = nullptr;
  require(cudaHostAlloc(&pinned, job.bytes(), cudaHostAllocDefault));
  require(cudaMalloc(&onDevice, job.bytes()));
  require(cudaMemcpy(onDevice, job.image.input.data, job.bytes(), cudaMemcpyDefault));
  row("For scale: one download into pinned memory", median([&] {
        return secondsOf(
            [&] { require(cudaMemcpy(pinned, onDevice, job.bytes(), cudaMemcpyDefault)); });
      }));
  require(cudaFreeHost(pinned));
  require(cudaFree(onDevice));
}

void printMemoryLimit() {
  std::puts("| 1024x1024x1024 float, host to host | ms | Working memory, MiB | Passes |\n"
            "|---|---|---|---|");
  Job job = cube(1024);
  const Memory unlimited = job.run(makeContext().get());
  for (const uint64_t limit : {0ULL, 1ULL << 30}) {
    job.settings.memory_limit = limit;
    if (std::memcmp(job.run(makeContext().get()).get(), unlimited.get(), job.bytes()) != 0)
      throw std::runtime_error("The memory limit changed the result's bits");
    const double seconds = checkedHostToHost(job);
    std::printf("| %s | %.0f | %d | %d |\n", limit ? "1 GiB limit, the same bits" : "No limit",
                seconds * 1e3, int(job.report.working_bytes >> 20), int(job.report.passes));
  }
}
