// The lists that the kernels of labels make and take, on their way between a tile and the host.
#pragma once

#include "kernels/label_records.h"
#include "runtime/tiles.h"

// Takes the records that a kernel made of a box.
typedef cdiff_status cd_take_records(void* data, const cd_tiles* tiles, cd_box box,
                                     const void* records, int count);

// The host's memory for any list, or NULL. Free it with cd_host_free.
void* cd_allocate_records(const cd_tiles* tiles);

// Launches a kernel that makes at most one record a sample, on as much of the box at a time as the
// list then holds.
cdiff_status cd_list_records(cd_tiles* tiles, const cd_tile_launch* launch, cd_box box,
                             int64_t record_bytes, void* records, cd_take_records* take,
                             void* data);

// There must be no more than a list of rivalries holds.
cdiff_status cd_change_labels(cd_tiles* tiles, cd_label_change* changes, int count);
