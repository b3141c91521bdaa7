// Who owns each sample of an image in pieces, and where it is computed. All ranks find the same.
#pragma once

#include "grid/box_tree.h"
#include "grid/piece.h"

enum { CD_NOBODY = -1 };

// A box of the samples that one piece owns. The parts cover the image, and do not overlap.
typedef struct cd_part {
  cd_box box;
  int piece, subdomain; // CD_NOBODY in a gap between the pieces
} cd_part;

// A box that is computed as one, with a halo: all of a rank's pieces if they nearly fill it, or
// else one piece.
typedef struct cd_subdomain {
  cd_box box;
  int rank;
  int first_piece, last_piece; // one past the last, as for the parts
  int first_part, last_part;
  int64_t owned; // samples in its parts
} cd_subdomain;

typedef struct cd_decomposition {
  CD_LIST(cd_part) parts;           // in the order of their pieces, and then the gaps
  CD_LIST(cd_subdomain) subdomains; // in the order of their ranks
  cd_box_tree tree;                 // of the parts
  bool has_gaps;
} cd_decomposition;

// The pieces are in the order of their ranks. False if memory is short; release it either way.
bool cd_decompose(cd_decomposition* decomposition, const cd_piece* pieces, int count, cd_box image);

void cd_release_decomposition(cd_decomposition* decomposition);
