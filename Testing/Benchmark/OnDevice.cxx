#include "OnDevice.h"

#include <stdexcept>

void require(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(error));
}

OnDevice::Array OnDevice::upload(const void* host, size_t bytes) {
  void* memory = nullptr;
  if (host) {
    require(cudaMalloc(&memory, bytes));
    require(cudaMemcpy(memory, host, bytes, cudaMemcpyDefault));
  }
  return {memory, cudaFree};
}

OnDevice::OnDevice(Job& original)
    : job(original), input(upload(job.image.input.data, job.bytes())),
      output(upload(job.image.input.data, job.bytes())),
      mask(upload(job.image.mask.data, size_t(job.samples()))),
      diffusivity(upload(job.image.diffusivity.data, size_t(job.samples()) * sizeof(float))) {}

double OnDevice::seconds() {
  cdiff_image image = job.image;
  image.memory = CDIFF_DEVICE_MEMORY;
  image.input.data = input.get();
  image.output = output.get();
  image.mask.data = mask.get();
  for (cdiff_array* each : {&image.diffusivity, &image.capacity, &image.source})
    each->data = each->data ? diffusivity.get() : nullptr;
  return secondsOf([&] {
    if (cdiff_run(context.get(), &job.settings, &image, &job.report) != CDIFF_OK)
      throw std::runtime_error(cdiff_message(context.get()));
  });
}

double OnDevice::hostToHost(char* result, bool registers) {
  const auto copy = [&](void* to, const void* from, const void* host) {
    if (registers)
      require(cudaHostRegister(const_cast<void*>(host), job.bytes(), cudaHostRegisterDefault));
    require(cudaMemcpy(to, from, job.bytes(), cudaMemcpyDefault));
    if (registers)
      require(cudaHostUnregister(const_cast<void*>(host)));
  };
  return secondsOf([&] {
    copy(input.get(), job.image.input.data, job.image.input.data);
    seconds();
    copy(result, output.get(), result);
  });
}

double OnDevice::checkedSeconds() {
  const Memory result = allocate(job.bytes());
  hostToHost(result.get(), false);
  job.check(result.get());
  return median([&] { return seconds(); });
}

double OnDevice::stepSeconds() {
  const double once = checkedSeconds();
  job.settings.iterations *= 2;
  const double twice = median([&] { return seconds(); });
  job.settings.iterations /= 2;
  return twice - once;
}
