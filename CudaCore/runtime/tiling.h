// How subdomains are cut into tiles that fit the memory at hand.
#pragma once

#include "runtime/budget.h"
#include "runtime/field.h"

enum { CD_MOST_PASS_STEPS = 8 }; // deeper halos cost more work than they save passes

// What an operator asks of its tiles.
typedef struct cd_tile_spec {
  cdiff_type real_type;
  int fields;               // in working memory
  int values, coefficients; // the fields that change, and those from which a tile is prepared
  cd_field_source* sources; // of the values, and then of the coefficients
  bool freezes_values;   // the coefficients are the first values as they once were, with no sources
  bool has_held;         // there are held samples, which take one more field
  bool steps_conduction; // with as many steps a launch as the back end's depth
  int64_t margin[3];     // samples that preparing reads on either side
  int64_t reach[3];      // and that one step reads
  int64_t greatest_reach[3];        // that the reach may grow to; a refusal allows for it
  int most_steps;                   // in one pass
  double preparing_cost, step_cost; // in linear steps
} cd_tile_spec;

typedef struct cd_tiling {
  bool is_whole; // one tile with no halo holds the image, from the first pass to the last
  int steps;     // in one pass
  cd_padding padding;
  cd_footprint footprint;
  int64_t field_samples;
  int64_t room; // samples that a tile may have
  int64_t tiles;
  double samples; // of this rank's tiles, with their halos
} cd_tiling;

// Collective.
cdiff_status cd_choose_tiling(cd_tiling* tiling, const cd_job* job, const cd_tile_spec* spec);

// The tiles of one of this rank's subdomains, without their halos.
cd_chunks cd_cut_subdomain(const cd_tiling* tiling, const cd_problem* problem, int subdomain);
