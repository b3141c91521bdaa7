#include "runtime/budget.h"

#include <inttypes.h>

static bool is_limited(const cd_job* job) {
  const uint64_t limit = job->execution->memory_limit;
  return limit > 0 && limit <= (uint64_t)job->traits.free_bytes;
}

int64_t cd_budget(const cd_job* job) {
  return (is_limited(job) ? (int64_t)job->execution->memory_limit : job->traits.free_bytes) -
         job->device_copy_bytes;
}

// A GPU's free memory does not hold the halos, but a limit covers them.
int64_t cd_counted_bytes(const cd_job* job, cd_footprint footprint) {
  return footprint.working + (is_limited(job) || job->traits.is_host ? footprint.halos : 0);
}

cdiff_status cd_refuse_memory(const cd_job* job, int64_t needed, bool can_stream) {
  const bool by_limit = is_limited(job), is_host = job->traits.is_host;
  const int64_t needed_mib = cd_divide_up(needed, CD_MIB);
  const double budget_mib = (double)cd_budget(job) / (double)CD_MIB;
  const char* const budget = by_limit  ? "the Memory Limit is"
                             : is_host ? "the host can spare"
                                       : "the GPU can spare";
  // After a failure of the device, an automatic choice tries the CPU.
  const cdiff_status status =
      by_limit || is_host || job->problem->on_device ? CDIFF_OUT_OF_MEMORY : CDIFF_DEVICE_FAILED;
  if (!can_stream)
    return cd_fail(job->message, status,
                   "The solver needs about %" PRId64
                   " MiB at once, and %s %.0f MiB. %s, or spread the image over more MPI ranks.",
                   needed_mib, budget, budget_mib, by_limit ? "Raise that" : "Free some");
  if (job->problem->on_device)
    return cd_fail(job->message, status,
                   "An image in device memory needs %" PRId64 " MiB more at once, and %s %.0f MiB. "
                   "One in host memory is taken in slabs.",
                   needed_mib, budget, budget_mib);
  if (job->traits.must_fit)
    return cd_fail(job->message, CDIFF_OUT_OF_MEMORY,
                   "Transfer = Unified needs %" PRId64 " MiB at once, and %s %.0f MiB. Choose "
                   "Pinned, which takes the image in slabs.",
                   needed_mib, budget, budget_mib);
  if (by_limit)
    return cd_fail(job->message, status,
                   "A Memory Limit of %g MiB is too small for one slab of this image. The least "
                   "that will do is %" PRId64 " MiB.",
                   budget_mib, needed_mib);
  return cd_fail(job->message, status,
                 "One slab of this image needs %" PRId64 " MiB, and %s %.0f MiB. Free some memory.",
                 needed_mib, budget, budget_mib);
}

static void report_footprint(const cd_job* job, cd_footprint footprint) {
  cdiff_report* report = job->report;
  report->working_bytes = cd_max((int64_t)report->working_bytes,
                                 footprint.working + footprint.halos + job->device_copy_bytes);
}

cdiff_status cd_reserve(const cd_job* job, cd_footprint footprint, char** memory) {
  report_footprint(job, footprint);
  void* reserved = NULL;
  if (job->problem->own_subdomains.count > 0)
    CD_TRY(job->backend->operations->reserve(job->backend, footprint.working, footprint.constant,
                                             &reserved));
  *memory = reserved;
  return CDIFF_OK;
}

cdiff_status cd_reserve_more(const cd_job* job, cd_footprint footprint, int number, int64_t bytes,
                             char** memory) {
  report_footprint(job, footprint);
  void* reserved = NULL;
  CD_TRY(job->backend->operations->reserve_more(job->backend, number, bytes, &reserved));
  *memory = reserved;
  return CDIFF_OK;
}
