// What a context remembers, by a fingerprint of all that it depends on: small results, and the
// state of one solver.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CD_CACHE_ENTRIES = 256 }; // one for each block or component of a data set

typedef struct cd_cache_entry {
  uint64_t key;
  size_t bytes;
  void* data;
} cd_cache_entry;

// The host's part of a state whose fields a back end keeps in its working memory.
typedef struct cd_kept_state {
  uint64_t key;
  void* data; // or NULL
  void (*release)(void* data);
  struct cd_backend* backend;
} cd_kept_state;

static inline void cd_drop_state(cd_kept_state* state) {
  if (state->data)
    state->release(state->data);
  *state = (cd_kept_state){0};
}

// Zero is empty.
typedef struct cd_cache {
  cd_cache_entry entries[CD_CACHE_ENTRIES];
  int next;
  cd_kept_state state;
} cd_cache;

static inline bool cd_recall(const cd_cache* cache, uint64_t key, void* data, size_t bytes) {
  for (const cd_cache_entry* entry = cache->entries; entry < cache->entries + CD_CACHE_ENTRIES;
       entry++)
    if (entry->data && entry->key == key && entry->bytes == bytes) {
      memcpy(data, entry->data, bytes);
      return true;
    }
  return false;
}

// In the place of the oldest entry, if there is memory.
static inline void cd_remember(cd_cache* cache, uint64_t key, const void* data, size_t bytes) {
  cd_cache_entry* entry = &cache->entries[cache->next];
  cache->next = (cache->next + 1) % CD_CACHE_ENTRIES;
  free(entry->data);
  *entry = (cd_cache_entry){key, bytes, malloc(bytes)};
  if (entry->data)
    memcpy(entry->data, data, bytes);
}

static inline void cd_clear_cache(cd_cache* cache) {
  for (int i = 0; i < CD_CACHE_ENTRIES; i++)
    free(cache->entries[i].data);
  cd_drop_state(&cache->state);
  *cache = (cd_cache){0};
}
