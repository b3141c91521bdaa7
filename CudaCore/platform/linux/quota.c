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

// ---- One control group. Each function returns NaN if it has no limit. ---------------------------

// The usage includes the file cache, which the kernel gives up before it kills.
static double room(const char* folder, const char* limit_file, const char* usage_file,
                   const char* const cache_keys[2]) {
  const double limit = read_number(folder, limit_file, "", 0), unlimited = 0x1p62;
  if (!(limit < unlimited))
    return NAN;
  double used = read_number(folder, usage_file, "", 0);
  for (int i = 0; i < 2; i++)
    used -= fmax(read_number(folder, "memory.stat", cache_keys[i], 0), 0);
  return fmax(limit - fmax(used, 0), 0);
}

static double room_in_version_1(const char* folder) {
  static const char* const cache[] = {"total_active_file ", "total_inactive_file "};
  return room(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", cache);
}

// Past memory.high, a process is not killed but slowed to a crawl.
static double room_in_version_2(const char* folder) {
  static const char* const cache[] = {"active_file ", "inactive_file "};
  return fmin(room(folder, "memory.max", "memory.current", cache),
              room(folder, "memory.high", "memory.current", cache));
}

static double quota_in_version_1(const char* folder) {
  const double quota = read_number(folder, "cpu.cfs_quota_us", "", 0);
  return quota > 0 ? quota / read_number(folder, "cpu.cfs_period_us", "", 0) : NAN;
}

static double quota_in_version_2(const char* folder) {
  const double quota = read_number(folder, "cpu.max", "", 0);
  return quota > 0 ? quota / read_number(folder, "cpu.max", "", 1) : NAN;
}

// ---- All of them --------------------------------------------------------------------------------

static const struct {
  const char* controller; // version 2 names none
  int quota;
  double (*read)(const char* folder);
} limits[] = {{"memory", CD_GROUP_BYTES, room_in_version_1},
              {"", CD_GROUP_BYTES, room_in_version_2},
              {"cpu", CD_QUOTA_CORES, quota_in_version_1},
              {"", CD_QUOTA_CORES, quota_in_version_2}};

static bool lists(const char* controllers, const char* controller) {
  char list[PATH_BYTES + 2], wanted[32];
  snprintf(list, sizeof list, ",%s,", controllers);
  snprintf(wanted, sizeof wanted, ",%s,", controller);
  return strstr(list, wanted) != NULL;
}

// Every ancestor's limit binds too. A container may see its own group as the top, and none of the
// folders that its path names.
static void climb(const char* root, const char* controller, const char* group,
                  double (*read)(const char*), cd_quota* tightest) {
  char folder[PATH_BYTES];
  snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, controller);
  const size_t top = strlen(folder);
  snprintf(folder + top, sizeof folder - top, "%s", strcmp(group, "/") == 0 ? "" : group);
  for (char* end = folder + strlen(folder); end; end = strrchr(folder + top, '/')) {
    *end = '\0';
    const double amount = read(folder);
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
        climb(root, limits[i].controller, group + 1, limits[i].read, &quotas[limits[i].quota]);
  }
  fclose(file);
}

void cd_read_quotas(const char* root, cd_quota quotas[CD_QUOTAS]) {
  for (int i = 0; i < CD_QUOTAS; i++)
    quotas[i] = (cd_quota){INFINITY, 0};
  quotas[CD_MACHINE_CORES].amount = (double)sysconf(_SC_NPROCESSORS_ONLN);

  // OpenMP counts, since it may have bound this thread to one core of the set.
  cpu_set_t set = {0};
  sched_getaffinity(0, sizeof set, &set);
  quotas[CD_SET_CORES] = (cd_quota){omp_get_num_procs(), cd_fingerprint(&set, sizeof set)};

  // The count of free pages leaves out the file cache, which fills a machine that has read a scan.
  quotas[CD_MACHINE_BYTES].amount =
      fmin(1024 * read_number(root, "proc/meminfo", "MemAvailable:", 0),
           (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
  read_groups(root, quotas);
}
