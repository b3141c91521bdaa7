// Arrays that grow. A zeroed list is empty, and free(list.items) releases one.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define CD_LIST(T)                                                                                 \
  struct {                                                                                         \
    T* items;                                                                                      \
    int count, capacity;                                                                           \
  }

// False if memory is short.
#define CD_APPEND(list, ...)                                                                       \
  (cd_make_room(&(list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items) &&        \
   ((list)->items[(list)->count++] = (__VA_ARGS__), true))

// `pointer` is the address of the list's pointer, of whatever type.
static inline bool cd_make_room(void* pointer, int count, int* capacity, size_t item_bytes) {
  if (count < *capacity)
    return true;
  if (count > INT_MAX / 4)
    return false;
  void* items;
  memcpy(&items, pointer, sizeof items);
  items = realloc(items, (2 * (size_t)count + 4) * item_bytes);
  if (!items)
    return false;
  memcpy(pointer, &items, sizeof items);
  *capacity = 2 * count + 4;
  return true;
}

// An item's number with a key to sort it by. Items with equal keys form a run.
typedef struct cd_keyed {
  double key;
  int number;
} cd_keyed;

// Compares these, or structs that start with one. Ties go by number, so all ranks sort alike.
static inline int cd_compare_keyed(const void* first, const void* second) {
  const cd_keyed *a = (const cd_keyed*)first, *b = (const cd_keyed*)second;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->number - b->number;
}

// One past the end of the run that starts at `first`.
static inline int cd_end_of_run(const cd_keyed* sorted, int first, int count) {
  int last = first;
  while (last < count && sorted[last].key == sorted[first].key)
    last++;
  return last;
}
