// A bias moves a label's border in or out, and keeps it smooth. All labels seek theirs at once, by
// the sign of their error (Riedmiller's Rprop). Where ties or neighbours keep one from finding it,
// a penalty that doubles holds its samples back, until at worst none moves. So the search ends.
#include "solvers/labels/volumes.h"

enum { BIASING_ROUNDS = 40 };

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

// `step` is the last one, with its sign.
static void adjust(cd_label_weight* weight, float* step, bool must_grow, int round) {
  const float first_step = 0.1F, longest_step = 1, first_penalty = 0.01F;
  if (round >= BIASING_ROUNDS) {
    weight->penalty = fmaxf(2 * weight->penalty, first_penalty);
    return;
  }
  const float length = *step == 0                 ? first_step
                       : (*step > 0) == must_grow ? fminf(1.3F * fabsf(*step), longest_step)
                                                  : fabsf(*step) / 2;
  *step = must_grow ? length : -length;
  weight->bias += *step;
}

cdiff_status cd_weigh_labels(cd_label_weight* weights, const cd_label_blur* blur, const cd_job* job,
                             double tolerance) {
  const int labels = blur->table->labels.count;
  double* const changes = malloc((labels + (size_t)1) * sizeof *changes);
  float* const steps = calloc(labels + (size_t)1, sizeof *steps);
  cdiff_status status = cd_agree_on_allocation(job, changes && steps, "the labels");
  cdiff_report* report = job->report;
  for (int round = 0; status == CDIFF_OK && changes && steps; round++) {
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
        adjust(&weights[label], &steps[label], changes[label] < 0, round);
    status = cd_agree_on(job, cd_report_progress(job));
  }
  free(changes);
  free(steps);
  return status;
}
