// How a wavefront fits the memory at hand, on either back end.
//
// A round advances every subdomain by some steps, with an exchange of halos before it. A resident
// field stays in working memory from the first round to the last. A streamed one passes through a
// ring of planes in every round, and is spilled to the host in between.
#pragma once

#include "runtime/budget.h"
#include "runtime/field.h"

// What a solver asks for. Its steps may also be the terms of a series, or one whole convolution.
typedef struct cd_wavefront_spec {
  cdiff_type real_type;
  int64_t steps;       // for each component
  bool sums;           // it sums over the image before the first round
  bool sums_each_step; // it sums before each step, so each is a round
  int group;           // steps that one stage takes
  int64_t reach[3];    // samples that a step reads on either side
  int slack;           // planes that a round's stages trail by, beyond what those two imply
  int sides;           // side fields, which its first stage fills
  double cost;         // of a step, in linear steps
  bool bounded;        // its results are to be kept within the input's range
  const double* table; // for its kernels, which see it in the real type
  int64_t table_size;
} cd_wavefront_spec;

typedef struct cd_wavefront_plan {
  bool streamed;
  int64_t steps_per_round;
  cd_padding padding;
  int streams;           // slabs in flight
  int64_t slab;          // planes
  int64_t capacity;      // of the ring, in planes
  int64_t field_samples; // in one field: all of this rank's subdomains if resident, else the ring
  int64_t table_bytes;
  cd_footprint footprint;
} cd_wavefront_plan;

// Collective. It gives up the device copy of the input if the fields do not fit beside that.
cdiff_status cd_plan_wavefront(cd_wavefront_plan* plan, cd_job* job, const cd_wavefront_spec* spec);
