#include "solvers/labels/candidates.h"

#include "platform/memory.h"

static bool lies_in(const cd_box* box, const cd_grid* grid, int64_t place) {
  const int64_t at[3] = {place % grid->pitch, place % grid->plane / grid->pitch,
                         place / grid->plane};
  bool lies = true;
  for (int axis = 0; axis < 3; axis++)
    lies &= at[axis] >= box->low[axis] && at[axis] < box->high[axis];
  return lies;
}

static void mark_owned(const cd_batch_of_candidates* batch, const cd_tiles* tiles, cd_box box) {
  for (int part = 0; part < cd_count_owned_boxes(tiles); part++) {
    const cd_box owned = cd_box_intersect(cd_owned_box(tiles, part), box);
    const int64_t samples = cd_box_samples(&owned);
    const int count = samples > 0 ? batch->count : 0;
#pragma omp parallel for num_threads(tiles->job->node->threads)
    for (int i = 0; i < count; i++)
      batch->items[i].is_owned |=
          samples == batch->samples ||
          lies_in(&owned, &tiles->tile.grid, batch->corner + batch->items[i].place);
  }
}

cdiff_status cd_add_candidates(void* data, const cd_tiles* tiles, cd_box box, const void* records,
                               int count) {
  cd_candidates* self = data;
  const cd_grid* grid = &tiles->tile.grid;
  const cd_batch_of_candidates batch = {
      cd_box_samples(&box), box.low[0] + box.low[1] * grid->pitch + box.low[2] * grid->plane,
      cd_host_allocate((count + (size_t)1) * sizeof *batch.items), count};
  if (!batch.items || !CD_APPEND(&self->batches, batch)) {
    cd_host_free(batch.items);
    return cd_fail_host_memory(tiles->job->message, "the borders of the labels");
  }
#pragma omp parallel for num_threads(tiles->job->node->threads)
  for (int i = 0; i < count; i++) {
    const cd_rivalry* found = (const cd_rivalry*)records + i;
    cd_candidate candidate = {(unsigned)(found->place - batch.corner),
                              .label = cd_index_of_label(self->table, found->label)};
    for (int rank = 0; rank < CD_RIVALS; rank++) {
      candidate.rivals[rank] = cd_index_of_label(self->table, found->rivals[rank]);
      candidate.leads[rank] = found->leads[rank];
    }
    batch.items[i] = candidate;
  }
  mark_owned(&batch, tiles, box);
  return CDIFF_OK;
}

void cd_release_candidates(cd_candidates* self) {
  for (int i = 0; i < self->batches.count; i++)
    cd_host_free(self->batches.items[i].items);
  free(self->batches.items);
}
