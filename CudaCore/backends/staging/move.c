#include "backends/staging/move.h"

int cd_traffic_threads(const cd_traffic* traffic, int threads) {
  return (int)cd_clamp(cd_max(traffic->upload_count, traffic->download_count), 1, threads);
}

void cd_move_directly(const cd_staging* staging, const cd_traffic* traffic, int threads,
                      cd_findings* findings) {
#pragma omp parallel num_threads(cd_traffic_threads(traffic, threads))
  {
    cd_findings mine = cd_no_findings();
#pragma omp for schedule(static) nowait
    for (int i = 0; i < traffic->upload_count; i++) {
      const cd_move* move = &traffic->uploads[i];
      staging->gather(move->view, &move->box, move->field, &mine);
    }
#pragma omp for schedule(static) nowait
    for (int i = 0; i < traffic->download_count; i++) {
      const cd_move* move = &traffic->downloads[i];
      staging->scatter(move->view, &move->box, move->field, &mine);
    }
#pragma omp critical(cd_findings)
    cd_merge_findings(findings, &mine);
  }
}
