// Copies between host arrays and a back end's working memory.
#pragma once

#include "backends/staging/view.h"

// The most in one move. On an H100, moves of 0.5 and 4 MiB were slower.
#define CD_MOVE_BYTES (2 * CD_MIB)

typedef struct cd_move {
  const cd_view* view;
  cd_box box;
  cd_rows field; // at the box's first sample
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
void cd_move_directly(const cd_staging* staging, const cd_traffic* traffic, int threads,
                      cd_findings* findings);
