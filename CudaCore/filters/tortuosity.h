// The specimen whose tortuosity is measured: its labels, its extent, and the figures of it.
#pragma once

#include "operators/conduction.h"
#include "runtime/histogram.h"

// The samples that are neither masked nor without data.
typedef struct cd_specimen {
  double samples;
  cd_box bounds;
  cd_histogram labels;
  bool has_flat_faces; // at the ends of the axis that is measured
} cd_specimen;

// Collective. It fails if it is not clear what conducts.
cdiff_status cd_examine_specimen(cd_specimen* self, const cd_engine* engine);

// `energy` is what the solution dissipates.
void cd_report_transport(const cd_specimen* self, const cd_conduction* equations, double energy);
