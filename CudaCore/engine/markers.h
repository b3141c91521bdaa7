// Values that look like markers of missing data, but were not declared as such.
#pragma once

#include "engine/census.h"

// Collective. With no back end it reads the host's arrays.
cdiff_status cd_warn_of_markers(const cd_census* census, const cd_job* job, cd_backend* backend);
