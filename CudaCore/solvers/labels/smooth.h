// Gives each sample the label whose blurred indicator is strongest there, on the CPU's back end.
#pragma once

#include "runtime/job.h"

// Collective. `sigmas` are in samples. No label's volume changes by more than the share
// `tolerance`, which may be infinite.
cdiff_status cd_solve_labels(cd_job* job, const double sigmas[3], double tolerance);
