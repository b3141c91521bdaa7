// What a job holds while it runs: its plan, the places of its pieces in memory, and their halos.
#pragma once

#include "engine/pass.h"

// The input that the back end's working memory holds from the last run.
typedef struct cd_kept_input {
  uint64_t version; // 0 if there is none
  int64_t size[3];
  int components;
  cdiff_type real_type;
  bool varying;
  bool walls;
} cd_kept_input;

typedef struct cd_piece_state {
  cd_field field;
  cd_view values;     // where the host has the component: in the input, then in `resting`
  cd_view resistance; // as the host has it
  cd_view resting;    // a streamed field between rounds
  void* own_resting;  // its memory, where the output cannot serve
  bool values_loaded, halo_loaded, resistance_loaded;
} cd_piece_state;

typedef struct cd_workspace {
  const cd_job* job;
  cd_plan plan;
  cd_piece_state* pieces; // the local ones
  int64_t samples;        // in their fields
  cd_halo halo, resistance_halo;
  char* kept_fields;
  bool reusing; // the kept fields hold this input
} cd_workspace;

// Collective. Release the workspace whether or not this succeeds, and do not move it.
cdiff_status cd_create_workspace(cd_workspace* self, const cd_job* job, cd_backend* backend,
                                 const cd_traits* traits, const cd_kept_input* kept);

// Zero is a workspace that holds nothing.
void cd_release_workspace(cd_workspace* self);

// Points the pieces at a component of the input and of the output.
void cd_start_component(cd_workspace* self, int component);

// What working memory holds after the run, but for `walls`.
cd_kept_input cd_describe_input(const cd_workspace* self);
