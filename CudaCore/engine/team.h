// Collective operations. Every rank must reach each one, so a rank never returns early on a failure
// of its own: each step that can fail goes through cd_agree first.
#pragma once

#include "platform/status.h"

// A team of one, for a caller that has none.
cdiff_team cd_lone_team(void);

void cd_reduce(const cdiff_team* team, double* values, size_t count, cdiff_reduction reduction);

double cd_team_max(const cdiff_team* team, double value);

// Gives every rank the status and the message of the first rank that failed.
cdiff_status cd_agree(const cdiff_team* team, cdiff_status status, cd_message* message);
