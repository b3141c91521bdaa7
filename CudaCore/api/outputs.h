// The arrays that a front makes for a block's results.
#pragma once

#include "api/entries.h"

// Gives the image the outputs that its filter writes.
cdiff_status cd_create_outputs(const cd_reader* self, const cdiff_settings* settings,
                               cdiff_image* image);

// One more array, with as many tuples as the entry that it lies beside.
cdiff_status cd_add_output(const cd_reader* self, int beside, const char* name, cdiff_type type,
                           int components, void** memory);

// Explains that the host has no room for so many bytes.
cdiff_status cd_refuse_output(const cd_reader* self, size_t bytes);
