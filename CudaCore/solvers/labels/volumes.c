// A bias moves a label's border in or out, and keeps it smooth. All labels seek theirs at once, by
// the sign of their error (Riedmiller's Rprop). Where ties or neighbours keep one from finding it,
// a penalty that doubles holds its samples back, until at worst none moves. So the search ends.
#include "solvers/labels/volumes.h"

#include <omp.h>

// Collective: the samples that each label gains, and after those the count of all that move. There
// is room for that once for each thread.
static void count_changes(double* changes, const cd_label_weight* weights,
                          const cd_candidates* candidates, const cd_job* job) {
  const size_t labels = candidates->table->labels.count, threads = job->node->threads;
  memset(changes, 0, threads * (labels + 1) * sizeof *changes);
#pragma omp parallel num_threads((int)threads)
  {
    double* const own = changes + omp_get_thread_num() * (labels + 1);
    double moved = 0;
    for (int number = 0; number < candidates->batches.count; number++) {
      const cd_batch_of_candidates* batch = &candidates->batches.items[number];
#pragma omp for nowait
      for (int i = 0; i < batch->count; i++) {
        const cd_candidate* each = &batch->items[i];
        const int chosen = cd_choose_label(each, weights);
        if (chosen != each->label && each->is_owned)
          moved++, own[chosen]++, own[each->label]--;
      }
    }
    own[labels] = moved;
  }
  for (size_t thread = 1; thread < threads; thread++)
    for (size_t i = 0; i <= labels; i++)
      changes[i] += changes[thread * (labels + 1) + i];
  cd_allreduce(&job->problem->comm, changes, labels + 1, CDIFF_SUM);
}

typedef struct search {
  float step; // the last one, with its sign
  int misses; // rounds in which the volume was off
} search;

static void adjust(cd_label_weight* weight, search* state, bool must_grow) {
  enum { PATIENCE = 30, MISSES_A_DOUBLING = 5 };
  const float first_step = 0.1F, least_step = 0.001F, longest_step = 1, first_penalty = 0.01F;
  const float last = fabsf(state->step);
  const float length = last == 0                        ? first_step
                       : (state->step > 0) == must_grow ? fminf(1.3F * last, longest_step)
                                                        : fmaxf(last / 2, least_step);
  state->step = must_grow ? length : -length;
  weight->bias += state->step;
  if (++state->misses >= PATIENCE && state->misses % MISSES_A_DOUBLING == 0)
    weight->penalty = fmaxf(2 * weight->penalty, first_penalty);
}

cdiff_status cd_weigh_labels(cd_label_weight* weights, const cd_candidates* candidates,
                             const cd_job* job, double tolerance) {
  const int labels = candidates->table->labels.count;
  const cd_label* const before = candidates->table->labels.items;
  double* const changes = malloc(job->node->threads * (labels + (size_t)1) * sizeof *changes);
  search* const searches = calloc(labels + (size_t)1, sizeof *searches);
  cdiff_status status = cd_agree_on_allocation(job, changes && searches, "the labels");
  cdiff_report* report = job->report;
  while (status == CDIFF_OK && changes && searches) {
    count_changes(changes, weights, candidates, job);
    report->relabelled = (int64_t)changes[labels];
    report->labels_lost = 0, report->volume_change = 0;
    for (int label = 0; label < labels; label++) {
      const double share = changes[label] / before[label].volume;
      report->labels_lost += share == -1;
      report->volume_change = fmax(report->volume_change, fabs(share));
    }
    if (report->volume_change <= tolerance)
      break;
    for (int label = 0; label < labels; label++)
      if (fabs(changes[label]) / before[label].volume > tolerance)
        adjust(&weights[label], &searches[label], changes[label] < 0);
    status = cd_agree_on(job, cd_report_progress(job));
  }
  free(changes);
  free(searches);
  return status;
}
