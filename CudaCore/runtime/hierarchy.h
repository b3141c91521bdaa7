// The image, and ever coarser copies of it down to one sample. A coarse sample belongs to the part
// that has its first fine one, so the hierarchy is that of the whole image however it is cut.
#pragma once

#include "runtime/halo.h"

// Kernels count a level's samples along an axis in 32 bits, from the image's corner.
enum { CD_LONGEST_LEVEL = 2 * CDIFF_MAX_AXIS };

// Samples before a field's first, so that its rows are aligned after their margin.
enum { CD_LEVEL_LEAD = CD_ROW_ALIGNMENT - 1 };

typedef struct cd_level {
  cd_problem problem; // with its own size and decomposition, which has no pieces
  int from_finer[3];  // 1 along the axes on which two samples became one
  cd_halo halo;
  cd_level_data* data; // for this rank's subdomains
} cd_level;

// Zero holds nothing.
typedef struct cd_hierarchy {
  cd_level* levels; // from the finest
  int count;
  bool has_halos;
} cd_hierarchy;

// It allocates no fields. False if the host's memory is short; release the hierarchy either way.
bool cd_build_hierarchy(cd_hierarchy* self, const cd_problem* problem, cdiff_type real_type);

void cd_release_hierarchy(cd_hierarchy* self);
