#include "platform/quota.h"

#include <math.h>
#include <omp.h>
#include <windows.h>

// The limits of a job object are not read.
void cd_read_allowances(const char* root, cd_allowance allowances[CD_ALLOWANCES]) {
  (void)root;
  for (int i = 0; i < CD_ALLOWANCES; i++)
    allowances[i] = (cd_allowance){INFINITY, 0};
  allowances[CD_MACHINE_CORES].amount = omp_get_num_procs();
  MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
  if (GlobalMemoryStatusEx(&memory))
    allowances[CD_MACHINE_BYTES].amount = (double)memory.ullAvailPhys;
}
