// Large arrays on the host.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Huge pages halve the time that first writes to fresh memory take.
void cd_advise_huge_pages(void* memory, size_t bytes);

// Starts on a cache line. NULL if there is no memory.
void* cd_host_allocate(size_t bytes);
void cd_host_free(void* memory);

// Lets the system take the pages back when it needs them. Until then they stay as they are.
void cd_offer_pages(void* memory, size_t bytes);

// Pinning hides pages from a forked child. This lets the child inherit them again.
void cd_keep_pages_on_fork(void* memory, size_t bytes);

// A whole number of pages on any system.
enum { CD_PAGE_BYTES = 65536 };
