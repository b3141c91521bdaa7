// Arrays that grow. Zero is the empty list, and free(list.items) releases one.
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
