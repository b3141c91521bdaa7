// The halo exchange of one field, among subdomains on any rank and across periodic ends alike.
#pragma once

#include "runtime/host_fields.h"

// Boxes of one of this rank's subdomains, each with its place in a peer's buffer.
typedef struct cd_subdomain_halo {
  cd_views sent;
  cd_numbers sent_parts; // for each of those, the number of its part among this rank's
  cd_views received;     // all of the field but its own parts; in a gap, a view repeats the filler
} cd_subdomain_halo;

typedef struct cd_peer {
  char *sent, *received;
  size_t sent_bytes, received_bytes;
} cd_peer;

// A box that one of this rank's subdomains gets from another, or from its own far side.
typedef struct cd_halo_copy {
  int sender, receiver;
  int64_t from[3]; // the box's corner, as the sender sees it
  cd_box box;
} cd_halo_copy;

// Zero holds nothing.
typedef struct cd_halo {
  cd_subdomain_halo* subdomains;
  int subdomain_count;
  cd_peer* peers; // by rank
  int peer_count;
  CD_LIST(cd_halo_copy) copies; // if the fields are resident
  union {
    float as_float;
    double as_double;
  } filler;
} cd_halo;

// False if memory is short. Release the halo either way, and do not move it.
bool cd_create_halo(cd_halo* halo, const cd_problem* problem, const cd_padding* padding,
                    cdiff_type real_type, double filler);

void cd_release_halo(cd_halo* halo);

// Collective: turns what the send buffers hold into what is received.
void cd_swap_halos(const cd_halo* halo, const cdiff_team* comm);

// Fills the send buffers from one of the host's fields, and swaps them.
void cd_exchange_from_host(const cd_halo* halo, const cd_job* job, const cd_host_fields* fields,
                           int field);
