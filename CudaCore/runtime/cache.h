// Small results that a context remembers, by a fingerprint of all that they depend on.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CD_MEMO_ENTRIES = 64, CD_MEMO_NUMBERS = 8 }; // an entry for each block of a data set

typedef struct cd_memo_entry {
  uint64_t key; // never 0
  double numbers[CD_MEMO_NUMBERS];
} cd_memo_entry;

// Zero is empty.
typedef struct cd_memo {
  cd_memo_entry entries[CD_MEMO_ENTRIES];
  int next;
} cd_memo;

// NULL if it has none.
static inline const double* cd_recall(const cd_memo* memo, uint64_t key) {
  for (int i = 0; i < CD_MEMO_ENTRIES; i++)
    if (memo->entries[i].key == key)
      return memo->entries[i].numbers;
  return NULL;
}

// Gives up the oldest entry, and returns the place for the new one's numbers.
static inline double* cd_remember(cd_memo* memo, uint64_t key) {
  cd_memo_entry* entry = &memo->entries[memo->next];
  memo->next = (memo->next + 1) % CD_MEMO_ENTRIES;
  entry->key = key;
  return entry->numbers;
}
