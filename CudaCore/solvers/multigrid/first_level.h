// The first coarse level, which kernels make from the samples.
#pragma once

#include "runtime/coarse_level.h"

// Collective: gives the samples their parents, and copies the level's graph to the host. It
// overwrites the scratch memory.
void cd_make_first_level(cd_levels* levels, cd_coarse_level* level, cd_graph* on_host);
