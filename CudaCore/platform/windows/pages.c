// On Windows huge pages need a privilege and nothing forks, so only cd_offer_pages does anything.
#include "platform/memory.h"
#include "platform/numbers.h"

#include <windows.h>

void cd_advise_huge_pages(void* memory, size_t bytes) {
  (void)memory, (void)bytes;
}

void cd_offer_pages(void* memory, size_t bytes) {
  VirtualAlloc(memory, bytes / CD_PAGE_BYTES * CD_PAGE_BYTES, MEM_RESET, PAGE_READWRITE);
}

void cd_keep_pages_on_fork(void* memory, size_t bytes) {
  (void)memory, (void)bytes;
}
