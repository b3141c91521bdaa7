#include "Faults.h"

#include <cstddef>

namespace {

void* counted(void* memory) {
  hostFaults.count(memory != nullptr);
  return memory;
}

} // namespace

// clang-format off
WRAP(malloc, void*, (size_t bytes)) {
  return hostFaults.strikes() ? nullptr : counted(REAL(malloc)(bytes));
}

WRAP(calloc, void*, (size_t count, size_t bytes)) {
  return hostFaults.strikes() ? nullptr : counted(REAL(calloc)(count, bytes));
}

WRAP(aligned_alloc, void*, (size_t alignment, size_t bytes)) {
  return hostFaults.strikes() ? nullptr : counted(REAL(aligned_alloc)(alignment, bytes));
}

WRAP(realloc, void*, (void* memory, size_t bytes)) {
  if (hostFaults.strikes())
    return nullptr;
  hostFaults.count(memory == nullptr);
  return REAL(realloc)(memory, bytes);
}

WRAP(free, void, (void* memory)) {
  hostFaults.count(memory ? -1 : 0);
  REAL(free)(memory);
}
