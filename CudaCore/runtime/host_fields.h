// Fields as the host has them: in the caller's arrays, or in memory of their own between passes.
#pragma once

#include "runtime/transfer.h"

// Zero holds nothing.
typedef struct cd_host_fields {
  cd_view* views;     // for each field in turn, one for each of this rank's parts or pieces
  cd_extrema* ranges; // one for each view, if they are results and so show pieces
  char* memory;
} cd_host_fields;

// These are false if memory is short. The sources must outlast the views.
bool cd_view_inputs(cd_host_fields* self, const cd_problem* problem, const cd_field_source* sources,
                    int fields);
bool cd_view_results(cd_host_fields* self, const cd_problem* problem,
                     const cd_field_source* sources, int fields);

// With `uses_output`, the first field lies in the output's first component where that has its type.
bool cd_allocate_host_fields(cd_host_fields* self, const cd_problem* problem, cdiff_type real_type,
                             int fields, bool uses_output);

// Points the views that lie in the output at its next component.
void cd_shift_in_output(const cd_host_fields* self, const cd_problem* problem);

void cd_release_host_fields(cd_host_fields* self);

// The views of one field in one of this rank's subdomains.
cd_views cd_views_of(const cd_host_fields* self, const cd_problem* problem, int field,
                     int subdomain);

// Tells each of this rank's pieces the range of what was written to a field of results, which then
// starts anew.
void cd_tell_ranges(const cd_host_fields* results, const cd_problem* problem, int field);
