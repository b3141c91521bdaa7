// Fields of this rank's parts as the host has them, and what the subdomains borrow of them.
#pragma once

#include "runtime/halo.h"
#include "runtime/normalization.h"

// Zero holds nothing.
typedef struct cd_host_fields {
  cd_view* views; // for each field in turn, one for each of this rank's parts
  char* memory;   // NULL if they show the caller's arrays
} cd_host_fields;

// These are false if memory is short. The sources must outlast the stock.
bool cd_stock_feeds(cd_host_fields* stock, const cd_problem* problem,
                    const cd_field_source* sources, int fields);
bool cd_stock_room(cd_host_fields* stock, const cd_problem* problem, cdiff_type real_type,
                   int fields);

void cd_release_stock(cd_host_fields* stock);

// The first fields of a stock, with their halos. Zero holds nothing.
typedef struct cd_supply {
  const cd_host_fields* stock;
  int fields;
  cd_halo* halos;
  bool is_lent; // the halos hold this stock's samples
} cd_supply;

// Replaces the halos with those of a plan. False if memory is short.
bool cd_fit_supply(cd_supply* supply, const cd_problem* problem, const cd_plan* plan,
                   cdiff_type real_type, double filler);

// Collective: fills the halos, unless they are.
void cd_lend_supply(cd_supply* supply, const cd_job* job);

void cd_release_halos(cd_supply* supply);
