// A sample that was filled is no longer invalid or hidden, and VTK's arrays must say so.
#pragma once

#include "api/entries.h"

// If the block has such arrays: gives the output copies of them, and the image a `filled` to free.
cdiff_status cd_prepare_to_fill(const cd_reader* self, cd_block* block, cdiff_image* image);

// After the run: makes the samples that were filled valid, and shows them and their cells.
void cd_show_filled(const cd_block* block, const cdiff_image* image);
