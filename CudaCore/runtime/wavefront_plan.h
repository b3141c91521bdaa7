// How a method fits the memory at hand. Planning is a pure function, the same for both back ends.
//
// A method's work comes in units, such as steps. A round advances every subdomain by some of them,
// with an exchange of halos before it. A resident field stays in working memory from the first
// round to the last. A streamed one passes through a ring of planes in every round, and rests on
// the host in between.
#pragma once

#include "runtime/job.h"

// What a method asks for.
typedef struct cd_wavefront_spec {
  cdiff_type real_type;
  int64_t units;          // for each component
  int64_t most_per_round; // at most CD_MOST_UNITS
  int group;              // units that one stage takes
  int64_t reach[3];       // samples that a unit reads on either side
  int slack;              // planes that a round's stages trail by, beyond what those two imply
  int sides;              // side fields, which its first stage fills
  double cost;            // of a unit, in linear steps
  bool sums;              // it sums over the image before a round
  bool bounded;           // its results are to be kept within the input's range
  const double* table;    // for its kernels, which see it in the real type
  int64_t table_size;
} cd_wavefront_spec;

// In a round. Twenty times a trip's cost on a GPU, so more would gain little.
enum { CD_MOST_UNITS = 4096 };

typedef struct cd_plan {
  bool streamed;
  bool in_tiles; // then it has only a halo, a field and bytes
  int64_t units_per_round;
  int64_t halo[3];       // samples
  int streams;           // slabs in flight
  int64_t slab;          // planes
  int64_t capacity;      // of the ring, in planes
  int64_t field_samples; // in one field: all of this rank's subdomains if resident, else the ring
  int64_t table_bytes;
  int64_t bytes;      // of working memory
  int64_t halo_bytes; // on the host
} cd_plan;

// What another rank's plan, or a mirror, forces on this one.
typedef struct cd_plan_bounds {
  bool streamed;
  int64_t units_per_round;
  int64_t device_copy_bytes; // if there are any, the plan must be resident
} cd_plan_bounds;

// The bytes of working memory that a job may take.
int64_t cd_budget(const cdiff_settings* settings, const cd_traits* traits);

// Whether it is the Memory Limit that sets those, rather than what is free.
bool cd_is_limited(const cdiff_settings* settings, const cd_traits* traits);

// Those of a plan that count against it.
int64_t cd_counted_bytes(const cd_plan* plan, const cdiff_settings* settings,
                         const cd_traits* traits);

// Explains that so many bytes do not fit beside those that are taken.
cdiff_status cd_refuse_memory(const cd_job* job, const cd_traits* traits, int64_t needed,
                              int64_t taken);

// That the host holds of one field, for this rank's halos.
double cd_halo_samples(const cd_problem* problem, const cd_plan* plan);

// Fails if a field is too large for the kernels' indices.
cdiff_status cd_check_extents(const cd_problem* problem, const cd_plan* plan, cd_message* message);

cdiff_status cd_make_plan(cd_plan* plan, const cd_job* job, const cd_wavefront_spec* spec,
                          const cd_traits* traits, cd_plan_bounds bounds);

// A subdomain's box with its halo. On a periodic axis it may reach past the image.
cd_box cd_field_box(const cd_problem* problem, const cd_plan* plan, cd_box subdomain);

cd_grid cd_field_grid(const cd_problem* problem, const cd_plan* plan, cd_box subdomain);
