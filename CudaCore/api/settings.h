// The one table of settings: their names, defaults and ranges, and the models that they apply to.
#pragma once

#include "platform/status.h"

cdiff_settings cd_default_settings(void);

// Checks those that apply to the filter and its model, and gives the others their defaults.
cdiff_status cd_admit_settings(cdiff_settings* settings, cd_message* message);

// cdiff_set, on a struct that was checked.
cdiff_status cd_set_setting(cdiff_settings* settings, const char* name, const double* values,
                            int count, cd_message* message);
