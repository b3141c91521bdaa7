// The samples of one field that subdomains lend each other, for neighbours on any rank and for
// periodic ends alike.
#pragma once

#include "runtime/wavefront_plan.h"

typedef CD_LIST(cd_view) cd_views;

// Boxes of one of this rank's subdomains, each with its place in a peer's buffer.
typedef struct cd_subdomain_halo {
  cd_views lent;
  cd_numbers lenders; // for each of those, the number of its part among this rank's
  cd_views borrowed;  // all of the field but its own parts; in a gap, a view repeats the filler
} cd_subdomain_halo;

typedef struct cd_peer {
  char *lent, *borrowed;
  size_t lent_bytes, borrowed_bytes;
} cd_peer;

// Zero holds nothing.
typedef struct cd_halo {
  cd_subdomain_halo* subdomains;
  int subdomain_count;
  cd_peer* peers; // by rank
  int peer_count;
  union {
    float as_float;
    double as_double;
  } filler;
} cd_halo;

// False if memory is short. Release the halo either way, and do not move it.
bool cd_create_halo(cd_halo* halo, const cd_problem* problem, const cd_plan* plan,
                    cdiff_type real_type, double filler);

void cd_release_halo(cd_halo* halo);

// Fills what a subdomain lends from host arrays, with a view for each of this rank's parts.
void cd_lend_from_host(const cd_halo* halo, int subdomain, const cd_view* parts, int threads);

// Collective: turns what is lent into what is borrowed.
void cd_swap_halos(const cd_halo* halo, const cdiff_team* comm);
