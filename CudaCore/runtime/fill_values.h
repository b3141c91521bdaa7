// Values that mark missing data, though the settings do not list them.
#pragma once

#include "runtime/job.h"

// Collective: adds the usual fill values that lie far from the other values of their array.
cdiff_status cd_find_fill_values(const cd_job* job, cd_no_data* found);

void cd_report_fill_values(const cd_no_data* found, cdiff_report* report);
