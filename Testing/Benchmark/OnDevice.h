// A job's arrays in device memory.
#pragma once

#include "Fixture.h"
#include "Job.h"

#include <cuda_runtime_api.h>

// Throws for any error.
void require(cudaError_t error);

class OnDevice {
public:
  explicit OnDevice(Job& original);

  // From the call to its return.
  double seconds();

  // The same with a plain copy of the input before it and of the result after it.
  double hostToHost(char* result, bool registers);

  // The median, after checking the result.
  double checkedSeconds();

  // The median of what the job's steps add to a run of as many, which leaves out the conversions.
  double stepSeconds();

private:
  using Array = std::unique_ptr<void, decltype(&cudaFree)>;
  static Array upload(const void* host, size_t bytes);

  Job& job;
  Context context = makeContext();
  Array input, output, mask, diffusivity;
};
