// Which blocks, on all ranks, are the pieces of one image. docs/large-data.md has the rules.
#pragma once

#include "grid/block_geometry.h"

enum { CD_ALONE = -1 };

typedef struct cd_membership {
  int group;        // the number of its first block, or CD_ALONE
  int64_t shift[3]; // samples, from the block's own origin to that one's
} cd_membership;

// The blocks must be in the order of their ranks. Returns false if memory is short.
bool cd_form_groups(const cd_block_geometry* blocks, int count, bool ranks_have_same_places,
                    cd_membership* members);
