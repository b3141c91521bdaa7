// Chooses among the labels of each candidate, so that every label keeps its volume.
#pragma once

#include "solvers/labels/candidates.h"

// What a label's strength is weighed with, in logarithms. Zero leaves it as it is.
typedef struct cd_label_weight {
  float bias;    // multiplies its strength everywhere
  float penalty; // for a sample that would enter or leave it
} cd_label_weight;

static inline int cd_choose_label(const cd_candidate* candidate, const cd_label_weight* weights) {
  int chosen = candidate->label;
  float best = weights[chosen].bias + weights[chosen].penalty;
  for (int rank = 0; rank < CD_RIVALS; rank++) {
    const cd_label_weight rival = weights[candidate->rivals[rank]];
    const float score = candidate->leads[rank] + rival.bias - rival.penalty;
    chosen = score > best ? candidate->rivals[rank] : chosen;
    best = score > best ? score : best;
  }
  return chosen;
}

// Collective: finds weights, from zeros, under which no volume changes by more than a share, which
// may be infinite. It tells the report what they change.
cdiff_status cd_weigh_labels(cd_label_weight* weights, const cd_candidates* candidates,
                             const cd_job* job, double tolerance);
