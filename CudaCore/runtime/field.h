// A box of the image in working memory, with its halo.
#pragma once

#include "grid/grid.h"
#include "runtime/job.h"

// The array starts at the box's corner.
typedef struct cd_field {
  cd_array array;
  cd_box box;
} cd_field;

typedef struct cd_padding {
  int64_t halo[3]; // samples on either side
  bool wraps[3];   // kernels find the far side of a whole periodic axis in the field, with no halo
  // All of a rank's fields are in working memory at once, and hold the filler in their gaps. So
  // they copy from each other, and only other ranks' samples pass through the host.
  bool is_resident;
} cd_padding;

// A box with its halo. On a periodic axis it may reach past the image.
cd_box cd_padded_box(const cd_problem* problem, const cd_padding* padding, cd_box box);

// The layout of the padded box, with all its planes in memory.
cd_grid cd_padded_grid(const cd_problem* problem, const cd_padding* padding, cd_box box);

static inline cd_field cd_field_on_grid(char* memory, cdiff_type type, const cd_grid* grid,
                                        cd_box box) {
  return (cd_field){{memory, type, {1, grid->pitch, grid->plane}}, box};
}

// How many samples of one field the host buffers for the halos of this rank's subdomains.
double cd_halo_samples(const cd_problem* problem, const cd_padding* padding);

// Fails if a subdomain's field is too large for the kernels' indices.
cdiff_status cd_check_extents(const cd_job* job, const cd_padding* padding);

// Adds to the sums what a subdomain owns of a box of a field. The box is counted from the corner.
cdiff_status cd_sum_subdomain(cd_job* job, cd_sum_launch launch, const cd_subdomain* subdomain,
                              const int64_t corner[3], cd_box within, double sums[2]);
