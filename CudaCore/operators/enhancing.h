// Edge- and coherence-enhancing diffusion: links from the image's own structure tensor, made anew
// every few steps. All is collective.
#pragma once

#include "operators/links.h"

enum { CD_STEPS_AN_UPDATE = 5 };

typedef struct cd_enhancing_spec {
  cd_enhancing_settings settings;
  bool follows_coherence;
  bool is_guided_by_roots; // of the values, as suits photon counts
  bool averages_orders;    // a blur is the mean over the orders of the axes, as walls call for
  const char* remedy;      // for a user whose links reach too far
} cd_enhancing_spec;

// Zero holds nothing. The values are the components that guide, and then, if those are roots, the
// components themselves.
typedef struct cd_enhancer {
  cd_links links;
  cd_enhancing_spec spec;
  cd_field_source* sources;
  double lambda; // absolute, in working memory
} cd_enhancer;

// Close the enhancer whether or not this succeeds, and do not move it.
cdiff_status cd_open_enhancer(cd_enhancer* self, cd_job* job, const cd_enhancing_spec* spec);
void cd_close_enhancer(cd_enhancer* self);

// Links the values as they are.
cdiff_status cd_update_enhancer(cd_enhancer* self);
