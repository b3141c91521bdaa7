#include "platform/memory.h"

#include <stdint.h>
#include <stdlib.h>

// Aligned by hand, with the distance in the byte before: glibc does not reuse what aligned_alloc
// gave for a request of the same size, so a run for each of many blocks would grow the heap.
void* cd_host_allocate(size_t bytes) {
  const size_t cache_line = 64;
  unsigned char* const block = malloc(bytes + cache_line);
  if (!block)
    return NULL;
  unsigned char* const memory = block + cache_line - (uintptr_t)block % cache_line;
  memory[-1] = (unsigned char)(memory - block);
  cd_advise_huge_pages(memory, bytes);
  return memory;
}

void cd_host_free(void* memory) {
  unsigned char* const aligned = memory;
  if (aligned)
    free(aligned - aligned[-1]);
}
