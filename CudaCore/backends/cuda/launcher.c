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
  cd_find_kernel* const of_conduction = CD_FOR_REAL(kernels->real_type, cd_find_conduction_march);
  if (kernels->steps_conduction && fit(of_conduction, kernels, 0, device) > 0) {
    CD_TRY_CUDA(prepare(&launcher->sweeps, of_conduction, kernels, 0, device));
    launcher->depth = launcher->sweeps.kernels[CD_VARYING].shape.steps;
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
  // A face with a value needs samples beyond it, as a periodic end does.
  cd_grid covered = slab->grid;
  for (int face = 0; face < 6; face++)
    covered.wraps[face / 2] |= stage->faces[face][CD_HAS_VALUE] != 0;
  const cd_launch_config launch =
      cd_configure_launch(&kernel->shape, tiled->threads, tiled->resident_blocks[medium], &covered,
                          slab->last - slab->first);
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

// It writes whole planes, of which the box is a part.
static void march_conduction(const cd_launcher* launcher, const cd_tile_launch* launch,
                             cudaStream_t stream) {
  const cd_tile_args* on = &launch->on;
  const int64_t field = on->field_samples * cd_type_bytes(launcher->real_type);
  char *const fields = on->fields, *const coefficients = fields + on->with * field;
  const cd_slab slab = {on->grid,
                        CD_VARYING,
                        (int)on->box.low[2],
                        (int)on->box.high[2],
                        .from = fields + on->from * field,
                        .resistance = coefficients + CD_HEAT_RESISTANCE * field,
                        .to = fields + on->to * field,
                        .sides = {coefficients + CD_HEAT_INVERSE_CAPACITY * field,
                                  coefficients + CD_HEAT_HEATING_RATE * field}};
  cd_stage sweep = {CD_SWEEP, .steps = on->steps};
  for (int step = 0; step < sweep.steps; step++)
    sweep.step_scales[step] = 1;
  memcpy(sweep.coefficients.weight, launch->numbers.heat.weight, sizeof sweep.coefficients.weight);
  memcpy(sweep.faces, launch->numbers.heat.faces, sizeof sweep.faces);
  launch_tiled(&launcher->sweeps, &sweep, &slab, stream);
}

cudaError_t cd_launch_tile_kernel(const cd_launcher* launcher, const cd_tile_launch* launch,
                                  unsigned long long* found, cudaStream_t stream) {
  if (launch->on.kernel == CD_STEP_CONDUCTION && launcher->depth > 1)
    march_conduction(launcher, launch, stream);
  else
    CD_FOR_REAL(launcher->real_type, cd_launch_tile)(launch, found, stream);
  return cudaGetLastError();
}
