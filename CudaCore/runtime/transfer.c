#include "runtime/transfer.h"

void cd_start_transfer(cd_transfer* self, const cd_job* job) {
  self->job = job;
  self->skips_backend = false;
  self->counts[CD_UPLOAD] = self->counts[CD_DOWNLOAD] = 0;
}

cdiff_status cd_flush_transfer(cd_transfer* self) {
  const cd_job* job = self->job;
  const cd_copy_batch batch = {self->copies[CD_UPLOAD], self->counts[CD_UPLOAD],
                               self->copies[CD_DOWNLOAD], self->counts[CD_DOWNLOAD]};
  if (batch.upload_count + batch.download_count == 0)
    return CDIFF_OK;
  self->counts[CD_UPLOAD] = self->counts[CD_DOWNLOAD] = 0;
  if (self->skips_backend)
    cd_copy_on_host(&batch, job->node->threads);
  else
    CD_TRY(job->backend->operations->copy(job->backend, &batch));
  return cd_report_progress(job);
}

// A kernel converts the arrays that lie on the device, and takes a box of any size.
static int64_t samples_a_copy(const cd_job* job, const cd_view* view, cdiff_type type) {
  const bool is_on_device = job->problem->on_device || job->device_copy_bytes > 0;
  return is_on_device && view->piece == job->problem->pieces ? CDIFF_MAX_VALUES
                                                             : CD_COPY_BYTES / cd_type_bytes(type);
}

cdiff_status cd_queue_copies(cd_transfer* self, cd_direction direction, const cd_field* field,
                             cd_box within, cd_views views) {
  const int64_t copies_a_thread = 16; // between two chances to cancel
  const int64_t most = cd_min(CD_MOST_COPIES, copies_a_thread * self->job->node->threads);
  for (const cd_view* view = views.items; view != views.items + views.count; view++) {
    if (!cd_boxes_meet(&view->box, &within))
      continue;
    const cd_chunks chunks = cd_cut_by_samples(cd_box_intersect(view->box, within),
                                               samples_a_copy(self->job, view, field->array.type));
    for (int64_t i = 0; i < chunks.count; i++) {
      if (self->counts[direction] == most)
        CD_TRY(cd_flush_transfer(self));
      const cd_box chunk = cd_chunk_of(&chunks, i);
      self->copies[direction][self->counts[direction]++] =
          (cd_box_copy){view, chunk, cd_array_at(field->array, field->box.low, chunk.low, 0)};
    }
  }
  return CDIFF_OK;
}

cdiff_status cd_copy_views(const cd_job* job, cd_direction direction, const cd_field* field,
                           cd_box within, cd_views views) {
  if (views.count == 0)
    return CDIFF_OK;
  cd_transfer transfer;
  cd_start_transfer(&transfer, job);
  CD_TRY(cd_synchronize(job));
  CD_TRY(cd_queue_copies(&transfer, direction, field, within, views));
  CD_TRY(cd_flush_transfer(&transfer));
  return direction == CD_DOWNLOAD ? job->backend->operations->finish(job->backend) : CDIFF_OK;
}

cdiff_status cd_transfer_bytes(const cd_job* job, cd_direction direction, void* host, void* device,
                               int64_t bytes) {
  const cd_box all = {.high = {bytes, 1, 1}};
  return cd_copy_one_view(job, direction,
                          &(cd_field){cd_dense_array(device, CDIFF_UINT8, &all, 1), all},
                          cd_plain_view(all, cd_dense_array(host, CDIFF_UINT8, &all, 1)));
}

cdiff_status cd_fetch(const cd_job* job, const cd_view* from, const cd_view* to) {
  if (!job->problem->on_device) {
    cd_copy_view(from, to, job->node->threads);
    return CDIFF_OK;
  }
  // A kernel converts the box, which then leaves as it is. Boxes of about one size share memory.
  const int64_t bytes = cd_box_samples(&to->box) * cd_type_bytes(to->plain.type);
  void* memory = NULL;
  CD_TRY(job->backend->operations->reserve(job->backend, cd_round_up(bytes, CD_COPY_BYTES), 0,
                                           &memory));
  const cd_field field = {cd_dense_array(memory, to->plain.type, &to->box, 1), to->box};
  CD_TRY(cd_copy_one_view(job, CD_UPLOAD, &field, *from));
  return cd_copy_one_view(job, CD_DOWNLOAD, &field, *to);
}

static cdiff_status copy_component(const cd_job* job, const cd_piece* piece, int component) {
  const cd_conversion conversion = {.component = component, .walls = true, .scale = 1};
  cd_extrema range = cd_empty_extrema();
  cd_view view = {CD_UNCHANGED, piece->box, piece, &conversion, .range = &range};
  const cd_field unread = {{.type = CDIFF_FLOAT64}, piece->box};
  cd_transfer transfer;
  cd_start_transfer(&transfer, job);
  transfer.skips_backend = !job->problem->on_device;
  CD_TRY(
      cd_queue_copies(&transfer, CD_DOWNLOAD, &unread, piece->box, (cd_views){&view, .count = 1}));
  CD_TRY(cd_flush_transfer(&transfer));
  cd_forget_range(piece->image, component);
  return job->backend->operations->finish(job->backend);
}

cdiff_status cd_copy_components(cd_job* job, int first, int count) {
  const cd_problem* problem = job->problem;
  cdiff_status status = CDIFF_OK;
  job->copies_input = true;
  for (int i = 0; i < problem->own_pieces.count; i++)
    for (int component = first; status == CDIFF_OK && component < first + count; component++)
      status = copy_component(job, cd_own_piece(problem, i), component);
  return cd_agree_on(job, status);
}
