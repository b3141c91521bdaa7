// Values that mark missing data, though the settings do not list them.
#pragma once

#include "runtime/input_stats.h"

// Collective: finds the usual fill values that lie far from the other values of their array. With
// no back end it reads the host's arrays.
cdiff_status cd_find_fill_values(cd_no_data* found, const cd_input_stats* stats, const cd_job* job,
                                 cd_backend* backend);

void cd_report_fill_values(const cd_no_data* found, cdiff_report* report);
