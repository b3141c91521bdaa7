// The GPU's tables. They run the library's own runner and kernels, on a CUDA back end whose copies
// are watched or replaced.
#include "Fixture.h"
#include "Job.h"
#include "Tables.h"

#include <cuda_runtime_api.h>
extern "C" {
#include "cuda/launcher.h"
#include "run.h"
#include "team.h"
}

#include <cstdio>
#include <cstring>
#include <omp.h>
#include <stdexcept>

namespace {

void require(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(error));
}

enum class Copies { Ring, Plain, Registered };

class Instrumented {
public:
  explicit Instrumented(Copies chosen = Copies::Ring) : copies(chosen) {
    operations = *real;
    operations.move = move;
    backend->operations = &operations;
  }
  ~Instrumented() {
    real->release(backend);
    std::free(backend);
  }
  Instrumented(const Instrumented&) = delete;
  Instrumented& operator=(const Instrumented&) = delete;

  // With overlap off, so that computing lies between the last upload and the first download.
  void run(Job& job, char* output) {
    current = this;
    computeEnd = 0;
    job.image.output = output;
    job.settings.streams = 1;
    const cdiff_team alone = cd_lone_team();
    cd_message message{};
    cd_problem problem;
    cd_schedule schedule;
    cd_kept_input kept{};
    const cd_job work{&job.settings, &problem, &schedule, &job.report, &message};
    const bool failed = cd_pose_problem(&problem, &job.settings, &job.image, 1, &alone, &message) ||
                        cd_make_schedule(&schedule, &problem, &job.settings, &message) ||
                        cd_run_job(&work, backend, &kept);
    cd_release_problem(&problem);
    if (failed)
      throw std::runtime_error(message.text);
  }

  double kernelSeconds(Job& job) {
    const Memory output = allocate(job.bytes());
    run(job, output.get());
    job.check(output.get());
    return median([&] {
      run(job, output.get());
      return computeEnd - computeStart;
    });
  }

private:
  // The moves of a dense float image follow each other, so one copy does for all.
  void copyPlainly(const cd_move* moves, int count, bool up) const {
    if (count == 0)
      return;
    const cd_view* view = moves->view;
    const int64_t first = cd_box_index(&view->box, 0, moves->box.low[1], moves->box.low[2]);
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
      bytes += cd_box_samples(&moves[i].box) * sizeof(float);
    void* const array = up ? const_cast<void*>(view->image->input.data) : view->image->output;
    float* const host = static_cast<float*>(array) + first;
    if (copies == Copies::Registered)
      require(cudaHostRegister(host, bytes, cudaHostRegisterDefault));
    require(cudaMemcpy(up ? moves->field.data : host, up ? host : moves->field.data, bytes,
                       cudaMemcpyDefault));
    if (copies == Copies::Registered)
      require(cudaHostUnregister(host));
  }

  static cdiff_status move(cd_backend* self, const cd_traffic* traffic, cd_findings* findings) {
    if (traffic->download_count > 0 && current->computeEnd == 0)
      current->computeEnd = omp_get_wtime();
    if (current->copies == Copies::Ring) {
      CD_TRY(current->real->move(self, traffic, findings));
    } else {
      current->copyPlainly(traffic->uploads, traffic->upload_count, true);
      current->copyPlainly(traffic->downloads, traffic->download_count, false);
    }
    if (traffic->upload_count > 0) {
      require(cudaDeviceSynchronize());
      current->computeStart = omp_get_wtime();
    }
    return CDIFF_OK;
  }

  static inline Instrumented* current = nullptr;
  Copies copies;
  cd_backend* backend = cd_create_cuda_backend();
  const cd_backend_operations* real = backend->operations;
  cd_backend_operations operations{};
  double computeStart = 0, computeEnd = 0;
};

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
  const double rate = job.rate(Instrumented().kernelSeconds(job)), ceiling = roof(job);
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

void printBlockSizes() {
  std::puts("| Block Size | Steps a launch | Occupancy | Gvoxel-steps/s |\n|---|---|---|---|");
  Job job = cube(512);
  Instrumented gpu;
  cudaDeviceProp device{};
  require(cudaGetDeviceProperties(&device, 0));
  for (const int threads : {32, 64, 128, 192, 256, 512, 1024}) {
    job.settings.block_size = threads;
    const double rate = job.rate(gpu.kernelSeconds(job));
    cd_setup setup{};
    setup.settings = &job.settings;
    setup.real_type = CDIFF_FLOAT32;
    cd_launcher launcher;
    require(cd_prepare_launcher(&launcher, &setup, 0));
    std::printf("| %d | %d | %.0f%% | %.0f |\n", threads, launcher.steps,
                100.0 * launcher.resident_blocks[CD_OPEN] * threads / device.multiProcessorCount /
                    device.maxThreadsPerMultiProcessor,
                rate);
  }
}

void printTransfers() {
  std::puts("| 512x512x512 float, host array to fresh host array | ms |\n|---|---|");
  const auto row = [](const char* name, double seconds) {
    std::printf("| %s | %.1f |\n", name, seconds * 1e3);
  };
  Job job = cube(512);
  row("Pinned ring", checkedHostToHost(job));
  for (const int streams : {2, 1}) {
    job.settings.streams = streams;
    row(streams == 1 ? "Pinned ring, Streams = 1" : "Pinned ring, Streams = 2",
        checkedHostToHost(job));
  }
  job.settings.streams = 0;
  job.settings.transfer = CDIFF_PAGEABLE;
  row("Transfer = Pageable", checkedHostToHost(job));
  job.settings.transfer = CDIFF_PINNED;
  for (const Copies copies : {Copies::Plain, Copies::Registered}) {
    Instrumented gpu(copies);
    row(copies == Copies::Plain ? "Plain cudaMemcpy around the same kernel"
                                : "cudaHostRegister and cudaMemcpy around it",
        median([&] {
          const Memory output = allocate(job.bytes());
          const double seconds = secondsOf([&] { gpu.run(job, output.get()); });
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
