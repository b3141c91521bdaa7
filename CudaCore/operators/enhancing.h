// Edge- and coherence-enhancing diffusion: links from the image's own structure, made anew every
// few steps. All is collective.
#pragma once

#include "operators/links.h"

enum { CD_STEPS_AN_UPDATE = 5 };

// Zero holds nothing.
typedef struct cd_enhancer {
  cd_linker linker;
  cd_field_source*
      sources;          // the components that guide, and then, if those are roots, the components
  double lambda;        // absolute, in working memory
  bool averages_orders; // a blur is the mean over the orders of the axes, as walls call for
} cd_enhancer;

// With photon counts, their roots guide them. Stop the enhancer whether or not this succeeds, and
// do not move it.
cdiff_status cd_start_enhancer(cd_enhancer* self, cd_engine* engine, bool averages_orders);
void cd_stop_enhancer(cd_enhancer* self);

// Links the values as they are.
cdiff_status cd_update_enhancer(cd_enhancer* self);

// Runs for a time, from the input to the output.
cdiff_status cd_enhance(cd_enhancer* self, double time);
