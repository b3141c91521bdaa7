// How subdomains are cut into tiles that fit the memory at hand.
#pragma once

#include "runtime/wavefront_plan.h"

enum { CD_MOST_PASS_STEPS = 8 }; // deeper halos cost more work than they save tours

// What a method asks of its tiles.
typedef struct cd_tile_spec {
  int fields;                // in working memory
  int values, basis;         // the fields that change, and those from which a tile is prepared
  bool has_held;             // samples, whose mobilities the tiles add as a last field
  int64_t margin[3];         // samples that preparing reads on either side
  int64_t reach[3];          // and a step
  int64_t greatest_reach[3]; // that it may come to, which a refusal allows for
  int most_steps;            // on one tour
  double preparing_cost, step_cost; // in linear steps
} cd_tile_spec;

typedef struct cd_tiling {
  bool is_whole; // one tile with no halo holds the image, from the first tour to the last
  int steps;     // on one tour
  cd_plan plan;  // its halo, its field and its bytes
  int64_t room;  // samples that a tile may have
  int64_t tiles;
  double samples; // of this rank's tiles, with their halos
} cd_tiling;

// Collective.
cdiff_status cd_choose_tiling(cd_tiling* tiling, const cd_job* job, const cd_tile_spec* spec,
                              const cd_traits* traits);

// The tiles of one of this rank's subdomains, without their halos.
cd_chunks cd_cut_subdomain(const cd_tiling* tiling, const cd_problem* problem, int subdomain);
