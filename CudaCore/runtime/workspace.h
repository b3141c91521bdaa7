// What a method holds while it runs: the places of its fields in working memory and on the host,
// and their halos.
#pragma once

#include "runtime/halo.h"
#include "runtime/wavefront_pass.h"

typedef struct cd_subdomain_state {
  cd_fields fields;
  bool loaded;             // its own parts of the fields that change are in working memory
  bool halo_loaded;        // and their halos
  bool resistances_loaded; // with their halo
} cd_subdomain_state;

// Zero holds nothing.
typedef struct cd_workspace {
  cd_conversion conversion;       // of the component under way, which the views point to
  cd_subdomain_state* subdomains; // of this rank
  double samples;                 // in their fields
  char* table;
  cd_halo halos[CD_FIELDS];

  // With a view for each of this rank's parts. Values and sides have one only if they rest.
  cd_view* inputs;
  cd_view* homes[CD_FIELDS];
  char* resting;

  // For each of its pieces.
  cd_view* results;
  cd_extrema* ranges;
} cd_workspace;

// Release the workspace whether or not this succeeds, and do not move it.
cdiff_status cd_create_workspace(cd_workspace* self, const cd_job* job,
                                 const cd_wavefront_spec* spec, const cd_plan* plan,
                                 cd_backend* backend);

void cd_release_workspace(cd_workspace* self);

// Points the views at a component.
void cd_start_component(cd_workspace* self, const cd_problem* problem,
                        const cd_conversion* conversion);
