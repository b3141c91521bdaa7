// The CPU back end. Its work is done when a call returns, and it keeps nothing between runs.
#include "backends/backend.h"
#include "backends/cpu/kernels.h"
#include "models/table.h"
#include "platform/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct cpu_backend {
  cd_backend base;
  cd_setup setup;
  void* memory;
  char* scratch;
} cpu_backend;

// Steps a launch. More save trips to memory, and spend more on halos. A plane has halos on one axis
// alone, and the linear model in float is the one that waits most on memory.
enum { PLANAR_STEPS = 8, LINEAR_FLOAT_STEPS = 6, VOLUME_STEPS = 3 };

static const double move_cost = 8; // linear steps; a rough figure, which only ranks plans
// A cancel waits for a batch. The first ones fault their memory in, and take four times as long: at
// twice this size, up to a second on a Zen 3 core.
static const double batch_bytes_a_thread = 3.2e8;

static int steps_per_launch(const cd_setup* setup) {
  if (!cd_is_face_law(setup->law))
    return 1;
  if (setup->planar)
    return PLANAR_STEPS;
  const bool is_light =
      setup->law == CD_LINEAR && !setup->varying && setup->real_type == CDIFF_FLOAT32;
  return is_light ? LINEAR_FLOAT_STEPS : VOLUME_STEPS;
}

static cdiff_status begin(cd_backend* base, const cd_setup* setup, cd_traits* traits,
                          cdiff_report* report) {
  static const char* const isa_names[] = {"", ", AVX2", ", AVX-512"};
  ((cpu_backend*)base)->setup = *setup;
  *traits = (cd_traits){.free_bytes = cd_host_available_bytes() / 2 / setup->node_ranks,
                        .steps_per_launch = steps_per_launch(setup),
                        .streams = 1,
                        .slab_bytes = 64 * CD_MIB,
                        .move_cost = move_cost,
                        .batch_work = batch_bytes_a_thread * setup->threads /
                                      (double)cd_type_bytes(setup->real_type),
                        .is_host = true};
  snprintf(report->device, sizeof report->device, "CPU (%d thread%s%s)", setup->threads,
           setup->threads == 1 ? "" : "s", isa_names[cd_best_isa()]);
  report->backend = CDIFF_BACKEND_CPU;
  report->block_size = 0;
  return CDIFF_OK;
}

static cdiff_status reserve(cd_backend* base, int64_t bytes, int64_t constant_bytes, void** memory,
                            bool* intact) {
  (void)constant_bytes;
  cpu_backend* self = (cpu_backend*)base;
  const size_t scratch_bytes = self->setup.threads * CD_SCRATCH_BYTES;
  *intact = false;
  *memory = self->memory = cd_host_allocate(bytes);
  self->scratch = cd_host_allocate(scratch_bytes);
  if (!self->memory || !self->scratch)
    return cd_fail_host_memory(self->setup.message, "the working copies of the image");
  memset(self->scratch, 0, scratch_bytes); // loops run over the gaps between a tile's rows
  return CDIFF_OK;
}

static cdiff_status move(cd_backend* base, const cd_traffic* traffic, cd_findings* findings) {
  const cd_setup* setup = &((cpu_backend*)base)->setup;
  cd_move_directly(cd_staging_for(setup->real_type), traffic, setup->threads, findings);
  return CDIFF_OK;
}

static cdiff_status sweep(cd_backend* base, const cd_sweep* work) {
  static cd_cpu_sweep* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_sweep)};
  const cpu_backend* self = (cpu_backend*)base;
  variants[cd_best_variant(self->setup.real_type)](self->setup.law, work, self->setup.threads,
                                                   self->scratch);
  return CDIFF_OK;
}

static cdiff_status survey(cd_backend* base, const cd_survey* work, double sums[2]) {
  static cd_cpu_survey* const variants[] = {CD_VARIANTS(CD_ADDRESS_OF, cd_cpu_survey)};
  const cpu_backend* self = (cpu_backend*)base;
  variants[cd_best_variant(self->setup.real_type)](work, self->setup.threads, self->scratch, sums);
  return CDIFF_OK;
}

static cdiff_status already_done(cd_backend* base, int number) {
  (void)base, (void)number;
  return CDIFF_OK;
}

static void end(cd_backend* base, bool succeeded) {
  (void)succeeded;
  cpu_backend* self = (cpu_backend*)base;
  free(self->memory);
  free(self->scratch);
  self->memory = self->scratch = NULL;
}

cd_backend* cd_create_cpu_backend(void) {
  static const cd_backend_operations operations = {.begin = begin,
                                                   .reserve = reserve,
                                                   .move = move,
                                                   .sweep = sweep,
                                                   .survey = survey,
                                                   .mark = already_done,
                                                   .wait = already_done,
                                                   .end = end};
  cpu_backend* self = calloc(1, sizeof *self);
  if (self)
    self->base.operations = &operations;
  return (cd_backend*)self;
}
