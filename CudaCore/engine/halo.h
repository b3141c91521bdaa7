// The samples that pieces lend each other, for neighbours on any rank and for periodic ends alike.
#pragma once

#include "engine/plan.h"

typedef struct cd_views {
  cd_view* views;
  int count;
} cd_views;

// Parts of a local piece's field, each with its place in a peer's buffer.
typedef struct cd_piece_halo {
  cd_views lent;
  cd_views borrowed; // all of its halo; where no piece lies, a view repeats the filler
} cd_piece_halo;

typedef struct cd_peer {
  int rank;
  char* lent;
  char* borrowed;
  size_t lent_bytes, borrowed_bytes;
} cd_peer;

typedef struct cd_halo {
  cd_piece_halo* pieces;
  int piece_count;
  cd_peer* peers;
  int peer_count;
  union {
    float as_float;
    double as_double;
  } filler;
} cd_halo;

// Release the halo whether or not this succeeds, and do not move it.
cdiff_status cd_create_halo(cd_halo* halo, const cd_problem* problem, const cd_plan* plan,
                            double filler, cd_message* message);

void cd_release_halo(cd_halo* halo);

// Fills what a local piece lends from an array on the host.
void cd_lend_from_host(const cd_halo* halo, const cd_problem* problem, int piece,
                       const cd_view* from);

// Collective: turns what is lent into what is borrowed.
void cd_swap_halos(const cd_halo* halo, const cdiff_team* team);
