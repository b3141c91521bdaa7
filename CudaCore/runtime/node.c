#include "runtime/node.h"

#include "platform/process.h"
#include "runtime/comm.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

// A rank's equal part of what the ranks that draw on the same amount leave of it.
static double share_of(const cd_tenant* tenants, int ranks, const cd_tenant* self, int which) {
  const cd_allowance* allowance = &self->allowances[which];
  double sharers = 0, outputs = 0;
  for (const cd_tenant* other = tenants; other < tenants + ranks; other++)
    if (other->machine == self->machine && other->allowances[which].holder == allowance->holder) {
      sharers++;
      outputs += other->output_bytes;
    }
  // Outputs may have been touched already, and so be counted twice.
  const double least_part = 0.125;
  const double taken = which >= CD_MACHINE_BYTES ? outputs : 0;
  return fmax(allowance->amount - taken, least_part * allowance->amount) / sharers;
}

cd_node cd_share_node(const cd_tenant* tenants, int ranks, int rank, int threads) {
  const cd_tenant* self = &tenants[rank];
  cd_node node = {0};
  for (const cd_tenant* other = tenants; other < tenants + ranks; other++)
    if (other->machine == self->machine) {
      node.ranks++;
      node.rank += other < self;
      node.gpu_sharers += other->gpu == self->gpu;
    }
  double cores = omp_get_max_threads(), bytes = 0x1p62;
  for (int which = 0; which < CD_ALLOWANCES; which++) {
    double* least = which >= CD_MACHINE_BYTES ? &bytes : &cores;
    *least = fmin(*least, share_of(tenants, ranks, self, which));
  }
  node.threads = threads > 0 ? threads : (int)fmax(1, cores);
  node.free_bytes = (int64_t)bytes;
  return node;
}

// Reading them takes longer than diffusing a small image.
static const cd_allowance* refresh(cd_machine* machine) {
  const double lasting_seconds = 0.02, now = omp_get_wtime();
  if (now >= machine->fresh_until) {
    cd_read_allowances("", machine->allowances);
    machine->fresh_until = now + lasting_seconds;
  }
  return machine->allowances;
}

cdiff_status cd_find_node(cd_node* node, cd_machine* machine, const cdiff_settings* settings,
                          const cdiff_team* team, double output_bytes, cd_message* message) {
  cd_table table;
  const cdiff_status status = cd_start_table(&table, team, 1, sizeof(cd_tenant), message);
  cd_tenant* const tenants = table.rows;
  if (status == CDIFF_OK) {
    cd_tenant self = {.machine = cd_machine_identity(), .output_bytes = output_bytes};
    memcpy(self.allowances, refresh(machine), sizeof self.allowances);
    tenants[team->rank] = self;
    cd_complete_table(&table, team, sizeof self);
    const int threads = settings->threads == 0 && getenv("OMP_NUM_THREADS") ? omp_get_max_threads()
                                                                            : settings->threads;
    *node = cd_share_node(tenants, team->ranks, team->rank, threads);

    // A rank's first GPU depends on its place on the machine, so it takes a second round.
    if (settings->backend != CDIFF_BACKEND_CPU && cd_team_max(team, node->ranks) > 1) {
      memset(tenants, 0, team->ranks * sizeof self);
      self.gpu = cd_gpu_identity(settings, node->rank);
      tenants[team->rank] = self;
      cd_complete_table(&table, team, sizeof self);
      *node = cd_share_node(tenants, team->ranks, team->rank, threads);
    }
  }
  free(tenants);
  return status;
}
