#include "runtime/node.h"

#include "platform/process.h"
#include "runtime/comm.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

// A rank's equal share of a quota, among the ranks that draw on it, after all their outputs.
static double share_of(const cd_rank_resources* resources, int ranks, const cd_rank_resources* self,
                       int which) {
  const cd_quota* quota = &self->quotas[which];
  double sharers = 0, outputs = 0;
  for (const cd_rank_resources* other = resources; other < resources + ranks; other++)
    if (other->machine == self->machine && other->quotas[which].holder == quota->holder) {
      sharers++;
      outputs += other->output_bytes;
    }
  // Outputs may have been touched already, and so be counted twice.
  const double least_part = 0.125;
  const double taken = which >= CD_MACHINE_BYTES ? outputs : 0;
  return fmax(quota->amount - taken, least_part * quota->amount) / sharers;
}

cd_node cd_share_node(const cd_rank_resources* resources, int ranks, int rank, int threads) {
  const cd_rank_resources* self = &resources[rank];
  cd_node node = {0};
  for (const cd_rank_resources* other = resources; other < resources + ranks; other++)
    if (other->machine == self->machine) {
      node.ranks++;
      node.rank += other < self;
      node.gpu_sharers += other->gpu == self->gpu;
    }
  double cores = omp_get_max_threads(), bytes = 0x1p62;
  for (int which = 0; which < CD_QUOTAS; which++) {
    double* least = which >= CD_MACHINE_BYTES ? &bytes : &cores;
    *least = fmin(*least, share_of(resources, ranks, self, which));
  }
  node.threads = threads > 0 ? threads : (int)fmax(1, cores);
  node.free_bytes = (int64_t)bytes;
  return node;
}

// Rereads the quotas unless they are fresh, since that takes longer than diffusing a small image.
static const cd_quota* refresh(cd_machine* machine) {
  const double lasting_seconds = 0.02, now = omp_get_wtime();
  if (now >= machine->fresh_until) {
    cd_read_quotas("", machine->quotas);
    machine->fresh_until = now + lasting_seconds;
  }
  return machine->quotas;
}

cdiff_status cd_find_node(cd_node* node, cd_machine* machine, const cd_execution_settings* settings,
                          const cdiff_team* comm, double output_bytes, cd_message* message) {
  cd_table table;
  const cdiff_status status = cd_start_table(&table, comm, 1, sizeof(cd_rank_resources), message);
  cd_rank_resources* const resources = table.rows;
  if (status == CDIFF_OK) {
    cd_rank_resources self = {.machine = cd_machine_identity(), .output_bytes = output_bytes};
    memcpy(self.quotas, refresh(machine), sizeof self.quotas);
    resources[comm->rank] = self;
    cd_complete_table(&table, comm, sizeof self);
    const int threads = settings->threads == 0 && getenv("OMP_NUM_THREADS") ? omp_get_max_threads()
                                                                            : settings->threads;
    *node = cd_share_node(resources, comm->ranks, comm->rank, threads);

    // A rank's first GPU depends on its place on the machine, so it takes a second round.
    if (settings->backend != CDIFF_BACKEND_CPU && cd_allreduce_max(comm, node->ranks) > 1) {
      memset(resources, 0, comm->ranks * sizeof self);
      self.gpu = cd_gpu_identity(settings, node->rank);
      resources[comm->rank] = self;
      cd_complete_table(&table, comm, sizeof self);
      *node = cd_share_node(resources, comm->ranks, comm->rank, threads);
    }
  }
  free(resources);
  return status;
}
