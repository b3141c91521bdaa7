// Host arrays as the back ends see them. Every sample passes through a host copy on its way to and
// from working memory, so that copy also converts its type, separates components and marks walls.
#pragma once

#include "domain/box.h"

typedef enum cd_content {
  CD_INPUT,      // a component of image->input; walls are read as NaN
  CD_RESISTANCE, // image->diffusivity, read as peak / (2 * diffusivity)
  CD_OUTPUT,     // a component of image->output; a NaN is written as the input's value
  CD_WORKING     // reals, read and written as they are
} cd_content;

// An array that is dense over a box.
typedef struct cd_view {
  cd_content content;
  cd_box box;
  const cdiff_image* image;
  int component;
  double peak;
  void* reals;
  int64_t stride; // from one of the reals to the next; 0 repeats the first
} cd_view;

// Reals over a box, with gaps between rows and planes.
typedef struct cd_rows {
  void* data;
  int64_t pitch;
  int64_t plane;
} cd_rows;

static inline cd_rows cd_dense_rows(void* data, const cd_box* box) {
  const cd_rows rows = {data, cd_box_size(box, 0), cd_box_size(box, 0) * cd_box_size(box, 1)};
  return rows;
}

// What the copies have met on the way.
typedef struct cd_findings {
  bool walls;
  bool too_large;  // an input value that the real type cannot diffuse
  double range[2]; // of what was written to an output, walls aside
} cd_findings;

cd_findings cd_no_findings(void);
void cd_merge_findings(cd_findings* into, const cd_findings* from);

// Single-threaded copies of a box that lies within the view's.
typedef struct cd_staging {
  void (*gather)(const cd_view* from, const cd_box* box, cd_rows to, cd_findings* findings);
  void (*scatter)(const cd_view* to, const cd_box* box, cd_rows from, cd_findings* findings);
} cd_staging;

const cd_staging* cd_staging_for(cdiff_type real_type);
