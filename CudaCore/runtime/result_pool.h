// Memory that a context lends out for outputs. Fresh pages take longer to fault in than a run
// takes, and pinning them takes as long as twenty downloads, so the last two large buffers are
// reused.
//
// Two, because a front still shows one result while the next is computed.
#pragma once

#include "backends/backend.h"

enum { CD_KEPT_RESULTS = 2 };

// Zero holds nothing.
typedef struct cd_result_pool {
  struct cd_buffer* kept[CD_KEPT_RESULTS];
  bool ran; // on a GPU, since a buffer of another size was asked for
} cd_result_pool;

// NULL if memory is short.
void* cd_take_result(cd_result_pool* results, const cd_backend* cuda, size_t bytes);

// Any thread may call this at any time. It never calls CUDA, so it is safe as the process exits.
void cd_give_back(void* result);

// A copy from pinned memory runs on after the call that queued it, and callers do not know that
// their result is pinned. So if the memory lies in a pinned result, of any context, this waits for
// the GPUs.
void cd_wait_for_copies_of(const void* memory);

// Call this after a run on a GPU. It pins from the second run on, so a single run pays nothing.
void cd_pin_results(cd_result_pool* results, const cd_backend* cuda, int64_t free_bytes);

// Buffers that are lent out stay valid, unpinned, until they are given back.
void cd_release_results(cd_result_pool* results, const cd_backend* cuda);
