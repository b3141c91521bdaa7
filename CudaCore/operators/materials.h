// The coefficients of a medium, from its arrays and its table of materials.
#pragma once

#include "runtime/job.h"

// A row of the settings' table.
typedef struct cd_material_row {
  double label, diffusivity[3], capacity, source, reaction_rate;
} cd_material_row;

// What the solver must know of a medium before it is loaded.
typedef struct cd_materials {
  cd_heat_settings settings;
  bool stores_heat;
  cd_material_row rows[CDIFF_MAX_MATERIALS]; // of those that occur and conduct
  int count;

  double peak, ratio; // the greatest diffusivity, D aside, and its ratio to the least that conducts
  double greatest_capacity, greatest_source;
  bool has_reactions;
  bool has_wide_labels; // which float would confuse
} cd_materials;

// Whether the tables make sense, and go with the arrays.
cdiff_status cd_check_materials(const cd_heat_settings* settings, bool stores_heat,
                                const cd_job* job);

// Collective, on a job with its statistics. The settings may be NULL, for none.
cdiff_status cd_find_materials(cd_materials* self, const cd_heat_settings* settings,
                               bool stores_heat, const cd_job* job);

// The resistance of a unit of area between two of the rows.
double cd_contact_resistance(const cd_materials* self, int row, int other);
