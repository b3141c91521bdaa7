// What the core asks of the operating system.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Bytes that can be allocated without swapping.
int64_t cd_host_available_bytes(void);

// A number that the processes of one machine share, and that a double holds exactly.
double cd_host_identity(void);

// OMP_NUM_THREADS if it is set, or else this process's share of the machine.
int cd_host_threads(int processes_on_machine);

// Huge pages halve the time that first writes to fresh memory take.
void cd_advise_huge_pages(void* memory, size_t bytes);

// Memory for a field, to be released with free. NULL if there is none.
void* cd_host_allocate(size_t bytes);
