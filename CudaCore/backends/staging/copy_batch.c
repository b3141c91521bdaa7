#include "backends/staging/copy_batch.h"

#include "platform/variants.h"

enum { SAMPLES_A_THREAD = 65536 }; // at least

extern const cd_copier CD_VARIANTS(cd_copier);

const cd_copier* cd_copier_for(cdiff_type field_type) {
  return CD_BEST_VARIANT(cd_copier, field_type);
}

int cd_batch_threads(const cd_copy_batch* batch, int threads) {
  int64_t samples = 0;
  for (int i = 0; i < batch->upload_count; i++)
    samples += cd_box_samples(&batch->uploads[i].box);
  for (int i = 0; i < batch->download_count; i++)
    samples += cd_box_samples(&batch->downloads[i].box);
  return (int)cd_clamp(samples / SAMPLES_A_THREAD, 1,
                       cd_min(threads, cd_max(1, batch->upload_count + batch->download_count)));
}

// A thread takes neighbouring copies, so that two seldom fault in the same huge page.
void cd_copy_on_host(const cd_copy_batch* batch, int threads) {
#pragma omp parallel num_threads(cd_batch_threads(batch, threads))
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < batch->download_count; i++) {
      const cd_box_copy* copy = &batch->downloads[i];
      cd_copier_for(copy->field.type)->scatter(copy->view, &copy->box, &copy->field);
    }
#pragma omp for schedule(static) nowait
    for (int i = 0; i < batch->upload_count; i++) {
      const cd_box_copy* copy = &batch->uploads[i];
      cd_copier_for(copy->field.type)->gather(copy->view, &copy->box, &copy->field);
    }
  }
}

void cd_copy_view(const cd_view* from, const cd_view* to, int threads) {
  const cd_chunks cut = cd_cut_by_samples(to->box, SAMPLES_A_THREAD);
#pragma omp parallel for num_threads((int)cd_clamp(cut.count, 1, threads))
  for (int64_t i = 0; i < cut.count; i++) {
    const cd_box chunk = cd_chunk_of(&cut, i);
    const cd_array there = cd_array_at(to->plain, to->box.low, chunk.low, 0);
    cd_copier_for(there.type)->gather(from, &chunk, &there);
  }
}

void cd_scan_on_host(const cd_view* input, cd_box box, int threads, cd_extrema* extrema) {
  const cd_chunks cut = cd_cut_by_samples(box, SAMPLES_A_THREAD);
#pragma omp parallel num_threads((int)cd_clamp(cut.count, 1, threads))
  {
    cd_extrema own = cd_empty_extrema();
#pragma omp for schedule(dynamic, 4) nowait
    for (int64_t i = 0; i < cut.count; i++) {
      const cd_box chunk = cd_chunk_of(&cut, i);
      cd_copier_for(CDIFF_FLOAT64)->scan(input, &chunk, &own);
    }
#pragma omp critical(cd_range)
    cd_merge_extrema(extrema, &own);
  }
}
