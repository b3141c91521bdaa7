// How sections are cut into bricks that fit the memory at hand.
#pragma once

#include "runtime/wavefront_plan.h"

enum { CD_MOST_TOUR_STEPS = 8 }; // deeper halos cost more work than they save tours

// What a method asks of its bricks.
typedef struct cd_brick_demand {
  int fields;                // in working memory
  int values, basis;         // the fields that change, and those from which a brick is prepared
  bool has_held;             // samples, whose mobilities the bricks add as a last field
  int64_t margin[3];         // samples that preparing reads on either side
  int64_t reach[3];          // and a step
  int64_t greatest_reach[3]; // that it may come to, which a refusal allows for
  int most_steps;            // on one tour
  double preparing_cost, step_cost; // in linear steps
} cd_brick_demand;

typedef struct cd_cutting {
  bool is_whole; // one brick with no halo holds the image, from the first tour to the last
  int steps;     // on one tour
  cd_plan plan;  // its halo, its field and its bytes
  int64_t room;  // samples that a brick may have
  int64_t bricks;
  double samples; // of this rank's bricks, with their halos
} cd_cutting;

// Collective.
cdiff_status cd_choose_cutting(cd_cutting* cutting, const cd_job* job,
                               const cd_brick_demand* demand, const cd_traits* traits);

// The bricks of one of this rank's sections, without their halos.
cd_cut cd_cut_section(const cd_cutting* cutting, const cd_problem* problem, int section);
