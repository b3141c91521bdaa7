#include "platform/quota.h"

#include <math.h>
#include <omp.h>
#include <windows.h>

// The limits of a job object are not read.
void cd_read_quotas(const char* root, cd_quota quotas[CD_QUOTAS]) {
  (void)root;
  for (int i = 0; i < CD_QUOTAS; i++)
    quotas[i] = (cd_quota){INFINITY, 0};
  quotas[CD_MACHINE_CORES].amount = omp_get_num_procs();
  MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
  if (GlobalMemoryStatusEx(&memory))
    quotas[CD_MACHINE_BYTES].amount = (double)memory.ullAvailPhys;
}
