// Copies between the caller's arrays and a back end's working memory.
#pragma once

#include "backends/staging/copy.h"

// The most that one thread takes at a time. On an H100, moves of 0.5 and 4 MiB were slower.
#define CD_MOVE_BYTES (2 * CD_MIB)

enum { CD_MOST_MOVES = 256 }; // each way, in one cd_traffic

typedef struct cd_move {
  const cd_view* view;
  cd_box box;
  cd_array field; // from the box's corner on
} cd_move;

// Uploads and downloads that may run in any order, and at once.
typedef struct cd_traffic {
  const cd_move* uploads;
  int upload_count;
  const cd_move* downloads;
  int download_count;
} cd_traffic;

// The threads that are worth waking for it.
int cd_traffic_threads(const cd_traffic* traffic, int threads);

// For working memory that the host can address.
void cd_move_directly(const cd_traffic* traffic, int threads);

// Copies all of a plain view's box out of another view of host arrays.
void cd_copy_view(const cd_view* from, const cd_view* to, int threads);

// Adds a box of an input on the host to the tally.
void cd_tally_on_host(const cd_view* input, cd_box box, int threads, cd_tally* tally);
