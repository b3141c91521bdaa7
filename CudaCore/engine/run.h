// Carries a job out on one back end: component by component, and round by round.
#pragma once

#include "engine/workspace.h"

// Collective. `kept` tells what the back end holds, before the call and after it.
cdiff_status cd_run_job(const cd_job* job, cd_backend* backend, cd_kept_input* kept);
