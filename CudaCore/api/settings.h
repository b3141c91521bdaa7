// The one table of settings: their names, defaults and ranges, and the models that they apply to.
#pragma once

#include "platform/status.h"

cdiff_settings cd_default_settings(void);

// Checks those that apply to the filter and its model, and gives the others their defaults.
cdiff_status cd_admit_settings(cdiff_settings* settings, cd_message* message);

// A fingerprint of all but the time of the output.
uint64_t cd_key_of_settings(const cdiff_settings* settings);
