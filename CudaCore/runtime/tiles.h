// For methods with many fields, or with a reach that they learn as they run. A brick is a box of a
// section, with a halo, whose fields are all in working memory. A tour visits each brick in turn.
//
// An image that fits is one brick, and stays. Otherwise the values rest on the host between tours,
// and all other fields are prepared again from a basis: coefficients, or the values as they once
// were.
#pragma once

#include "runtime/engine.h"
#include "runtime/host_fields.h"
#include "runtime/progress.h"
#include "runtime/tiling.h"

typedef struct cd_brick {
  int section;
  cd_box box; // in the image, with the halo
  cd_grid grid;
  cd_box own;            // in the grid, without it
  int values;            // the first of their fields, which a method may shift
  const cd_stock* holds; // what they were loaded from, while that is still what they are
  int prepared;          // how far, by the method's count; 0 when another brick took its place
  bool has_mobilities;
} cd_brick;

// Zero holds nothing.
typedef struct cd_bricks {
  cd_engine* engine;
  cd_brick_demand demand;
  const cd_feed* feeds;
  cd_cutting cutting;
  char* memory;
  cd_brick brick; // that is in it
  cd_pacer pacer;
  int64_t tours;

  cd_stock input, coefficients, held;
  cd_stock rests[3]; // for the values that a tour reads, those that it writes, and a basis
  cd_supply values, basis, mobilities;
} cd_bricks;

// ---- Collective ---------------------------------------------------------------------------------

// `coefficients` are the feeds of the basis, or NULL if that is the first of the values. A wall
// in any of the values is one in all. Close the bricks whether or not this succeeds, and do not
// move them.
cdiff_status cd_open_bricks(cd_bricks* self, cd_engine* engine, const cd_brick_demand* demand,
                            const cd_feed* values, const cd_feed* coefficients);
void cd_close_bricks(cd_bricks* self);

// Widens the halos for a reach. If `held` is false they were too thin, and what the last tour found
// with such a reach is wrong.
cdiff_status cd_allow_reach(cd_bricks* self, const int reach[3], bool* held);

// Makes the values as they are the basis, from which no brick is prepared yet.
void cd_freeze_values(cd_bricks* self);

// For progress: the linear steps a sample that remain.
void cd_expect_work(cd_bricks* self, double cost);

typedef cdiff_status cd_visit(void* method, cd_bricks* bricks);

// A tour that leaves the values as they are.
cdiff_status cd_tour(cd_bricks* self, cd_visit* visit, void* method);

// Takes the brick's values `steps` further, after `done` on earlier tours.
typedef cdiff_status cd_step_brick(void* method, cd_bricks* bricks, int64_t done, int steps);

// Takes so many steps, on as many tours as the halos call for.
cdiff_status cd_take_steps(cd_bricks* self, cd_step_brick* step, void* method, int64_t steps);

// Writes the values from `first` on to the output, as the components of their feeds.
cdiff_status cd_deliver(cd_bricks* self, int first);

// ---- On a visit ---------------------------------------------------------------------------------

cdiff_status cd_load_values(cd_bricks* self);

// Coefficients go to the fields from `first` on, and frozen values to the place of the values.
cdiff_status cd_load_coefficients(cd_bricks* self, int first);
cdiff_status cd_load_frozen_values(cd_bricks* self);

// The part of the grid within so many steps' reach of the brick's own samples.
cd_box cd_within_reach(const cd_bricks* self, int steps);

static inline cd_box cd_whole_brick(const cd_bricks* self) {
  return cd_box_relative(self->brick.box, self->brick.box.low);
}

cdiff_status cd_act(cd_bricks* self, const cd_action* action, cd_box box);

// The same with the mobilities as `with`, if the demand has held samples. Otherwise nothing.
cdiff_status cd_act_on_held(cd_bricks* self, cd_action action, cd_box box);

// Merges the findings of the actions so far into these.
cdiff_status cd_collect(const cd_bricks* self, double found[CD_FINDINGS]);

// Adds a statistic of a field, over the samples that the brick owns.
cdiff_status cd_survey_brick(cd_bricks* self, cd_statistic statistic, int field,
                             const double closeness[3], double sums[2]);
