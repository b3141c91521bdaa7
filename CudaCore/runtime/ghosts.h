// Ghosts that are computed get their owners' values by themselves. A wall is not computed, and nor
// is anything in a run with nothing to do, so there a ghost would keep what its own piece held.
#pragma once

#include "runtime/job.h"

// Collective: copies the outputs of the owners over those of their ghosts.
cdiff_status cd_update_ghosts(const cd_job* job);
