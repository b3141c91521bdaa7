#include "runtime/transfer.h"

#include "runtime/wavefront_pass.h"

cdiff_status cd_start_shipping(cd_shipper* self, const cd_pacer* pacer, bool stores, cd_box box) {
  self->pacer = pacer;
  self->stores = stores;
  self->box = box;
  self->count = 0;
  return cd_catch_up(pacer->backend);
}

cdiff_status cd_flush(cd_shipper* self) {
  cd_backend* backend = self->pacer->backend;
  const cd_copy_batch batch = {self->moves, self->stores ? 0 : self->count, self->moves,
                               self->stores ? self->count : 0};
  if (self->count > 0)
    CD_TRY(backend->operations->move(backend, &batch));
  self->count = 0;
  return cd_tell_progress(self->pacer);
}

cdiff_status cd_ship(cd_shipper* self, cd_array field, const int64_t corner[3],
                     const cd_view* views, int count) {
  const cd_job* job = self->pacer->job;
  for (const cd_view* view = views; view < views + count; view++) {
    if (!cd_boxes_meet(&view->box, &self->box))
      continue;
    const bool device_converts = job->problem->on_device && view->content != CD_PLAIN;
    const cd_chunks cut = cd_cut_by_samples(cd_box_intersect(view->box, self->box),
                                            cd_move_samples(device_converts, field.type));
    for (int64_t i = 0; i < cut.count; i++) {
      if (self->count == cd_moves_at_once(job))
        CD_TRY(cd_flush(self));
      const cd_box chunk = cd_chunk_of(&cut, i);
      self->moves[self->count++] =
          (cd_box_copy){view, chunk, cd_array_at(field, corner, chunk.low, 0)};
    }
  }
  return CDIFF_OK;
}
