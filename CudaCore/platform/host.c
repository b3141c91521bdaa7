#include "platform/host.h"

#include "platform/numbers.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int64_t cd_host_available_bytes(void) {
  // The count of free pages leaves out the file cache, which fills a machine that has read a scan.
  static const char key[] = "MemAvailable:";
  int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  FILE* file = fopen("/proc/meminfo", "r");
  if (!file)
    return bytes;
  char line[128];
  while (fgets(line, sizeof line, file))
    if (strncmp(line, key, strlen(key)) == 0)
      bytes = strtoll(line + strlen(key), NULL, 10) * 1024;
  fclose(file);
  return bytes;
}

double cd_host_identity(void) {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  uint64_t hash = 14695981039346656037U; // FNV-1a
  for (const char* letter = name; *letter; letter++)
    hash = (hash ^ (unsigned char)*letter) * 1099511628211U;
  return (double)((hash ^ hash >> 32) & UINT32_MAX);
}

int cd_host_threads(int processes_on_machine) {
  if (getenv("OMP_NUM_THREADS"))
    return omp_get_max_threads();
  return (int)cd_clamp(sysconf(_SC_NPROCESSORS_ONLN) / processes_on_machine, 1,
                       omp_get_max_threads());
}

void cd_advise_huge_pages(void* memory, size_t bytes) {
  const size_t huge_page = 2 * CD_MIB, lead = -(uintptr_t)memory % huge_page;
  if (bytes >= lead + huge_page)
    madvise((char*)memory + lead, (bytes - lead) / huge_page * huge_page, MADV_HUGEPAGE);
}

void* cd_host_allocate(size_t bytes) {
  const int64_t cache_line = 64;
  void* memory = aligned_alloc(cache_line, cd_round_up((int64_t)bytes + 1, cache_line));
  if (memory)
    cd_advise_huge_pages(memory, bytes);
  return memory;
}
