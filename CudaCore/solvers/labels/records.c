#include "solvers/labels/records.h"

#include "platform/memory.h"

static int64_t field_bytes(const cd_tiles* tiles) {
  return tiles->tiling.field_samples * cd_type_bytes(tiles->spec.real_type);
}

static char* list_in(const cd_tiles* tiles) {
  return tiles->memory + CD_RECORDS_FIELD * field_bytes(tiles);
}

// Enough for a launch that fills a GPU. Only the pages that records reach are ever touched.
static int64_t list_bytes(const cd_tiles* tiles) {
  return cd_clamp(field_bytes(tiles) - CD_RECORDS_START, 0, 160 * CD_MIB);
}

void* cd_allocate_records(const cd_tiles* tiles) {
  return cd_host_allocate(list_bytes(tiles));
}

cdiff_status cd_list_records(cd_tiles* tiles, const cd_tile_launch* launch, cd_box box,
                             int64_t record_bytes, void* records, cd_take_records* take,
                             void* data) {
  char* const list = list_in(tiles);
  const cd_chunks batches = cd_cut_by_samples(box, list_bytes(tiles) / record_bytes);
  for (int64_t i = 0; i < batches.count; i++) {
    const cd_box batch = cd_chunk_of(&batches, i);
    int count = 0;
    CD_TRY(cd_transfer_bytes(tiles->job, CD_UPLOAD, &count, list, sizeof count));
    CD_TRY(cd_launch_on_tile(tiles, launch, batch));
    CD_TRY(cd_transfer_bytes(tiles->job, CD_DOWNLOAD, &count, list, sizeof count));
    CD_TRY(cd_transfer_bytes(tiles->job, CD_DOWNLOAD, records, list + CD_RECORDS_START,
                             count * record_bytes));
    CD_TRY(take(data, tiles, batch, records, count));
  }
  return CDIFF_OK;
}

cdiff_status cd_change_labels(cd_tiles* tiles, cd_label_change* changes, int count) {
  CD_TRY(cd_transfer_bytes(tiles->job, CD_UPLOAD, changes, list_in(tiles) + CD_RECORDS_START,
                           count * (int64_t)sizeof *changes));
  return cd_launch_on_tile(tiles, &(cd_tile_launch){.on.kernel = CD_RELABEL},
                           (cd_box){.high = {count, 1, 1}});
}
