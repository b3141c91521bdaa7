// The CPU back end. Its work is done when a call returns, and between runs it keeps only its
// threads' scratch memory, unless it is told otherwise.
#include "backends/backend.h"
#include "backends/cpu/kernels.h"
#include "platform/list.h"
#include "platform/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct cpu_backend {
  cd_backend base;
  cd_message* message;
  int threads;
  cd_kernel_set kernels;
  CD_LIST(void*) blocks; // of working memory; that of `reserve` is the first
  char* scratch;
  int scratch_threads;
  double found[CD_MAXIMA];
} cpu_backend;

// Steps in a sweep. More of them save trips to memory, and spend more on halos. A 2D image has
// halos on one axis alone, and the linear model in float waits most on memory.
enum { PLANAR_STEPS = 8, LINEAR_FLOAT_STEPS = 6, VOLUME_STEPS = 3 };

static const double transfer_cost = 8; // linear steps; a rough figure, which only ranks plans
// A cancel waits for a batch. The first ones fault their memory in, and take four times as long: at
// twice this size, up to a second on a Zen 3 core.
static const double batch_bytes_a_thread = 3.2e8;

static int depth_for(const cd_kernel_set* kernels) {
  if (!cd_is_face_stencil(kernels->stencil) || kernels->steps_conduction)
    return 1;
  if (kernels->planar)
    return PLANAR_STEPS;
  const bool is_light =
      kernels->stencil == CD_LINEAR && !kernels->varying && kernels->real_type == CDIFF_FLOAT32;
  return is_light ? LINEAR_FLOAT_STEPS : VOLUME_STEPS;
}

static cdiff_status begin(cd_backend* base, const cd_setup* setup, cd_traits* traits,
                          cdiff_report* report) {
  static const char* const isa_names[] = {"", ", AVX2", ", AVX-512"};
  cpu_backend* self = (cpu_backend*)base;
  self->message = setup->message;
  self->threads = setup->node->threads;
  *traits = (cd_traits){.free_bytes = setup->node->free_bytes / 2,
                        .streams = 1,
                        .slab_bytes = 64 * CD_MIB,
                        .transfer_cost = transfer_cost,
                        .is_host = true,
                        .has_kept_memory = self->blocks.count > 0};
  snprintf(report->device, sizeof report->device, "CPU (%d thread%s%s)", self->threads,
           self->threads == 1 ? "" : "s", isa_names[cd_best_isa()]);
  report->backend = CDIFF_BACKEND_CPU;
  report->block_size = 0;
  return CDIFF_OK;
}

static cdiff_status load(cd_backend* base, const cd_kernel_set* kernels, cd_traits* traits,
                         cdiff_report* report) {
  (void)report;
  cpu_backend* self = (cpu_backend*)base;
  self->kernels = *kernels;
  memset(self->found, 0, sizeof self->found);
  traits->depth = depth_for(kernels);
  traits->batch_work =
      batch_bytes_a_thread * self->threads / (double)cd_type_bytes(kernels->real_type);
  return CDIFF_OK;
}

static void release_blocks(cpu_backend* self, int first) {
  while (self->blocks.count > first)
    cd_host_free(self->blocks.items[--self->blocks.count]);
  if (first == 0) {
    free(self->blocks.items);
    memset(&self->blocks, 0, sizeof self->blocks);
  }
}

static void release(cd_backend* base) {
  cpu_backend* self = (cpu_backend*)base;
  release_blocks(self, 0);
  cd_host_free(self->scratch);
  self->scratch = NULL;
  self->scratch_threads = 0;
}

static cdiff_status reserve_more(cd_backend* base, int number, int64_t bytes, void** memory) {
  cpu_backend* self = (cpu_backend*)base;
  release_blocks(self, number + 1);
  *memory = CD_APPEND(&self->blocks, NULL) ? cd_host_allocate(bytes) : NULL;
  if (!*memory)
    return cd_fail_host_memory(self->message, "the working copies of the image");
  self->blocks.items[self->blocks.count - 1] = *memory;
  return CDIFF_OK;
}

