#include "backends/cuda/launcher.h"

static cd_medium first_medium(const cd_kernel_set* kernels) {
  return kernels->varying ? CD_VARYING : CD_OPEN;
}

// The block size to use, or 0 if the kernel does not exist or cannot run in the requested one.
static int fit(cd_find_kernel* find, const cd_kernel_set* kernels, int requested,
               const cd_device* device) {
  const cd_kernel kernel = find(kernels->stencil, first_medium(kernels), kernels->planar);
  return kernel.function ? cd_fit_block(&kernel.shape, requested, device->shared_bytes) : 0;
}

static cudaError_t prepare(cd_tiled_kernels* tiled, cd_find_kernel* find,
                           const cd_kernel_set* kernels, int requested, const cd_device* device) {
  tiled->threads = fit(find, kernels, requested, device);
  const cd_medium last = kernels->varying ? CD_VARYING : CD_WALLED;
  for (cd_medium medium = first_medium(kernels); medium <= last; medium++) {
    const cd_kernel kernel = tiled->kernels[medium] =
        find(kernels->stencil, medium, kernels->planar);
    const size_t shared_bytes = (size_t)tiled->threads * kernel.shape.shared_bytes_per_thread;
    int blocks = 0;
    // The limit belongs to the process, so it is always set to the same value: another thread may
    // be launching this kernel in larger blocks.
    if (shared_bytes > 0)
      CD_TRY_CUDA(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       device->shared_bytes));
    CD_TRY_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.function,
                                                              tiled->threads, shared_bytes));
    tiled->resident_blocks[medium] = (int)cd_max(blocks, 1) * device->multiprocessors;
  }
  return cudaSuccess;
}

cudaError_t cd_prepare_launcher(cd_launcher* launcher, const cd_kernel_set* kernels, int block_size,
                                const cd_device* device) {
  const int requested = (int)cd_round_up(block_size, CD_WARP);
  *launcher = (cd_launcher){.real_type = kernels->real_type, .depth = 1};
  if (kernels->operations[CD_SWEEP]) {
    cd_find_kernel* find = CD_FOR_REAL(kernels->real_type, cd_find_march);
    if (fit(find, kernels, requested, device) == 0)
      find = CD_FOR_REAL(kernels->real_type, cd_find_thick_window);
    if (fit(find, kernels, requested, device) == 0)
      find = CD_FOR_REAL(kernels->real_type, cd_find_window);
    CD_TRY_CUDA(prepare(&launcher->sweeps, find, kernels, requested, device));
    launcher->depth = launcher->sweeps.kernels[first_medium(kernels)].shape.steps;
    launcher->threads = launcher->sweeps.threads;
  }
  if (kernels->operations[CD_TERM]) {
    CD_TRY_CUDA(prepare(&launcher->terms, CD_FOR_REAL(kernels->real_type, cd_find_term), kernels,
                        requested, device));
    launcher->threads = launcher->terms.threads;
  }
  if (kernels->operations[CD_CONVOLUTION])
    launcher->threads = CD_CONVOLUTION_THREADS;
  if (kernels->uses_box_kernels)
    launcher->threads = CD_BLOCK_THREADS;
  return cudaSuccess;
}

static void launch_tiled(const cd_tiled_kernels* tiled, const cd_stage* stage, const cd_slab* slab,
                         cudaStream_t stream) {
  const bool open_but_held = slab->medium == CD_OPEN && cd_holds_any(&slab->grid);
  const cd_medium medium = open_but_held ? CD_WALLED : slab->medium;
  const cd_kernel* kernel = &tiled->kernels[medium];
  const cd_launch_config launch =
      cd_configure_launch(&kernel->shape, tiled->threads, tiled->resident_blocks[medium],
                          &slab->grid, slab->last - slab->first);
  kernel->launch(stage, slab, &launch, stream);
}

cudaError_t cd_launch_stage(const cd_launcher* launcher, const cd_stage* stage, const cd_slab* slab,
                            cudaStream_t stream) {
  if (stage->operation == CD_CONVOLUTION)
    CD_FOR_REAL(launcher->real_type, cd_launch_convolution)(&stage->convolution, slab, stream);
  else
    launch_tiled(stage->operation == CD_TERM ? &launcher->terms : &launcher->sweeps, stage, slab,
                 stream);
  return cudaGetLastError();
}
