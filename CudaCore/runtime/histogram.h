// The distinct values of an image's first component or of its materials, on all ranks.
#pragma once

#include "runtime/job.h"

// It travels between ranks as doubles.
typedef struct cd_histogram {
  double bins;
  double values[CDIFF_MAX_LABELS], counts[CDIFF_MAX_LABELS]; // by ascending value
  double overflows; // not 0 if there are more values; then only those that it started with count
  double least, greatest;
  double total;           // of the samples that have data
  double low[3], high[3]; // the box around those
} cd_histogram;

// With an empty bin for each of these values.
cd_histogram cd_make_histogram(const double* values, int count);

// Collective: counts the samples of a box into an empty histogram. Masked samples and those with no
// data are left out, whatever the filter makes of the others.
cdiff_status cd_count_values(cd_histogram* histogram, const cd_job* job, cd_content content,
                             cd_box box);
