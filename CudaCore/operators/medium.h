// Brings a medium into working memory. All is collective.
#pragma once

#include "operators/conduction.h"

// What the levels must hold for it.
cd_level_layout cd_lay_out_medium(const cd_materials* materials, const cd_job* job);

// Loads the conductivities, with what is held and the materials. Returns whether a sample may be
// held.
bool cd_load_conductivities(cd_conduction* self);

// Loads the sources, reactions and capacities, once the values have their scale.
void cd_load_volume_terms(cd_conduction* self);

// Finds the share of the faces at walls that is true area. It needs the matrix's fields to be free.
void cd_measure_surface(cd_conduction* self);
