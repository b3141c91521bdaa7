// A bias moves a label's border in or out, and keeps it smooth. All labels seek theirs at once, by
// the sign of their error (Riedmiller's Rprop). Where ties or neighbours keep one from finding it,
// a penalty that doubles holds its samples back, until at worst none moves. So the search ends.
#include "solvers/labels/volumes.h"

// Collective: the samples that each label gains, and after those the count of all that move.
static void count_changes(double* changes, const cd_label_weight* weights,
                          const cd_label_blur* blur, const cd_job* job) {
  const int labels = blur->table->labels.count;
  memset(changes, 0, labels * sizeof *changes);
  double moved = 0;
#pragma omp parallel for num_threads(job->node->threads) schedule(dynamic, 8) reduction(+ : moved)
  for (int i = 0; i < blur->boxes.count; i++) {
    const cd_box_of_candidates* box = &blur->boxes.items[i];
    for (const cd_candidate* each = box->items; each != box->items + box->count; each++) {
      const int chosen = cd_choose_label(each, weights);
      if (chosen == each->label || !each->is_owned)
        continue;
      moved++;
#pragma omp atomic
      changes[chosen]++;
#pragma omp atomic
      changes[each->label]--;
    }
  }
  changes[labels] = moved;
  cd_allreduce(&job->problem->comm, changes, labels + (size_t)1, CDIFF_SUM);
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

cdiff_status cd_weigh_labels(cd_label_weight* weights, const cd_label_blur* blur, const cd_job* job,
                             double tolerance) {
  const int labels = blur->table->labels.count;
  double* const changes = malloc((labels + (size_t)1) * sizeof *changes);
  search* const searches = calloc(labels + (size_t)1, sizeof *searches);
  cdiff_status status = cd_agree_on_allocation(job, changes && searches, "the labels");
  cdiff_report* report = job->report;
  while (status == CDIFF_OK && changes && searches) {
    count_changes(changes, weights, blur, job);
    report->relabelled = (int64_t)changes[labels];
    report->labels_lost = 0, report->volume_change = 0;
    for (int label = 0; label < labels; label++) {
      const double share = changes[label] / fmax(blur->volumes[label], 1);
      report->labels_lost += share == -1;
      report->volume_change = fmax(report->volume_change, fabs(share));
    }
    if (report->volume_change <= tolerance)
      break;
    for (int label = 0; label < labels; label++)
      if (fabs(changes[label]) / fmax(blur->volumes[label], 1) > tolerance)
        adjust(&weights[label], &searches[label], changes[label] < 0);
    status = cd_agree_on(job, cd_report_progress(job));
  }
  free(changes);
  free(searches);
  return status;
}
