// Copies between the caller's arrays and a back end's working memory.
#pragma once

#include "backends/staging/view.h"

// One thread's work on a box of a view of host arrays. The other array starts at the box's corner.
typedef struct cd_copier {
  void (*gather)(const cd_view* from, const cd_box* box, const cd_array* to);
  void (*scatter)(const cd_view* to, const cd_box* box, const cd_array* from);
  void (*scan)(const cd_view* input, const cd_box* box, cd_extrema* into);
  double (*stored)(cdiff_type type, double x); // the value that a type stores for x
} cd_copier;

// The type matters only where a field is converted: not for `scan`, `stored` or a plain stretch.
const cd_copier* cd_copier_for(cdiff_type field_type);

// The most that one thread takes at a time. On an H100, copies of 0.5 and 4 MiB were slower.
#define CD_COPY_BYTES (2 * CD_MIB)

enum { CD_MOST_COPIES = 256 }; // each way, in one cd_copy_batch

typedef struct cd_box_copy {
  const cd_view* view;
  cd_box box;
  cd_array field; // from the box's corner on
} cd_box_copy;

// Uploads and downloads that may run in any order, and at once.
typedef struct cd_copy_batch {
  const cd_box_copy* uploads;
  int upload_count;
  const cd_box_copy* downloads;
  int download_count;
} cd_copy_batch;

// How many threads are worth waking for a batch.
int cd_batch_threads(const cd_copy_batch* batch, int threads);

// Runs a batch whose working memory the host can address.
void cd_copy_on_host(const cd_copy_batch* batch, int threads);

// Copies all of a plain view's box out of another view of host arrays.
void cd_copy_view(const cd_view* from, const cd_view* to, int threads);

// Merges the extrema of a box of an input on the host into `extrema`.
void cd_scan_on_host(const cd_view* input, cd_box box, int threads, cd_extrema* extrema);
