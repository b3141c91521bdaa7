#include "platform/process.h"

#include "platform/numbers.h"

#include <omp.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

// A child has none of its parent's threads, but GCC's OpenMP would wait for them. They are started
// again by the next parallel region.
static void end_idle_threads(void) {
  omp_pause_resource_all(omp_pause_soft);
}

static void watch_forks(void) {
  pthread_atfork(end_idle_threads, NULL, NULL);
}

void cd_prepare_for_forks(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
}

int64_t cd_process_id(void) {
  return getpid();
}

double cd_machine_identity(void) {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  return cd_fingerprint(name, strlen(name));
}
