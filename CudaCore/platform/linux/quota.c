#include "platform/quota.h"

#include "platform/numbers.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATH_BYTES = 4096 };

static FILE* open_in(const char* folder, const char* name) {
  char path[PATH_BYTES + 64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return fopen(path, "re");
}

// The number in a column of the first line that starts with the key, counted from the key's end.
// NaN if the file, the line or the number is missing; a limit of "max" is one such.
static double read_number(const char* folder, const char* name, const char* key, int column) {
  FILE* file = open_in(folder, name);
  if (!file)
    return NAN;
  double number = NAN;
  char line[256];
  while (fgets(line, sizeof line, file))
    if (strncmp(line, key, strlen(key)) == 0) {
      char *start = line + strlen(key), *end = NULL;
      long long value = strtoll(start, &end, 10);
      for (; column > 0; column--)
        value = strtoll(start = end, &end, 10);
      number = end > start ? (double)value : NAN;
      break;
    }
  fclose(file);
  return number;
}

// A limit of a control group, and the files that hold it. Version 2 names no controller.
typedef struct group_limit {
  const char* controller;
  int quota;
  const char *limit_file, *other_file; // which has the memory in use, or the period of a CPU quota
} group_limit;

// Past memory.high, a process is not killed but slowed to a crawl.
static const group_limit limits[] = {
    {"memory", CD_GROUP_BYTES, "memory.limit_in_bytes", "memory.usage_in_bytes"},
    {"", CD_GROUP_BYTES, "memory.max", "memory.current"},
    {"", CD_GROUP_BYTES, "memory.high", "memory.current"},
    {"cpu", CD_QUOTA_CORES, "cpu.cfs_quota_us", "cpu.cfs_period_us"},
    {"", CD_QUOTA_CORES, "cpu.max", "cpu.max"}};

// The cores or the bytes that one group's limit leaves, or NaN if it is not set.
static double read_limit(const char* folder, const group_limit* self) {
  static const char* const cache_keys[2][2] = {{"total_active_file ", "total_inactive_file "},
                                               {"active_file ", "inactive_file "}};
  const bool is_version_2 = self->controller[0] == '\0';
  const double limit = read_number(folder, self->limit_file, "", 0), unlimited = 0x1p62;
  if (self->quota == CD_QUOTA_CORES) {
    const int period_column = is_version_2 ? 1 : 0;
    return limit > 0 ? limit / read_number(folder, self->other_file, "", period_column) : NAN;
  }
  if (!(limit < unlimited))
    return NAN;
  // The usage includes the file cache, which the kernel gives up before it kills.
  double used = read_number(folder, self->other_file, "", 0);
  for (int i = 0; i < 2; i++)
    used -= fmax(read_number(folder, "memory.stat", cache_keys[is_version_2][i], 0), 0);
  return fmax(limit - fmax(used, 0), 0);
}

static bool lists(const char* controllers, const char* controller) {
  char list[PATH_BYTES + 2], wanted[32];
  snprintf(list, sizeof list, ",%s,", controllers);
  snprintf(wanted, sizeof wanted, ",%s,", controller);
  return strstr(list, wanted) != NULL;
}

// Every ancestor's limit binds too. A container may see its own group as the top, and none of the
// folders that its path names.
static void climb(const char* root, const char* group, const group_limit* limit,
                  cd_quota* tightest) {
  char folder[PATH_BYTES];
  snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, limit->controller);
  const size_t top = strlen(folder);
  snprintf(folder + top, sizeof folder - top, "%s", strcmp(group, "/") == 0 ? "" : group);
  for (char* end = folder + strlen(folder); end; end = strrchr(folder + top, '/')) {
    *end = '\0';
    const double amount = read_limit(folder, limit);
    if (amount < tightest->amount)
      *tightest = (cd_quota){amount, cd_fingerprint(folder, strlen(folder))};
  }
}

static void read_groups(const char* root, cd_quota quotas[CD_QUOTAS]) {
  FILE* file = open_in(root, "proc/self/cgroup");
  if (!file)
    return;
  char line[PATH_BYTES]; // number:controllers:path
  while (fgets(line, sizeof line, file)) {
    char* const controllers = strchr(line, ':');
    char* const group = controllers ? strchr(controllers + 1, ':') : NULL;
    if (!group)
      continue;
    group[strcspn(group, "\n")] = '\0';
    *group = '\0';
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
      if (lists(controllers + 1, limits[i].controller))
        climb(root, group + 1, &limits[i], &quotas[limits[i].quota]);
  }
  fclose(file);
}

void cd_read_quotas(const char* root, cd_quota quotas[CD_QUOTAS]) {
  for (int i = 0; i < CD_QUOTAS; i++)
    quotas[i] = (cd_quota){INFINITY, 0};
  quotas[CD_MACHINE_CORES].amount = (double)sysconf(_SC_NPROCESSORS_ONLN);

  // The count comes from OpenMP, which may have bound this thread to one core of the set.
  cpu_set_t set = {0};
  sched_getaffinity(0, sizeof set, &set);
  quotas[CD_SET_CORES] = (cd_quota){omp_get_num_procs(), cd_fingerprint(&set, sizeof set)};

  // The count of free pages leaves out the file cache, which fills a machine that has read a scan.
  quotas[CD_MACHINE_BYTES].amount =
      fmin(1024 * read_number(root, "proc/meminfo", "MemAvailable:", 0),
           (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
  read_groups(root, quotas);
}
