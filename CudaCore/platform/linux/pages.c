#include "platform/memory.h"
#include "platform/numbers.h"

#include <sys/mman.h>

#ifndef MADV_FREE // older headers lack it, and older kernels refuse it
#define MADV_FREE 8
#endif

// Advises only the whole pages that lie within the memory.
static void advise(void* memory, size_t bytes, size_t page, int advice) {
  const size_t lead = -(uintptr_t)memory % page;
  if (bytes >= lead + page)
    madvise((char*)memory + lead, (bytes - lead) / page * page, advice);
}

void cd_advise_huge_pages(void* memory, size_t bytes) {
  advise(memory, bytes, 2 * CD_MIB, MADV_HUGEPAGE);
}

void cd_offer_pages(void* memory, size_t bytes) {
  advise(memory, bytes, CD_PAGE_BYTES, MADV_FREE);
}

void cd_keep_pages_on_fork(void* memory, size_t bytes) {
  advise(memory, bytes, CD_PAGE_BYTES, MADV_DOFORK);
}