static cdiff_status reserve(cd_backend* base, int64_t bytes, int64_t constant_bytes,
                            void** memory) {
  (void)constant_bytes;
  cpu_backend* self = (cpu_backend*)base;
  if (self->scratch_threads != self->threads) {
    release(base);
    self->scratch = cd_host_allocate(self->threads * CD_SCRATCH_BYTES);
    if (!self->scratch)
      return cd_fail_host_memory(self->message, "the threads' scratch memory");
    memset(self->scratch, 0, self->threads * CD_SCRATCH_BYTES); // loops run over gaps between rows
    self->scratch_threads = self->threads;
  }
  return reserve_more(base, -1, bytes, memory);
}

static cdiff_status scan(cd_backend* base, const cd_view* input, cd_box box, cd_extrema* into) {
  cd_scan_on_host(input, box, ((cpu_backend*)base)->threads, into);
  return CDIFF_OK;
}

static cdiff_status copy_batch(cd_backend* base, const cd_copy_batch* batch) {
  cd_copy_on_host(batch, ((cpu_backend*)base)->threads);
  return CDIFF_OK;
}

static cdiff_status finish(cd_backend* base) {
  (void)base;
  return CDIFF_OK;
}

static cdiff_status compute(cd_backend* base, const cd_stage* stage, const cd_slab* slab) {
  const cpu_backend* self = (cpu_backend*)base;
  cd_find_cpu_stage(stage->operation, self->kernels.real_type)(self->kernels.stencil, stage, slab,
                                                               self->threads, self->scratch);
  return CDIFF_OK;
}

static cdiff_status sum(cd_backend* base, const cd_sum_launch* request, double sums[2]) {
  const cpu_backend* self = (cpu_backend*)base;
  CD_BEST_VARIANT(cd_cpu_sum, self->kernels.real_type)(request, self->threads, self->scratch, sums);
  return CDIFF_OK;
}

static cdiff_status launch_on_tile(cd_backend* base, const cd_tile_launch* params) {
  cpu_backend* self = (cpu_backend*)base;
  CD_BEST_VARIANT(cd_cpu_tile_launch, self->kernels.real_type)(params, self->threads, self->found);
  return CDIFF_OK;
}

static cdiff_status collect(cd_backend* base, double found[CD_MAXIMA]) {
  cpu_backend* self = (cpu_backend*)base;
  for (int i = 0; i < CD_MAXIMA; i++)
    found[i] = fmax(found[i], self->found[i]);
  memset(self->found, 0, sizeof self->found);
  return CDIFF_OK;
}

static cdiff_status launch_on_level(cd_backend* base, const cd_level_launch* params,
                                    cd_reduction* reduction) {
  const cpu_backend* self = (cpu_backend*)base;
  CD_BEST_VARIANT(cd_cpu_level_launch, self->kernels.real_type)(params, self->threads, reduction);
  return CDIFF_OK;
}

static cdiff_status already_done(cd_backend* base, int number) {
  (void)base, (void)number;
  return CDIFF_OK;
}

static void end(cd_backend* base, bool succeeded, bool keeps_memory) {
  (void)succeeded;
  if (!keeps_memory)
    release_blocks((cpu_backend*)base, 0);
}

cd_backend* cd_create_cpu_backend(void) {
  static const cd_backend_operations operations = {.begin = begin,
                                                   .load = load,
                                                   .reserve = reserve,
                                                   .reserve_more = reserve_more,
                                                   .scan = scan,
                                                   .copy = copy_batch,
                                                   .finish = finish,
                                                   .compute = compute,
                                                   .sum = sum,
                                                   .launch_on_tile = launch_on_tile,
                                                   .collect = collect,
                                                   .launch_on_level = launch_on_level,
                                                   .mark = already_done,
                                                   .wait = already_done,
                                                   .end = end,
                                                   .release = release};
  cpu_backend* self = calloc(1, sizeof *self);
  if (self)
    self->base.operations = &operations;
  return (cd_backend*)self;
}
