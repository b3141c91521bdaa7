// Gives each sample the label whose blurred indicator is strongest there.
#pragma once

#include "runtime/job.h"

enum { CD_WIDEST_LABEL_BLUR = 20 };
static_assert(3 * CD_WIDEST_LABEL_BLUR < CD_MOST_LABEL_TAPS, "its taps fit");

// Collective. `sigmas` are in samples, and at most CD_WIDEST_LABEL_BLUR. No label's volume changes
// by more than the share `tolerance`, which may be infinite.
cdiff_status cd_solve_labels(cd_job* job, const double sigmas[3], double tolerance);
