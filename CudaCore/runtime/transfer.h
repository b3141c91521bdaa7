// Moves views to or from fields in working memory, in batches, with progress between them.
#pragma once

#include "runtime/progress.h"

typedef struct cd_shipper {
  const cd_pacer* pacer;
  bool stores;
  cd_box box; // in the image; the views' other samples stay
  int count;
  cd_box_copy moves[CD_MOST_MOVES];
} cd_shipper;

// Waits for the back end's kernels.
cdiff_status cd_start_shipping(cd_shipper* self, const cd_pacer* pacer, bool stores, cd_box box);

// The field starts at the corner. The views must last until they are flushed.
cdiff_status cd_ship(cd_shipper* self, cd_array field, const int64_t corner[3],
                     const cd_view* views, int count);

cdiff_status cd_flush(cd_shipper* self);
