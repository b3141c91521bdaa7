// Transfer = Unified: working memory is managed, the host converts straight into it, and prefetches
// carry it across in both directions.
#pragma once

#include "backends/cuda/device.h"

// The first `constant_bytes` are only read by kernels.
cudaError_t cd_unified_advise(char* memory, size_t bytes, size_t constant_bytes, int device);

cudaError_t cd_unified_copy(int device, int threads, const cd_copy_batch* batch,
                            cudaStream_t stream);
