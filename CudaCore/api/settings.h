// The one table of settings: their names, defaults and ranges, and the models that they apply to.
#pragma once

#include "platform/status.h"

cdiff_settings cd_default_settings(void);

// Checks those that apply to the filter and its model, and gives the others their defaults.
cdiff_status cd_admit_settings(cdiff_settings* settings, cd_message* message);

// These three are cdiff_set, cdiff_get and cdiff_setting_name, on settings of this release.
// `given_size` is that of the caller's struct, which must have the setting.
cdiff_status cd_set_setting(cdiff_settings* settings, size_t given_size, const char* name,
                            const double* values, int count, cd_message* message);
int cd_get_setting(const cdiff_settings* settings, const char* name, double* values);
const char* cd_setting_name(int index);
