// Edge- and coherence-enhancing diffusion: links from the image's own structure tensor, made anew
// every few steps. All is collective.
#pragma once

#include "operators/links.h"

enum { CD_STEPS_AN_UPDATE = 5 };

typedef struct cd_enhancing_spec {
  cd_enhancing_settings settings;
  bool follows_coherence;
  bool averages_orders; // a blur is the mean over the orders of the axes, as walls call for
  const char* remedy;   // for a user whose links reach too far

  // If not NULL, only this component diffuses, as the second value. The first is a factor on its
  // slopes, which the caller writes in a pass that reads so far.
  const cd_field_source* weighted;
  int64_t least_margin[3];
} cd_enhancing_spec;

// Zero holds nothing.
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
