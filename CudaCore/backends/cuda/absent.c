// The CUDA back end of a build without CUDA.
#include "backends/backend.h"

#include <stdlib.h>

static cdiff_status begin(cd_backend* self, const cd_setup* setup, cd_traits* traits,
                          cdiff_report* report) {
  (void)self, (void)traits, (void)report;
  return cd_fail(setup->message, CDIFF_NO_DEVICE,
                 "There is no usable CUDA GPU: this build has no CUDA. Set Backend to Automatic or "
                 "CPU, or rebuild with the CUDA Toolkit.");
}

static void end(cd_backend* self, bool succeeded, bool keeps_memory) {
  (void)self, (void)succeeded, (void)keeps_memory;
}

static void release(cd_backend* self) {
  (void)self;
}

cd_backend* cd_create_cuda_backend(void) {
  static const cd_backend_operations operations = {.begin = begin, .end = end, .release = release};
  cd_backend* self = malloc(sizeof *self);
  if (self)
    self->operations = &operations;
  return self;
}

double cd_gpu_identity(const cd_execution_settings* settings, int node_rank) {
  (void)settings, (void)node_rank;
  return 0;
}

double cd_gpu_speed(const cd_execution_settings* settings, int node_rank, cdiff_type real_type) {
  (void)settings, (void)node_rank, (void)real_type;
  return 0;
}

void cd_wait_for_gpus(void) {}

bool cd_is_gpu_started(void) {
  return false;
}

bool cd_set_pinned(const cd_backend* cuda, void* memory, size_t bytes) {
  (void)cuda, (void)memory, (void)bytes;
  return false;
}
