// The library's own runner and kernels, on a CUDA back end whose copies are watched or replaced.
#pragma once

#include "Job.h"

#include <cuda_runtime_api.h>
extern "C" {
#include "backends/backend.h"
}

// Throws for any error.
void require(cudaError_t error);

enum class Copies { Ring, Plain, Registered };

class Instrumented {
public:
  explicit Instrumented(Copies chosen = Copies::Ring);
  ~Instrumented();
  Instrumented(const Instrumented&) = delete;
  Instrumented& operator=(const Instrumented&) = delete;

  // With overlap off, so that computing lies between the last upload and the first download.
  void run(Job& job, char* output);

  // The median, after checking the result.
  double kernelSeconds(Job& job);

private:
  void copyPlainly(const cd_move* moves, int count, bool up) const;
  static cdiff_status move(cd_backend* self, const cd_traffic* traffic, cd_findings* findings);

  static inline Instrumented* current = nullptr;
  Copies copies;
  cd_backend* backend = cd_create_cuda_backend();
  const cd_backend_operations* real = backend->operations;
  cd_backend_operations operations{};
  double computeStart = 0, computeEnd = 0;
};
