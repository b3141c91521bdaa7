// Which arrays, boundaries and weights each scheme takes.
#pragma once

#include "runtime/job.h"

// All ranks fail alike.
cdiff_status cd_check_combination(const cd_job* job);
