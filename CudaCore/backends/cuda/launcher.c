#include "backends/cuda/launcher.h"

static cd_kernel find_kernel(const cd_setup* setup, cd_medium medium, bool deep) {
  static cd_find_kernel* const finders[2][2] = {{cd_find_window_f32, cd_find_march_f32},
                                                {cd_find_window_f64, cd_find_march_f64}};
  return finders[setup->real_type == CDIFF_FLOAT64][deep](setup->law, medium, setup->planar);
}

cudaError_t cd_prepare_launcher(cd_launcher* launcher, const cd_setup* setup, int device) {
  int shared_bytes = 0, multiprocessors = 0;
  CD_TRY_CUDA(
      cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  CD_TRY_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  const int requested = (int)cd_round_up(setup->settings->block_size, CD_WARP);
  const cd_medium first = setup->varying ? CD_VARYING : CD_OPEN;
  const cd_medium last = setup->varying ? CD_VARYING : CD_WALLED;

  const cd_kernel deepest = find_kernel(setup, first, true);
  const bool deep = deepest.function && cd_fit_block(&deepest.shape, requested, shared_bytes) > 0;
  const cd_shape shape = find_kernel(setup, first, deep).shape;
  *launcher =
      (cd_launcher){.threads = cd_fit_block(&shape, requested, shared_bytes), .steps = shape.steps};
  for (cd_medium medium = first; medium <= last; medium++) {
    const cd_kernel kernel = launcher->kernels[medium] = find_kernel(setup, medium, deep);
    int blocks = 0;
    // The limit belongs to the process, so it is always set to the same value: another thread may
    // be launching this kernel in larger blocks.
    if (deep)
      CD_TRY_CUDA(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       shared_bytes));
    CD_TRY_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, kernel.function, launcher->threads,
        (size_t)launcher->threads * shape.shared_bytes_per_thread));
    launcher->resident_blocks[medium] = (int)cd_max(blocks, 1) * multiprocessors;
  }
  return cudaSuccess;
}

cudaError_t cd_launch_sweep(const cd_launcher* launcher, const cd_sweep* sweep,
                            cudaStream_t stream) {
  const bool open_but_held = sweep->medium == CD_OPEN && cd_holds_any(&sweep->grid);
  const cd_medium medium = open_but_held ? CD_WALLED : sweep->medium;
  const cd_kernel* kernel = &launcher->kernels[medium];
  const cd_launch launch =
      cd_tile(&kernel->shape, launcher->threads, launcher->resident_blocks[medium], &sweep->grid,
              sweep->last - sweep->first);
  kernel->launch(sweep, &launch, stream);
  return cudaGetLastError();
}
