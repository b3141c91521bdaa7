// Finds the samples that a path of open ones joins to one that is reached.
#pragma once

#include "runtime/levels.h"

// Collective: spreads CD_REACHED in the finest level's states.
void cd_flood_fill(cd_levels* levels);
