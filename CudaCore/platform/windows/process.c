#include "platform/process.h"

#include "platform/numbers.h"

#include <windows.h>

void cd_prepare_for_forks(void) {}

int64_t cd_process_id(void) {
  return GetCurrentProcessId();
}

double cd_machine_identity(void) {
  char name[256] = "";
  DWORD length = sizeof name;
  return GetComputerNameExA(ComputerNameDnsHostname, name, &length) ? cd_fingerprint(name, length)
                                                                    : 1;
}
