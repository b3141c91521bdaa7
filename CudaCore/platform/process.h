// This process among others.
#pragma once

#include <stdint.h>

// Makes it safe for the process to fork between runs. Any thread may call it, any number of times.
void cd_prepare_for_forks(void);

int64_t cd_process_id(void);

// A fingerprint that the processes of one machine share.
double cd_machine_identity(void);
