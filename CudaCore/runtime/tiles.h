// For methods with many fields, or with a reach that they learn as they run. A tile is a box of a
// subdomain, with a halo, whose fields are all in working memory. A tour visits each tile in turn.
//
// An image that fits is one tile, and stays. Otherwise the values rest on the host between tours,
// and all other fields are prepared again from a basis: coefficients, or the values as they once
// were.
#pragma once

#include "runtime/engine.h"
#include "runtime/host_fields.h"
#include "runtime/progress.h"
#include "runtime/tiling.h"

typedef struct cd_tile {
  int subdomain;
  cd_box box; // in the image, with the halo
  cd_grid grid;
  cd_box own;                  // in the grid, without it
  int values;                  // the first of their fields, which a method may shift
  const cd_host_fields* holds; // what they were loaded from, while that is still what they are
  int prepared;                // how far, by the method's count; 0 when another tile took its place
  bool has_held_field;
} cd_tile;

// Zero holds nothing.
typedef struct cd_tiles {
  cd_engine* engine;
  cd_tile_spec spec;
  const cd_field_source* sources;
  cd_tiling tiling;
  char* memory;
  cd_tile tile; // that is in it
  cd_pacer pacer;
  int64_t passes;

  cd_host_fields input, coefficients, held;
  cd_host_fields rests[3]; // for the values that a tour reads, those that it writes, and a basis
  cd_supply values, basis, inverse_capacities;
} cd_tiles;

// ---- Collective ---------------------------------------------------------------------------------

// `coefficients` are the sources of the basis, or NULL if that is the first of the values. A wall
// in any of the values is one in all. Close the tiles whether or not this succeeds, and do not
// move them.
cdiff_status cd_open_tiles(cd_tiles* self, cd_engine* engine, const cd_tile_spec* spec,
                           const cd_field_source* values, const cd_field_source* coefficients);
void cd_close_tiles(cd_tiles* self);

// Widens the halos for a reach. If `held` is false they were too thin, and what the last tour found
// with such a reach is wrong.
cdiff_status cd_allow_reach(cd_tiles* self, const int reach[3], bool* held);

// Makes the values as they are the basis, from which no tile is prepared yet.
void cd_freeze_values(cd_tiles* self);

// For progress: the linear steps a sample that remain.
void cd_expect_work(cd_tiles* self, double cost);

typedef cdiff_status cd_visit(void* method, cd_tiles* tiles);

// A tour that leaves the values as they are.
cdiff_status cd_for_each_tile(cd_tiles* self, cd_visit* visit, void* method);

// Takes the tile's values `steps` further, after `done` on earlier tours.
typedef cdiff_status cd_step_tile(void* method, cd_tiles* tiles, int64_t done, int steps);

// Takes so many steps, on as many tours as the halos call for.
cdiff_status cd_take_steps(cd_tiles* self, cd_step_tile* step, void* method, int64_t steps);

// Writes the values from `first` on to the output, as the components of their sources.
cdiff_status cd_deliver(cd_tiles* self, int first);

// ---- On a visit ---------------------------------------------------------------------------------

cdiff_status cd_load_values(cd_tiles* self);

// Coefficients go to the fields from `first` on, and frozen values to the place of the values.
cdiff_status cd_load_coefficients(cd_tiles* self, int first);
cdiff_status cd_load_frozen_values(cd_tiles* self);

// The part of the grid within so many steps' reach of the tile's own samples.
cd_box cd_within_reach(const cd_tiles* self, int steps);

static inline cd_box cd_whole_tile(const cd_tiles* self) {
  return cd_box_relative(self->tile.box, self->tile.box.low);
}

cdiff_status cd_launch_on_tile(cd_tiles* self, const cd_tile_launch* params, cd_box box);

// The same with the mobilities as `with`, if the demand has held samples. Otherwise nothing.
cdiff_status cd_launch_on_held(cd_tiles* self, cd_tile_launch params, cd_box box);

// Merges the findings of the actions so far into these.
cdiff_status cd_collect(const cd_tiles* self, double found[CD_MAXIMA]);

// Adds a statistic of a field, over the samples that the tile owns.
cdiff_status cd_sum_tile(cd_tiles* self, cd_statistic statistic, int field,
                         const double closeness[3], double sums[2]);
