// Small results that a context remembers, by a fingerprint of all that they depend on.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CD_CACHE_ENTRIES = 64, CD_CACHE_NUMBERS = 8 }; // an entry for each block of a data set

typedef struct cd_cache_entry {
  uint64_t key; // never 0
  double numbers[CD_CACHE_NUMBERS];
} cd_cache_entry;

// Zero is empty.
typedef struct cd_cache {
  cd_cache_entry entries[CD_CACHE_ENTRIES];
  int next;
} cd_cache;

// NULL if it has none.
static inline const double* cd_recall(const cd_cache* cache, uint64_t key) {
  for (int i = 0; i < CD_CACHE_ENTRIES; i++)
    if (cache->entries[i].key == key)
      return cache->entries[i].numbers;
  return NULL;
}

// Gives up the oldest entry, and returns the place for the new one's numbers.
static inline double* cd_remember(cd_cache* cache, uint64_t key) {
  cd_cache_entry* entry = &cache->entries[cache->next];
  cache->next = (cache->next + 1) % CD_CACHE_ENTRIES;
  entry->key = key;
  return entry->numbers;
}
