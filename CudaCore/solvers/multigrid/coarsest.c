// Gaussian elimination in which each pivot is the sum of its row (Grassmann, Taksar and Heyman,
// 1985). Nothing is subtracted, so it keeps its digits at any contrast.
#include "solvers/multigrid/coarsest.h"

#include <stdlib.h>

// Leaves in each row the shares of its pivot that lead to later nodes, and on the diagonal the
// pivot's inverse. Column 0 has the diagonal terms.
static void eliminate(double* rows, uint8_t* marks, size_t count) {
  for (size_t k = 1; k < count; k++) {
    double* const own = &rows[k * count];
    double pivot = own[0];
    for (size_t j = k + 1; j < count; j++)
      pivot += own[j];
    own[k] = pivot > 0 ? 1 / pivot : 0;
    for (size_t j = k + 1; j < count; j++)
      own[j] *= own[k];
    for (size_t i = k + 1; i < count; i++) {
      double* const other = &rows[i * count];
      if (own[i] == 0)
        continue;
      marks[i] |= marks[k];
      other[0] += own[i] * own[0];
      for (size_t j = i + 1; j < count; j++)
        other[j] += own[i] * pivot * own[j];
    }
  }
}

double* cd_invert_coarsest(const cd_graph* graph) {
  const size_t count = graph->nodes;
  double* const inverse = calloc(2 * count * count, sizeof *inverse);
  if (!inverse)
    return NULL;
  double* const rows = inverse + count * count;
  for (size_t node = 1; node < count; node++) {
    rows[node * count] = graph->diagonal[node];
    for (uint32_t i = graph->first_edge[node]; i < graph->first_edge[node + 1]; i++)
      rows[node * count + graph->edges[i].to] += graph->edges[i].conductance;
  }
  eliminate(rows, graph->marks, count);

  // A node's value is the weighted mean of the later ones', and what its own source adds.
  for (size_t k = count - 1; k > 0; k--) {
    const double* const shares = &rows[k * count];
    double* const own = &inverse[k * count];
    for (size_t i = k + 1; i < count; i++) {
      graph->marks[k] |= shares[i] > 0 ? graph->marks[i] : 0;
      for (size_t j = k + 1; j < count; j++)
        own[j] += shares[i] * inverse[i * count + j];
    }
    own[k] = shares[k];
    for (size_t j = k + 1; j < count; j++) {
      inverse[j * count + k] = own[j];
      own[k] += shares[j] * own[j];
    }
  }
  return inverse;
}
