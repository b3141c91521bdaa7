// Runs operators with many fields, or with a reach that they learn as they run. A tile is a box of
// a subdomain, with a halo, whose fields are all in working memory. A pass visits each tile in
// turn.
//
// An image that fits is one tile, and stays. Otherwise the values are spilled to the host between
// passes, and all other fields are prepared again from the coefficients.
#pragma once

#include "runtime/halo.h"
#include "runtime/tiling.h"

typedef struct cd_tile {
  int subdomain;
  cd_box box; // in the image, with the halo
  cd_grid grid;
  cd_box own;                  // in the grid, without the halo
  int values;                  // the first field of the values, which an operator may shift
  const cd_host_fields* holds; // where the values came from, while they are unchanged
  int prepared;                // how far the operator has prepared it; 0 in a new tile
  bool has_held_field;
} cd_tile;

// Fields that tiles are loaded from, with their halos.
typedef struct cd_tile_input {
  cd_host_fields given;       // in the caller's arrays
  const cd_host_fields* host; // those, or a spilled copy
  int fields;
  cd_halo* halos;
  bool is_exchanged; // the halos hold the samples of `host`
} cd_tile_input;

enum { CD_TILE_VALUES, CD_TILE_COEFFICIENTS, CD_TILE_HELD, CD_TILE_INPUTS };

// Zero holds nothing.
typedef struct cd_tiles {
  cd_job* job;
  cd_tile_spec spec;
  cd_tiling tiling;
  char* memory;
  cd_tile tile; // the one that is in memory
  int64_t passes;
  cd_tile_input inputs[CD_TILE_INPUTS];
  cd_host_fields spilled[3]; // the values that a pass reads, those that it writes, and frozen ones
} cd_tiles;

// ---- Collective ---------------------------------------------------------------------------------

// A wall in any of the values is one in all. Close the tiles whether or not this succeeds, and do
// not move them.
cdiff_status cd_open_tiles(cd_tiles* self, cd_job* job, const cd_tile_spec* spec);
void cd_close_tiles(cd_tiles* self);

// Widens the halos for a reach. Unless they were wide enough, what the last pass found is wrong.
cdiff_status cd_allow_reach(cd_tiles* self, const int reach[3], bool* was_enough);

// Takes the current values as the coefficients, so every tile must be prepared again.
void cd_freeze_values(cd_tiles* self);

// For progress: the linear steps a sample that remain.
static inline void cd_expect_tile_work(const cd_tiles* self, double cost) {
  cd_expect_work(self->job, cost * self->tiling.samples);
}

typedef cdiff_status cd_visit_tile(void* data, cd_tiles* tiles);

// A pass that leaves the values as they are.
cdiff_status cd_for_each_tile(cd_tiles* self, cd_visit_tile* visit, void* data);

// Takes the tile's values `steps` further, after `done` in earlier passes.
typedef cdiff_status cd_step_tile(void* data, cd_tiles* tiles, int64_t done, int steps);

// Takes so many steps, in as many passes as the halos call for.
cdiff_status cd_take_steps(cd_tiles* self, cd_step_tile* step, void* data, int64_t steps);

// Writes the values from `first` on to the output, as the components of their sources.
cdiff_status cd_store_results(cd_tiles* self, int first);

// ---- On the tile that is visited ----------------------------------------------------------------

cdiff_status cd_load_values(cd_tiles* self);

// Coefficients go to the fields from `first` on, and frozen values to the place of the values.
cdiff_status cd_load_coefficients(cd_tiles* self, int first);
cdiff_status cd_load_frozen_values(cd_tiles* self);

// The part of the grid within so many steps' reach of the tile's own samples.
cd_box cd_within_reach(const cd_tiles* self, int steps);

static inline cd_box cd_whole_tile(const cd_tiles* self) {
  return cd_box_relative(self->tile.box, self->tile.box.low);
}

// A subdomain's box may hold samples that other ranks own. These boxes of the grid, some of them
// empty, hold the rest of the tile's own samples.
int cd_count_owned_boxes(const cd_tiles* self);
cd_box cd_owned_box(const cd_tiles* self, int number);

cdiff_status cd_launch_on_tile(cd_tiles* self, const cd_tile_launch* launch, cd_box box);

// Launches only if there are held samples, with a field as `with` that is 0 in those.
cdiff_status cd_launch_on_held(cd_tiles* self, cd_tile_launch launch, cd_box box);

// Merges the maxima that the kernels have found so far into these.
cdiff_status cd_collect_maxima(const cd_tiles* self, double found[CD_MAXIMA]);

// Adds a statistic of a field, over the samples that the tile owns.
cdiff_status cd_sum_tile(cd_tiles* self, cd_statistic statistic, int field,
                         const double closeness[3], double sums[2]);
