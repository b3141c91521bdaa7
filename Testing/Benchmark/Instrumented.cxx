#include "Instrumented.h"

extern "C" {
#include "engine/run.h"
#include "engine/team.h"
}

#include <omp.h>
#include <stdexcept>

void require(cudaError_t error) {
  if (error != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(error));
}

Instrumented::Instrumented(Copies chosen) : copies(chosen) {
  operations = *real;
  operations.move = move;
  backend->operations = &operations;
}

Instrumented::~Instrumented() {
  real->release(backend);
  std::free(backend);
}

void Instrumented::run(Job& job, char* output) {
  current = this;
  computeEnd = 0;
  job.image.output = output;
  job.settings.streams = 1;
  const cdiff_team alone = cd_lone_team();
  cd_message message{};
  cd_problem problem;
  cd_schedule schedule;
  cd_kept_input kept{};
  const cd_job work{&job.settings, &problem, &schedule, &job.report, &message};
  const bool failed = cd_pose_problem(&problem, &job.settings, &job.image, 1, &alone, &message) ||
                      cd_make_schedule(&schedule, &problem, &job.settings, &message) ||
                      cd_run_job(&work, backend, &kept);
  cd_release_problem(&problem);
  if (failed)
    throw std::runtime_error(message.text);
}

double Instrumented::kernelSeconds(Job& job) {
  const Memory output = allocate(job.bytes());
  run(job, output.get());
  job.check(output.get());
  return median([&] {
    run(job, output.get());
    return computeEnd - computeStart;
  });
}

// The moves of a dense float image follow each other, so one copy does for all.
void Instrumented::copyPlainly(const cd_move* moves, int count, bool up) const {
  if (count == 0)
    return;
  const cd_view* view = moves->view;
  const int64_t first = cd_box_index(&view->box, 0, moves->box.low[1], moves->box.low[2]);
  size_t bytes = 0;
  for (int i = 0; i < count; i++)
    bytes += cd_box_samples(&moves[i].box) * sizeof(float);
  void* const array = up ? const_cast<void*>(view->image->input.data) : view->image->output;
  float* const host = static_cast<float*>(array) + first;
  if (copies == Copies::Registered)
    require(cudaHostRegister(host, bytes, cudaHostRegisterDefault));
  require(cudaMemcpy(up ? moves->field.data : host, up ? host : moves->field.data, bytes,
                     cudaMemcpyDefault));
  if (copies == Copies::Registered)
    require(cudaHostUnregister(host));
}

cdiff_status Instrumented::move(cd_backend* self, const cd_traffic* traffic,
                                cd_findings* findings) {
  if (traffic->download_count > 0 && current->computeEnd == 0)
    current->computeEnd = omp_get_wtime();
  if (current->copies == Copies::Ring) {
    CD_TRY(current->real->move(self, traffic, findings));
  } else {
    current->copyPlainly(traffic->uploads, traffic->upload_count, true);
    current->copyPlainly(traffic->downloads, traffic->download_count, false);
  }
  if (traffic->upload_count > 0) {
    require(cudaDeviceSynchronize());
    current->computeStart = omp_get_wtime();
  }
  return CDIFF_OK;
}
